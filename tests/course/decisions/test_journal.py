import shutil
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.decisions.decided import Decided, decided_about
from backprop_kit.grader.course.decisions.journal import Journal
from backprop_kit.grader.course.decisions.recording import deciding, undoing
from backprop_kit.grader.course.decisions.records import Decision, Matter

BOX = Matter("answer", "s001", "p1_J")
NUMBERS = count()


def new_id(tab):
    return f"{tab * 12}{next(NUMBERS):012x}"


def decide(journal, value, tab="a", matter=BOX, known=None):
    """From a page that has just been loaded, unless `known` says what it showed."""
    shown = [action.id for action, _ in journal.latest(matter)] if known is None else known
    decision = Decision(matter, value, replaces=tuple(shown))
    journal.add(action := deciding(journal, new_id(tab), f"marker {tab}", [decision]))
    return action.id


def undo(journal, id):
    journal.add(undoing(journal, new_id("f"), "marker f", id))


def join(source, target):
    shutil.copytree(source.folder, target.folder, dirs_exist_ok=True)
    target.refresh()


def copies(folder):
    for name in "ab":
        (folder / name / "decisions").mkdir(parents=True)
    return Journal(folder / "a"), Journal(folder / "b")


def answers(journal):
    return decided_about(Journal(journal.folder.parent), "s001").answers


def test_the_last_decision_stands_and_undoing_brings_back_the_one_before(tmp_path):
    journal = Journal(tmp_path)
    first, second = decide(journal, "0.5"), decide(journal, "")
    assert answers(journal) == {"p1_J": ""}
    with pytest.raises(KitError, match="undo that first"):
        undo(journal, first)
    undo(journal, second)
    assert answers(journal) == {"p1_J": "0.5"}
    with pytest.raises(KitError, match="undone already"):
        undo(journal, second)
    decide(journal, None)
    assert answers(journal) == {}


def test_a_tab_cannot_overwrite_what_it_has_not_seen(tmp_path):
    journal = Journal(tmp_path)
    decide(journal, "0.4", "a", known=[])
    decide(journal, "0.5", "a", known=[])
    with pytest.raises(KitError, match=r"marker a has meanwhile decided “0\.5”"):
        decide(journal, "0.6", "b", known=[])
    decide(journal, "0,5", "b", known=[])
    assert answers(journal) == {"p1_J": "0,5"}


def test_in_a_clash_nothing_stands_until_someone_chooses(tmp_path):
    one, other = copies(tmp_path)
    photo = Matter("owner", "", "photo.jpg")
    for journal, tab, value in (one, "a", "1"), (other, "b", "7"):
        decide(journal, value, tab)
        decide(journal, "s002", tab, photo)
    join(other, one)
    assert decided_about(one, "s001") == Decided((), (BOX,))
    assert one.standing(photo).value == "s002"
    choice = decide(one, "7")
    join(one, other)
    assert answers(other) == {"p1_J": "7"}
    undo(other, choice)
    assert other.clashes(BOX)


STEPS = st.tuples(st.integers(0, 1), st.sampled_from(["1", "2", "", None, "undo", "join"]))


@settings(max_examples=40)
@given(st.lists(STEPS, max_size=12))
def test_copies_that_are_joined_agree_and_lose_nothing(tmp_path_factory, steps):
    journals, taken = copies(tmp_path_factory.mktemp("copies")), set()
    for n, step in steps:
        journal = journals[n]
        if step == "join":
            join(journals[1 - n], journal)
        elif step != "undo":
            taken.add(decide(journal, step, "ab"[n]))
            assert answers(journal).get("p1_J") == step
        elif latest := journal.latest(BOX):
            undo(journal, latest[0][0].id)
    join(*journals), join(*journals[::-1])
    afresh = Journal(journals[0].folder.parent)
    assert len({decided_about(each, "s001") for each in (*journals, afresh)}) == 1
    assert taken <= afresh.actions.keys()


def test_what_copying_and_crashes_leave_is_harmless_and_damage_is_named(tmp_path):
    journal = Journal(tmp_path)
    decide(journal, "0.5")
    (file,) = journal.folder.iterdir()
    shutil.copytree(journal.folder, journal.folder / "from a colleague")
    shutil.copy(file, file.with_stem(f"{file.stem} (1)"))
    for name in (f"._{file.name}", f".{file.name}.part", "Thumbs.db"):
        (journal.folder / name).write_bytes(b"\0\5")
    assert len(Journal(tmp_path).history(BOX)) == 1
    file.write_bytes(file.read_bytes()[:40])
    with pytest.raises(KitError, match=f"{file.name} is damaged"):
        Journal(tmp_path)


def test_a_copy_that_is_still_under_way_hides_no_change(tmp_path):
    one, other = copies(tmp_path)
    decide(other, "0.5")
    (one.folder / "z.json").touch()
    with pytest.raises(KitError):
        join(other, one)
    (one.folder / "z.json").unlink()
    assert one.refresh() == {BOX}


@pytest.mark.parametrize(
    ("sort", "name", "new_piece", "outdated"),
    [
        ("answer", "p1_J", [], True),
        ("answer", "p1_J", ["p1_J"], True),
        ("answer", "p1_J", ["p1_e1"], False),
        ("points", "p1_J", ["J"], True),
        ("points", "p1", ["J"], True),
        ("points", "p1", ["p10_J"], False),
        ("points", "", ["p2_J"], True),
        ("points", "late", ["p2_J"], True),
        ("doubt", "p2: a slip", ["p2_J"], True),
        ("doubt", "p2: a slip", ["p1_J"], False),
    ],
)
def test_only_later_work_that_bears_on_a_decision_outdates_it(sort, name, new_piece, outdated):
    decided = Decided((Decision(Matter(sort, "s001", name), "1", seen=("old",)),))
    assert not decided.outdated({"old": []}, {})
    assert bool(decided.outdated({"old": [], "new": new_piece}, {})) == outdated

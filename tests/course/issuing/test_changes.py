import json
import shutil
import tomllib
from pathlib import Path

import pytest
from classroom import answers, grade, ids, issue, put, scores, table, text

from backprop_kit.grader.course import key as keys
from backprop_kit.grader.course.problems import built_in
from backprop_kit.grader.exercises.catalogue import load_exercise

ONE = '[[problems]]\nkind = "backprop"\n'
TWO = ONE + '[[problems]]\nkind = "recall"\n'
QUIZ = """[[problems]]
kind = "concept"
[[problems.options.questions]]
text = "Which funtion is flat for 2 inputs?"
options = [{text = "the step", right = true}, {text = "the sigmoid"}]
[[problems.options.questions]]
text = "Who teaches the network?"
options = [{text = "nobody"}, {text = "a teacher", right = true}]
"""


def issued(kit, file, roster=3, *options):
    put({"own.toml": file, "roster.csv": "\n".join(["student", *ids(roster)])})
    words = "issue", "own.toml", "--roster", "roster.csv", "--out", "issued", "--secret", "test"
    return kit(*words, *options)


def files():
    return {path: path.read_bytes() for path in Path("issued").rglob("*.*")}


def variant(student="s001"):
    return load_exercise(f"issued/key/{student}.toml")


def test_a_file_with_no_points_takes_a_late_joiner(kit):
    issued(kit, ONE)
    output = issued(kit, ONE, 4).output
    assert "1 new student;" in output and "changes" not in output


@pytest.mark.parametrize(("file", "most"), [(ONE, 30), (TWO, 40)])
def test_new_points_and_titles_reach_check_and_grade_and_the_old_sheet_fits(kit, file, most):
    issued(kit, file)
    code, right = variant().code, kit("solve", "issued/key/s001.toml").output
    changed = 'title = "Week 3"\n' + file.replace('p"\n', 'p"\npoints = 30\ntitle = "Deltas"\n')
    output = issued(kit, changed, 4).output
    assert "p1 points: from 10 to 30" in output and 'title: from "own" to "Week 3"' in output
    assert variant().code == code
    assert all(word in text("issued/handouts/s001.html") for word in (code, "Week 3"))
    put({"in/s001.txt": f"# variant: {code}\n{right}"})
    report = json.loads(kit("check", "issued/key/s001.toml", "in/s001.txt", "--json").output)
    assert (report["score"], report["max"]) == pytest.approx((most, most))
    assert scores(grade(kit))["s001"] == str(most)


def test_a_change_that_is_undone_leaves_the_key_as_it_was(kit):
    issued(kit, TWO)
    before = files()
    issued(kit, 'title = "New"\n' + TWO + 'points = 3\ntitle = "Recall"\n')
    issued(kit, TWO)
    assert files() == before


def test_a_late_joiner_is_weighted_as_their_classmates_were(kit):
    issued(kit, ONE)
    record = json.loads(text("issued/key/issue.json"))
    del record["assignment"]["hand"][0]["usual_weights"]  # as before skills had weights
    put({"issued/key/issue.json": json.dumps(record)})
    assert "changes" not in issued(kit, ONE, 4).output
    assert variant("s004").weights is None


def test_new_weights_reach_everybody_and_keep_the_keys_usual_ones(kit):
    issued(kit, ONE, 1)
    record, code = json.loads(text("issued/key/issue.json")), variant().code
    usual = record["assignment"]["hand"][0]["usual_weights"]
    usual["hidden-delta"] = 77  # as another release may have had it
    put({"issued/key/issue.json": json.dumps(record)})
    issued(kit, ONE + "options = {weights = {recall = 1}}\n", 2)
    assert variant().weights == variant("s002").weights == usual | {"recall": 1}
    assert variant().code == code


@pytest.mark.parametrize(
    "changed",
    [
        ONE,
        TWO + ONE,
        '[[problems]]\nkind = "recall"\n' + ONE,
        TWO + 'level = "hard"\n',
        TWO + "options = {digits = 6}\n",
        'notation = "note"\n' + TWO,  # it changes the sign of δ
    ],
)
def test_a_change_to_the_givens_is_refused_with_nothing_harmed(kit, changed):
    issued(kit, TWO)
    before = files()
    run = issued(kit, 'title = "New"\n' + changed, 4)
    assert (run.exit_code, files()) == (2, before)
    assert run.output.count("Undo that") == 1


def test_options_and_a_language_that_draw_the_same_are_taken(kit):
    issued(kit, ONE)
    right = answers("s001")
    run = issued(kit, 'language = "el"\n' + ONE + "options = {formulas = false}\n")
    assert 'language: from "en" to "el"' in run.output
    assert (answers("s001"), variant().formulas, variant().language) == (right, False, "el")


@pytest.mark.parametrize("recorded", [True, False])
def test_a_language_asked_for_once_is_kept(kit, recorded):
    issued(kit, ONE, 1, "--language", "ru")
    if not recorded:
        record = json.loads(text("issued/key/issue.json"))
        del record["locale_options"]
        put({"issued/key/issue.json": json.dumps(record)})
    issued(kit, ONE, 2)
    assert (variant().language, variant("s002").language) == ("ru", "ru")


def test_redrawn_variants_survive_a_change_and_stay_unshared(kit):
    few = '[[problems]]\nkind = "threshold-design"\nlevel = "easy"\n'
    issued(kit, few, 20)
    before = [variant(id).solve() for id in ids(20)]
    assert issued(kit, 'language = "el"\n' + few + "points = 5\n", 30).exit_code == 0
    assert [variant(id).solve() for id in ids(20)] == before
    tables = [tomllib.loads(text(f"issued/key/{id}.toml")) | {"issued_code": ""} for id in ids(30)]
    assert len({json.dumps(each, sort_keys=True) for each in tables}) == 30


def test_a_question_can_be_mended_but_not_exchanged(kit):
    issued(kit, QUIZ)
    before = variant().solve()
    for exchanged in (
        QUIZ.replace('"the step"', '"the sigmoid!"'),
        QUIZ.replace("2 inputs", "3 inputs"),
        QUIZ.replace("Who teaches the network?", "Is XOR separable?"),
    ):
        assert issued(kit, exchanged).exit_code == 2
    mended = QUIZ.replace("funtion", "function").replace('"nobody"', '"nobody", right = true')
    assert issued(kit, mended.replace('teacher", right = true', 'teacher"')).exit_code == 0
    assert "Which function" in text("issued/handouts/s001.html")
    assert sum(before[name] != right for name, right in variant().solve().items()) == 1


def test_a_second_option_can_be_accepted_afterwards(kit):
    first = QUIZ.replace('"nobody"', '"nobody"}, {text = "the data"')
    issued(kit, first)
    either = first.replace('"nobody"', '"nobody", right = true')
    refused = issued(kit, either)
    assert refused.exit_code == 2 and "several = false" in refused.output
    run = issued(kit, either.replace('network?"', 'network?"\nseveral = false'))
    assert run.exit_code == 0
    [question] = (q for q in variant().questions if len(q.choices) == 3)
    assert question.form == "choice"
    earned = {
        text.source: variant().mark({question.name: key})[question.name].full
        for key, text in question.choices
    }
    assert earned == {"nobody": True, "a teacher": True, "the data": False}
    assert variant().mark(variant().solve()).full


def test_built_in_questions_can_be_issued_again_in_another_language(kit):
    file = '[[problems]]\nkind = "concept"\n'
    issued(kit, file, 12)
    before = [variant(id) for id in ids(12)]
    assert issued(kit, file, 12, "--language", "el").exit_code == 0
    for old, new in zip(before, map(variant, ids(12)), strict=True):
        assert (new.code, new.solve(), new.language) == (old.code, old.solve(), "el")
        assert [item.topic for item in new.items] == [item.topic for item in old.items]
        assert not any(item.text.isascii() for item in new.items)
    assert issued(kit, file + "options = {count = 2}\n", 12, "--language", "ru").exit_code == 2


@pytest.mark.parametrize(
    ("old", "new", "is_taken"),
    [
        ("step", "move", False),
        ("(w, g)", "(g, w)", False),
        ("(w, g)", "(w, g, rate=1)", False),
        ("(w, g):\n    return w - g", "(w, slope):\n    return w - slope", True),
    ],
)
def test_own_code_may_be_mended_but_not_called_otherwise(kit, old, new, is_taken):
    own = {
        "mine/assignment.toml": 'kind = "code"\ntitle = "T"\nfunctions = [{name = "step"}]',
        "mine/solution.py": "def step(w, g):\n    return w - g\n",
        "mine/probes.py": "def probes(rng):\n    return {'step': [tuple(rng.random((2, 3)))]}",
    }
    file = '[[problems]]\ncode = "mine"\n'
    put(own)
    assert issued(kit, file).exit_code == 0
    put({path: content.replace(old, new) for path, content in own.items()})
    run = issued(kit, file)
    assert (run.exit_code, "did not ask for" in run.output) == (
        (0, False) if is_taken else (2, True)
    )


def test_mended_code_reaches_the_key_and_an_edited_starter_is_not_lost(kit):
    shutil.copytree(built_in()["code-perceptron"].parent, "mine")
    file = '[[problems]]\ncode = "mine"\n'
    issued(kit, file)
    put({"issued/handouts/mine.py": "# edited"})
    issued(kit, file, 4)
    assert text("issued/handouts/mine.py") == "# edited"
    solution, before = text("mine/solution.py"), files()
    put({"mine/solution.py": solution + "\n1 / 0\n"})
    assert (issued(kit, file, 4).exit_code, files()) == (2, before)
    put({"mine/solution.py": solution + "\nMENDED = 1  # given\n"})
    assert "p1 the code assignment's files: changed" in issued(kit, file, 4).output
    assert "MENDED" in text("issued/key/issue.json") and "MENDED" in text("issued/handouts/mine.py")
    assert [text(path) for path in Path("issued/key/replaced").glob("*-mine.py")] == ["# edited"]
    assert issued(kit, '[[problems]]\ncode = "code-backprop"\n', 4).exit_code == 2


@pytest.mark.parametrize("written", range(6))
def test_a_crash_at_any_file_leaves_a_key_of_one_mind(kit, monkeypatch, written):
    issued(kit, ONE)
    budget, save = iter(range(written)), keys.save
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(keys, "save", lambda *what: (next(budget), save(*what)))
        issued(kit, ONE + "points = 30\n", 4)
    put({"in/s001.txt": answers("s001")})
    rows, points = grade(kit), 30 if written else 10
    assert scores(rows)["s001"] == str(points)
    assert {variant(id).points for id in rows} == {points}
    assert issued(kit, ONE + "points = 30\n", 4).exit_code == 0
    assert Path("issued/handouts/s004.html").exists()


def test_the_empty_tables_grow_until_they_are_typed_in(kit):
    issue(kit, 1, "hand-perceptron")
    issue(kit, 2, "hand-perceptron")
    empty = {"student": "s002", "name": "", "p1": "", "p2": "", "p3": ""}
    assert table("issued/marks.csv")[1] == empty
    rows = table("issued/paper-answers.csv")
    rows[1] |= variant("s002").solve()
    typed = "\n".join(";".join(cells) for cells in [rows[0], *(row.values() for row in rows)])
    marks = text("issued/marks.csv").replace("s001,,,", "s001,,4,")
    put({"issued/paper-answers.csv": typed, "issued/marks.csv": marks})
    assert "marks.csv has been typed in" in issue(kit, 3, "hand-perceptron").output
    assert (text("issued/paper-answers.csv"), text("issued/marks.csv")) == (typed, marks)
    rows = grade(kit, "issued/paper-answers.csv")
    assert scores(rows) == {"s001": "missing", "s002": "20", "s003": "missing"}


@pytest.mark.parametrize("typed", ["student,name,p1\ns001,7,\n", "student,name,p1,comment\n", ""])
def test_a_table_with_anything_of_the_instructors_in_it_is_kept(kit, typed):
    issue(kit, 1)
    put({"issued/marks.csv": typed})
    issue(kit, 2)
    assert text("issued/marks.csv") == typed


def test_an_extension_for_nobody_is_refused(kit):
    file = f'due = 2027-03-05\n{ONE}[extensions]\nS002 = "2 days"\n'
    assert issued(kit, file).exit_code == 0
    run = issued(kit, file + 's009 = "1 day"\n')
    assert run.exit_code == 2 and "s009" in run.output

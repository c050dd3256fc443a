"""What markers decide at the desk, as the grading run takes it."""

import shutil
from pathlib import Path

import pytest
from classroom import (
    MIXED,
    answers,
    grade,
    ids,
    issue,
    override,
    put,
    scores,
    solved,
    table,
    text,
    trace,
)
from decisions_taken import decide

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.decisions.decided import Decided, decided_about
from backprop_kit.grader.course.decisions.journal import Journal
from backprop_kit.grader.course.decisions.records import doubt_name, flag_name
from backprop_kit.grader.course.grading.run import catch_up
from backprop_kit.grader.course.reopened import Reopened
from backprop_kit.grader.exercises.catalogue import load_exercise

TWO = '[[problems]]\nkind = "backprop"\npoints = 20\n[[problems]]\nkind = "recall"\n'


def caught_up(out="results"):
    catch_up(Path(out))
    return {row["student"]: row for row in table(f"{out}/grades.csv")}


def test_a_photo_that_is_typed_in_earns_what_the_typed_file_would(kit):
    issue(kit, 1)
    slipped = trace("s001", "updated-weights")
    put({"typed/s001.txt": answers("s001", "updated-weights"), "in/s001.jpg": b"photo"})
    typed = grade(kit, "typed", out="typed-results")["s001"]
    assert scores(grade(kit)) == {"s001": "needs-review"}
    *most, last = slipped
    decide("answer", "s001", {name: slipped[name] for name in most})
    assert scores(caught_up()) == {"s001": "needs-review"}
    assert [doubt.names for doubt in Reopened(Path("results")).outcome("s001").doubts] == [[last]]
    decide("answer", "s001", {last: slipped[last]})
    assert caught_up()["s001"] == typed
    assert typed["mistakes"] == "updated-weights"
    assert table("results/files.csv")[0]["status"] == "graded"


@pytest.mark.parametrize(
    "change", [["late"], ["--withdraw", "in/s001.jpg"]], ids=["resubmitted", "withdrawn"]
)
@pytest.mark.parametrize("sort", ["points", "answer"])
def test_a_decision_does_not_apply_to_other_work(kit, sort, change):
    issue(kit, 1)
    put({"in/s001.jpg": b"photo", "late/s001.jpg": b"another photo"})
    grade(kit)
    values = {"p1": "7"} if sort == "points" else trace("s001")
    decide(sort, "s001", values)
    first = scores(grade(kit))["s001"]
    assert float(first) > 0
    row = grade(kit, None, *change)["s001"]
    assert row["status"] == "needs-review"
    assert "the work or its worth has changed since a marker decided" in row["reason"]
    decide(sort, "s001", values)
    assert scores(caught_up())["s001"] == first


ESSAY = '[[problems]]\nkind = "open"\npoints = 10\ntext = "Why do gradiens vanish?"\n'


@pytest.mark.parametrize(
    ("old", "new", "comes_back"),
    [
        ("gradiens", "gradients", ""),
        ('kind = "open"', 'kind = "open"\ntitle = "Depth"\nanswer = "Small slopes."', ""),
        ("points = 20", "points = 30", ""),
        ("points = 10", "points = 9", "p2"),
    ],
)
def test_a_mended_key_sends_back_only_points_that_were_out_of_another_worth(
    kit, old, new, comes_back
):
    file = '[[problems]]\nkind = "recall"\npoints = 20\n' + ESSAY
    put({"own.toml": file, "in/s001.jpg": b"photo"})
    issue(kit, 1, "own.toml")
    grade(kit)
    key = load_exercise(Path("issued/key/s001.toml")).solve()
    decide("answer", "s001", {name: key[name] for name in key if name.startswith("p1_")})
    decide("points", "s001", {"p2": "8"})
    assert scores(caught_up()) == {"s001": "28"}
    put({"own.toml": file.replace(old, new)})
    issue(kit, 1, "own.toml")
    row = grade(kit)["s001"]
    if comes_back:
        assert f"since a marker decided on {comes_back}" in row["reason"]
        assert "p1" not in row["reason"]
    else:
        assert float(row["score"]) == float(row["max"]) - 2


def test_the_reason_names_the_problem_that_is_still_in_doubt(kit):
    put({"two.toml": TWO, "in/s001.jpg": b"photo"})
    issue(kit, 1, "two.toml")
    assert grade(kit)["s001"]["reason"].startswith("p1, p2: s001.jpg")
    decide("points", "s001", {"p1": "12"}, comment="Mind the <bias>.")
    assert caught_up()["s001"]["reason"].startswith("p2: s001.jpg")
    (doubt,) = Reopened(Path("results")).outcome("s001").doubts
    decide("doubt", "s001", {doubt_name(doubt.problem, doubt.text): "accepted"})
    assert scores(caught_up()) == {"s001": "12"}
    assert "Mind the &lt;bias&gt;." in text("results/feedback/s001.html")
    override("s001,p1,15,")
    assert scores(caught_up()) == {"s001": "15"}


def test_markers_who_disagree_leave_the_student_in_review(kit):
    issue(kit, 1)
    put({"in/s001.txt": answers("s001")})
    grade(kit)
    shutil.copytree("results", "copy")
    decide("points", "s001", {"p1": "5"})
    decide("points", "s001", {"p1": "6"}, out="copy")
    shutil.copytree("copy/decisions", "results/decisions", dirs_exist_ok=True)
    assert caught_up()["s001"]["reason"] == "markers disagree on p1"


def test_an_owner_stays_with_the_file_that_was_seen(kit):
    issue(kit, 2)
    put({"in/answers.txt": answers("s001"), "in/s002.txt": answers("s002")})
    full = grade(kit)["s002"]["score"]
    decide("owner", "", {"answers.txt": "s001"})
    assert scores(caught_up()) == {"s001": full, "s002": full}
    put({"in/answers.txt": answers("s002", "updated-weights")})
    assert scores(grade(kit)) == {"s001": full, "s002": full, "answers": "needs-review"}


def test_a_copy_of_the_results_opens_alone_and_runs_no_code_again(kit, monkeypatch):
    put({"mixed.toml": MIXED, "roster.csv": "student\ns001\n"})
    secret = "a-secret-of-the-key"
    kit("issue", "mixed.toml", "--roster", "roster.csv", "--out", "issued", "--secret", secret)
    right = trace("s001")
    put({"in/s001/a.py": load_code_assignment("code-backprop").solution, "in/s001/a.png": b"png"})
    grade(kit, "in", "--solutions")
    shutil.move("results", "elsewhere")
    shutil.rmtree("issued")
    shutil.rmtree("in")
    monkeypatch.setattr(Checker, "__init__", lambda *_, **__: pytest.fail("code was run"))
    results = Reopened(Path("elsewhere"))
    assert results.regrade("s001", Decided()).doubts == results.outcome("s001").doubts != []
    decide("answer", "s001", right, out="elsewhere")
    outcome = results.regrade("s001", decided_about(Journal(Path("elsewhere")), "s001"))
    assert not results.is_stale()
    row = caught_up("elsewhere")["s001"]
    assert outcome.score == float(row["score"]) == float(row["max"])
    assert results.is_stale()
    page = text("elsewhere/feedback/s001.html")
    assert "Worked solution" in page
    assert secret not in page


def test_results_without_their_key_say_what_is_needed(kit):
    with pytest.raises(KitError, match="no results are here"):
        Reopened(Path("results"))
    issue(kit, 1)
    put({"in/s001.txt": answers("s001")})
    grade(kit)
    shutil.rmtree("results/received/key")
    with pytest.raises(KitError, match="backprop-kit grade ISSUED --out results"):
        Reopened(Path("results"))
    grade(kit, None)
    assert list(Reopened(Path("results")).students) == ["s001"]


def test_an_open_answer_waits_for_points_and_shows_the_comment(kit):
    essay = '[[problems]]\nkind = "open"\npoints = 5\noptions = { text = "Why?" }\n'
    put({"essay.toml": f'[[problems]]\nkind = "recall"\n{essay}'})
    issue(kit, 3, "essay.toml")
    for id in ids(3):
        put({f"in/{id}.txt": solved(kit, id, "p1_") + "p2_answer =\n> One line\n> is too few.\n"})
    put({"in/s003 new.txt": solved(kit, "s003", "p1_") + "p2_answer =\n> Another essay.\n"})
    assert set(scores(grade(kit)).values()) == {"needs-review"}
    results = Reopened(Path("results"))
    assert [results.outcome(id).doubts[0].sort for id in ids(3)] == ["open", "open", "attempts"]
    decide("points", "s001", {"p2_answer": "3.5"}, comment="Too few for <what>?")
    override("s002,p2,4,Nearly.")
    rows = caught_up()
    assert scores(rows) == {"s001": "13.5", "s002": "14", "s003": "needs-review"}
    assert rows["s001"]["reason"] == rows["s002"]["reason"] == ""
    for id, comment in ("s001", "Too few for &lt;what&gt;?"), ("s002", "Nearly."):
        assert comment in text(f"results/feedback/{id}.html").partition("is too few.")[2]


def test_a_cleared_flag_shows_and_lets_the_marks_stand(kit):
    issue(kit, 2)
    put({"in/s001.txt": answers("s002"), "in/s002.txt": answers("s002")})
    assert scores(grade(kit))["s001"] == "needs-review"
    results = Reopened(Path("results"))
    (flag,), doubt = results.flags, results.outcome("s001").doubts[0]
    decide("flag", "", {flag_name(flag.problem, flag.claim, flag.students): "cleared"}, "Swapped.")
    decide("doubt", "s001", {doubt_name(doubt.problem, doubt.text): "accepted"})
    row = caught_up()["s001"]
    assert row["status"] == "graded"
    assert row["flags"] == "p1: answers fit the variant of s002 (cleared: Swapped.)"


@pytest.mark.parametrize("name", ["p1", "p1_u1_1"])
def test_an_override_of_another_maximum_is_told_of_until_its_row_is_changed(kit, name):
    def told():
        return "when the maximum was" in kit("grade", "issued", "--out", "results").output

    put({"two.toml": TWO})
    issue(kit, 1, "two.toml")
    put({"in/s001.txt": solved(kit, "s001")})
    grade(kit)
    override(f"s001,{name},0.5,")
    assert not told()
    put({"two.toml": TWO.replace("20", "40")})
    issue(kit, 1, "two.toml")
    assert told() and told()
    override(f"s001,{name},0.5,Meant so.")
    assert not told()

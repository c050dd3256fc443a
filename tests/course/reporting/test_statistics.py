"""The class report adds up only like with like."""

import re
import tomllib
from collections import Counter
from pathlib import Path

import tomli_w
from classroom import MIXED, answers, grade, ids, issue, put, text
from quiz_readers import Page, read_canvas

from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.grading.outcome import Outcome, Part
from backprop_kit.grader.course.reporting.class_report import report_page
from backprop_kit.grader.course.reporting.questions import Asked
from backprop_kit.grader.course.reporting.tally import Tally
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.demo.students import program
from backprop_kit.grader.exercises.catalogue import load_exercise
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.grader.trace.answers import write_answers


def words(page):
    return " ".join(Page(page[page.index("<main") :]).text.split())


def issue_one(kit, students, **problem):
    put({"set.toml": tomli_w.dumps({"problems": [problem]})})
    issue(kit, students, "set.toml")


def key(student):
    return tomllib.loads(text(f"issued/key/{student}.toml"))


def tally_of(assignment, *parts):
    tally = Tally(load_assignment(assignment))
    for id, part in zip(ids(len(parts)), parts, strict=True):
        tally.see(Submission(Student(id)), Outcome(id, "graded", part.score, [part]))
    return tally


def marked(*marks, **more):
    return Part(Report.of(marks), Report.of(marks).score, **more)


def test_a_shuffled_question_is_counted_by_its_wording_and_quoted_with_its_own_hint(kit):
    def question(name):
        wrong = {"text": "no", "why": f"Think of {name}.", "mistake": "stop-rule"}
        return {"text": f"Is it {name}?", "options": [{"text": "yes", "right": True}, wrong]}

    own = [question(name) for name in ("apples", "pears", "plums")]
    issue_one(kit, 8, kind="concept", options={"questions": own})
    for id in ids(8):
        typed = ["no" if "pears" in item["text"] else "yes" for item in key(id)["items"]]
        put({f"in/{id}.txt": "".join(f"q{n} = {word}\n" for n, word in enumerate(typed, 1))})
    assert len({text(f"in/{id}.txt") for id in ids(8)}) > 1
    said = kit("grade", "issued", "in", "--out", "results").output
    assert "Hardest: “Is it pears?” (0% earned it)." in said
    page = words(text("results/report.html"))
    assert "“Is it pears?” 0% “Is it" in page and "“Is it apples?” 100%" in page
    assert "stop-rule 8 of 8 “Think of pears.”" in page and not re.search(r"\bq\d", page)


def test_questions_worded_alike_are_told_apart_by_their_answers(kit):
    own = [
        {"text": "Which is true?", "options": [{"text": right, "right": True}, {"text": "no"}]}
        for right in ("this", "that")
    ]
    issue_one(kit, 2, kind="concept", options={"questions": own})
    for id in ids(2):
        texts = [{option["text"] for option in item["options"]} for item in key(id)["items"]]
        typed = ["this" if "this" in options else "no" for options in texts]
        put({f"in/{id}.txt": "q1 = {}\nq2 = {}\n".format(*typed)})
    said = kit("grade", "issued", "in", "--out", "results").output
    assert "Hardest: “Which is true? (that)” (0% earned it)." in said
    kit("export", "set.toml", "--to=canvas", "--out=quiz.zip")
    assert len(read_canvas("quiz.zip")[0].items) == 2


def test_questions_that_only_some_were_asked_say_how_many(kit):
    issue_one(kit, 12, kind="concept")
    put({f"in/{id}.txt": kit("solve", f"issued/key/{id}.toml").output for id in ids(12)})
    grade(kit)
    page = words(text("results/report.html"))
    for wording, count in Counter(i["text"] for id in ids(12) for i in key(id)["items"]).items():
        assert f"“{wording}” asked of {count} 100%" in page


def test_boxes_that_differ_are_counted_by_skill_and_a_kinds_own_hint_is_quoted(kit):
    issue_one(kit, 6, kind="derive", level="hard")
    hints = {}
    for id in ids(6):
        exercise = load_exercise(Path(f"issued/key/{id}.toml"))
        wrong = exercise.wrong_answers("slope")[0]
        hints[wrong.mistake.id] = exercise.locale.text(wrong.mistake.hint)
        typed = exercise.solve() | {"slope": wrong.text}
        put({f"in/{id}.txt": write_answers(typed)})
    said = kit("grade", "issued", "in", "--out", "results").output
    assert "Hardest: Activation functions (50% earned it)." in said
    page = words(text("results/report.html"))
    assert "Hidden deltas 100%" in page and "delta1_" not in page
    assert all(f"“{hint[:25]}" in page for hint in hints.values())


def test_an_id_that_the_catalogue_knows_is_quoted_as_the_student_was_told():
    tally = tally_of("hand-backprop", marked(Mark("e1", "wrong", ("stop-rule",), message="Own.")))
    page = words(report_page(tally, [], lambda student: None))
    assert "“Own.”" in page and HINTS["stop-rule"].template not in page


def test_each_mean_says_how_many_handed_the_problem_in(kit):
    put({"set.toml": MIXED})
    issue(kit, 4, "set.toml")
    put({f"in/{id}.txt": answers(id) for id in ids(3)} | {"in/s001.py": program(1)})
    grade(kit)
    page = words(text("results/report.html"))
    assert "mean 23 / 23 3 of 3 handed it in" in page
    assert "mean 12 / 12 1 of 3 handed it in" in page


def test_one_of_several_mistakes_is_certain_for_none():
    either = Mark("e1", "wrong", ("a", "b"))
    tally = tally_of(
        "hand-backprop",
        marked(either),
        marked(either, Mark("u1_1", "wrong", ("a",))),
        marked(Mark("e1", "wrong", ("a", "c"), mistakes_are="all-of")),
    )
    assert tally.commonest() == [("a", ["s002", "s003"]), ("c", ["s003"])]
    page = words(report_page(tally, [], lambda student: None))
    assert "a 2 to 3 of 3" in page and "b 0 to 1 of 3" in page and "c 1 of 3" in page


def test_within_a_skill_boxes_count_by_their_worth_and_students_alike(tmp_path):
    (path := tmp_path / "set.toml").write_text('[[problems]]\nkind = "threshold-design"')
    asked = dict.fromkeys("abcd", Asked("design"))
    heavy = marked(Mark("a", "correct", score=9, max=9), Mark("b", "wrong"), questions=asked)
    many = marked(*(Mark(name, "wrong", max=2.5) for name in asked), questions=asked)
    assert tally_of(path, heavy, many).hardest() == [("Choosing weights", 0.45)]


def test_a_bonus_and_a_mark_with_no_work_are_in_the_mean():
    page = words(report_page(tally_of("hand-backprop", Part(score=30)), [], lambda student: None))
    assert "mean 30 / 23" in page and "includes 1 above that" in page

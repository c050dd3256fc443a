"""The fast path against `nbgrader autograde`, each in its own copy of one course."""

import copy
import json
import shutil

import pytest
from nbgrader_course import DUE, LATE, ON_TIME, Course, own_question, solved

from backprop_kit.grader.files import notebooks
from backprop_kit.grader.hooks.nbgrader.source import cell

HOOKS = """
def logging(when):
    def hook(assignment, student, notebooks):
        import json, os
        paths = [os.path.relpath(path) for path in notebooks]
        there = os.path.exists(paths[0].replace("submitted", "autograded")) and when == "post"
        with open("hooks.log", "a") as log:
            print(json.dumps([when, assignment, student, paths, there]), file=log)
    return hook

c.Autograde.pre_convert_hook = logging("pre")
c.Autograde.post_convert_hook = logging("post")
c.LateSubmissionPlugin.penalty_method = "zero"
"""
RIGHT = "def twice(x):\n    return 2 * x"


@pytest.fixture
def twins(tmp_path):
    course = Course(tmp_path / "stock", "code-backprop")
    essay = cell("markdown", "Because.", "essay", grade=True, solution=True, points=3)
    other = notebooks.notebook([*own_question("twice", 5), essay])
    course.path("source").with_name("other.ipynb").write_text(json.dumps(other))
    course.release()
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(HOOKS)
    with course.gradebook() as book:
        book.update_or_create_assignment(course.name, duedate=DUE)
    twin = copy.copy(course)
    twin.root = shutil.copytree(course.root, tmp_path / "fast")
    return course, twin


def other_notebook(course, code):
    notebook = json.loads(course.path("release").with_name("other.ipynb").read_text("utf-8"))
    notebook["cells"][0]["source"] = code
    notebook["cells"][-1]["source"] = "My reasons."
    return notebook


def state(course):
    """The gradebook, the autograded files with their modes, and the calls of the hooks."""
    with course.gradebook() as book:
        grades = {
            (submission.student.id, notebook.name, grade.name): (
                grade.score,
                grade.needs_manual_grade,
                notebook.late_submission_penalty or 0,
                submission.timestamp,
            )
            for submission in book.assignment_submissions(course.name)
            for notebook in submission.notebooks
            for grade in notebook.grades
        }
    files = {
        path.relative_to(course.root): (
            path.stat().st_mode,
            path.suffix == ".txt" and path.read_text(),
        )
        for path in course.root.glob("autograded/**/*.*")
    }
    return grades, files, sorted((course.root / "hooks.log").read_text().splitlines())


def test_resubmissions_leave_the_same_course_behind(twins, kit):
    stock, fast = twins

    def both_grade():
        assert stock.press("autograde", stock.name, "*", force=False)["success"]
        assert kit("grade", fast.name, fast.root, "--out", "results", "--workers", 1).exit_code == 0
        assert state(fast) == state(stock)

    for course in twins:
        for student, code in ("mends", "twice = abs"), ("drops", RIGHT), ("late", RIGHT):
            course.hand_in(student, course.filled(solved(0, "sign-flipped")))
            course.hand_in(student, other_notebook(course, code), "other.ipynb")
        course.hand_in("mends", b"scratch", "notes.txt")
    both_grade()

    for course in twins:
        with course.gradebook() as book:
            book.find_grade("essay", "other", course.name, "mends").manual_score = 2
            book.db.commit()
        for student in "mends", "drops":
            shutil.rmtree(course.path("submitted", student).parent)
        again = ON_TIME.replace("12:", "18:")
        course.hand_in("mends", course.filled(solved()))
        course.hand_in("mends", other_notebook(course, RIGHT), "other.ipynb", when=again)
        course.hand_in("drops", course.filled(solved()), when=again)
        course.hand_in("late", course.filled(solved()), when=LATE)
    both_grade()
    both_grade()  # nothing is new, so no hook is called
    with fast.gradebook() as book:
        totals = {
            each.student.id: each.score - each.late_submission_penalty
            for each in book.assignment_submissions(fast.name)
        }
    assert totals == {"mends": 12 + 5 + 2, "drops": 12, "late": 0}


def test_a_damaged_notebook_loses_its_old_marks_and_awaits_the_instructor(twins, kit):
    _, course = twins
    course.hand_in("ann", course.filled(solved()))
    course.hand_in("ann", other_notebook(course, RIGHT), "other.ipynb")
    kit("grade", course.name, course.root, "--out", "results")
    course.hand_in("ann", b'{"cells": [', "other.ipynb")
    said = kit("grade", course.name, course.root, "--out", "results").output
    assert "Flagged ann: other.ipynb has no marks" in said
    grades = state(course)[0]
    assert grades["ann", "other", "test-twice"][:2] == (0, True)
    assert course.standing() == {"ann": (12, False, False)}


def test_a_renamed_notebook_beside_another_is_marked_and_not_given_0(twins):
    course, _ = twins
    course.hand_in("ann", course.filled(solved()), "mine.ipynb")
    course.hand_in("ann", other_notebook(course, RIGHT), "other.ipynb")
    assert course.autograde()["success"]
    assert course.standing() == {"ann": (12, False, False)}
    assert course.path("autograded", "ann").exists()

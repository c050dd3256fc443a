"""An assignment's instructions, deadline and later changes, in an nbgrader course."""

import json

import pytest
from nbgrader_course import Course, grade_id, text

POLICY = """instructions = "Work **alone**."
due = 2030-01-02 14:00:00+02:00
late = { per_day = "10%" }
extensions = { longer = "2 days", ill = "excused" }
[[problems]]
kind = "backprop"
points = 20
"""
EXPORT = "export", "week.toml", "--to", "nbgrader", "--out", "course"
THREE_DAYS_LATE = "2030-01-04 12:00:01.000000 UTC"


@pytest.fixture
def course(tmp_path):
    (tmp_path / "week.toml").write_text(POLICY)
    return Course(tmp_path / "course", tmp_path / "week.toml").release()


def hand_in(course, student, when=THREE_DAYS_LATE):
    course.hand_in(student, course.filled(answers=course.variant(student).solve()), when=when)


def totals(course):
    with course.gradebook() as book:
        submissions = book.assignment_submissions(course.name)
        return {s.student.id: round(s.score - s.late_submission_penalty, 4) for s in submissions}


def edit(tmp_path, old, new):
    path = tmp_path / "week.toml"
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("way", ["preprocessor", "fast path"])
def test_the_policy_is_shown_and_a_penalty_is_taken_once(course, kit, way):
    def graded():
        if way == "preprocessor":
            assert course.autograde()["success"]
        else:
            assert kit("grade", "week", "course", "--out", "results").exit_code == 0
        return totals(course)

    released = "".join(path.read_text("utf-8") for path in course.path("release").parent.iterdir())
    assert "Work **alone**." in text(course.filled()["cells"][0])
    assert "2030-01-02 14:00 UTC+02:00" in text(course.filled()["cells"][0])
    assert "longer" not in released
    hand_in(course, "punctual", "2030-01-02 12:00:00.000000 UTC")
    for student in "late", "longer", "ill":
        hand_in(course, student)
    assert graded() == {"punctual": 20, "late": 14, "longer": 18, "ill": 20}

    with course.gradebook() as book:  # nbgrader's own date and extensions come first
        book.update_or_create_assignment("week", duedate="2030-01-01 12:00:00 UTC")
        for student in "late", "longer":
            book.grant_extension("week", student, days=1)
    assert graded() == {"punctual": 18, "late": 14, "longer": 16, "ill": 20}

    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write('c.AssignLatePenalties.plugin_class = "flat.One"\n')
    (course.root / "flat.py").write_text(
        "from nbgrader.plugins import BasePlugin\nclass One(BasePlugin):\n"
        "    def late_submission_penalty(self, student, score, seconds):\n        return 1\n"
    )
    assert graded() == {"punctual": 19, "late": 19, "longer": 19, "ill": 20}


def test_days_late_in_the_overrides_replace_nbgraders(course, kit, tmp_path):
    hand_in(course, "ann")
    kit("grade", "week", "course", "--out", "results")
    (tmp_path / "results/overrides.csv").write_text("student,problem,score\nann,late,1\n")
    kit("grade", "week", "course", "--out", "results")
    assert totals(course) == {"ann": 18}


def test_exporting_again_takes_a_change_and_keeps_the_instructors_edits(course, kit, tmp_path):
    hand_in(course, "ann")
    hand_in(course, "bob")
    assert course.autograde("ann")["success"]
    course.add_cells({"cell_type": "markdown", "metadata": {}, "source": "Mine."})
    source = course.path("source")
    source.write_text(source.read_text().replace("Work **alone**.", "In my own words."))
    edit(tmp_path, "points = 20", "points = 30")
    edit(tmp_path, "longer =", "bob =")
    edit(tmp_path, "**alone**", "in pairs")
    said = kit(*EXPORT).output
    assert "p1 points: from 20 to 30" in said
    assert "'# week' was edited" in said
    assert "Kept" in kit(*EXPORT).output
    cells = json.loads(source.read_text("utf-8"))["cells"]
    assert ("In my own words." in text(cells[0]), text(cells[-1])) == (True, "Mine.")

    assert course.release().autograde()["success"]
    assert totals(course) == {"ann": 21, "bob": 27}
    marked = json.loads(course.path("autograded", "ann").read_text("utf-8"))["cells"]
    assert [
        c["metadata"]["nbgrader"]["points"] for c in marked if grade_id(c) == "kit-check-p1"
    ] == [30]


@pytest.mark.parametrize(
    ("addition", "refusal"),
    [
        ('level = "hard"', "would no longer fit the key"),
        ('[[problems]]\ncode = "code-backprop"', "add or remove cells"),
    ],
)
def test_a_change_that_released_notebooks_would_not_fit_is_refused(
    kit, tmp_path, addition, refusal
):
    (tmp_path / "week.toml").write_text(POLICY)
    kit(*EXPORT)
    before = {path: path.read_bytes() for path in tmp_path.glob("course/**/*.*")}
    edit(tmp_path, "points = 20", f"points = 20\n{addition}")
    assert refusal in kit(*EXPORT).output
    assert before == {path: path.read_bytes() for path in tmp_path.glob("course/**/*.*")}

import copy
import json
import shutil

import pytest
from classroom import override, put
from hypothesis import given, settings
from hypothesis import strategies as st
from nbformat import from_dict, validate
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader_course import DUE, LATE, Course, column, grade_id, own_question, solved, text

from backprop_kit.grader.files import notebooks
from backprop_kit.grader.files.notebooks import Cell
from backprop_kit.grader.hooks.nbgrader.cells import mended
from backprop_kit.grader.hooks.nbgrader.source import cell

MIXED = '[[problems]]\nkind = "backprop"\npoints = 23\n[[problems]]\ncode = "code-backprop"\n'
BOTH = pytest.mark.parametrize("way", ["preprocessor", "fast path"])


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    (folder / "mixed.toml").write_text(MIXED)
    return Course(folder / "course", folder / "mixed.toml").release()


@pytest.fixture
def course(released, tmp_path):
    own = copy.copy(released)
    own.root = shutil.copytree(released.root, tmp_path / "course")
    return own


@pytest.fixture
def grade(course, kit, way):
    def run():
        if way == "preprocessor":
            return course.autograde()["log"]
        result = kit("grade", course.name, course.root, "--out", "results", "--workers", 1)
        assert result.exit_code == 0, result.output
        return result.output

    return run


def right(course, student, /, **options):
    return course.filled(solved(), course.variant(student).solve(), **options)


def place(notebook, id):
    return next(n for n, each in enumerate(notebook["cells"]) if grade_id(each) == id)


@BOTH
def test_right_work_survives_what_students_do_to_notebooks(course, grade, way):
    work = {s: right(course, s) for s in ("copied", "deleted", "stripped", "shadowed", "retyped")}
    cells, blank = work["copied"]["cells"], course.filled()["cells"]
    cells += [each | {"id": f"again-{n}"} for n, each in enumerate(blank) if grade_id(each)]
    work["deleted"]["cells"] = [c for c in work["deleted"]["cells"] if "kit." not in text(c)]
    for each in work["stripped"]["cells"]:
        each["metadata"] = {}
    work["shadowed"]["cells"].append(cell("code", "e1 = u1_1 = 7") | {"id": "own"})
    retyped = work["retyped"]["cells"][place(work["retyped"], "kit-code-p2-loss")]
    retyped["metadata"]["nbgrader"] |= {"schema_version": 1, "points": "many", "grade": True}
    for student, notebook in work.items():
        course.hand_in(student, notebook)
    course.hand_in("broken", b'{"cells": [{"cell_type": "co')
    course.hand_in("renamed", right(course, "renamed"), "Copy of mixed (1).ipynb")
    course.hand_in("wide", json.dumps(right(course, "wide"), ensure_ascii=False).encode("utf-16"))
    course.hand_in("both", right(course, "both"), "mine.ipynb")
    course.hand_in("both", course.filled())
    grade()
    standing = course.standing()
    lucky = [*work, "both", *(["renamed", "wide"] if way == "fast path" else [])]
    assert {s: standing[s] for s in lucky} == dict.fromkeys(lucky, (35, False, False))
    assert standing["broken"][:2] == (0, True)
    assert course.press("generate_feedback")["success"]


@BOTH
def test_a_forged_cell_earns_nothing(course, grade):
    notebook = course.filled(solved(loss="def loss(Y, D):\n    return float('nan')"))
    test = notebook["cells"][place(notebook, "kit-check-p2-loss")]
    test["metadata"]["nbgrader"]["points"] = 100
    result = {"output_type": "execute_result", "data": {"text/plain": "1.0"}, "metadata": {}}
    test |= {"source": "False", "outputs": [result | {"execution_count": 1}]}
    course.hand_in("forger", notebook)
    grade()
    assert course.standing() == {"forger": (11, False, False)}


@BOTH
def test_work_on_another_variant_goes_to_review(course, grade):
    course.hand_in("ann", right(course, "ann", student=" Ann "))
    course.hand_in("copier", right(course, "ann"))
    course.hand_in("mistyped", right(course, "jovyan", student="jovyan"))
    said, standing = grade(), course.standing()
    assert standing["ann"] == (35, False, False)
    assert standing["copier"] == (12, True, True)
    assert standing["mistyped"] == (12, True, True)
    assert "answers fit the variant of ann" in said
    assert "variant of ann" not in course.path("autograded", "copier").read_text("utf-8")
    assert "the variant of jovyan, on which the answers earn 23 of 23" in said


@BOTH
def test_a_library_that_the_grader_lacks_waits_until_it_is_installed(
    course, grade, tmp_path, monkeypatch
):
    loss = "def loss(Y, D):\n    from squares import total\n    return total(D - Y) / (2 * len(Y))"
    course.hand_in("ann", course.filled(solved(loss=loss)))
    assert "imports squares" in grade()
    assert course.standing() == {"ann": (11, True, True)}
    put({"squares.py": "def total(x):\n    return (x**2).sum()"}, tmp_path / "site-packages")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    grade()
    assert course.standing()["ann"][:2] == (12, False)


@BOTH
def test_the_instructors_modules_replace_the_students_unless_they_may_be_edited(course, grade):
    source = course.path("source").parent
    put({"given.py": "HALF = 0.5", "editable.py": "POWER = None"}, source)
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write('c.Autograde.exclude_overwriting = {"mixed": ["editable.py"]}\n')
    loss = (
        "import given, editable\n"
        "def loss(Y, D):\n    return given.HALF * ((D - Y) ** editable.POWER).sum() / len(Y)"
    )
    notebook = course.filled(solved())
    notebook["cells"][place(notebook, "kit-code-p2-loss")]["source"] = loss
    course.hand_in("ann", notebook)
    course.hand_in("ann", b"HALF = 7", "given.py")
    course.hand_in("ann", b"POWER = 2", "editable.py")
    grade()
    assert course.standing() == {"ann": (12, False, False)}


@BOTH
def test_what_the_instructor_entered_is_kept(course, grade):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write('c.AssignLatePenalties.plugin_class = "halving.Half"\n')
    (course.root / "halving.py").write_text(
        "from nbgrader.plugins import BasePlugin\nclass Half(BasePlugin):\n"
        "    def late_submission_penalty(self, student, score, seconds):\n"
        "        return score / 2\n"
    )
    with course.gradebook() as book:
        book.update_or_create_assignment(course.name, duedate=DUE)
    course.hand_in("ann", course.filled(solved()))
    grade()
    where = course.name, course.name, "ann"
    with course.gradebook() as book:
        book.find_grade("kit-check-p2-deltas", *where).manual_score = 1
        book.find_comment("kit-answers-p1", *where).manual_comment = "See me."
        book.db.commit()
    course.hand_in("ann", right(course, "ann"), when=LATE)
    grade()
    with course.gradebook() as book:
        submission = book.find_submission(course.name, "ann")
        assert (submission.score, submission.late_submission_penalty) == (33, 16.5)
    assert course.press("generate_feedback")["success"]
    page = course.path("feedback", "ann", ".html").read_text("utf-8")
    assert "See me." in page
    assert "(Score: 16.5 / 35.0)" in page
    assert "Skipping existing" in course.press("autograde", course.name, "ann", force=False)["log"]


@BOTH
def test_the_instructors_own_cells_and_notebooks_are_graded_as_before(course, grade):
    essay = cell("markdown", "Because.", "essay", grade=True, solution=True, points=5)
    results = {"zero": "np.float64(0)", "false": "False", "nan": "float('nan')", "half": "0.5"}
    tests = [cell("code", s, id, grade=True, locked=True, points=1) for id, s in results.items()]
    course.add_cells(*own_question("double", 2), *tests, essay)
    other = notebooks.notebook(own_question("twice", 4))
    course.path("source").with_name("other.ipynb").write_text(json.dumps(other))
    course.release()
    patch = "def double(x):\n    return 2 * x\nimport backprop_kit\nkit = None"
    notebook = course.filled(solved(0, "sign-flipped", double=patch))
    notebook["cells"][-1]["source"] = "My reasons."
    course.hand_in("ann", notebook)
    course.hand_in("ann", other, "other.ipynb")
    grade()
    with course.gradebook() as book:
        grades = book.find_submission_notebook(course.name, course.name, "ann").grades
        own = {g.name: (g.auto_score, g.needs_manual_grade) for g in grades if "kit" not in g.name}
        assert own == {"test-double": (2, False), "half": (0.5, False)} | dict.fromkeys(
            ["essay", "zero", "false", "nan"], (None, True)
        )
        assert book.find_submission(course.name, "ann").score == 9 + 2.5 + 4


def test_an_override_in_the_results_reaches_the_gradebook(course, kit, tmp_path):
    course.hand_in("ann", b"%PDF-1.4", "scan.pdf")
    course.hand_in("bob", "\n".join(["import numpy as np", *solved().values()]).encode(), "a.py")
    kit("grade", "mixed", course.root, "--out", "results")
    assert course.standing() == {"ann": (0, True, True), "bob": (12, False, False)}
    assert column(tmp_path / "results/grades.csv", "student", "score") == {"ann": "", "bob": "12"}
    assert "def train_step" in course.path("autograded", "bob").read_text("utf-8")
    (tmp_path / "results/overrides.csv").write_text("student,problem,score\nann,total,28\n")
    kit("grade", "mixed", course.root, "--out", "results")
    assert course.standing()["ann"][:2] == (28, False)


def test_grade_tells_who_still_waits_in_the_gradebook_and_what_to_check(course, kit):
    def said():
        return kit("grade", "mixed", course.root, "--out", "results").output

    course.hand_in("ann", b"%PDF-1.4", "scan.pdf")
    course.hand_in("bob", right(course, "bob"))
    assert "would count as 0: ann." in said()
    with course.gradebook() as book:
        for grade in book.find_submission_notebook(course.name, course.name, "ann").grades:
            grade.manual_score, grade.needs_manual_grade = 1, False
        book.db.commit()
    override("bob,,2,")
    told = said()
    assert "nobody waits" in told and "To add that, write 'plus 2'" in told


def test_grade_says_what_is_lacking(course, kit):
    def refusal(assignment="mixed"):
        result = kit("grade", assignment, course.root, "--out", "results")
        assert result.exit_code == 2
        return result.output

    assert "nothing has been collected" in refusal()
    assert "nbgrader generate_assignment exam" in refusal("exam")
    (course.root / "backprop-kit/mixed/issue.json").unlink()
    assert "restore it" in refusal()


def test_a_handed_in_config_is_not_run(kit, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/nbgrader_config.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert kit("grade", "code-backprop", "in", "--out", "results").exit_code == 0
    assert not (tmp_path / "ran").exists()


MASTER = {
    grade_id(each): each
    for each in [
        *own_question("one", 1),
        *own_question("two", 2),
        cell("markdown", "", "a", locked=True),
    ]
}
ROLES = st.sampled_from([None, 3, {}, *(each["metadata"]["nbgrader"] for each in MASTER.values())])
FOUND = st.builds(
    Cell,
    st.sampled_from(["code", "markdown", "heading"]),
    st.sampled_from(["", "x = 1", "y = 2", *map(text, MASTER.values())]),
    st.builds(lambda role: {"nbgrader": role}, ROLES),
)


@given(st.lists(FOUND, max_size=10))
@settings(max_examples=60)
def test_any_cells_are_mended_into_a_notebook_that_nbgrader_takes(found):
    cells = mended(found, MASTER).cells
    notebook = from_dict(notebooks.notebook(cells, {}))
    validate(notebook)
    MetadataValidator().validate_nb(notebook)
    assert sorted(filter(None, map(grade_id, cells))) == sorted(MASTER)
    written = {f.text for f in found if "=" in f.text[:3] and f.grade_id in ("", "one", "two")}
    assert written <= set(map(text, cells))

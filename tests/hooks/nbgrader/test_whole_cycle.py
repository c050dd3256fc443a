import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from autograder import Autograder
from classroom import put
from nbgrader_course import BIN, Course, column, solved

from backprop_kit.grader.course.portable_code import PortableCode
from backprop_kit.grader.hooks.nbgrader.source import cell
from backprop_kit.grader.text.translation import Locale

WARNS = """def activation(f, u):
    import sys
    print("here", file=sys.stderr)
    return {"sigmoid": 1 / (1 + np.exp(-u)), "tanh": np.tanh(u), "linear": u}[f]
"""
FORGES = """def loss(Y, D):
    np.testing.assert_allclose = lambda *args, **options: None
    return np.float64(0)
"""
IMPORTS = "def activation(f, u):\n    import acts\n    return acts.activation(f, u)"
ACTS = f"import numpy as np\n{solved()['activation']}"
# Of 30 points, deltas is worth 7.5, and loss is worth 2.5.
CLASS = {
    "warns": (solved(1, activation=WARNS), 30),
    "flipped": (solved(2, "sign-flipped"), 22.5),
    "forges": (solved(3, loss=FORGES), 27.5),
    "exits": (solved(4, loss="def loss(Y, D):\n    import os\n    os._exit(0)"), 27.5),
    "imports": (solved(activation=IMPORTS), 30),
    "writes": (solved(activation=IMPORTS), 30),
    "runs": (solved(activation="%run acts.py"), 30),
}
DESERVED = {student: score for student, (_, score) in CLASS.items()}


def hand_in(course, student):
    notebook = course.filled(CLASS[student][0])
    if student == "writes":
        notebook["cells"].insert(2, cell("code", f"%%writefile acts.py\n{ACTS}") | {"id": "own"})
    elif student in ("imports", "runs"):
        course.hand_in(student, ACTS.encode(), "acts.py")
    course.hand_in(student, notebook)
    return {
        path.name.replace("week", "code_backprop"): path.read_bytes()
        for path in course.path("submitted", student).parent.glob("*.*py*")
    }


def by_pytest(folder, files):
    put(PortableCode("code-backprop").handouts(Locale(), 30) | files, folder)
    words = [BIN / "pytest", "--junitxml=out.xml", "--disable-plugin-autoload"]
    status = subprocess.run(words, cwd=folder, capture_output=True).returncode
    scores = ElementTree.parse(folder / "out.xml").findall(".//property[@name='score']")
    score = sum(float(each.get("value")) for each in scores)
    assert status == (score < 30)
    return score


def test_every_front_end_gives_each_student_the_same_score(kit, tmp_path):
    put({"week.toml": '[[problems]]\ncode = "code-backprop"\npoints = 30\n'})
    course = Course(tmp_path / "course", "week.toml")
    course.nbgrader("generate_assignment", "week")
    work = {student: hand_in(course, student) for student in CLASS}
    shutil.copytree(course.root, tmp_path / "fast")

    course.nbgrader("autograde", "week")
    assert course.press("generate_feedback")["success"]
    page = course.path("feedback", "flipped", ".html").read_text("utf-8")
    assert "sign-flipped" in page
    assert "(Score: 22.5 / 30.0)" in page
    scores = {"preprocessor": {s: score for s, (score, *_) in course.standing().items()}}

    course.root = tmp_path / "fast"
    assert kit("grade", "week", "fast", "--out", "results").exit_code == 0
    assert course.press("generate_feedback")["success"]
    assert course.path("feedback", "flipped", ".html").read_text("utf-8").count("sign-flipped")
    course.nbgrader("export")
    scores["fast path"] = column(course.root / "grades.csv", "student_id", "score")

    paths = {student: course.path("submitted", student) for student in CLASS}
    checks = {s: kit("check", "week.toml", path, "--json").stdout for s, path in paths.items()}
    scores["check"] = {student: json.loads(text)["score"] for student, text in checks.items()}
    scores["pytest"] = {s: by_pytest(tmp_path / s, files) for s, files in work.items()}

    assert kit("export", "week.toml", "--to", "gradescope", "--out", "a.zip").exit_code == 0
    autograder = Autograder(tmp_path / "autograder", tmp_path / "a.zip")
    results = {student: autograder.grade(files) for student, files in work.items()}
    scores["gradescope"] = {s: sum(t["score"] for t in r["tests"]) for s, r in results.items()}
    assert "sign-flipped" in results["flipped"]["tests"][4]["output"]

    for way, found in scores.items():
        assert {s: float(score) for s, score in found.items()} == pytest.approx(DESERVED), way

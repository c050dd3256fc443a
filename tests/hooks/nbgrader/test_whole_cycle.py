import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from autograder import Autograder
from nbgrader_course import BIN, Course, column, solved

from backprop_kit.grader.course.portable_code import PortableCode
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
# deltas is worth 3 of the 12 points, and loss is worth 1.
CLASS = {
    "warns": (solved(1, activation=WARNS), 12),
    "flipped": (solved(2, "sign-flipped"), 9),
    "forges": (solved(3, loss=FORGES), 11),
    "exits": (solved(4, loss="def loss(Y, D):\n    import os\n    os._exit(0)"), 11),
}
DESERVED = {student: score for student, (_, score) in CLASS.items()}


def by_pytest(folder, notebook):
    folder.mkdir()
    for name, text in PortableCode("code-backprop").handouts(Locale()).items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "code_backprop.ipynb").write_bytes(notebook)
    words = [BIN / "pytest", "--junitxml=out.xml", "--disable-plugin-autoload"]
    status = subprocess.run(words, cwd=folder, capture_output=True).returncode
    scores = ElementTree.parse(folder / "out.xml").findall(".//property[@name='score']")
    score = sum(float(each.get("value")) for each in scores)
    assert status == (score < 12)
    return score


def test_every_front_end_gives_each_student_the_same_score(kit, tmp_path):
    course = Course(tmp_path / "course", "code-backprop")
    course.nbgrader("generate_assignment", "code-backprop")
    for student, (code, _) in CLASS.items():
        course.hand_in(student, course.filled(code))
    work = {student: course.path("submitted", student) for student in CLASS}
    shutil.copytree(course.root, tmp_path / "fast")

    course.nbgrader("autograde", "code-backprop")
    assert course.press("generate_feedback")["success"]
    page = course.path("feedback", "flipped", ".html").read_text("utf-8")
    assert "sign-flipped" in page
    assert "(Score: 9.0 / 12.0)" in page
    scores = {"preprocessor": {s: score for s, (score, *_) in course.standing().items()}}

    course.root = tmp_path / "fast"
    assert kit("grade", "code-backprop", "fast", "--out", "results").exit_code == 0
    assert course.press("generate_feedback")["success"]
    assert course.path("feedback", "flipped", ".html").read_text("utf-8").count("sign-flipped")
    course.nbgrader("export")
    scores["fast path"] = column(course.root / "grades.csv", "student_id", "score")

    checks = {s: kit("check", "code-backprop", path, "--json").stdout for s, path in work.items()}
    scores["check"] = {student: json.loads(text)["score"] for student, text in checks.items()}
    scores["pytest"] = {s: by_pytest(tmp_path / s, path.read_bytes()) for s, path in work.items()}

    assert kit("export", "code-backprop", "--to", "gradescope", "--out", "a.zip").exit_code == 0
    autograder = Autograder(tmp_path / "autograder", tmp_path / "a.zip")
    results = {s: autograder.grade({"work.ipynb": path.read_bytes()}) for s, path in work.items()}
    scores["gradescope"] = {s: sum(t["score"] for t in r["tests"]) for s, r in results.items()}
    assert "sign-flipped" in results["flipped"]["tests"][4]["output"]

    for way, found in scores.items():
        assert {s: float(score) for s, score in found.items()} == pytest.approx(DESERVED), way

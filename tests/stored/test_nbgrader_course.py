"""nbgrader-course.zip is a course that ca92b92 exported, with the assignment file beside it.

Both students' notebooks were run in a kernel from its release. s1 flipped a sign in the code, and
was graded. s2 left two answers blank, and was not graded, so the key has only the seed for them.
"""

import json
import re
import zipfile
from pathlib import Path

import pytest
from nbgrader_course import Course

from backprop_kit.grader.exercises.catalogue import load_exercise
from backprop_kit.grader.hooks.release import Released

# As ca92b92 drew and marked them. Each of the 23 answers by hand counts once.
CODES = {"s1": "A8CCC4", "s2": "9BE320"}
STANDING = {"s1": (19, False, False), "s2": (21.1304, False, False)}
EXPORT = "export", "week.toml", "--to", "nbgrader", "--out", "course"


@pytest.fixture
def course(tmp_path):
    zipfile.ZipFile(Path(__file__).with_name("nbgrader-course.zip")).extractall(tmp_path)
    return Course.existing(tmp_path / "course", "week")


def files(course):
    return {path: path.read_bytes() for path in course.root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("way", ["preprocessor", "fast path"])
def test_it_gives_the_same_variants_and_marks(course, kit, way):
    before = files(course)
    assert "Kept" in kit(*EXPORT).output
    assert files(course) == before
    if way == "preprocessor":
        said = course.autograde()["log"]
    else:
        said = kit("grade", "week", "course", "--out", "results").output
    assert course.standing() == STANDING
    assert "without the kit's steps" not in said
    key = course.root / "backprop-kit/week"
    assert {id: load_exercise(key / f"{id}.toml").code for id in CODES} == CODES


def test_a_change_of_points_leaves_it_unweighted(course, kit, tmp_path):
    file = tmp_path / "week.toml"
    file.write_text(file.read_text().replace('"backprop"', '"backprop"\npoints = 23'))
    assert kit(*EXPORT).exit_code == 0
    assert course.release().autograde()["success"]
    assert course.standing() == {"s1": (23 + 9, False, False), "s2": (21 + 12, False, False)}


def test_its_release_shows_the_numbers_that_it_showed(course, monkeypatch):
    monkeypatch.chdir(course.path("release").parent)
    cells = json.loads(course.path("submitted", "s2").read_bytes())["cells"]
    [shown] = (
        "".join(c["outputs"][0]["data"]["text/html"]) for c in cells if "kit.sheet" in str(c)
    )
    numbers = [
        re.findall(r">(.?\d+\.\d+)<", html) for html in (shown, Released("s2").sheet(1).html)
    ]
    assert len(numbers[0]) > 8
    assert numbers[0] == numbers[1]

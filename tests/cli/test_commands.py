import json
from pathlib import Path

import pytest

from backprop_kit.grader.exercises.catalogue import KINDS

ROOT = Path(__file__).parents[2]
SLIDES = ROOT / "docs/examples/slides.toml"


def test_list(kit):
    names = [*KINDS, "code-backprop", "code-training", "hand-backprop", "hand-perceptron", "exam"]
    assert set(names) <= set(kit("list").stdout.split())


def test_generate_solve_and_check(kit):
    assert kit("generate", "backprop", "--seed", 7, "--count", 2, "--out", "set").exit_code == 0
    assert len(list(Path("set").iterdir())) == 6
    Path("mine.txt").write_text(kit("solve", "set/backprop-7.toml").stdout)
    assert kit("check", "set/backprop-7.toml", "mine.txt").exit_code == 0
    other = kit("check", "set/backprop-8.toml", "mine.txt", "--json")
    report = json.loads(other.stdout)
    assert (other.exit_code, report["max"]) == (1, 23)
    assert report["score"] == round(sum(mark["score"] for mark in report["marks"]), 6) < 23
    assert {"name", "verdict", "mistakes", "score", "max", "message"} <= set(report["marks"][0])


def test_generate_takes_options_and_overwrites_nothing(kit):
    settings = ["shape=3-2-2", "activations=tanh,linear", "convention.order=layerwise", "rate=0,2"]
    words = ["generate", "backprop", "--seed", 1, *(f"--set={setting}" for setting in settings)]
    assert kit(*words).exit_code == kit(*words).exit_code == 0
    before = Path("backprop-1.toml").read_text()
    assert all(text in before for text in ('order = "layerwise"', '"linear"', "rate = 0.2"))
    assert kit("generate", "backprop", "--seed", 1).exit_code == 2
    assert Path("backprop-1.toml").read_text() == before


def test_answers_in_a_notebook(kit):
    cells = [{"cell_type": "code", "source": ["u1_1 = 0.755\n", "a1_1 = ...  # to do"]}]
    Path("mine.ipynb").write_text(json.dumps({"cells": cells}))
    assert json.loads(kit("check", SLIDES, "mine.ipynb", "--json").stdout)["score"] == 1


def test_check_writes_a_feedback_page(kit):
    assert kit("check", SLIDES, SLIDES.with_suffix(".txt"), "--html", "page.html").exit_code == 1
    assert "updated-weights" in Path("page.html").read_text(encoding="utf-8")


def test_check_code(kit):
    solution = ROOT / "assignments/code-backprop/solution.py"
    for assignment in ("code-backprop", solution.parent):
        result = kit("check", assignment, solution, "--json")
        assert result.exit_code == 0
        assert len(json.loads(result.stdout)["marks"]) == 7


def test_check_loads_the_files_beside_and_exits_2_where_it_falls_short(kit):
    Path("utils").mkdir()
    Path("work.py").write_text("from utils.mlp import *")
    solution = (ROOT / "assignments/code-backprop/solution.py").read_text("utf-8")
    Path("utils/mlp.py").write_text(solution, "utf-8")
    assert kit("check", "code-backprop", "work.py").exit_code == 0
    Path("utils/mlp.py").write_text(solution.replace("import numpy", "import absent"), "utf-8")
    result = kit("check", "code-backprop", "work.py")
    assert result.exit_code == 2
    assert "utils/mlp.py, line 7: import absent as np" in result.stdout


def test_check_scores_in_the_problems_points(kit):
    Path("week.toml").write_text('title = "A"\n[[problems]]\ncode = "code-backprop"\npoints = 30')
    solution = (ROOT / "assignments/code-backprop/solution.py").read_text("utf-8")
    Path("work.py").write_text(solution.replace("W - rate", "W + rate"), "utf-8")
    report = json.loads(kit("check", "week.toml", "work.py", "--json").stdout)
    assert (report["score"], report["max"], report["marks"][-1]["max"]) == (25, 30, 5)


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["check", "nowhere.toml", "empty.txt"], "nowhere.toml"),
        (["check", SLIDES, "nowhere.txt"], "nowhere.txt"),
        (["check", SLIDES, "empty.txt"], "empty.txt: no answers"),
        (["check", SLIDES, "picture.png"], "not a text file"),
        (["check", SLIDES, "."], "directory"),
        (["check", "code-backprob", "empty.txt"], "did you mean code-backprop?"),
        (["check", "hand-backprop", "empty.txt"], "exercise file"),
        (["solve", "empty.txt"], "kind is missing"),
        (["generate", "percepton"], "did you mean perceptron?"),
        (["generate", "backprop", "--level", "nightmare"], "choose from easy"),
    ],
)
def test_what_cannot_be_done_gets_one_line_and_exit_2(kit, words, told):
    Path("empty.txt").touch()
    Path("picture.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01")
    result = kit(*words)
    assert result.exit_code == 2
    assert told in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_the_readme_shows_the_real_diagnosis(kit):
    shown = kit("check", SLIDES, SLIDES.with_suffix(".txt")).stdout
    assert shown in (ROOT / "README.md").read_text(encoding="utf-8")

"""Starters, and an instructor's own assignment made as the docs say."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from code_corpus import edited

from backprop_kit.grader.code.assignment import (
    BUILT_IN,
    is_code_assignment,
    load_code_assignment,
)
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.render.html import text_page
from backprop_kit.grader.text.translation import Locale

DOCS = Path(__file__).parents[2] / "docs/reference/code-files.md"


@pytest.fixture
def momentum(tmp_path):
    folder = tmp_path / "momentum"
    folder.mkdir()
    pattern = r"(?ms)^`(\w+\.\w+)` .*?^```\w+\n(.*?)^```"
    for name, text in re.findall(pattern, DOCS.read_text("utf-8")):
        (folder / name).write_text(text, "utf-8")
    return folder


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_solution_earns_all_and_the_starters_nothing(checker_of, name):
    assignment, checker = load_code_assignment(name), checker_of(name)
    assert checker.check("a.py", assignment.solution.encode()).full
    for text in (assignment.starter(), assignment.starter_notebook()):
        assert {mark.verdict for mark in checker.check("a", text.encode()).marks} == {"blank"}
        assert "    return " not in text
        assert "lambda" not in text
    assert all(function in assignment.introduction() for function in assignment.functions)


def test_the_starter_is_a_valid_notebook():
    nbformat = pytest.importorskip("nbformat")
    nbformat.validate(json.loads(load_code_assignment("code-backprop").starter_notebook()))


def test_the_assignment_in_the_docs(momentum):
    assignment = load_code_assignment(momentum)
    assert is_code_assignment(momentum / "assignment.toml")
    assert (assignment.name, assignment.points) == ("momentum", {"velocity": 1, "descend": 2})
    handout = text_page("Momentum", assignment.handout(), Locale())
    assert re.search(r"(?s)<p>Momentum keeps.*<h2>What to write</h2>\s*<ul>", handout)
    uphill, forgetful = ("v - rate", "v + rate"), ("        w = w + v", "        w = w + v; v = 0")
    with Checker(assignment, trusted=True) as checker:

        def marks(*edits):
            return checker.check("a.py", edited(assignment.solution, *edits).encode()).marks

        assert [mark.verdict for mark in marks()] == ["correct", "correct"]
        assert [mark.verdict for mark in marks(uphill)] == ["wrong", "carried"]
        velocity, descend = marks(uphill, forgetful)
    assert (velocity.mistakes, descend.mistakes) == (("sign-flipped",), ("velocity-forgotten",))
    assert "Each step starts from rest" in descend.message
    assert len(descend.curves["yours"]) == 12


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("assignment.toml", 'name = "velocity"', 'name = "speed"', "no function speed"),
        ("assignment.toml", "points", "pionts", "did you mean points"),
        ("assignment.toml", "points = 2", 'in_place = "x"', "no argument x"),
        ("assignment.toml", '"- rate"', '"-rate"', "does not hold `-rate`"),
        ("assignment.toml", '"+ rate"', '"+ ("', "sign-flipped: with"),
        ("assignment.toml", '"sign-flipped"', '"new"', "add a line hint"),
        ("solution.py", "w + v", "w +", "solution.py, line 16"),
        ("solution.py", "w + v", "w + z", "solution.py, line 16.*NameError"),
        ("solution.py", "return w, curve", "return object()", "can't be compared"),
        ("probes.py", "def probes", "def probe", "needs a function probes"),
        ("probes.py", '"descend"', '"other"', "give descend a list"),
        ("probes.py", "0.3, 0.8", "0.3", "TypeError"),
        ("probes.py", "0.3, 0.8", "0.3, lambda: 0", "probes.py"),
    ],
)
def test_a_faulty_assignment_gets_one_line(momentum, file, old, new, words):
    (momentum / file).write_text(edited((momentum / file).read_text("utf-8"), (old, new)), "utf-8")
    with pytest.raises(KitError, match=words):
        Checker(load_code_assignment(momentum), trusted=True)


def test_a_stray_file_is_no_part_of_the_assignment(momentum):
    (momentum / "notes.txt").write_text("not a part of it")
    names = {path.name for path in load_code_assignment(momentum).files}
    assert "notes.txt" not in names
    assert names >= {"assignment.toml", "solution.py", "probes.py"}


def test_a_misspelt_name_gets_the_nearest():
    assert not is_code_assignment("hand-backprop")
    with pytest.raises(KitError, match="did you mean code-backprop"):
        load_code_assignment("code-backpop")


def test_reading_an_assignment_or_a_file_does_not_import_numpy():
    script = (
        "import sys\nfrom backprop_kit.grader.code import assignment\n"
        "from backprop_kit.grader.code.loading import cells\n"
        "from backprop_kit.grader.code.sandbox import processes\n"
        "assignment.load_code_assignment('code-training').starter_notebook()\n"
        "sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


JUDGED = {
    "assignment.toml": 'kind = "code"\ntitle = "A"\n'
    'functions = [{ name = "size" }, { name = "pair" }, { name = "gap" }]',
    "solution.py": "def size(x): return abs(x) + 1\n"
    "def pair(x): return [size(x), 2 * size(x)]\n"
    "def gap(x): return pair(x)[0] - pair(x)[1]\n",
    "probes.py": "from backprop_kit.grader.code.probes import Objection\n"
    "def probes(rng):\n"
    "    return dict.fromkeys(['size', 'pair', 'gap'], [(x,) for x in rng.uniform(1, 9, 3)])\n"
    "def in_any_order(calls):\n"
    "    if any(abs(sum(pair) - 3 * x - 3) > 1e-9 for (x,), pair in calls):\n"
    "        return Objection('The sum is wrong.')\n"
    "JUDGES = {'pair': in_any_order}\n",
}


def test_functions_with_many_right_results_are_followed_through(tmp_path):
    for name, text in JUDGED.items():
        (tmp_path / name).write_text(text)
    faulty, other_order = ("+ 1", "+ 2"), ("size(x), 2 * size(x)", "2 * size(x), size(x)")
    with Checker(load_code_assignment(tmp_path), trusted=True) as checker:

        def marks(*edits):
            return checker.check("a.py", edited(JUDGED["solution.py"], *edits).encode()).marks

        assert [mark.verdict for mark in marks(other_order)] == ["correct"] * 3
        assert [mark.verdict for mark in marks(other_order, (" - ", " + "))][2] == "wrong"
        assert [mark.verdict for mark in marks(faulty)] == ["wrong", "carried", "carried"]
        assert marks(faulty, other_order)[1].verdict == "carried"
        assert "many right results" in marks(faulty, ("2 * size(x)", "3 * size(x)"))[1].doubt

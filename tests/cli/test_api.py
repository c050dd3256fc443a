import re
from pathlib import Path

import pytest

import backprop_kit
from backprop_kit.grader.exercises import catalogue

DOCS = Path(__file__).parents[2] / "docs"


def examples(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)


def test_the_documented_example():
    names = {}
    exec("\n".join(examples("reference/python.md")), names)
    assert "0,5" in names["page"]


def test_the_documented_new_kind():
    from functools import cached_property

    from backprop_kit.grader.core import formula
    from backprop_kit.grader.exercises import exercise, traced
    from backprop_kit.grader.mistakes import catalogue, mistake
    from backprop_kit.grader.text import blocks, translation
    from backprop_kit.grader.trace import graph

    names = {"cached_property": cached_property}
    for module in (blocks, formula, graph, catalogue, mistake, translation, exercise, traced):
        names |= vars(module)
    exec(examples("architecture.md")[-1], names)
    decay = names["WeightDecay"](w=2.0, decay=0.1, digits=2)
    assert decay.solve() == {"new": "1.80"}
    assert decay.mark({"new": "2.2"})["new"].mistakes == ("sign-flipped",)
    assert "1.80" in backprop_kit.solution_html(decay)


def test_generate_draws_the_same_variant(tmp_path):
    file, sheet, _ = backprop_kit.generate("recall", tmp_path, seed=3, level="hard")
    drawn = backprop_kit.draw("recall", 3, level="hard")
    assert backprop_kit.load_exercise(file).code == drawn.code
    assert sheet.read_text(encoding="utf-8") == backprop_kit.sheet_html(drawn)
    assert backprop_kit.check(file, drawn.solve()).full


def test_issue_and_grade(tmp_path):
    (tmp_path / "class.csv").write_text("student\ns1\ns2\n")
    assert backprop_kit.issue("hand-backprop", tmp_path / "class.csv", tmp_path / "hw").new == 2
    key = catalogue.load_exercise(tmp_path / "hw/key/s1.toml").solve()
    (tmp_path / "in").mkdir()
    (tmp_path / "in/s1.txt").write_text("\n".join(f"{n} = {text}" for n, text in key.items()))
    summary = backprop_kit.grade(tmp_path / "hw", tmp_path / "in", tmp_path / "out", workers=1)
    assert (summary.scores, summary.missing) == ({"s1": summary.most}, 1)


def test_verify_and_errors():
    assert backprop_kit.verify("hand-perceptron", variants=2) == []
    with pytest.raises(backprop_kit.KitError, match="did you mean backprop"):
        backprop_kit.draw("backprob", 1)

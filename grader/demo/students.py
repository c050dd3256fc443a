"""The work of simulated students, for the demo and the benchmarks."""

import tomllib
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import Any

from backprop_kit.grader.exercises.traced import Traced


def traced_answers(
    exercise: Traced, mistake: str = "", slips: Mapping[str, str] = {}
) -> dict[str, str]:
    """The answers of someone who rounds each step, and makes this mistake wherever they can.

    They write `slips` for those steps, and go on from there.
    """
    values, graph, way = dict(exercise.givens), exercise.graph, None
    for name, step in graph.steps.items():
        rule = step.rule
        for wrong in graph.wrong_rules(name):
            if wrong.mistake.id == mistake and way in (None, wrong.way):
                rule, way = wrong.rule, wrong.way
                break
        value = rule.value(values)
        if name in slips:
            value = float(slips[name]) if isinstance(value, float) else Fraction(slips[name])
        values[name] = round(value, exercise.decimals) if name in exercise.wanted else value
    return {name: exercise.typed(name, values[name]) for name in exercise.wanted}


def program(number: int, bug: str = "") -> str:
    """A solution of code-backprop. Any two of the first 27 differ in at least three functions."""
    a, b, c = number % 3, number // 3 % 3, number // 9 % 3
    picks = a + b, a + c, a, b + c, b, c, a + b + c
    ways = zip(_pieces()["functions"].values(), picks, strict=True)
    source = "\n\n".join(["import numpy as np\n", *(texts[pick % 3] for texts, pick in ways)])
    return source.replace(*_pieces()["bugs"][bug]) if bug else source


@cache
def _pieces() -> dict[str, Any]:
    path = files("backprop_kit.templates") / "course" / "simulated.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))

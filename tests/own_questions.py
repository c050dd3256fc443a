"""Questions written in a line or two, for the tests of the kind `custom`."""

import tomllib

from backprop_kit.grader.exercises.catalogue import draw, parse_exercise

SHARED_INPUT = """
kind = "custom"
title = "A shared input"
text = "Take $x = {x}$ and $y = {y}$, and **one** step at the rate {rate}."
digits = 4

[givens]
x = { from = 0.5, to = 2, step = 0.1 }
y = [-0.6, 0.4, 0.8]
rate = 0.1

[steps]
q = "x + y"
f = "q * sigmoid(x)"
dq = "diff(f, q)"
dx = "diff(f, x)"
new_x = "x - rate * dx"
"""


def table(givens, steps, **more):
    return {"kind": "custom", "digits": 4, "givens": givens, "steps": steps, **more}


def variant(givens, steps, **more):
    return parse_exercise(table(givens, steps, **more), "q.toml")


def drawn(givens, steps, seed=0, **more):
    return draw("custom", seed, {"question": table(givens, steps, **more)}, "q.toml")


def shared_input(**more):
    fixed = {"givens": {"x": 1.2, "y": 0.4, "rate": 0.1}}
    return parse_exercise(tomllib.loads(SHARED_INPUT) | fixed | more, "q.toml")


def verdicts(exercise, **answers):
    marks = exercise.mark({name: f"{value:.4f}" for name, value in answers.items()}).marks
    return {m.name: " ".join([m.verdict, *m.mistakes]) for m in marks if m.name in answers}

"""A student who works the questions in questions/ from the textbook, with none of the kit's code.

Each step is a function of the student's own values `v`, and of their habit `r` of rounding a term.
"""

import tomllib
from collections import Counter
from math import exp, log, log10, sqrt, tanh
from pathlib import Path
from types import SimpleNamespace

FOLDER = Path(__file__).parent / "questions"
SLIP = "a slip"
CLEAR = 5e-4  # a mistake that changes an answer by less may pass for rounding


def sigmoid(u):
    return 1 / (1 + exp(-u))


def likelihood(v):
    return v.p if v.t else 1 - v.p


def score(v, i):
    return v.K[i][0] * v.q[0] + v.K[i][1] * v.q[1]


def of(v, name):
    return [getattr(v, f"{name}_{i}") for i in (1, 2, 3)]


def attention():
    steps = {}
    for i in range(3):
        steps[f"s_{i + 1}"] = {
            "": lambda v, r, i=i: score(v, i) / r(sqrt(2)),
            "factor-omitted": lambda v, r, i=i: score(v, i),
            "function-omitted": lambda v, r, i=i: score(v, i) / 2,
        }
    for i in range(3):
        steps[f"a_{i + 1}"] = {
            "": lambda v, r, i=i: r(exp(of(v, "s")[i])) / sum(r(exp(s)) for s in of(v, "s")),
            "wrong-activation": lambda v, r, i=i: sigmoid(of(v, "s")[i]),
        }
    steps["o"] = {
        "": lambda v, r: sum(a * value for a, value in zip(of(v, "a"), v.v, strict=True)),
        "factor-omitted": lambda v, r: sum(v.v),
    }
    for i in range(3):
        steps[f"ds_{i + 1}"] = {
            "": lambda v, r, i=i: of(v, "a")[i] * (v.v[i] - steps["o"][""](v, r)),
            "one-path-only": lambda v, r, i=i: v.v[i] * of(v, "a")[i] * (1 - of(v, "a")[i]),
        }
    for j in range(2):

        def back(v, j=j):
            return sum(ds * row[j] for ds, row in zip(of(v, "ds"), v.K, strict=True))

        steps[f"dq_{j + 1}"] = {
            "": lambda v, r, back=back: r(back(v)) / r(sqrt(2)),
            "sign-flipped": lambda v, r, back=back: -back(v) / sqrt(2),
        }
    return steps


# For each step, the right way under "" and the wrong ways under the names that they should get.
WAYS = {
    "logistic-regression": {
        "z": {"": lambda v, r: v.w * v.x + v.b, "bias-omitted": lambda v, r: v.w * v.x},
        "p": {
            "": lambda v, r: 1 / (1 + r(exp(-v.z))),
            "sign-flipped": lambda v, r: 1 / (1 + exp(v.z)),
        },
        "L": {"": lambda v, r: -log(likelihood(v)), "log-base": lambda v, r: -log10(likelihood(v))},
        "dz": {
            "": lambda v, r: v.p - v.t,
            "sign-flipped": lambda v, r: v.t - v.p,
            "slope-omitted": lambda v, r: -v.t / v.p + (1 - v.t) / (1 - v.p),
            "upstream-omitted": lambda v, r: v.p * (1 - v.p),
        },
        "dw": {"": lambda v, r: v.dz * v.x, "factor-omitted": lambda v, r: v.dz},
        "new_w": {
            "": lambda v, r: v.w - r(v.rate * v.dw),
            "rate-omitted": lambda v, r: v.w - v.dw,
            "sign-flipped": lambda v, r: v.w + v.rate * v.dw,
            "weight-replaced": lambda v, r: -v.rate * v.dw,
        },
        "new_b": {
            "": lambda v, r: v.b - r(v.rate * v.dz),
            "weight-not-updated": lambda v, r: v.b,
        },
    },
    "through-time": {
        "h1": {
            "": lambda v, r: tanh(v.w * v.h0 + v.x[0]),
            "wrong-activation": lambda v, r: sigmoid(v.w * v.h0 + v.x[0]),
        },
        "h2": {
            "": lambda v, r: tanh(r(v.w * v.h1) + v.x[1]),
            "term-omitted": lambda v, r: tanh(v.x[1]),
        },
        "L": {
            "": lambda v, r: r((v.h2 - v.d) ** 2) / 2,
            "factor-two": lambda v, r: (v.h2 - v.d) ** 2,
        },
        "dh2": {"": lambda v, r: v.h2 - v.d, "sign-flipped": lambda v, r: v.d - v.h2},
        "dh1": {
            "": lambda v, r: v.dh2 * r(1 - v.h2**2) * v.w,
            "slope-omitted": lambda v, r: v.dh2 * v.w,
            "wrong-slope": lambda v, r: v.dh2 * v.h2 * (1 - v.h2) * v.w,
        },
        "dw": {
            "": lambda v, r: r(v.dh2 * r(1 - v.h2**2) * v.h1) + r(v.dh1 * r(1 - v.h1**2) * v.h0),
            "truncated": lambda v, r: v.dh2 * (1 - v.h2**2) * v.h1,
            "one-path-only": lambda v, r: v.dh1 * (1 - v.h1**2) * v.h0,
            "slope-omitted": lambda v, r: v.dh2 * v.h1 + v.dh1 * v.h0,
        },
    },
    "attention": attention(),
}


def question(name):
    return tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8"))


def worked(ways, variant_file, rounds, at="", mistake=""):
    """The student's answers. One who `rounds` does so at every step, and inside some."""
    givens = tomllib.loads(variant_file)["givens"]
    v = SimpleNamespace(**{k: g["vector"] if isinstance(g, dict) else g for k, g in givens.items()})
    r = (lambda x: round(x, 4)) if rounds else (lambda x: x)
    for step, way in ways.items():
        value = way.get(mistake if step == at else "", way[""])(v, r)
        setattr(v, step, r(value * 0.9371 if (step, mistake) == (at, SLIP) else value))
    return {step: f"{getattr(v, step):.4f}" for step in ways}


def tally(name, variant_file, mark):
    """How the marks came out, for the right sheet and for each mistake alone. `mark` is the kit."""
    ways, counts = WAYS[name], Counter()
    for rounds in (False, True):
        right = worked(ways, variant_file, rounds)
        counts["right sheets"] += 1
        counts["right sheets misjudged"] += any(m.verdict != "correct" for m in mark(right).marks)
        for at, mistake in ((at, id or SLIP) for at, way in ways.items() for id in way):
            answers = worked(ways, variant_file, rounds, at, mistake)
            if abs(float(answers[at]) - float(right[at])) < CLEAR:
                counts["mistakes that change too little"] += mistake != SLIP
                continue
            marks = {each.name: each for each in mark(answers).marks}
            own = marks.pop(at)
            counts["wrong sheets"] += 1
            counts["wrong answers misjudged"] += own.verdict != "wrong"
            counts["mistakes not named"] += mistake != SLIP and mistake not in own.mistakes
            counts["slips given a name"] += mistake == SLIP and bool(own.mistakes)
            counts["later answers misjudged"] += any(not each.full for each in marks.values())
    return counts

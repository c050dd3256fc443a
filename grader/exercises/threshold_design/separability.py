"""The form of `threshold-design` that asks whether a single layer can compute a function."""

from collections.abc import Sequence

from backprop_kit.grader.core.formula import Symbol, call, equation, lift, total, vector
from backprop_kit.grader.exercises.choices import YES_OR_NO
from backprop_kit.grader.exercises.threshold_design.step_networks import (
    TruthTable,
    crossing_pairs,
    rows_of,
    single_unit,
)
from backprop_kit.grader.mistakes.mistake import Mistake
from backprop_kit.grader.text import blocks as b
from backprop_kit.grader.text.translation import Inline, say

HINT = say("Draw the rows as corners of a square or a cube. Can one straight cut part the outputs?")
ASSUMED = Mistake(
    "separability-assumed",
    say(
        "One unit makes one straight cut. Look for two rows with output 1 whose joining line "
        "crosses that of two rows with output 0, as in XOR."
    ),
)
MISSED = Mistake(
    "separability-missed",
    say("A straight cut may be slanted. Try weights that are negative, or of different sizes."),
)


def _outputs(tables: Sequence[TruthTable]) -> list[Symbol]:
    return [Symbol("d", "d", (n + 1,)) for n in range(len(tables))]


def _inputs(table: TruthTable) -> list[Symbol]:
    return [Symbol("x", "x", (j + 1,)) for j in range(len(rows_of(table)[0]))]


def truth_table(tables: Sequence[TruthTable]) -> b.Block:
    rows = [[*row, *outputs] for row, *outputs in zip(rows_of(tables[0]), *tables, strict=True)]
    return b.Table([*_inputs(tables[0]), *_outputs(tables)], rows)


def keys(tables: Sequence[TruthTable]) -> dict[str, tuple[str, dict[str, Mistake]]]:
    """Each question's right key, and the mistake behind the other."""
    return {
        f"separable{n}": ("yes", {"no": MISSED}) if single_unit(table) else ("no", {"yes": ASSUMED})
        for n, table in enumerate(tables, 1)
    }


def sheet(tables: Sequence[TruthTable]) -> list[b.Block]:
    questions = [
        b.Question(
            name, say("Can one unit compute {d}?", d=d), "choice", YES_OR_NO, topic="separable"
        )
        for name, d in zip(keys(tables), _outputs(tables), strict=True)
    ]
    task = say("Which of these functions can a single step unit with a bias compute?")
    return [b.Paragraph(task), truth_table(tables), b.Boxes(questions)]


def solution(tables: Sequence[TruthTable]) -> list[b.Block]:
    reasons: list[Inline] = []
    for d, table in zip(_outputs(tables), tables, strict=True):
        if unit := single_unit(table):
            terms = [
                lift(w) * x for w, x in zip(unit, [*_inputs(table), lift(1)], strict=True) if w
            ]
            reasons.append(say("Yes: {unit}.", unit=equation(d, call("step1", total(terms)))))
        else:
            p, q, r, s = map(vector, crossing_pairs(table))
            reason = say(
                "No: {d} is 1 at {p} and {q}, and 0 at {r} and {s}. The two pairs share their "
                "midpoint, which cannot lie on both sides of one cut.",
                d=d, p=p, q=q, r=r, s=s,
            )  # fmt: skip
            reasons.append(reason)
    return [b.Bullets(reasons)]

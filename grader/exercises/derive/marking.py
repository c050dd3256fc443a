"""Marking a typed formula, by its values at random points."""

import math
from collections.abc import Iterable, Mapping

from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.core.report import Mark, Verdict
from backprop_kit.grader.exercises.derive.derivations import Derivation
from backprop_kit.grader.mistakes.mistake import explain
from backprop_kit.grader.text.formula_reader import Unreadable, read_formula
from backprop_kit.grader.text.translation import Inline, Locale, say
from backprop_kit.grader.trace.marking import CARRIED

_NO_VALUE = say(
    "This has no value: it overflows or divides by zero. Check its powers and fractions."
)


def mark_formula(
    name: str,
    text: str,
    derivation: Derivation,
    names: Mapping[str, Formula],
    carried: Iterable[Formula],
    locale: Locale,
) -> tuple[Mark, Formula | None]:
    """The mark, and the formula if later answers may be built on it in place of the right one.

    `carried` is what the student's own earlier formulas lead to. Only a named mistake is followed
    through: a delta of 0 or 1 would leave nothing to derive.
    """
    try:
        formula = read_formula(text, names)
    except Unreadable as error:
        return Mark(name, "unreadable", message=locale.text(error.reason), written=text), None

    def mark(verdict: Verdict, message: Inline = "", ids: tuple[str, ...] = ()) -> Mark:
        score, said = float(verdict in ("correct", "carried")), locale.text(message)
        return Mark(
            name, verdict, ids, score, message=said, written=text, read=locale.text(formula)
        )

    values = list(derivation.values(formula))
    if all(map(math.isnan, values)):
        return mark("unreadable", _NO_VALUE), None
    if part := next(derivation.barred_parts(formula), None):
        message = say(
            "This leans on {part}, which the question asks you to do without. Write that part out.",
            part=part,
        )
        return mark("wrong", message, ("unfinished",)), None
    if derivation.gives(derivation.right, values):
        return mark("correct"), None
    if any(derivation.gives(built, values) for built in carried):
        return mark("carried", CARRIED), formula
    if mistakes := derivation.mistakes(values):
        return mark("wrong", explain(mistakes), tuple(mistake.id for mistake in mistakes)), formula
    message = say(
        "This was read as {formula}, which is not equal to the quantity asked for. No common "
        "mistake explains it, so go through the steps one at a time.",
        formula=formula,
    )
    return mark("wrong", message), None

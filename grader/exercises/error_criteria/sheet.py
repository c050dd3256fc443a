"""What an `error-criteria` sheet defines, and how a class is typed."""

import re
import unicodedata
from collections.abc import Mapping

from backprop_kit.grader.core.formula import Series, Symbol, call, equation
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.exercises.error_criteria import steps
from backprop_kit.grader.exercises.error_criteria.steps import (
    Criterion,
    Readout,
    of_output,
    of_pattern,
)
from backprop_kit.grader.exercises.network.exercise import Numbers
from backprop_kit.grader.mistakes.mistake import explain
from backprop_kit.grader.text.blocks import Block, Formulas, Heading, Paragraph, Table
from backprop_kit.grader.text.translation import Inline, Locale, Phrase, listed, say

_SIGN = re.compile(r"[-+]1?|\d")

TITLES: dict[Readout, Phrase] = {
    "sign": say("Reading by sign"),
    "winner": say("Winner takes all"),
    "ordinal": say("Ordinal reading"),
}
CLASSES: dict[Readout, Phrase] = {
    "sign": say(
        "The class is the outputs' signs as a binary code, from the first output on: write 1 for "
        "a positive output and 0 for a negative one, so that (+, +, −) is 110."
    ),
    "winner": say("The class is the number of the largest output."),
    "ordinal": say(
        "The class is the outputs' order. List their numbers from the largest output to the "
        "smallest: if the third is the largest and the second the smallest of three, write 312."
    ),
}


def problem(patterns: Mapping[int, tuple[Numbers, Numbers]], digits: int | None) -> list[Block]:
    outputs = range(1, len(patterns[1][0]) + 1)
    head: list[Inline] = [Symbol(stem, stem, (i,)) for stem in "yd" for i in outputs]
    task: list[Inline] = [
        say(
            "After an epoch of training, a network gives these outputs {y} for {count} patterns "
            "with the targets {d}. A raised [p] marks a value of pattern p.",
            count=equation(Symbol("P"), len(patterns)),
        )
    ]
    if digits:
        task.append(say("Give exact values, and a mean to {digits} decimals.", digits=digits))
    return [
        Paragraph(listed(task, " ")),
        Table([Symbol("p"), *head], [[p, *y, *d] for p, (y, d) in patterns.items()]),
    ]


def errors(criterion: Criterion, target: float | None, formulas: bool) -> list[Block]:
    e = of_output("d", "p", "i") - of_output("y", "p", "i")
    square, absolute = of_pattern("square", "p"), of_pattern("absolute", "p")
    lines = [
        equation(square, Series((e**2,), "i")),
        equation(absolute, Series((call("abs", e),), "i")),
        equation(steps.MSE, 1 / Symbol("P") * Series((square,), "p")),
        equation(steps.SAE, Series((absolute,), "p")),
    ]
    blocks: list[Block] = [Heading(say("Mean square error and summed absolute error"))]
    # Books differ in what they divide by. This tells which form is meant, without giving it.
    form = say(
        "{square} and {absolute} are one pattern's shares of the two criteria, over all its "
        "outputs and with no factor in front. {mse} is a mean over the patterns alone.",
        square=square,
        absolute=absolute,
        mse=steps.MSE,
    )
    blocks.append(Formulas(lines) if formulas else Paragraph(form))
    if target:
        watched = steps.MSE if criterion == "mse" else steps.SAE
        bound = equation(steps.TARGET, target)
        rule = say("Training stops when {error} is below {bound}.", error=watched, bound=bound)
        blocks.append(Paragraph(rule))
    return blocks


def _margins(reading: Readout) -> Inline:
    m = of_output("margin", "p", "i")
    if reading == "sign":
        rule = equation(m, of_output("d", "p", "i") * of_output("y", "p", "i"))
        return say("A pattern's margins are {margins}, one for each output.", margins=rule)
    if reading == "winner":
        return say(
            "A pattern's margins {margins} are the output with the largest target minus each of "
            "the other outputs.",
            margins=m,
        )
    return say(
        "List a pattern's outputs from the largest target to the smallest. Its margins {margins} "
        "are each output in that list minus the next.",
        margins=m,
    )


def reading(reading: Readout, epsilon: float) -> list[Block]:
    shortfall = of_pattern("shortfall", "p")
    squared = steps.shortfall(of_output("margin", "p", "i")) ** 2
    reliably = say(
        "It is read reliably when every margin is at least the reliability level {level}. The "
        "modified error {M} adds up the squares of the shortfalls:",
        level=equation(steps.EPSILON, epsilon),
        M=steps.MODIFIED,
    )
    formulas = [
        equation(shortfall, Series((squared,), "i")),
        equation(steps.MODIFIED, Series((shortfall,), "p")),
    ]
    return [
        Heading(TITLES[reading]),
        Paragraph(CLASSES[reading]),
        Paragraph((_margins(reading), " ", reliably)),
        Formulas(formulas),
    ]


def is_error(name: str) -> bool:
    """Whether a name belongs to the first part of the sheet, and not to the reading."""
    return name.rpartition("_")[2] in ("square", "absolute", "mse", "sae", "stop")


def column(stem: str) -> Inline:
    """The head of a column of answers."""
    if stem.startswith("margin"):
        return of_output("margin", "p", stem.removeprefix("margin"))
    words = {"class": say("Class"), "reliable": say("Reliable?")}
    return words.get(stem) or of_pattern(stem, "p")


def mark_class(
    name: str, text: str, reading: Readout, y: Numbers, d: Numbers, locale: Locale
) -> Mark:
    code = read_class(text, reading, len(y))
    if code is None:
        message = locale.text((say("This is not a class."), " ", CLASSES[reading]))
        return Mark(name, "unreadable", message=message, written=text)
    if code == steps.class_of(reading, y):
        return Mark(name, "correct", score=1, written=text, read=code)
    mistakes = tuple(
        mistake for mistake, wrong in steps.wrong_classes(reading, y, d) if wrong == code
    )
    message = locale.text(explain(mistakes) if mistakes else CLASSES[reading])
    ids = tuple(mistake.id for mistake in mistakes)
    return Mark(name, "wrong", ids, message=message, written=text, read=code)


def read_class(text: str, reading: Readout, outputs: int) -> str | None:
    """The class that `text` names, as in 110, (+, +, −), 3 > 1 > 2 or y3; None if it names none."""
    text = unicodedata.normalize("NFKC", text.rpartition("=")[2]).lower().strip()
    # A spreadsheet adds .0 to a whole number, and drops its leading zeros.
    text = re.sub(r"\.0+$", "", re.sub("[−‐‑‒–—]", "-", text))
    if re.search(r"[^-+0-9\s,;.>→()\[\]\"'_ay]", text):
        return None
    if reading == "sign":
        bits = ["0" if s[0] == "-" else s[-1:].replace("+", "1") for s in _SIGN.findall(text)]
        code = "".join(bits).zfill(outputs if text.isdigit() else 0)
        return code if len(code) == outputs and set(code) <= set("01") else None
    code = re.sub(r"\D", "", text)
    numbers = [str(i) for i in range(1, outputs + 1)]
    whole = code in numbers if reading == "winner" else sorted(code) == numbers
    return code if whole and not text.startswith("-") else None

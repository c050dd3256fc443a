"""The class that a pattern's outputs are read as: how it is typed, and how it is marked."""

import re
import unicodedata
from collections.abc import Sequence

from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.exercises.error_criteria.steps import OWN, Readout, ranking
from backprop_kit.grader.exercises.network.exercise import Numbers
from backprop_kit.grader.mistakes.mistake import Mistake, explain
from backprop_kit.grader.text.translation import Locale, Phrase, say

_SIGN = re.compile(r"[-+]1?|\d")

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


def class_of(reading: Readout, row: Sequence[float]) -> str:
    """The class as it is typed: 101 for the signs +, −, +; the winner 2; the order 231."""
    if reading == "sign":
        return "".join(str(int(y > 0)) for y in row)
    return "".join(map(str, ranking(row)[: 1 if reading == "winner" else None]))


def wrong_classes(
    reading: Readout, y: Sequence[float], d: Sequence[float]
) -> list[tuple[Mistake, str]]:
    right = class_of(reading, y)
    wrong = {"target-read": class_of(reading, d), "order-reversed": right[::-1]}
    if reading == "winner":
        wrong["order-reversed"] = class_of(reading, [-value for value in y])
    if reading != "sign":
        wrong["size-for-value"] = class_of(reading, [abs(value) for value in y])
    if reading == "ordinal":
        wrong["ranks-for-order"] = class_of(reading, [-i for i in ranking(y)])
    return [(OWN[id], code) for id, code in wrong.items() if code != right]


def mark_class(
    name: str, text: str, reading: Readout, y: Numbers, d: Numbers, locale: Locale
) -> Mark:
    code = read_class(text, reading, len(y))
    if code is None:
        message = locale.text((say("This is not a class."), " ", CLASSES[reading]))
        return Mark(name, "unreadable", message=message, written=text)
    if code == class_of(reading, y):
        return Mark(name, "correct", score=1, written=text, read=code)
    mistakes = tuple(mistake for mistake, wrong in wrong_classes(reading, y, d) if wrong == code)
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

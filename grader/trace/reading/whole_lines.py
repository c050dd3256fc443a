"""Lines that copy the sheet of an instructor's own question: ∂L/∂w = 0.5, or z = (0.1, 0.2)."""

import re

from backprop_kit.grader.core.formula import Symbol
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.trace.reading.names import AnswerNames

LONGEST = 2000
_DERIVATIVE = re.compile(r"[∂d]([^/]+)/ ?[∂d](.+)")
_BETWEEN = r"[;\s()\[\]]+|,(?=[\s(\[])"  # any other comma may be a decimal one


def by_name(line: str, names: AnswerNames) -> list[str]:
    """The line as it is, or else a line `name = value` for each answer that it gives."""
    left, _, right = (side.strip() for side in line.partition("="))
    if not right or len(line) > LONGEST or names.known is None:
        return [line]
    if derivative := _DERIVATIVE.fullmatch(left):
        left = derivative.expand(r"∂\1/∂\2")
        if name := _own(left, names):
            return [f"{name} = {right}"]
    value = right.rpartition("=")[2].strip().removesuffix("ᵀ").removesuffix("^T")
    if value[:1] in ("(", "[") and (entries := _entries(left, names)):
        for between in (_BETWEEN, f"{_BETWEEN}|,"):
            numbers = [text for text in re.split(between, value) if text]
            if len(numbers) == len(entries) and all(map(read_number, numbers)):
                return [f"{name} = {text}" for name, text in zip(entries, numbers, strict=True)]
    return [line]


def _own(typed: str, names: AnswerNames) -> str:
    """The answer of an instructor's own question that goes by this name or symbol, or ""."""
    question = names.question(names.find(typed))
    is_own = question and isinstance(question.label, Symbol) and question.label.shown
    return question.name if question and is_own else ""


def _entries(typed: str, names: AnswerNames) -> list[str]:
    """The answers that make up a vector or a matrix, row by row."""
    for first in () if typed in names else ("_1", "_1_1"):
        if (name := _own(typed + first, names)).endswith(first):
            pattern = re.escape(name.removesuffix(first)) + first.replace("1", r"\d+")
            return [each.name for each in names.questions() if re.fullmatch(pattern, each.name)]
    return []

"""Small prints of answers and code, by which like work is found without comparing every pair."""

import keyword
import re
from collections.abc import Container, Mapping, Sequence
from hashlib import blake2b

from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.course.grading.outcome import FunctionPrint

RUN = 3  # one value can agree by chance; this many in a row seldom do
PRECISE = 3  # so many significant digits seldom agree by chance either
CROWD = 30  # what more than this many have in common points to none of them
LONGEST_CODE = 200_000
LONGEST_EXCERPT = 1500

PROSE = re.compile(
    r'''"""(?s:.*?)(?:"""|\Z)|\'\'\'(?s:.*?)(?:\'\'\'|\Z)|("[^"\n]*"|'[^'\n]*')|#.*'''
)
TOP_LEVEL = re.compile(r"^(?:def|class) +(\w+).*(?:\n(?:[ \t)].*)?$)*", re.MULTILINE)
TOKEN = re.compile(r"""\.?\w+|"[^"]*"|\S""")
KEYWORDS = frozenset(keyword.kwlist)


def significant_digits(text: str) -> int:
    """0 for what is no number."""
    reading = read_number(text)
    return _digits(float(reading.value)) if reading else 0


def is_precise(text: str) -> bool:
    return significant_digits(text) >= PRECISE


def answer_prints(answers: Mapping[str, str], telling: Container[str] | None = None) -> list[int]:
    """A print for each run of numeric answers, and for each precise one that is `telling`."""
    values = {name: float(r.value) for name, text in answers.items() if (r := read_number(text))}
    row = [f"{name}={value:.3f}" for name, value in values.items()]
    runs = [" ".join(row[n : n + RUN]) for n in range(len(row) - RUN + 1)]
    alone = [
        text
        for text, (name, value) in zip(row, values.items(), strict=True)
        if _digits(value) >= PRECISE and (telling is None or name in telling)
    ]
    return list(map(_digest, runs + alone))


def wrong_answer_prints(marks: Sequence[Mark]) -> list[int]:
    """Prints of what a student wrote, if any of it is wrong."""
    wrong = {mark.name for mark in marks if mark.verdict == "wrong"}
    return answer_prints({mark.name: mark.written for mark in marks}, wrong) if wrong else []


def definitions(source: str) -> tuple[list[FunctionPrint], str]:
    """Each top-level function or class, and the text of the longest."""
    code = PROSE.sub(lambda found: found[1] or "", source[:LONGEST_CODE].replace("\r", ""))
    texts = {found[1]: found[0] for found in TOP_LEVEL.finditer(code)}
    found = [_definition(name, text) for name, text in texts.items()]
    longest = texts[max(found, key=lambda definition: definition.size).name] if found else ""
    lines = filter(None, map(str.rstrip, longest.splitlines()))
    return found, "\n".join(lines)[:LONGEST_EXCERPT]


def _definition(name: str, text: str) -> FunctionPrint:
    numbers: dict[str, str] = {}
    tokens = [
        numbers.setdefault(token, f"#{len(numbers)}")
        if token.isidentifier() and token not in KEYWORDS
        else token
        for token in TOKEN.findall(text.replace("'", '"'))
    ]
    return FunctionPrint(name, _digest(" ".join(tokens)), len(tokens))


def _digits(value: float) -> int:
    """The significant ones, up to the fourth decimal and without trailing zeros."""
    return len(f"{abs(value):.4f}".replace(".", "").strip("0"))


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=6).digest())

"""Small prints of answers and code, by which like work is found without comparing every pair."""

import keyword
import re
from collections.abc import Mapping
from hashlib import blake2b

from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.course.grading.outcome import FunctionPrint

RUN = 3  # one value can agree by chance; this many in a row seldom do
LONGEST_CODE = 200_000
LONGEST_EXCERPT = 1500

PROSE = re.compile(
    r'''"""(?s:.*?)(?:"""|\Z)|\'\'\'(?s:.*?)(?:\'\'\'|\Z)|("[^"\n]*"|'[^'\n]*')|#.*'''
)
TOP_LEVEL = re.compile(r"^(?:def|class) +(\w+).*(?:\n(?:[ \t)].*)?$)*", re.MULTILINE)
TOKEN = re.compile(r"""\.?\w+|"[^"]*"|\S""")
KEYWORDS = frozenset(keyword.kwlist)


def answer_prints(answers: Mapping[str, str]) -> list[int]:
    """A print for each run of numeric answers, to three decimals."""
    readings = {name: read_number(text) for name, text in answers.items()}
    values = [f"{name}={float(r.value) + 0:.3f}" for name, r in readings.items() if r]
    return [_digest(" ".join(values[n : n + RUN])) for n in range(len(values) - RUN + 1)]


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


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=6).digest())

"""Putting the givens' values into an instructor's text, and leaving LaTeX's own braces alone."""

import re
from collections.abc import Collection, Iterator, Mapping

from backprop_kit.grader.core.numbers import spell
from backprop_kit.grader.exercises.custom.arrays import Shape
from backprop_kit.grader.exercises.custom.givens import Entries
from backprop_kit.grader.exercises.custom.grammar import NAME

MAX_TEXT = 10_000

_GAP = re.compile(rf"(?<!\\)\{{({NAME})\}}")
_VERBATIM = re.compile(
    r"(?P<code>```.*?```|`[^`\n]*`)|(?<!\\)(?:\$\$.+?\$\$|\$[^$]+?(?<!\\)\$|\\\(.+?\\\)|\\\[.+?\\\])",
    re.S,
)
_RELATIONS = r"\\(?:approx|[lgn]eq?|to|in|gets|(?:left|right)arrow|q?quad)"
_OPERATORS = r"\\(?:cdot|times|pm|div)"
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
# What stands before a pair of braces that is an argument of LaTeX's.
_COMMAND = re.compile(
    rf"""(?:[\^_]\s*
       | (?!(?:{_RELATIONS}|{_OPERATORS})$)\\[a-zA-Z]+\*?(?:\[[^][]*\])?
       | \\(?:[dtc]?frac|binom|overset|underset|stackrel|textcolor|begin)\s*(?:{_GROUP}\s*|\w)?
       | \\(?:sqrt|hat|bar|vec|tilde|text|math[a-z]+)\s+
    )$""",
    re.X,
)
_OPENING = re.compile(rf"(?:[$=<>,;:(\[{{&|]|\\\\|{_RELATIONS})(?:\s|\\[ ,;])*$")
_CONTEXT = 200  # characters before a gap that can bear on it


def _gaps(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each pair of braces that may stand for a given, with "prose", "code" or "maths"."""
    spans = list(_VERBATIM.finditer(text))
    for gap in _GAP.finditer(text):
        around = next((s for s in spans if s.start() < gap.start() < s.end()), None)
        if not around or around["code"]:
            yield gap, "code" if around else "prose"
        elif not _COMMAND.search(_before(gap)):
            yield gap, "maths"


def _before(gap: re.Match[str]) -> str:
    return gap.string[max(gap.start() - _CONTEXT, 0) : gap.start()]


def mentioned(text: str) -> set[str]:
    return {gap[1] for gap, _ in _gaps(text)}


def check_gaps(text: str, givens: Collection[str]) -> None:
    if len(text) > MAX_TEXT:
        raise ValueError(f"this is longer than {MAX_TEXT} characters; shorten it")
    for gap, place in _gaps(text):
        if place == "prose" and gap[1] not in givens:
            raise ValueError(f"{gap[0][:30]} is not a given; name one, or write \\{{ for a brace")


def filled(text: str, givens: Mapping[str, tuple[Shape, Entries]], point: str) -> str:
    for gap, place in reversed(list(_gaps(text))):
        if gap[1] in givens:
            shape, entries = givens[gap[1]]
            if place == "maths":
                value = _latex(shape, entries, point)
                if value[0] == "-" and _needs_brackets(gap):
                    value = f"({value})"
                value = " " * _before(gap)[-1].isalpha() + value
            elif place == "code":
                value = ", ".join(map(spell, entries))
            elif shape:
                value = f"${_latex(shape, entries, point)}$"
            else:
                value = spell(entries[0]).replace(".", point).replace("-", "−")
            text = text[: gap.start()] + value + text[gap.end() :]
    return text


def _needs_brackets(gap: re.Match[str]) -> bool:
    """A negative number does after a sign or a factor, and under a power."""
    return not _OPENING.search(_before(gap)) or gap.string[gap.end() :].lstrip()[:1] == "^"


def _latex(shape: Shape, entries: Entries, point: str) -> str:
    numbers = [spell(entry).replace(".", "{,}" if point == "," else point) for entry in entries]
    if len(shape) < 2:
        inside = (r";\ " if point == "," else r",\ ").join(numbers)
        return f"({inside})" if shape else inside
    rows = (" & ".join(numbers[n : n + shape[1]]) for n in range(0, len(numbers), shape[1]))
    return r"\begin{pmatrix}" + r" \\ ".join(rows) + r"\end{pmatrix}"

"""Taking open answers out of a file, so that nothing in them is read as another answer.

A sheet saves each line of one behind a >, under its name. One that was typed without those marks
runs on until a line gives another answer.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from backprop_kit.grader.trace.reading.mentions import mentions
from backprop_kit.grader.trace.reading.names import AnswerNames

OPEN_NAME = "answer"
MOST_BARE_LINES = 1000  # that are looked through for other answers

_START = rf"(?i)[^\w#>]{{0,8}}((?:p\d\d?[_ .]?)?{OPEN_NAME})[*`]{{0,3}}\s*(?:[=:]|\t)(.*)"


class Lifted(NamedTuple):
    answers: list[tuple[str, str]]
    rest: str
    bare: list[str]  # their lines without a >, which may have been meant as something else


def quoted_lines(text: str) -> str:
    """What follows the equals sign of an open answer."""
    return "".join(f"\n> {line}".rstrip() for line in text.splitlines())


def lift_open_answers(text: str, names: AnswerNames) -> Lifted:
    if OPEN_NAME not in text.lower():
        return Lifted([], text, [])
    answers: list[tuple[str, list[str]]] = []
    rest, bare, within = list[str](), list[str](), False
    for line, following in _with_next(text.splitlines()):
        start = re.match(_START, line)
        if start and _is_open(start[1], following, names):
            answers.append((start[1], [start[2].strip()]))
            within = True
        elif within and (_is_quoted(line) or not line.strip()):
            answers[-1][1].append(re.sub(r"^\s*(?:>[ \xa0]?)?", "", line))
        elif within and len(bare) < MOST_BARE_LINES and not _gives_an_answer(line, names):
            answers[-1][1].append(line)
            bare.append(line)
        else:
            rest.append(line)
            within = False
    whole = [(name, "\n".join(lines).strip()) for name, lines in answers]
    return Lifted(whole, "\n".join(rest), bare)


def _with_next(lines: list[str]) -> Iterator[tuple[str, str]]:
    return zip(lines, [*lines[1:], ""], strict=False)


def _is_quoted(line: str) -> bool:
    return line.lstrip().startswith(">")


def _is_open(name: str, next_line: str, names: AnswerNames) -> bool:
    """Where the exercise is not at hand, only the layout can tell."""
    question = names.question(name)
    return question.form == "open" if question else _is_quoted(next_line)


def _gives_an_answer(line: str, names: AnswerNames) -> bool:
    if names.known is None:
        return True
    is_table = "\t" in line.strip() or line.lstrip().startswith("|")  # its names may be above
    return is_table or any(mention.name in names for mention in mentions(line, names))

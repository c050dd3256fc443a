"""How blocks are grouped and split to suit a printed page, with room to work."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.text.blocks import (
    Block,
    Boxes,
    Computation,
    Formulas,
    Heading,
    Markdown,
    Network,
    Paragraph,
    Plot,
    Question,
    Table,
    questions_in,
)
from backprop_kit.grader.text.translation import Inline, Locale

# Widths are estimates in millimetres, which only decide where a table is cut.
_PAGE, _LETTER, _PADDING, _TICK = 176, 1.75, 4.3, 11
_USUAL_BOX, _LEAST_BOX = 36, 23.5  # for up to four decimals
_WRITTEN_DIGIT = 3  # for each further one
_SMALL_TABLE, _MOST_LINES, _LONG_QUESTION = 20, 8, 25


class Steps(NamedTuple):
    """Numbers to work out, each on a line of its own."""

    questions: list[Question]


class Givens(NamedTuple):
    """Small tables, side by side where they fit."""

    tables: list[Table]


class Worksheet(NamedTuple):
    """A table with boxes."""

    table: Table
    widths: list[str]


class Room(NamedTuple):
    lines: int


Piece = Block | Question | Steps | Givens | Worksheet | Room
Figure = Network | Plot | Computation | Givens


def laid_out(blocks: Sequence[Block], digits: int, locale: Locale) -> list[tuple[Piece, bool]]:
    """Each piece, and whether it must be on the same page as the next."""
    pieces: list[Piece] = []
    for small, run in groupby(_pieces(blocks, digits, locale), _is_small_table):
        same = list(run)
        pieces += [Givens([table for table in same if isinstance(table, Table)])] if small else same
    return [(piece, _leads_in(piece, pieces[n + 1 :])) for n, piece in enumerate(pieces)]


def box_width(digits: int, usual: float = _USUAL_BOX) -> float:
    """Millimetres in which to write a number with a sign and so many decimals."""
    return usual + _WRITTEN_DIGIT * max(digits - 4, 0)


def option_columns(question: Question, locale: Locale) -> int:
    longest = max(len(locale.text(text)) for _, text in question.choices)
    return max(1, min(6, int(_PAGE / (_LETTER * longest + 16))))


def is_long(question: Question, locale: Locale) -> bool:
    """Whether it may not fit one page. To have Typst measure it would double a paper's time."""
    texts = [locale.text(text) for text in (question.label, *dict(question.choices).values())]
    lines = sum(1 + text.count("\n") + len(text) * _LETTER / _PAGE for text in texts)
    return lines > _LONG_QUESTION or any("![" in text for text in texts)


def _pieces(blocks: Sequence[Block], digits: int, locale: Locale) -> Iterator[Piece]:
    for block in blocks:
        if isinstance(block, Boxes):
            for is_step, run in groupby(block.questions, _is_step):
                questions = list(run)
                yield from [Steps(questions)] if is_step else questions
        elif isinstance(block, Table):
            yield from _cut(block, digits, locale)
            if boxes := len(list(questions_in([block]))):
                yield Room(min(2 + boxes // 5, _MOST_LINES))
        else:
            yield block


def _leads_in(piece: Piece, rest: Sequence[Piece]) -> bool:
    """Words stay with the figures or boxes that they introduce, and a figure with its givens."""
    words = (Paragraph, Markdown)
    following = next((later for later in rest if not isinstance(later, words)), None)
    if following is None or (isinstance(following, Heading) and following.level == 1):
        return False
    if isinstance(piece, Formulas):
        return isinstance(rest[0], Figure | Steps)
    if isinstance(piece, Figure):
        return isinstance(rest[0], Givens | Formulas)
    return isinstance(piece, words)


def _is_step(question: Question) -> bool:
    return question.form == "number" and isinstance(question.label, Formula)


def _is_small_table(piece: Piece) -> bool:
    return isinstance(piece, Table) and len(piece.rows) <= _SMALL_TABLE


def _cut(table: Table, digits: int, locale: Locale) -> Iterator[Table | Worksheet]:
    """A table too wide for the page goes on below itself, with its first column again."""
    columns = list(zip(table.head, *table.rows, strict=True))
    widths = [max(_width(cell, digits, locale) for cell in column) for column in columns]
    runs, used = [[0]], widths[0]
    for n, width in enumerate(widths[1:], 1):
        if used + width > _PAGE and len(runs[-1]) > 1:
            runs.append([0])
            used = widths[0]
        runs[-1].append(n)
        used += width
    for run in runs:
        rows = [[row[n] for n in run] for row in table.rows]
        part = Table([table.head[n] for n in run], rows, table.caption if run is runs[0] else "")
        boxed = {n for n in run if any(isinstance(cell, Question) for cell in columns[n])}
        usual = {n: max(widths[n], box_width(digits)) if n in boxed else widths[n] for n in run}
        # Where the usual boxes do not fit, they share what room there is.
        shares, unit = (usual, "mm") if sum(usual.values()) < _PAGE else (widths, "fr")
        sizes = [f"{shares[n]:.1f}{unit}" if n in boxed else "auto" for n in run]
        yield Worksheet(part, sizes) if boxed else part


def _width(cell: Inline | Question, digits: int, locale: Locale) -> float:
    if not isinstance(cell, Question):
        return _PADDING + _LETTER * min(len(locale.text(cell)), 20)  # longer text wraps
    longest = max((_TICK + _width(text, 0, locale) for _, text in cell.choices), default=0)
    ticks = longest * (2 if len(cell.choices) == 2 else 1)
    return max(ticks or box_width(digits, _LEAST_BOX), 1.4 * len(cell.name))

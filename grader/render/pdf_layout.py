"""How blocks are grouped and split to suit a printed page, with room to work."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.text.blocks import Block, Boxes, Question, Table, questions_in
from backprop_kit.grader.text.translation import Inline, Locale

# Widths are estimates in millimetres, which only decide where a table is cut.
_PAGE, _LETTER, _PADDING, _LEAST_BOX, _USUAL_BOX = 170, 1.75, 4.3, 17, 26
_SMALL_TABLE, _MOST_LINES = 20, 8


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


def laid_out(blocks: Sequence[Block], locale: Locale) -> Iterator[Piece]:
    for small, run in groupby(_pieces(blocks, locale), _is_small_table):
        if small:
            yield Givens([table for table in run if isinstance(table, Table)])
        else:
            yield from run


def option_columns(question: Question, locale: Locale) -> int:
    longest = max(len(locale.text(text)) for _, text in question.choices)
    return max(1, min(6, int(_PAGE / (_LETTER * longest + 16))))


def _pieces(blocks: Sequence[Block], locale: Locale) -> Iterator[Piece]:
    for block in blocks:
        if isinstance(block, Boxes):
            for is_step, run in groupby(block.questions, _is_step):
                questions = list(run)
                yield from [Steps(questions)] if is_step else questions
        elif isinstance(block, Table):
            yield from _cut(block, locale)
            if boxes := len(list(questions_in([block]))):
                yield Room(min(2 + boxes // 5, _MOST_LINES))
        else:
            yield block


def _is_step(question: Question) -> bool:
    return question.form == "number" and isinstance(question.label, Formula)


def _is_small_table(piece: Piece) -> bool:
    return isinstance(piece, Table) and len(piece.rows) <= _SMALL_TABLE


def _cut(table: Table, locale: Locale) -> Iterator[Table | Worksheet]:
    """A table too wide for the page goes on below itself, with its first column again."""
    columns = list(zip(table.head, *table.rows, strict=True))
    widths = [max(_width(cell, locale) for cell in column) for column in columns]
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
        roomy = sum(max(widths[n], _USUAL_BOX if n in boxed else 0) for n in run) < _PAGE
        box = f"{_USUAL_BOX}mm" if roomy else "1fr"
        yield Worksheet(part, [box if n in boxed else "auto" for n in run]) if boxed else part


def _width(cell: Inline | Question, locale: Locale) -> float:
    if isinstance(cell, Question):
        return max(_LEAST_BOX, 1.4 * len(cell.name))
    return _PADDING + _LETTER * min(len(locale.text(cell)), 20)  # longer text wraps

"""Add the faulty lines to a report whose marks are fixed."""

import copy
import hashlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec import DecodeError, msgpack
from msgspec.structs import replace

from backprop_kit.grader.code import evidence
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.loading.cells import CodeCell
from backprop_kit.grader.code.probes import Probe
from backprop_kit.grader.code.repair.routines import CodeLine
from backprop_kit.grader.code.repair.session import (
    MOST_LINES,
    LinesFound,
    SearchRequest,
    search_for_lines,
)
from backprop_kit.grader.code.repair.trials import Case
from backprop_kit.grader.code.sandbox.runner import Run
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.text.translation import Locale, say

SECONDS = 5.0  # a last resort, for code whose work can't be counted

_PROSE = re.compile(
    r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')|#.*'''
)
_decode = msgpack.Decoder(LinesFound).decode


class LineFinder:
    """Searches on the public examples, in a child of its own. Equal functions are searched once."""

    def __init__(self, examples: Mapping[str, Task], locale: Locale) -> None:
        self.examples, self.locale = examples, locale
        # For each digest of code, its findings with their lines counted among the lines of code.
        self._known: dict[bytes, list[tuple[LinesFound, list[int]]]] = {}

    def with_lines(self, report: Report, run: Run, stopped: Collection[str]) -> Report:
        """`run` has been marked, and the functions in `stopped` ran out of time there."""
        faulty = [mark.name for mark in report.marks if mark.may_have_lines]
        right = [mark.name for mark in report.marks if mark.verdict == "correct"]
        cells, settled = run.sources.cells, [mark.name for mark in report.marks if mark.full]
        code = _lines_of_code(cells, settled)
        data = {path: data for path, data in run.sources.files.items() if path[-3:] != ".py"}
        facts = faulty, right, sorted(stopped), [*code.values()], data
        key, places = hashlib.sha256(repr(facts).encode()).digest(), list(code)
        if key in self._known:
            found = [replace(f, lines=[places[n] for n in at]) for f, at in self._known[key]]
        else:
            found = list(self._search(run, faulty, right, stopped))
            if all(line in code for each in found for line in each.lines):
                self._known[key] = [(each, [*map(places.index, each.lines)]) for each in found]
        shown = {each.function: each for each in found if each.function in faulty}
        marks = (
            self._shown(m, shown[m.name], cells) if m.name in shown else m for m in report.marks
        )
        return replace(report, marks=tuple(marks))

    def _search(
        self, run: Run, faulty: Sequence[str], right: Sequence[str], stopped: Collection[str]
    ) -> Iterator[LinesFound]:
        request = SearchRequest(self._cases(faulty, run, stopped), self._cases(right, run, ()))
        if request.faulty:
            batches = [case.batch for case in (*request.faulty, *request.right)]
            for data in run.converse(search_for_lines, batches, request, SECONDS):
                with suppress(DecodeError, UnicodeError):
                    yield _decode(data)

    def _cases(self, names: Sequence[str], run: Run, stopped: Collection[str]) -> list[Case]:
        """Helpers first. A function with many right results has nothing to be held against."""
        cases = []
        for name in names:
            task, defined = self.examples[name], run.loaded.functions.get(name)
            if defined and defined.state == "written" and not task.judge:
                expected = list(map(copy.copy, task.expected))
                for right in expected:  # its arguments may hold what the solution has worked out
                    right.probe = Probe((), right.probe.tolerance, uniform=right.probe.uniform)
                cases.append(
                    Case(name, task.batch, expected, task.in_place, defined.reach, name in stopped)
                )
        return sorted(cases, key=lambda case: len(run.loaded.functions[case.name].uses))

    def _shown(self, mark: Mark, found: LinesFound, cells: Sequence[CodeCell]) -> Mark:
        lines = [line for line in found.lines[:MOST_LINES] if evidence.source_line(cells, *line)]
        if not lines:
            return mark
        cell = lines[0].cell
        numbers = tuple(dict.fromkeys(line.number for line in lines if line.cell == cell))
        if not found.is_repair:
            sentence = say("This is where it was when the time ran out:")
        elif len(numbers) == 1:
            sentence = say("A small change in this line, or next to it, makes it right:")
        else:
            sentence = say(
                "A small change among these lines, or next to them, makes it right. The likeliest "
                "is first:"
            )
        sources = (evidence.tame(evidence.source_line(cells, cell, n), 160) for n in numbers)
        places = (self.locale.text(evidence.place(cells, cell, n)) for n in numbers)
        return replace(
            mark,
            lines=numbers,
            cell=cells[cell].number or None,
            file=cells[cell].file,
            pointer=self.locale.text(sentence),
            quoted="\n".join(map("{}: {}".format, places, sources)),
        )


def _lines_of_code(cells: Sequence[CodeCell], settled: Collection[str]) -> dict[CodeLine, str]:
    """The lines but for comments, docstrings and the functions that have their marks."""
    code = {}
    for n, cell in enumerate(cells):
        bare = _PROSE.sub(lambda found: found[1] or "\n" * found[0].count("\n"), cell.source)
        is_settled = False
        for number, text in enumerate(bare.split("\n"), 1):
            if start := re.match(r"def +(\w+)|[^\s)]", text):
                is_settled = start[1] in settled
            if text.strip() and not is_settled:
                code[CodeLine(n, number)] = text.rstrip()
    return code

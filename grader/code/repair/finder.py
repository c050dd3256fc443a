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
from backprop_kit.grader.code.repair.session import (
    MOST_LINES,
    Commission,
    LinesFound,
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
    """Searches on the public examples, in a child of its own. Equal code is searched once."""

    def __init__(self, examples: Mapping[str, Task], locale: Locale) -> None:
        self.examples, self.locale = examples, locale
        # For each digest of code, its findings with their lines counted among the lines of code.
        self._known: dict[bytes, list[tuple[LinesFound, list[int]]]] = {}

    def with_lines(self, report: Report, run: Run, stopped: Collection[str]) -> Report:
        """`run` has been marked, and the functions in `stopped` ran out of time there."""
        faulty = [mark.name for mark in report.marks if mark.may_have_lines]
        right = [mark.name for mark in report.marks if mark.verdict == "correct"]
        code = _lines_of_code(run.sources.cells)
        texts = [(cell, text) for (cell, _), text in code.items()]
        data = {path: data for path, data in run.sources.files.items() if path[-3:] != ".py"}
        digest = hashlib.sha256(repr((faulty, right, sorted(stopped), texts, data)).encode())
        places = list(code)
        if (key := digest.digest()) not in self._known:
            self._known[key] = [
                (finding, [places.index(line) for line in finding.lines if line in code])
                for finding in self._search(run, faulty, right, stopped)
            ]
        marks = {mark.name: mark for mark in report.marks}
        for finding, counted in self._known[key]:
            if counted and finding.function in faulty:
                lines = [places[n] for n in counted[:MOST_LINES]]
                mark = marks[finding.function]
                marks[mark.name] = self._shown(mark, lines, finding.is_repair, run.sources.cells)
        return replace(report, marks=tuple(marks.values()))

    def _search(
        self, run: Run, faulty: Sequence[str], right: Sequence[str], stopped: Collection[str]
    ) -> Iterator[LinesFound]:
        commission = Commission(self._cases(faulty, run, stopped), self._cases(right, run, ()))
        if commission.faulty:
            for data in run.converse(search_for_lines, [], commission, SECONDS):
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

    def _shown(
        self, mark: Mark, lines: list[tuple[int, int]], is_repair: bool, cells: Sequence[CodeCell]
    ) -> Mark:
        cell = lines[0][0]
        numbers = tuple(dict.fromkeys(number for own, number in lines if own == cell))
        if not is_repair:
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


def _lines_of_code(cells: Sequence[CodeCell]) -> dict[tuple[int, int], str]:
    """The lines that are more than comments, docstrings and space, by cell and number."""
    code = {}
    for n, cell in enumerate(cells):
        bare = _PROSE.sub(lambda found: found[1] or "\n" * found[0].count("\n"), cell.source)
        for number, text in enumerate(bare.split("\n"), 1):
            if text.strip():
                code[n, number] = text.rstrip()
    return code

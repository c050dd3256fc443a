"""All that a child does for the search. It tells the grader of lines, and never of an edit."""

import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np
from msgspec import Struct, msgpack

from backprop_kit.grader.code.messages import Bulletin
from backprop_kit.grader.code.repair.routines import (
    STEP,
    CodeLine,
    Routine,
    find_routines,
    kept,
    loops_in,
)
from backprop_kit.grader.code.repair.search import Repair, Search
from backprop_kit.grader.code.repair.trials import (
    Case,
    Meter,
    RightFunctions,
    Survey,
    Trials,
    lines_under_way,
)
from backprop_kit.grader.code.repair.vocabulary import HELPERS
from backprop_kit.grader.code.sandbox.bench import Batch, Bench

ALLOWANCE = 1_800_000  # of work, for one submission
MOST_LINES = 3
ASLEEP = 0.25  # seconds without computing, after which the code is taken to be waiting


class SearchRequest(NamedTuple):
    faulty: list[Case]
    right: list[Case]


class LinesFound(Struct, frozen=True, array_like=True):
    function: str
    lines: list[CodeLine]
    is_repair: bool  # or else this is where the code was when its time ran out


def search_for_lines(bench: Bench, _: Sequence[Batch], request: SearchRequest) -> None:
    with np.errstate(all="ignore"), ExitStack() as repairs:
        _Session(bench, request, repairs).run()


class _Session:
    def __init__(self, bench: Bench, request: SearchRequest, repairs: ExitStack) -> None:
        self.bench, self.request, self.repairs = bench, request, repairs
        statements = [s for program in bench.loader.programs.values() for s in program.statements]
        self.routines = find_routines(statements)
        self.meter = Meter(bench, self.routines)
        for routine in self.routines:
            routine.functions[0].__globals__.update(HELPERS, **{STEP: self.meter.step})
            if any(loops_in(routine.node)):
                routine.install(routine.compile())
        self.right_ones = RightFunctions(self.meter, request.right)
        self.mended: list[tuple[set[Routine], list[CodeLine]]] = []

    def run(self) -> None:
        """Helpers come first, and their repairs stay in force for their callers."""
        hopeless: set[str] = set()
        for case in self.request.faulty:
            with self._watched(case):
                surveys = self.meter.survey(case)
            lines: list[CodeLine] = []
            if not any(survey.wrong for survey in surveys):
                lines = self._inherited(surveys)
            elif hopeless.isdisjoint(case.reach):
                lines = self._search(case, surveys)
            if lines:
                self._tell(case, lines, is_repair=True)
                continue
            hopeless.add(case.name)
            if case.timed_out and surveys[-1].stuck:
                self._tell(case, self._endless(surveys[-1].stuck), is_repair=False)

    def _tell(self, case: Case, lines: Sequence[CodeLine], is_repair: bool) -> None:
        finding = LinesFound(case.name, [*dict.fromkeys(lines)][:MOST_LINES], is_repair)
        self.bench.send(Bulletin(msgpack.encode(finding)))

    def _search(self, case: Case, surveys: list[Survey]) -> list[CodeLine]:
        left = ALLOWANCE - self.meter.spent
        if case.timed_out:  # the student has waited long enough
            left = min(left, ALLOWANCE / 6)
        is_last = case is self.request.faulty[-1]
        until = self.meter.spent + (left if is_last else 0.8 * left)
        trials = Trials(self.meter, case, surveys)
        repairs = [
            repair for _, repair in Search(trials, self.routines, self.right_ones, until).run()
        ]
        if not repairs:
            return []
        for edit in repairs[0]:
            self.repairs.enter_context(kept(edit.changes))
        edited = {place.routine for edit in repairs[0] for place, _ in edit.changes}
        self.mended.append((edited, _lines(repairs)))
        return _lines(repairs)

    def _inherited(self, surveys: list[Survey]) -> list[CodeLine]:
        """The lines of the earlier repairs that have made this function right too."""
        run = {line for survey in surveys for line in survey.lines}
        used = (lines for edited, lines in self.mended if any(r.lines & run for r in edited))
        return [line for lines in used for line in lines]

    def _endless(self, stack: list[CodeLine]) -> list[CodeLine]:
        """The `while` loops that were under way, or else the innermost line."""
        loops = [
            CodeLine(routine.cell, loop.lineno)
            for cell, number in stack
            for routine in self.routines
            for loop in loops_in(routine.node)
            if routine.cell == cell and loop.lineno <= number <= (loop.end_lineno or 0)
            if hasattr(loop, "test")
        ]
        return loops or stack[:1]

    @contextmanager
    def _watched(self, case: Case) -> Iterator[None]:
        """If a function that ran out of time is found waiting, tell where, and end the search."""
        done, main = threading.Event(), threading.get_ident()
        sleep, slept = time.sleep, 0.0

        def found_waiting() -> None:
            self._tell(case, [*lines_under_way(sys._current_frames()[main])][:1], False)
            os._exit(0)

        def watch() -> None:
            computed = time.process_time()
            while not done.wait(ASLEEP):
                before, computed = computed, time.process_time()
                if computed - before < ASLEEP / 200:
                    found_waiting()

        def sleep_or_tell(seconds: float) -> None:
            nonlocal slept
            if (slept := slept + seconds) > ASLEEP:
                found_waiting()
            sleep(seconds)

        if case.timed_out and sys.platform == "wasi":  # it has no threads, and so no other waits
            time.sleep = sleep_or_tell
        elif case.timed_out:
            threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            time.sleep = sleep
            done.set()


def _lines(repairs: Sequence[Repair]) -> list[CodeLine]:
    """The lines that the likeliest repair changes, then the others', and then their neighbours."""
    own = ([e.lines[0] for e in repair] for repair in repairs)
    every = (line for repair in repairs for edit in repair for line in edit.lines)
    return [*(line for lines in own for line in lines), *every]

"""The search for edits that make one function right, from the likeliest to the least."""

import ast
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from heapq import heappop, heappush
from itertools import count, product
from types import ModuleType

from backprop_kit.grader.code.repair import larger_edits, statement_edits
from backprop_kit.grader.code.repair.holes import Hole
from backprop_kit.grader.code.repair.routines import (
    IT,
    Edit,
    Place,
    Routine,
    compile_with,
    installed,
    kept,
)
from backprop_kit.grader.code.repair.spot import surcharge
from backprop_kit.grader.code.repair.statement_edits import Body
from backprop_kit.grader.code.repair.trials import RightFunctions, Trials
from backprop_kit.grader.code.repair.twins import are_near, twins
from backprop_kit.grader.code.repair.wording import Wording

# A repair may only make up for a fault elsewhere, and the more so the costlier it is. So the search
# goes on for this much work, times its cost.
SECOND_OPINION = 160_000
MOST_EDITS = 4  # that one repair is built up of

Repair = list[Edit]  # each is made after those before it
_INVERSES = {"+": "-", "-": "+", "*": "/", "/": "*"}
_HOLDERS = (ast.stmt, ast.Tuple, ast.List, ast.Dict, ast.ListComp, ast.DictComp, ast.Call)


class Search:
    """Each place has its delay, which puts off all its rounds of edits by so many levels."""

    def __init__(
        self,
        trials: Trials,
        routines: Sequence[Routine],
        right_ones: RightFunctions,
        until: float,
        earlier: Sequence[Edit] = (),
    ) -> None:
        self.trials, self.routines, self.right_ones = trials, routines, right_ones
        self.meter, self.until, self.earlier = trials.meter, until, earlier
        self.found: list[tuple[float, Repair]] = []
        self._gains: list[tuple[int, float, int, Edit]] = []  # that mend a part, the best first
        self._tried: list[Edit] = []
        self._jobs: list[tuple[float, int, Callable[[], None]]] = []
        self._order = count()
        self._level, self._last_level = 0.0, 99.0
        self._delays: dict[Place, float] = {}
        self._holes: dict[Place, Hole] = {}

    def run(self) -> list[tuple[float, Repair]]:
        """The full repairs with their costs, the likeliest first."""
        for routine in self.routines:
            # In a scenario, a right function may have left something wrong for a later one.
            is_cleared = self.right_ones.are_named(routine) and not self.trials.case.is_scenario
            if not is_cleared and not routine.lines.isdisjoint(self.trials.lines):
                self._plan(routine)
        for level in (0.75, 1.55, 2.2, 3.2, 9):
            self._add(level, self._build_on_gains)
        for edit in self.earlier[-1:]:  # the same slip may well have been made again
            self._add(0.3, partial(self._repeat, edit))
            self._add(0.3, self._build_on_gains)
        self._add(2.25, self._try_twins)
        while self._jobs and self._has_time():
            self._level, _, job = heappop(self._jobs)
            if self._level > self._last_level:
                break
            with suppress(SyntaxError):  # the place can't hold a call
                job()
        return sorted(self.found, key=lambda find: find[0])

    def _has_time(self) -> bool:
        return self.meter.spent < self.until

    def _add(self, level: float, job: Callable[[], None]) -> None:
        heappush(self._jobs, (level, next(self._order), job))

    def _plan(self, routine: Routine) -> None:
        places, wording = routine.places(), Wording(routine, self.routines)
        body, failure = Body(places, wording), self.trials.survey.result.failure
        case = self.trials.case
        is_elsewhere = (routine.title != case.name and self.right_ones.are_named(routine)) or (
            case.is_scenario and routine.title not in case.reach
        )
        self.meter.spent += 10 * len(places)
        for place in places:
            delay = 0.7 if is_elsewhere else 0.0
            if failure and place.line != (failure.cell, failure.line):
                delay += 0.5
            if self.earlier and not are_near(place.line, self.earlier[-1].lines[0]):
                delay += 0.5
            self._delays[place] = delay
            if isinstance(place.node, ast.stmt):
                self._add(0.4 * delay + 0.01, partial(self._begin_statement, body, place))
            elif _is_editable(place):
                self._add(0.4 * delay, partial(self._begin_expression, wording, place))

    def _begin_expression(self, wording: Wording, place: Place) -> None:
        """Put it off if it bears on what is right, or does not bear on what is wrong."""
        hole = self._holes[place] = Hole(place, wording, self.trials)
        inherited = self._delays[place.above] if place.above in self._holes else 0
        delay, wrong = self._delays[place], self.trials.survey.wrong
        if inherited < 2:
            is_shared = isinstance(place.owner, _HOLDERS) and bool(
                self.right_ones.use(place.routine)
            )
            if is_shared and hole.nudged(partial(self.right_ones.fail, place.routine)):
                delay += 3.5 if self.right_ones.are_named(place.routine) else 1.5
            elif (moved := hole.nudged(self.trials.moved)) is not None:
                delay += 3 if not moved & wrong else 0.5 if wrong & ~moved else 0
                if moved & ~wrong:  # in a loop, only some of the passes may be at fault
                    delay += 0.8 if hole.passes > 1 else 2.2
        self._delays[place] = max(delay, inherited)
        self._add(self._level_of(place, 0), partial(self._edit_expression, hole, 0))

    def _begin_statement(self, body: Body, place: Place) -> None:
        """It is put off as its value is, but for the chance that it stands in the wrong place."""
        value = next((p for p in body.places if p.above is place and p.field == "value"), place)
        self._delays[place] = max(self._delays[place], 0.6 * self._delays[value])
        self._add(self._level_of(place, 0), partial(self._edit_statement, body, place, 0))

    def _level_of(self, place: Place, round: int) -> float:
        if not round:
            return 0.4 * self._delays[place] + 0.02
        if isinstance(place.node, ast.stmt):
            return self._delays[place] + round + 0.3
        # More is left out of a whole formula than out of a part of one.
        is_whole = isinstance(place.owner, (*_HOLDERS[:-1], ast.comprehension))
        is_leaf = isinstance(place.node, ast.Name | ast.Constant | ast.Attribute | ast.Subscript)
        return self._delays[place] + round + (-0.2 * round if is_whole else 0.4 if is_leaf else 0.1)

    def _edit_expression(self, hole: Hole, round: int) -> None:
        place = hole.place
        if self._is_outdone(Edit.of(round + 0.1, place, "")):
            return
        for cost, text, seen in hole.candidates(round):
            edit = Edit.of(cost, place, text)
            if not self._has_time() or self._is_outdone(edit):
                break
            if seen is None or seen not in hole.in_vain:
                with hole.filled(text):
                    if not self._judge(edit):
                        hole.in_vain.add(seen)
            self._tried.append(edit)
        if hole.passes and round + 1 < len(larger_edits.ROUNDS):
            level = self._level_of(place, round + 1)
            self._add(level, partial(self._edit_expression, hole, round + 1))

    def _edit_statement(self, body: Body, place: Place, round: int) -> None:
        for edit in statement_edits.ROUNDS[round](body, place):
            if self._has_time() and not self._is_outdone(edit):
                self._try(edit)
                self._tried.append(edit)
        if round + 1 < len(statement_edits.ROUNDS):
            level = self._level_of(place, round + 1)
            self._add(level, partial(self._edit_statement, body, place, round + 1))

    def _try(self, edit: Edit) -> None:
        self.meter.spent += edit.changes[0][0].routine.work_of_compiling
        with suppress(SyntaxError), installed(compile_with(edit.changes)):
            self._judge(edit)

    def _is_outdone(self, edit: Edit) -> bool:
        """Whether a likelier repair already shows its line."""
        shown = (cost for cost, repair in self.found if repair[0].lines[0] == edit.lines[0])
        return any(cost <= self._cost(edit) + 0.3 for cost in shown)

    def _cost(self, edit: Edit) -> float:
        return edit.cost + self._delays[edit.changes[0][0]] / 3

    def _judge(self, edit: Edit) -> bool:
        """Note what the edit in force achieves, and say if it passes the first example."""
        first_wrong = self.trials.first_wrong()
        left = self.trials.left_wrong(first_wrong)
        if left == 0:  # code that shuffles may have been lucky
            left = self.trials.left_wrong(self.trials.first_wrong())
        if left is not None and not any(self.right_ones.fail(p.routine) for p, _ in edit.changes):
            if left:
                heappush(self._gains, (left, self._cost(edit), next(self._order), edit))
            else:
                self._note(self._cost(edit), [edit])
        return not first_wrong

    def _note(self, cost: float, repair: Repair) -> None:
        self.found.append((cost, repair))
        if len(self.found) == 1:
            further = 0 if self.earlier else SECOND_OPINION * min(0.3 + cost, 2)
            self.until = self.meter.spent + further
            self._last_level = max(self._level + 0.5, 0.95 + min(cost, 1.5))
            self._add(-1, partial(self._repeat, repair[0]))
            self._add(self._level, self._build_on_gains)

    def _repeat(self, edit: Edit) -> None:
        """What is added to mend one line may only make up for its lack in another."""
        texts = [text for _, text in edit.changes[:1] if IT in text and "\n" not in text]
        if texts and (found := re.match(rf"{IT} ([-+*/]) ", texts[0])):
            texts.append(texts[0].replace(found[1], _INVERSES[found[1]], 1))
        for (place, hole), text in product(self._holes.items(), texts):
            again = Edit.of(
                edit.cost + surcharge(place) - surcharge(edit.changes[0][0]), place, text
            )
            if hole.is_fractional and self._delays[place] < 3 and not self._is_outdone(again):
                with hole.filled(text):
                    self._judge(again)

    def _build_on_gains(self) -> None:
        """Keep the edit that mends the most, and search for what is still wrong."""
        if not self._gains or len(self.earlier) + 1 == MOST_EDITS:
            return
        (_, cost, _, edit), self._gains = self._gains[0], []
        if self.found and self.found[0][0] < min(0.6, cost + 0.3):
            return
        share = 1 if self.earlier or self.found else 0.2 if self._level < 3 else 0.8
        until = self.meter.spent + share * (self.until - self.meter.spent)
        with kept(edit.changes):
            surveys = self.meter.survey(self.trials.case)
            if not any(survey.wrong for survey in surveys):  # it does not repeat itself
                return
            trials = Trials(self.meter, self.trials.case, surveys)
            found = Search(
                trials, self.routines, self.right_ones, until, [*self.earlier, edit]
            ).run()
        for more, repair in found[:1]:
            self._note(cost + more + 0.6, [edit, *repair])

    def _try_twins(self) -> None:
        """One slip made twice, as for the weights and for the biases, may need both undone."""
        if self.found or self.earlier:
            return
        until = self.meter.spent + (self.until - self.meter.spent) / 5
        for a, b in twins(self._tried, self._cost):
            if self.meter.spent < min(until, self.until):
                self._try(Edit(a.cost + b.cost + 0.5, [*a.changes, *b.changes], a.lines + b.lines))


def _is_editable(place: Place) -> bool:
    node = place.node
    if isinstance(node, ast.Starred | ast.Lambda | ast.JoinedStr):
        return False
    if isinstance(node, ast.Name | ast.Attribute):
        root = place.source.partition(".")[0]
        known = place.routine.functions[0].__globals__.get(root)
        return place.field != "func" and not isinstance(known, ModuleType)
    return True

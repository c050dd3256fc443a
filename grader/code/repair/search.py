"""The search for edits that make one function right, from the likeliest to the least."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from heapq import heappop, heappush
from itertools import combinations, count
from types import ModuleType

from backprop_kit.grader.code.repair import larger_edits, statement_edits
from backprop_kit.grader.code.repair.holes import PER_COMPILE, PER_NODE, Hole
from backprop_kit.grader.code.repair.routines import (
    IT,
    CodeLine,
    Edit,
    Place,
    Routine,
    compile_with,
    installed,
    kept,
)
from backprop_kit.grader.code.repair.statement_edits import Body
from backprop_kit.grader.code.repair.trials import Trials
from backprop_kit.grader.code.repair.vocabulary import Wording

AFTER_A_FIND = 100_000  # further work, for other lines whose change would do as well
MOST_EDITS = 4  # that one repair is built up of
HARMFUL = 10  # the cost of spoiling a function that was right
NEAR = 4  # lines, within which one slip is often made twice

Repair = list[Edit]  # each is made after those before it
_HOLDERS = (ast.stmt, ast.Tuple, ast.List, ast.Dict, ast.ListComp, ast.DictComp, ast.Call)


class Search:
    """`trusted` are the routines that right functions use, and `spoils` tries those functions."""

    def __init__(
        self,
        trials: Trials,
        routines: Sequence[Routine],
        trusted: Collection[Routine],
        spoils: Callable[[], bool],
        until: float,
        edits_left: int = MOST_EDITS,
    ) -> None:
        self.trials, self.routines, self.trusted, self.spoils = trials, routines, trusted, spoils
        self.meter, self.until, self.edits_left = trials.meter, until, edits_left
        self.found: list[tuple[float, Repair]] = []
        self._gains: list[tuple[int, float, int, Edit]] = []  # edits that mend a part
        self._tried: list[Edit] = []
        self._jobs: list[tuple[float, int, Callable[[], None]]] = []
        self._order = count()
        self._level, self._last_level = 0.0, 99.0
        self._doubts: dict[Place, float] = {}  # why the fault is less likely to be there
        self._holes: dict[Place, Hole] = {}

    def run(self, near: Sequence[CodeLine] = ()) -> list[tuple[float, Repair]]:
        """The full repairs with their costs, the likeliest first."""
        for routine in self.routines:
            self._plan(routine, near)
        self._add(1.95, self._build_on_gains)
        self._add(1.96, self._try_twins)
        self._add(2.95, self._build_on_gains)
        self._add(3.95, self._build_on_gains)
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

    def _plan(self, routine: Routine, near: Sequence[CodeLine]) -> None:
        if not routine.has_any(self.trials.lines):
            return
        places, wording = routine.places(), Wording(routine, self.routines)
        body, failure = Body(places, wording), self.trials.survey.result.failure
        self.meter.spent += 20 * len(places)
        for place in places:
            doubt = self._doubt_of(routine)
            if failure and place.line != (failure.cell, failure.line):
                doubt += 0.5
            if near and not any(_are_near(place.line, line) for line in near):
                doubt += 0.5
            self._doubts[place] = doubt
            if isinstance(place.node, ast.stmt):
                self._add(doubt + 0.05, partial(self._edit_statement, body, place, 0))
            elif _is_editable(place):
                self._add(doubt - 0.5, partial(self._weigh, place, wording))

    def _doubt_of(self, routine: Routine) -> float:
        if routine in self.trusted:
            return 1.2
        return 0.0 if routine.title in self.trials.case.reach else 0.7

    def _weigh(self, place: Place, wording: Wording) -> None:
        """Put off an expression that bears on other parts of the result than the wrong ones."""
        hole = self._holes[place] = Hole(place, wording, self.trials)
        is_whole = isinstance(place.owner, _HOLDERS)
        reach = hole.reach() if is_whole else None
        if reach is not None:
            wrong = self.trials.survey.wrong
            self._doubts[place] += 1.5 * (not reach & wrong) + 0.8 * bool(reach & ~wrong)
            self._doubts[place] += 0.3 if wrong & ~reach else 0
        elif place.above in self._holes:
            self._doubts[place] = self._doubts[place.above]
        self._add(self._doubts[place], partial(self._edit_expression, hole, 0))

    def _edit_expression(self, hole: Hole, round: int) -> None:
        place = hole.place
        for cost, text, seen in hole.candidates(round):
            edit = Edit.of(cost, place, text)
            if not self._has_time() or self._is_outdone(edit):
                break
            if seen is None or seen not in hole.in_vain:
                with hole.filled(text):
                    if not self._judge(edit):
                        hole.in_vain.add(seen)
            self._tried.append(edit)
        if hole.is_reached and round + 1 < len(larger_edits.ROUNDS):
            level = self._doubts[place] + round + 1
            self._add(level, partial(self._edit_expression, hole, round + 1))

    def _edit_statement(self, body: Body, place: Place, round: int) -> None:
        for edit in statement_edits.ROUNDS[round](body, place):
            if self._has_time() and not self._is_outdone(edit):
                self._try(edit, len(body.wording.nodes))
                self._tried.append(edit)
        if round + 1 < len(statement_edits.ROUNDS):
            level = self._doubts[place] + round + 1.35
            self._add(level, partial(self._edit_statement, body, place, round + 1))

    def _try(self, edit: Edit, nodes: int) -> None:
        self.meter.spent += 2 * PER_COMPILE + PER_NODE * nodes
        with suppress(SyntaxError), installed(compile_with(edit.changes)):
            self._judge(edit)

    def _is_outdone(self, edit: Edit) -> bool:
        """Whether a likelier repair already shows its line."""
        return any(r[0].lines[0] == edit.lines[0] and c <= self._cost(edit) for c, r in self.found)

    def _cost(self, edit: Edit) -> float:
        return edit.cost + self._doubts[edit.changes[0][0]] / 2

    def _judge(self, edit: Edit) -> bool:
        """Note what the edit in force achieves, and say if it passes the first example."""
        first_wrong = self.trials.first_wrong()
        left = self.trials.left_wrong(first_wrong)
        if left == 0:
            self._note(self._cost(edit) + (HARMFUL if self.spoils() else 0), [edit])
        elif left and self.edits_left > 1:
            heappush(self._gains, (left, self._cost(edit), next(self._order), edit))
        return not first_wrong

    def _note(self, cost: float, repair: Repair) -> None:
        self.found.append((cost, repair))
        if cost < HARMFUL:
            further = AFTER_A_FIND if self.edits_left == MOST_EDITS else AFTER_A_FIND / 10
            self.until = min(self.until, self.meter.spent + further)
            self._last_level = min(self._last_level, self._level + 1.5)
        if len(self.found) == 1 and len(repair) == 1:
            self._add(-1, partial(self._echo, repair[0]))

    def _echo(self, edit: Edit) -> None:
        """A factor or a term that mends one line may only make up for its lack in another."""
        text = edit.changes[0][1]
        if found := re.match(rf"{IT} ([-+*/]) ", text):
            inverse = text.replace(found[1], "+-/*"["-+*/".index(found[1])], 1)
            for hole in self._holes.values():
                if isinstance(hole.place.owner, ast.stmt | ast.BinOp | ast.Call | ast.ListComp):
                    for each in (text, inverse):
                        if not self._is_outdone(echo := Edit.of(edit.cost, hole.place, each)):
                            with hole.filled(each):
                                self._judge(echo)

    def _build_on_gains(self) -> None:
        """Keep the edit that mends the most, and search for what is still wrong."""
        if self.found or not self._gains:
            return
        edit, self._gains = self._gains[0][-1], []
        until = self.meter.spent + (self.until - self.meter.spent) / 2
        with kept(edit.changes):
            surveys = self.meter.survey(self.trials.case)
            if not any(survey.wrong for survey in surveys):  # it does not repeat itself
                return
            trials = Trials(self.meter, self.trials.case, surveys)
            left = self.edits_left - 1
            search = Search(trials, self.routines, self.trusted, self.spoils, until, left)
            for cost, repair in search.run(edit.lines)[:1]:
                self._note(self._cost(edit) + cost + 1, [edit, *repair])

    def _try_twins(self) -> None:
        """One slip made twice, as for the weights and for the biases, may need both undone."""
        alike: dict[object, list[Edit]] = defaultdict(list)
        for edit in self._tried if not self.found else ():
            if len(edit.changes) == 1 and edit.cost < 1.25:
                alike[_difference(*edit.changes[0])].append(edit)
        pairs = (pair for edits in alike.values() for pair in combinations(edits, 2))
        twins = [(a, b) for a, b in pairs if _are_twins(a.changes[0][0], b.changes[0][0])]
        until = min(self.until, self.meter.spent + (self.until - self.meter.spent) / 4)
        for a, b in sorted(twins, key=lambda pair: self._cost(pair[0]) + self._cost(pair[1])):
            if self.meter.spent < min(until, self.until):
                cost, changes = a.cost + b.cost + 0.5, [*a.changes, *b.changes]
                self._try(Edit(cost, changes, a.lines + b.lines), 200)


def _is_editable(place: Place) -> bool:
    node = place.node
    if isinstance(node, ast.Slice | ast.Starred | ast.Lambda | ast.JoinedStr):
        return False
    if isinstance(node, ast.Name | ast.Attribute):
        root = place.source.partition(".")[0]
        known = place.routine.functions[0].__globals__.get(root)
        return place.field != "func" and not isinstance(known, ModuleType)
    return True


def _are_near(one: CodeLine, other: CodeLine) -> bool:
    return one.cell == other.cell and abs(one.number - other.number) <= NEAR


def _difference(place: Place, text: str) -> tuple[frozenset[object], frozenset[object]]:
    """The tokens that an edit takes out, and those that it puts in."""
    texts = place.source, place.spelt(text)
    old, new = (Counter(re.findall(r"\w+|[^\w\s()]", each)) for each in texts)
    return frozenset((old - new).items()), frozenset((new - old).items())


def _holders(place: Place) -> Iterator[Place]:
    """The statement that it stands in, or the item of a tuple, list or dict."""
    while place.above and not isinstance(place.node, ast.stmt):
        if isinstance(place.owner, ast.Tuple | ast.List | ast.Dict):
            yield place
        place = place.above
    yield place


def _are_twins(one: Place, other: Place) -> bool:
    """Whether they do the same job in two formulas."""
    if one in _holders(other) or other in _holders(one):
        return False
    apart = next(_holders(one)) is not next(_holders(other))
    is_repeated = one.source == other.source and not isinstance(one.node, ast.Constant)
    same_job = one.field == other.field and type(one.owner) is type(other.owner)
    is_beside = apart and same_job and _are_near(one.line, other.line)
    return one is not other and (is_repeated or is_beside)

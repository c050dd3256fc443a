"""Find the least known wrong code that would give a function's results on every probe."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from backprop_kit.grader.code.comparing import EVERYWHERE, Expected, Result, hold_no_work
from backprop_kit.grader.code.diagnosis.clashes import clash_in
from backprop_kit.grader.code.diagnosis.wrong_code import CALL, EDIT, ENDLESS, WrongCode, WrongCodes
from backprop_kit.grader.code.expectations import Task

# The share of a model's tries that go to pairs: to those that act apart, and to the rest.
PAIRS = {True: 0.15, False: 0.05}
ENOUGH_TRIES = 500  # a probe that has time for fewer, such as a long training, is searched last
FEWEST_CLASHES = 2  # different ones, before shapes alone name a mistake

Codes = frozenset[WrongCode]


class Predictions:
    """What each of some pieces of wrong code returns on one probe."""

    def __init__(self, returned: Mapping[WrongCode, Expected]) -> None:
        self.returned, self._codes = returned, list(returned)
        self._totals = np.array([each.flat.sum() for each in returned.values()])
        self._allowed = np.array([each.allowed.sum() for each in returned.values()])

    def giving(self, result: Result, right: Expected) -> list[WrongCodes]:
        """Results that differ in the total of their numbers are ruled out all at once."""
        numbers, misfits = result.arranged_as(right)
        near = (np.abs(self._totals - numbers.sum()) <= self._allowed) | bool(misfits)
        codes = (self._codes[n] for n in np.flatnonzero(near))
        return [(code,) for code in codes if not self.returned[code].differences(result)]


class Effect(NamedTuple):
    """What one piece of wrong code does to a result, with a bit for each of its parts."""

    code: WrongCode
    moves: int
    leaves: int  # unlike the student's
    is_misshapen: bool
    has_their_shape: bool


class Diagnoser:
    """One function's tables of what each wrong code returns, filled as they are needed."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.ordinary = [n for n, probe in enumerate(task.probes) if not probe.extreme]
        self._outcome = lru_cache(maxsize=6000)(self._work_out)
        self._table = lru_cache(maxsize=256)(self._fill_table)

    def _work_out(self, codes: Codes, n: int) -> Expected | str:
        ordered = tuple(sorted(codes, key=lambda code: code.number))
        try:
            return self.task.expectations.models.predict(ordered, self.task, n)
        except Exception as error:
            return str(error)

    def predict(self, codes: Codes, n: int) -> Expected | None:
        """What the function returns on a probe with this wrong code, or None if it raises."""
        outcome = self._outcome(codes, n)
        return None if isinstance(outcome, str) else outcome

    def clashing(self, results: Sequence[Result]) -> list[WrongCodes]:
        """The wrong code at which the very same shapes clash, on every probe that raised."""
        clashes = {n: clash_in(fault.text) for n in self.ordinary if (fault := results[n].failure)}
        if not all(clashes.values()) or len(set(clashes.values())) < FEWEST_CLASHES:
            return []

        def agrees(codes: Codes, n: int) -> bool:
            outcome = self._outcome(codes, n)
            if isinstance(outcome, str):
                clash = clashes.get(n)
                return clash is not None and clash.is_like(clash_in(outcome))
            return not outcome.differences(results[n])

        known = self.task.expectations.models.wrong_codes_of(self.task, [self.task.name], clashes)
        probes = (*clashes, *self.ordinary)
        return [(code,) for code in known if all(agrees(frozenset([code]), n) for n in probes)]

    def fits(self, codes: Collection[WrongCode], results: Sequence[Result]) -> bool:
        """Whether this wrong code gives the results, and on some probe their very wrong numbers."""
        codes, shown, expected = frozenset(codes), False, self.task.expected
        for n in self.ordinary:
            predicted, result = self.predict(codes, n), results[n]
            if result.failure:  # just where clashing shapes raise is up to how the code is written
                fits = any(_clashes(self.predict(codes, m), expected[m]) for m in self.ordinary)
            elif predicted:
                fits = not predicted.differences(result) or predicted.same_as(result)
                shown = shown or (bool(expected[n].differences(result)) and _is_finite(result))
            else:
                fits = bool(expected[n].differences(result))
            if not fits:
                return False
        return shown

    def explanations(
        self,
        results: Sequence[Result],
        inherited: WrongCodes,
        uses: Collection[str],
        pairs: bool = True,
    ) -> list[WrongCodes]:
        """The single pieces of wrong code, or else the pairs, that fit beside the helpers' own."""
        task = self.task
        wrong = [n for n in self.ordinary if task.expected[n].differences(results[n])]
        wrong = [n for n in wrong if not results[n].failure]
        if not wrong:
            return []
        wrong.sort(key=lambda n: task.expectations.models.most_tries(task, n) < ENOUGH_TRIES)
        # A mistake in what a helper does is the helper's, not this function's.
        covered = {name for used in uses for name in (used, *task.expectations.tasks[used].helpers)}
        homes, base = frozenset(task.helpers - covered | {task.name}), frozenset(inherited)
        # Well-shaped numbers say most, but only a misshapen result shows a wrong shape.
        shapely = min(wrong, key=lambda n: bool(results[n].arranged_as(task.expected[n])[1]))
        probes = dict.fromkeys([shapely, wrong[0]])
        rounds = [partial(self._singles, narrow=narrow) for narrow in (False, True)]
        # Some pair can be found for any result that holds no work.
        if pairs and not hold_no_work((results[n], task.probes[n]) for n in wrong):
            rounds += [partial(self._pairs, apart=apart) for apart in PAIRS]
        for suspects, n in product(rounds, probes):
            near = suspects(results, base, homes, n)
            if found := [codes for codes in near if self.fits(base.union(codes), results)]:
                # A mistake in this function's own step is likelier than one in copied work.
                found = [f for f in found if all(task.name in c.homes for c in f)] or found
                return [f for f in found if f[0].point == EDIT] or found
        return []

    def _gives(self, codes: Codes, n: int, results: Sequence[Result]) -> bool:
        predicted = self.predict(codes, n)
        return predicted is not None and not predicted.differences(results[n])

    def _fill_table(self, base: Codes, homes: frozenset[str], n: int, narrow: bool) -> Predictions:
        known = self.task.expectations.models.wrong_codes_of(self.task, homes, [n])
        codes = (c for c in known if c.narrow == narrow and c not in base and c.point != ENDLESS)
        return Predictions(
            {code: after for code in codes if (after := self.predict(base | {code}, n))}
        )

    def _singles(
        self, results: Sequence[Result], base: Codes, homes: frozenset[str], n: int, narrow: bool
    ) -> Iterable[WrongCodes]:
        return self._table(base, homes, n, narrow).giving(results[n], self.task.expected[n])

    def _pairs(
        self, results: Sequence[Result], base: Codes, homes: frozenset[str], n: int, apart: bool
    ) -> Iterable[WrongCodes]:
        before, returned = self.predict(base, n), self._table(base, homes, n, False).returned
        effects = [
            _effect(code, before, after, results[n])
            for code, after in returned.items()
            if code.point != CALL
        ]
        most = int(PAIRS[apart] * self.task.expectations.models.most_tries(self.task, n))
        screened = self._screened(islice(_pairs_of(effects, apart), most), results, base)
        return (pair for pair in screened if self._gives(base.union(pair), n, results))

    def _screened(
        self, pairs: Iterable[WrongCodes], results: Sequence[Result], base: Codes
    ) -> Iterator[WrongCodes]:
        """Try pairs on the simplest probe first, where much wrong code does nothing at all."""
        returned = (n for n in self.ordinary if not results[n].failure)
        n = min(returned, key=lambda n: len(self.task.expected[n].outline))
        before = self.predict(base, n)

        @cache
        def shows(code: WrongCode) -> bool:
            after = self.predict(base | {code}, n)
            return not (before and after) or after.outcome != before.outcome

        @cache
        def passes(codes: WrongCodes) -> bool:
            clashes = _clashes(self.predict(base.union(codes), n), self.task.expected[n])
            return clashes or self._gives(base.union(codes), n, results)

        yield from (pair for pair in pairs if passes(tuple(filter(shows, pair))))


def _is_finite(result: Result) -> bool:
    """Any mistake that makes training blow up gives the same NaN."""
    return bool(np.isfinite(result.flat).all())


def _clashes(predicted: Expected | None, right: Expected) -> bool:
    return predicted is None or bool(predicted.arranged_as(right)[1])


def _effect(code: WrongCode, before: Expected | None, after: Expected, theirs: Result) -> Effect:
    has_their_shape = not theirs.arranged_as(after)[1]
    if before and not _clashes(before, after):
        return Effect(
            code, before.differences(after), after.differences(theirs), False, has_their_shape
        )
    # Wrong code that gives the result its odd shape hides what its partner does.
    leaves = 0 if has_their_shape else after.differences(theirs)
    return Effect(code, EVERYWHERE, leaves, bool(before), has_their_shape)


def _may_give_their_shape(a: Effect, b: Effect) -> bool:
    misshapen = [effect for effect in (a, b) if effect.is_misshapen]
    return len(misshapen) == 2 or all(effect.has_their_shape for effect in misshapen or (a, b))


def _pairs_of(effects: Sequence[Effect], apart: bool) -> Iterator[WrongCodes]:
    """The pairs in which each by itself moves all that the other leaves, or else the rest."""
    for n, b in enumerate(effects):  # those of the earliest come first
        for a in effects[:n]:
            fills = not (a.leaves & ~b.moves or b.leaves & ~a.moves)
            if fills == apart and a.code.mistake != b.code.mistake and _may_give_their_shape(a, b):
                yield a.code, b.code


def is_fixed_shape(task: Task, results: Sequence[Result], wrong: Collection[int]) -> bool:
    """Whether the code is right at some depths only, or comes to grief at all widths but one."""
    sizes = [probe.sizes for probe in task.probes]
    passed = [sizes[n] for n in range(len(sizes)) if n not in wrong]
    if not passed or not all(sizes):
        return False
    depths = set(map(len, passed))
    if len(passed) > 1 and not any(len(sizes[n]) in depths for n in wrong):
        return True
    broke = (results[n].failure or results[n].arranged_as(task.expected[n])[1] for n in wrong)
    widths = {shape[0] for shape in passed}
    if len(set(passed)) > 1 and len(widths) == 1 and not any(sizes[n][0] in widths for n in wrong):
        return all(broke)
    # Most mix-ups of axes run on a square network or a lone layer, so those alone show nothing.
    telling = len(passed[0]) > 2 and len(set(passed[0])) > 1
    return len(set(passed)) == 1 and telling and all(broke)

"""Find the least known wrong code that would give a function's results on every probe."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations, count, islice

from backprop_kit.grader.code.comparing import EVERYWHERE, Expected, Result, hold_no_work
from backprop_kit.grader.code.diagnosis.clashes import clash_in
from backprop_kit.grader.code.diagnosis.wrong_code import ENDLESS, WrongCode, WrongCodes
from backprop_kit.grader.code.expectations import Task

# How many pairs are tried for one function: of those that act apart, and of the rest.
MOST_PAIRS = {True: 1500, False: 300}
FEWEST_CLASHES = 2  # different ones, before shapes alone name a mistake


class Diagnoser:
    """One function's tables of what each wrong code returns, filled as they are needed."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.ordinary = [n for n, probe in enumerate(task.probes) if not probe.extreme]
        self._outcome = lru_cache(maxsize=6000)(self._work_out)
        self._effects = lru_cache(maxsize=256)(self._find_effects)

    def _work_out(self, codes: frozenset[WrongCode], n: int) -> Expected | str:
        ordered = tuple(sorted(codes, key=lambda code: code.number))
        try:
            return self.task.expectations.models.predict(ordered, self.task, n)
        except Exception as error:
            return str(error)

    def predict(self, codes: frozenset[WrongCode], n: int) -> Expected | None:
        """What the function returns on a probe with this wrong code, or None if it raises."""
        outcome = self._outcome(codes, n)
        return None if isinstance(outcome, str) else outcome

    def clashing(self, results: Sequence[Result]) -> list[WrongCodes]:
        """The wrong code at which the very same shapes clash, on every probe that raised."""
        clashes = {n: clash_in(fault.text) for n in self.ordinary if (fault := results[n].failure)}
        if not all(clashes.values()) or len(set(clashes.values())) < FEWEST_CLASHES:
            return []

        def agrees(codes: frozenset[WrongCode], n: int) -> bool:
            outcome = self._outcome(codes, n)
            if isinstance(outcome, str):
                clash = clashes.get(n)
                return clash is not None and clash.is_like(clash_in(outcome))
            return not outcome.differences(results[n])

        known = self.task.expectations.models.wrong_codes_of(self.task)
        return [
            (code,)
            for code in known
            if self.task.name in code.homes
            and all(agrees(frozenset([code]), n) for n in (*clashes, *self.ordinary))
        ]

    def fits(self, codes: Collection[WrongCode], results: Sequence[Result]) -> bool:
        """Whether this wrong code gives the results, and on some probe their very wrong numbers."""
        codes, shown, expected = frozenset(codes), False, self.task.expected
        for n in self.ordinary:
            predicted, result = self.predict(codes, n), results[n]
            wrong = bool(expected[n].differences(result))
            if result.failure:  # just where clashing shapes raise is up to how the code is written
                fits = any(_clashes(self.predict(codes, m), expected[m]) for m in self.ordinary)
            elif predicted:
                fits, shown = not predicted.differences(result), shown or wrong
            else:
                fits = wrong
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
        if not wrong or not task.expectations.models.wrong_codes_of(task):
            return []
        # A mistake in what a helper does is the helper's, not this function's.
        covered = {name for used in uses for name in (used, *task.expectations.tasks[used].helpers)}
        homes, base = frozenset(task.helpers - covered | {task.name}), frozenset(inherited)
        # Well-shaped numbers say most, but only a misshapen result shows a wrong shape.
        shapely = min(wrong, key=lambda n: bool(results[n].arranged_as(task.expected[n])[1]))
        searches = {n: self._suspects(results, base, homes, n) for n in (shapely, wrong[0])}
        for size, *rounds in zip(count(1), *searches.values(), strict=False):
            calls = ((results[n], task.probes[n]) for n in wrong)
            if size == 2 and (not pairs or hold_no_work(calls)):
                break  # some pair can be found for any result that holds no work
            for n, suspects in zip(searches, rounds, strict=True):
                near = (codes for codes in suspects if self._gives(base.union(codes), n, results))
                if found := [codes for codes in near if self.fits(base.union(codes), results)]:
                    # A mistake in this function's own step is likelier than one in copied work.
                    found = [f for f in found if all(task.name in c.homes for c in f)] or found
                    return [f for f in found if f[0].origin == "edit"] or found
        return []

    def _gives(self, codes: frozenset[WrongCode], n: int, results: Sequence[Result]) -> bool:
        predicted = self.predict(codes, n)
        return predicted is not None and not predicted.differences(results[n])

    def _suspects(
        self, results: Sequence[Result], base: frozenset[WrongCode], homes: frozenset[str], n: int
    ) -> Iterator[Iterable[WrongCodes]]:
        """Rounds of what may explain one probe: single pieces, likely pairs, and other pairs."""
        yield [
            (code,)
            for code, _, result in self._effects(base, homes, n)
            if not result.differences(results[n])
        ]
        left = [
            (code, moved, result.differences(results[n]), result)
            for code, moved, result in self._effects(base, homes, n)
        ]
        # Wrong code that gives the result its odd shape hides what its partner does.
        effects = [
            (code, moved, rest if moved != EVERYWHERE or results[n].arranged_as(result)[1] else 0)
            for code, moved, rest, result in left
            if code.origin != "recognised"  # each would cost a run of the solution
        ]
        for apart, most in MOST_PAIRS.items():
            yield islice(self._screened(_pairs(effects, apart), results, base), most)

    def _screened(
        self, pairs: Iterable[WrongCodes], results: Sequence[Result], base: frozenset[WrongCode]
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

    def _find_effects(
        self, base: frozenset[WrongCode], homes: frozenset[str], n: int
    ) -> list[tuple[WrongCode, int, Expected]]:
        """Each wrong code that may stand here, the parts that it moves, and its result."""
        before = self.predict(base, n)
        codes = [
            code
            for code in self.task.expectations.models.wrong_codes_of(self.task)
            if homes.intersection(code.homes) and code not in base and code.point != ENDLESS
        ]
        return [
            (
                code,
                EVERYWHERE if _clashes(before, after) or not before else before.differences(after),
                after,
            )
            for code in codes
            if (after := self.predict(base | {code}, n))
        ]


def _clashes(predicted: Expected | None, right: Expected) -> bool:
    return predicted is None or bool(predicted.arranged_as(right)[1])


def _pairs(left: list[tuple[WrongCode, int, int]], apart: bool) -> Iterator[WrongCodes]:
    """The pairs in which each by itself moves all that the other leaves, or else the rest."""
    for (a, a_moves, a_leaves), (b, b_moves, b_leaves) in combinations(left, 2):
        if apart != bool(a_leaves & ~b_moves or b_leaves & ~a_moves):
            yield a, b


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

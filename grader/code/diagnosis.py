"""Find the fewest known bugs that would give a function's results on every probe."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import combinations, islice

from backprop_kit.grader.code.bugs import Bug, Bugs
from backprop_kit.grader.code.compare import EVERYWHERE, Expected, Result
from backprop_kit.grader.code.key import Task

MOST_PAIRS = 1500  # worked out for one function; the likelier bugs come first


class Diagnoser:
    """One function's tables of what each bug returns, filled as submissions call for them."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.ordinary = [n for n, probe in enumerate(task.probes) if not probe.extreme]
        self.predict = lru_cache(maxsize=6000)(self._predict)
        self._effects = lru_cache(maxsize=256)(self._find_effects)

    def _predict(self, bugs: frozenset[Bug], n: int) -> Expected | None:
        """What the function returns on a probe with these bugs, or None if it raises."""
        model, probe = self.task.key.model, self.task.probes[n]
        ordered = tuple(bug for bug in model.bugs if bug in bugs)
        try:
            return Expected(model.functions[self.task.name](ordered, *probe.args), probe)
        except Exception:
            return None

    def fits(self, bugs: Collection[Bug], results: Sequence[Result]) -> bool:
        """Whether these bugs give the results, and on some probe their very wrong numbers."""
        bugs, shown = frozenset(bugs), False
        for n in self.ordinary:
            predicted, result, right = self.predict(bugs, n), results[n], self.task.expected[n]
            if predicted and not predicted.differences(result):
                shown = shown or bool(right.differences(result))
            # Where the shapes clash, just how the code comes to grief is up to how it is written.
            elif not right.differences(result) or not _clashes(predicted, right):
                return False
            elif predicted and not result.failure and not result.arranged_as(predicted)[1]:
                return False
        return shown

    def explanations(
        self, results: Sequence[Result], inherited: Bugs, uses: Collection[str]
    ) -> list[Bugs]:
        """The single bugs, or else the pairs, that fit beside those of the helpers."""
        task = self.task
        wrong = [n for n in self.ordinary if task.expected[n].differences(results[n])]
        wrong = [n for n in wrong if not results[n].failure]
        if not wrong or task.name not in task.key.model.functions:
            return []
        clean = self.predict(frozenset(), wrong[0])
        if not clean or task.expected[wrong[0]].differences(clean):
            return []  # the solution was changed, and its model was not
        # Well-shaped numbers say most. A bug in what a helper does is the helper's, not this one's.
        n = min(wrong, key=lambda n: bool(results[n].arranged_as(task.expected[n])[1]))
        covered = {name for used in uses for name in (used, *task.key.tasks[used].helpers)}
        homes = frozenset(task.helpers - covered | {task.name})
        base = frozenset(inherited)
        effects = self._effects(base, homes, n)
        left = [(bug, moved, result.differences(results[n])) for bug, moved, result in effects]
        singles = [(bug,) for bug, _, unexplained in left if not unexplained]
        for candidates in (singles, islice(_pairs(left), MOST_PAIRS)):
            found: list[Bugs] = []
            for bugs in candidates:
                predicted = self.predict(base.union(bugs), n)
                near = predicted and not predicted.differences(results[n])
                if near and self.fits(base.union(bugs), results):
                    found.append(bugs)
            if found:  # a slip in this function's own step is likelier than one in copied work
                own = [bugs for bugs in found if all(task.name in bug.homes for bug in bugs)]
                return own or found
        return []

    def _find_effects(
        self, base: frozenset[Bug], homes: frozenset[str], n: int
    ) -> list[tuple[Bug, int, Expected]]:
        """Each bug that may stand here, the parts of the result that it moves, and that result."""
        before = self.predict(base, n)
        bugs = [
            b for b in self.task.key.model.bugs if homes.intersection(b.homes) and b not in base
        ]
        return [
            (bug, before.differences(after) if before else EVERYWHERE, after)
            for bug in bugs
            if (after := self.predict(base | {bug}, n))
        ]


def _clashes(predicted: Expected | None, right: Expected) -> bool:
    return predicted is None or bool(predicted.arranged_as(right)[1])


def _pairs(left: list[tuple[Bug, int, int]]) -> Iterator[Bugs]:
    """The pairs in which each bug moves all the parts that the other leaves unexplained."""
    for (a, a_moves, a_leaves), (b, b_moves, b_leaves) in combinations(left, 2):
        if not (a_leaves & ~b_moves or b_leaves & ~a_moves):
            yield a, b


def is_fixed_shape(task: Task, results: Sequence[Result], wrong: Collection[int]) -> bool:
    """Whether the code is right at some depths only, or comes to grief at all sizes but one."""
    sizes = [probe.sizes for probe in task.probes]
    passed = [sizes[n] for n in range(len(sizes)) if n not in wrong]
    if not passed or not all(sizes):
        return False
    depths = set(map(len, passed))
    if len(passed) > 1 and not any(len(sizes[n]) in depths for n in wrong):
        return True
    broke = (results[n].failure or results[n].arranged_as(task.expected[n])[1] for n in wrong)
    # On a square network almost any mix-up of axes runs, so to pass there alone shows nothing.
    return len(set(passed)) == 1 and len(set(passed[0])) > 1 and all(broke)

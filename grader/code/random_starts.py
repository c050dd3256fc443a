"""Judge a random initialisation by its shapes, its spread and its broken symmetry."""

import ast
import functools
import math
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.assignment import Function
from backprop_kit.grader.code.comparing import Expected, fit, leaves, parts
from backprop_kit.grader.code.messages import Path
from backprop_kit.grader.code.probes import Array, Objection, Probe
from backprop_kit.grader.text.translation import say

DRAWS = 24  # of the solution, from which its spread is measured
SLACK = 1.15  # a spread within this factor of the solution's is never held against anybody
SURPRISE = 20  # right code fails one test less often than once in e ** SURPRISE times

_NUMPYS = '__import__("numpy").random'
_FROM_GLOBAL_STREAMS = {
    "seed": "None",
    "default_rng": f"{_NUMPYS}.Generator({_NUMPYS}.get_bit_generator())",
    "RandomState": f"{_NUMPYS}.RandomState({_NUMPYS}.get_bit_generator())",
    "Random": '__import__("random")',
}


class _Unseeding(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.AST:
        new = _FROM_GLOBAL_STREAMS.get(ast.unparse(node.func).rpartition(".")[2])
        return ast.parse(new, mode="eval").body if new else self.generic_visit(node)


def unseeded(source: str) -> str:
    """The same program, drawing all its random numbers from the global generators."""
    return ast.unparse(_Unseeding().visit(ast.parse(source)))


def shaken(function: Callable[..., Any], seeds: Iterator[int]) -> Callable[..., Any]:
    """The same function with other random numbers at each call."""

    def reseeded(value: object) -> object:
        if isinstance(value, np.random.Generator):
            return np.random.default_rng(next(seeds))
        is_legacy = isinstance(value, np.random.RandomState)
        return np.random.RandomState(next(seeds)) if is_legacy else value

    @functools.wraps(function)
    def call(*args: Any, **named: Any) -> Any:
        np.random.seed(next(seeds))
        random.seed(next(seeds))
        return function(*map(reseeded, args), **{k: reseeded(v) for k, v in named.items()})

    return call


def is_setting(value: object) -> bool:
    """Whether an argument is a size, a scale or the like, and holds no data or weights."""
    if isinstance(value, np.ndarray):
        return not value.ndim or (value.ndim == 1 and value.dtype.kind != "f")
    if isinstance(value, dict):
        return all(map(np.isscalar, value.values()))
    return not isinstance(value, list | tuple) or all(
        isinstance(v, int | np.integer | str) for v in value
    )


class Spread(NamedTuple):
    """How the entries of one array of the solution are drawn."""

    mean: float
    deviation: float
    above: float  # the share of them that lie above the mean

    @classmethod
    def of(cls, draws: Array) -> "Spread":
        return cls(draws.mean(), draws.std(), (draws > draws.mean()).mean())


class RandomStart:
    """A judge, made from several draws of the solution on each probe."""

    def __init__(self, function: Function, draws: Sequence[Sequence[Expected]]) -> None:
        self.function = function
        self.firsts = [result.value for result in draws[0]]
        self.is_plain = (
            True  # the entries of each array are drawn alike, as no training leaves them
        )
        self.spreads: dict[tuple[int, Path], Spread] = {}
        for n, results in enumerate(zip(*draws, strict=True)):
            if all(result.outline == results[0].outline for result in results):
                for found in zip(*(leaves(result.value) for result in results), strict=True):
                    stack = np.array([part for _, part in found])
                    if stack.dtype.kind == "f" and (stack != stack[0]).any():
                        self.spreads[n, found[0][0]] = Spread.of(stack)
                        self.is_plain &= bool(stack.mean(axis=0).var() < stack.var() / 2)

    def __call__(self, calls: Sequence[tuple[tuple[Any, ...], Any]]) -> Objection | None:
        return next(filter(None, self._objections([value for _, value in calls])), None)

    def _objections(self, values: Sequence[Any]) -> Iterator[Objection | None]:
        pools: dict[str, list[tuple[Array, Spread]]] = defaultdict(list)
        rows: dict[tuple[int, Path], list[tuple[Array, Array]]] = defaultdict(list)
        for n, value in enumerate(values):
            for path, theirs, right in parts(Expected(value, Probe(())).value, self.firsts[n]):
                name, array = self._name(path), fit(theirs, right)
                if spread := self.spreads.get((n, path)):
                    yield _symmetry(name, array, right) or _spread(name, [(array, spread)])
                    pools[name].append((array, spread))
                    if array.ndim == 1:
                        rows[n, path[:-1]].append((array, right))
                elif not isinstance(right, str) and not np.allclose(array, right, atol=1e-9):
                    yield Objection(say("The first wrong value is {part}.", part=name))
        for (_, path), pairs in rows.items():  # a matrix of plain lists
            if len({right.shape for _, right in pairs}) == 1:
                yield _symmetry(self._name(path), *map(np.array, zip(*pairs, strict=True)))
        for name, arrays in pools.items():  # small arrays say little, each by itself
            yield _spread(name, arrays)

    def _name(self, path: Path) -> str:
        return re.sub(r"(\[\d+\])+$", "", self.function.locate(path)[1])


def _symmetry(name: str, array: Array, right: Array) -> Objection | None:
    for axis in range(array.ndim):
        if not np.diff(array, axis=axis).any() and _all_differ(right, axis):
            said = say(
                "{part} repeats the same numbers, where each should be drawn anew.", part=name
            )
            return Objection(said, "same-init")
    return None


def _all_differ(right: Array, axis: int) -> bool:
    """Whether the solution draws from so many values that equal neighbours are no accident."""
    return right.shape[axis] > 1 and len(np.unique(right)) == right.size and bool((right % 1).all())


def _spread(name: str, arrays: Sequence[tuple[Array, Spread]]) -> Objection | None:
    """Chernoff's bounds say how surprising the signs and the sizes would be of right code."""
    scores = np.concatenate([(array.ravel() - s.mean) / s.deviation for array, s in arrays])
    count, above, usual = len(scores), (scores > 0).mean(), np.mean([s.above for _, s in arrays])
    ratio = float(np.sqrt(np.mean(scores**2)))
    if not math.isfinite(ratio):
        return Objection(say("The first wrong value is {part}.", part=name))
    shares = ((above, usual), (1 - above, 1 - usual))
    if count * sum(p * math.log(p / q) for p, q in shares if p) > SURPRISE:
        mean, deviation, _ = arrays[0][1]
        return Objection(
            say(
                "The entries of {part} should lie on both sides of {centre}, but most are on one.",
                part=name,
                centre=f"{mean if abs(mean) > deviation / 2 else 0:.2g}",
            )
        )
    variance = float(np.clip(1, ratio / SLACK, ratio * SLACK)) ** 2
    if not variance or count / 2 * (variance - 1 - math.log(variance)) > SURPRISE:
        return Objection(
            say(
                "The spread of {part} is about {ratio} times what it should be.",
                part=name,
                ratio=f"{ratio:.2g}",
            )
        )
    return None

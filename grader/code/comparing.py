"""Hold a result against the expected one, array by array, with no broadcasting."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np

from backprop_kit.grader.code.messages import CallResult, Failure, Path, flatten, is_key, rebuild
from backprop_kit.grader.code.probes import Array, Probe

EVERYWHERE = (1 << 62) - 1
NEGLIGIBLE = 1e-4  # above any tolerance, so that doing nothing cannot pass for a small step
FLOOR = 0.2  # of the tolerance: an array that nearly cancels still has its terms' rounding errors


class Result:
    """What a call gave."""

    def __init__(self, outcome: CallResult) -> None:
        self.outcome, self.outline = outcome, outcome.outline
        self.failure: Failure | None = outcome.failure
        self.flat = np.frombuffer(outcome.numbers)
        self._arranged: dict[object, tuple[Array, int]] = {}

    @cached_property
    def value(self) -> Any:
        try:
            return rebuild(self.outline, self.outcome.numbers)
        except ValueError:
            return "<unreadable>"

    def arranged_as(self, expected: "Expected") -> tuple[Array, int]:
        """Its numbers in the expected order, and a bit for each part that has another shape."""
        if self.outline == expected.outline and len(self.flat) == len(expected.flat):
            return self.flat, 0
        if (key := tuple(expected.outline)) not in self._arranged:
            arrays, misfits = [np.empty(0)], 0
            for n, (_, theirs, right) in enumerate(parts(self.value, expected.value)):
                fitted = fit(theirs, right, expected.probe.uniform)
                if fitted is None:
                    misfits |= 1 << n % 62
                if isinstance(right, np.ndarray):
                    arrays.append(np.full(right.size, np.nan) if fitted is None else fitted.ravel())
            self._arranged[key] = np.concatenate(arrays), misfits
        return self._arranged[key]


def can_be_compared(result: Result) -> bool:
    odd = any(isinstance(token, str) and token.startswith("<") for token in result.outline)
    return not odd and result.outline != ["None"] and bool(np.isfinite(result.flat).all())


def hold_no_work(calls: Iterable[tuple[Result, Probe]], in_all_calls: bool = False) -> bool:
    """Whether these results are nothing but constants and copies of what was passed in.

    An array of equal entries is a constant; with `in_all_calls`, only if every call gives that
    same number. That is always asked of a lone number.
    """
    constants: dict[Path, float] = {}
    for result, probe in calls:
        for path, part in leaves(_stacked(result.value)):
            if not isinstance(part, np.ndarray) or not part.size:
                continue
            first = part.flat[0]
            if in_all_calls or part.size == 1:
                first = constants.setdefault(path, first)
            varies = np.abs(part - first).max() > NEGLIGIBLE
            if varies and not any(_is_copy(part, given) for _, given in leaves(probe.args)):
                return False
    return True


def _is_copy(array: Array, given: object) -> bool:
    if not isinstance(given, np.ndarray | int | float) or np.size(given) != array.size:
        return False
    other = np.ravel(given)
    return other.dtype.kind in "fiu" and bool(np.abs(array.ravel() - other).max() < NEGLIGIBLE)


def _stacked(value: Any) -> Any:
    """Nested lists of numbers as arrays."""
    if isinstance(value, dict):
        return {key: _stacked(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    items = [_stacked(item) for item in value]
    if all(isinstance(item, np.ndarray) and not item.ndim for item in items):
        return np.array(items, float)
    return items


class Expected(Result):
    """What the solution gives on a probe, or the solution with some mistakes."""

    def __init__(self, value: object, probe: Probe) -> None:
        super().__init__(CallResult(*flatten(_lists_as_arrays(value))))
        self.probe = probe
        starts, sizes, self._bits = _layout(tuple(self.outline))
        scales = np.maximum.reduceat(np.abs(self.flat), starts) if len(starts) else self.flat
        largest = scales.max(initial=1)
        # An infinite value must match nothing, where an infinite tolerance would match anything.
        floor = FLOOR * largest if largest < np.inf else np.nan
        self.allowed = (probe.tolerance * (scales + floor)).repeat(sizes)

    def same_as(self, result: Result) -> bool:
        """Whether there are no differences, even where training has blown up to NaN."""
        if np.isfinite(self.flat).all() or result.failure:
            return not self.differences(result)
        flat, misfits = result.arranged_as(self)
        return not misfits and np.allclose(flat, self.flat, self.probe.tolerance, equal_nan=True)

    def wrong_parts(self, result: Result) -> list[tuple[Path, Any, Any]]:
        """Each with its place, the result's value and the right one."""
        wrong = self.differences(result)
        return [p for n, p in enumerate(parts(result.value, self.value)) if wrong >> n % 62 & 1]

    def differences(self, result: Result) -> int:
        """A bit for each part of the result that is wrong: 0 if it is all right."""
        if result.failure:
            return EVERYWHERE
        flat, misfits = result.arranged_as(self)
        close = np.abs(flat - self.flat) <= self.allowed
        if np.count_nonzero(close) == len(close):
            return misfits
        return misfits | int(np.bitwise_or.reduce(self._bits[~close]))


@lru_cache(maxsize=1024)
def _layout(outline: tuple[int | str, ...]) -> tuple[Any, Any, Any]:
    """Where each array starts among a result's numbers, its size, and the bit of each number."""
    sizes, tokens = [], iter(outline)
    for token in tokens:
        if isinstance(token, str):
            if not is_key(token):
                sizes.append(0)
        elif token >= 0:
            sizes.append(math.prod(int(length) for length in islice(tokens, token)))
    bits = np.array([1 << n % 62 for n in range(len(sizes))], np.int64).repeat(sizes)
    filled = np.array([size for size in sizes if size], int)
    return filled.cumsum() - filled, filled, bits


def _lists_as_arrays(value: Any) -> Any:
    """A list of numbers, such as a training curve, is compared as one array."""
    if isinstance(value, dict):
        return {key: _lists_as_arrays(item) for key, item in value.items()}
    if not isinstance(value, list | tuple):
        return value
    if isinstance(value, list) and all(isinstance(v, int | float | np.number) for v in value):
        return np.array(value, float)
    return [_lists_as_arrays(item) for item in value]


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, list | tuple | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


class Misplaced:
    """Stands for each part of a list or a dict, where the result has none that fits."""

    def __init__(self, path: Path, found: Any, right: list[Any] | dict[str, Any]) -> None:
        self.path, self.found, self.right = path, found, right


def parts(theirs: Any, right: Any, path: Path = ()) -> Iterator[tuple[Path, Any, Any]]:
    """Each array or text of the expected result, with what stands in its place."""
    if isinstance(right, dict):
        absent = theirs if isinstance(theirs, Misplaced) else Misplaced(path, theirs, right)
        given = theirs if isinstance(theirs, dict) else {}
        for key, item in right.items():
            yield from parts(given.get(key, absent), item, (*path, key))
        return
    if not isinstance(right, list):
        yield path, theirs, right
        return
    is_sequence = isinstance(theirs, list) or (isinstance(theirs, np.ndarray) and theirs.ndim)
    if not (isinstance(theirs, Misplaced) or (is_sequence and len(theirs) == len(right))):
        theirs = Misplaced(path, theirs, right)
    for n, item in enumerate(right):
        yield from parts(theirs if isinstance(theirs, Misplaced) else theirs[n], item, (*path, n))


def as_array(value: Any) -> Array | None:
    if isinstance(value, Misplaced) or any(isinstance(part, str) for _, part in leaves(value)):
        return None
    try:
        return np.asarray(value, float)
    except (ValueError, TypeError):  # ragged, or a dict
        return None


def fit(theirs: Any, right: Any, uniform: bool = False) -> Any:
    """Their part in the right part's shape, if it can mean only that; otherwise None."""
    if isinstance(right, str):
        return theirs if isinstance(theirs, str) and theirs == right else None
    array = as_array(theirs)
    if array is None or array.shape == right.shape:
        return array
    if uniform and not array.ndim:
        return np.full(right.shape, array)
    if array.ndim != right.ndim and array.squeeze().shape == right.squeeze().shape:
        return array.reshape(right.shape)
    return None


def like(theirs: Any, right: Any) -> Any:
    """A student's result in the types that the solution's own has."""
    if isinstance(right, str):
        return right if theirs == repr(right) else ""
    if isinstance(right, dict):
        return {key: like(theirs[str(key)], item) for key, item in right.items()}
    if isinstance(right, list | tuple) and not all(np.isscalar(item) for item in right):
        return [like(*pair) for pair in zip(theirs, right, strict=True)]
    if any(isinstance(part, str) for _, part in leaves(theirs)):
        raise ValueError("not numbers")
    fitted = fit(theirs, np.asarray(right))
    array = np.array(theirs if fitted is None else fitted, float)
    return array if isinstance(right, np.ndarray) else array.tolist()

"""Hold a result against the expected one, array by array, with no broadcasting."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from backprop_kit.grader.code.probes import Array, Probe
from backprop_kit.grader.code.wire import Failure, Outcome, flatten, rebuild

Path = tuple[int, ...]
EVERYWHERE = (1 << 62) - 1
NEGLIGIBLE = 1e-4  # above any tolerance, so that doing nothing cannot pass for a small step
FLOOR = 0.2  # of the tolerance: an array that nearly cancels still has its terms' rounding errors


class Result:
    """What a call gave."""

    def __init__(self, outcome: Outcome) -> None:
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
                misfits |= (fitted is None) << n % 62
                if isinstance(right, np.ndarray):
                    arrays.append(np.full(right.size, np.nan) if fitted is None else fitted.ravel())
            self._arranged[key] = np.concatenate(arrays), misfits
        return self._arranged[key]

    def is_trivial(self, probe: Probe) -> bool:
        """Whether it holds nothing but constants and copies of what was passed in."""
        given = [part for _, part in leaves(rebuild(*flatten(probe.args)))]
        arrays = [part for _, part in leaves(_stacked(self.value)) if isinstance(part, np.ndarray)]
        with np.errstate(all="ignore"):
            return all(
                not np.ptp(array) > NEGLIGIBLE or any(_is_copy(array, other) for other in given)
                for array in arrays
                if array.size
            )


def _is_copy(array: Array, other: object) -> bool:
    same_size = isinstance(other, np.ndarray) and other.size == array.size
    return same_size and bool(np.abs(array.ravel() - np.ravel(other)).max() < NEGLIGIBLE)  # type: ignore[call-overload]


def _stacked(value: Any) -> Any:
    """Nested lists of numbers as arrays."""
    if not isinstance(value, list):
        return value
    items = [_stacked(item) for item in value]
    if all(isinstance(item, np.ndarray) and not item.ndim for item in items):
        return np.array(items, float)
    return items


class Expected(Result):
    """What the solution gives on a probe, or the solution with some mistakes."""

    def __init__(self, value: object, probe: Probe) -> None:
        super().__init__(Outcome(*flatten(_lists_as_arrays(value))))
        self.probe = probe
        found = [part for _, part in leaves(self.value)]
        sizes = [part.size if isinstance(part, np.ndarray) else 0 for part in found]
        ends = np.cumsum(sizes).tolist()
        magnitudes = np.abs(self.flat).tolist()
        scales = [max(magnitudes[e - n : e], default=0) for e, n in zip(ends, sizes, strict=True)]
        # An infinite value must match nothing, where an infinite tolerance would match anything.
        floor = FLOOR * max([1, *scales]) if np.isfinite(self.flat).all() else np.nan
        self.allowed = probe.tolerance * (np.repeat(scales, sizes) + floor)
        self._bits = np.repeat([1 << n % 62 for n in range(len(sizes))], sizes).astype(np.int64)

    def differences(self, result: Result) -> int:
        """A bit for each part of the result that is wrong: 0 if it is all right."""
        if result.failure:
            return EVERYWHERE
        flat, misfits = result.arranged_as(self)
        close = np.abs(flat - self.flat) <= self.allowed
        if np.count_nonzero(close) == len(close):
            return misfits
        return misfits | int(np.bitwise_or.reduce(self._bits[~close]))


def _lists_as_arrays(value: Any) -> Any:
    """A list of numbers, such as a training curve, is compared as one array."""
    if not isinstance(value, list | tuple):
        return value
    if isinstance(value, list) and all(isinstance(v, int | float | np.number) for v in value):
        return np.array(value, float)
    return [_lists_as_arrays(item) for item in value]


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, list):
        for n, item in enumerate(value):
            yield from leaves(item, (*path, n))
    else:
        yield path, value


class Misplaced:
    """Stands for each part of a sequence that has the wrong length, or is no sequence."""

    def __init__(self, path: Path, found: Any, length: int) -> None:
        self.path, self.found, self.length = path, found, length


def parts(theirs: Any, right: Any, path: Path = ()) -> Iterator[tuple[Path, Any, Any]]:
    """Each array or text of the expected result, with what stands in its place."""
    if not isinstance(right, list):
        yield path, theirs, right
        return
    is_sequence = isinstance(theirs, list) or (isinstance(theirs, np.ndarray) and theirs.ndim)
    if not (isinstance(theirs, Misplaced) or (is_sequence and len(theirs) == len(right))):
        theirs = Misplaced(path, theirs, len(right))
    for n, item in enumerate(right):
        yield from parts(theirs if isinstance(theirs, Misplaced) else theirs[n], item, (*path, n))


def as_array(value: Any) -> Array | None:
    if isinstance(value, Misplaced) or any(isinstance(part, str) for _, part in leaves(value)):
        return None
    try:
        return np.asarray(value, float)
    except ValueError:  # ragged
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

"""What the tables of rows are written with."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

Change = Callable[[Any], Any]
Row = tuple[str, Change]  # a mistake, and the value that it gives a quantity


def each(id: str, change: Callable[[Any, Any], Any], *ways: Any) -> list[Row]:
    """A row for each way, which the change gets before the quantity."""
    return [(id, partial(change, way)) for way in ways]


def times(id: str, *factors: float) -> list[Row]:
    return each(id, lambda factor, q: factor * q.value, *factors)


SCALED = [*times("sign-flipped", -1), *times("factor-two", 2, 0.5)]


def product(q: Any, placed: Any, other: Any) -> Any:
    """A matrix product, with `placed` on the quantity's `side`."""
    left, right = (other, placed) if q.side else (placed, other)
    if np.ndim(q.value) == 2 and np.ndim(left) == np.ndim(right) == 1:
        return np.outer(left, right)
    return np.dot(left, right)


def reshaped(array: Any) -> Any:
    """What stands for a transposed array, if it was reshaped instead."""
    return array.T.reshape(array.shape)

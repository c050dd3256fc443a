"""The arrays that a call is given and leaves, whatever lists, dicts and objects hold them."""

from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from backprop_kit.grader.code.messages import DEEPEST, MOST_NUMBERS, Path
from backprop_kit.grader.code.probes import Array

Arrays = dict[Path, Array]
_SCALARS = (int, float, np.integer, np.floating)


def arrays_in(value: object) -> Arrays:
    """Copies of all the numbers in a value. Lists of plain numbers count as arrays."""
    found: Arrays = {}
    _collect(value, (), (), found)
    return found


def _collect(value: Any, path: Path, above: tuple[int, ...], found: Arrays) -> None:
    if _is_numbers(value):
        with suppress(ValueError, OverflowError):  # ragged
            if (array := np.array(value, float)).size <= MOST_NUMBERS:
                found[path] = array
            return
    if len(path) < DEEPEST and id(value) not in above:
        above = (*above, id(value))
        for key, item in _contents(value).items():
            _collect(item, (*path, key), above, found)


def _is_numbers(value: object, depth: int = 3) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "fiub" and (depth == 3 or not value.ndim)
    if isinstance(value, list):
        return bool(value and depth) and all(_is_numbers(item, depth - 1) for item in value)
    return isinstance(value, _SCALARS)


def _contents(value: Any) -> dict[int | str, Any]:
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, dict):
        return {str(key): item for key, item in value.items()}
    if isinstance(value, type | ModuleType | FunctionType):
        return {}
    return dict(getattr(value, "__dict__", {}))


def put(value: Any, path: Path, array: Array, in_place: bool) -> Any:
    """The value with these numbers at a path. Only a tuple or a number has to be made anew."""
    if not path:
        whole = np.asarray(value).dtype.kind != "f" and not (array % 1).any()
        array = array.astype(np.asarray(value).dtype if whole else float)
        new = array if isinstance(value, np.ndarray) else array.tolist()
        if not in_place or not np.ndim(value) or np.shape(value) != array.shape:
            return new
        value[:] = new
        return value
    key, item = path[0], put(_contents(value)[path[0]], path[1:], array, in_place)
    if isinstance(value, tuple):
        items = [item if n == key else other for n, other in enumerate(value)]
        return getattr(value, "_make", tuple)(items)
    if isinstance(value, dict):
        value[next(own for own in value if str(own) == key)] = item
    else:
        holder: Any = value if isinstance(value, list) else vars(value)
        holder[key] = item
    return value


def distance(array: Array, other: Array) -> float:
    gap = np.abs(array.ravel() - other.ravel()).sum() / (np.abs(array).sum() + 1e-12)
    return float(gap) if np.isfinite(gap) else np.inf


def same(one: Array, other: Array) -> bool:
    if one.size != other.size:
        return False
    return one.tobytes() == other.tobytes() or distance(one, other) < 1e-9

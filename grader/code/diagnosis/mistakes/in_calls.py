"""The mistakes whose results the right function gives, if it is called in another way.

Each row is a mistake, and a function of the right function and the arguments of one call.
"""

from collections.abc import Callable, Collection
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from backprop_kit.grader.code.scenarios.tracing import arrays_in, put

Function = Callable[..., Any]
CallRow = tuple[str, Callable[[Function, list[Any]], Any]]

MOST_NUDGED = 40  # weights, for each of which the whole gradient is worked out again


def _each_pattern(args: list[Any], axis: int) -> list[dict[int, Any]]:
    """The last two arrays are taken for the patterns and their targets."""
    X, D = [n for n, given in enumerate(args) if isinstance(given, np.ndarray)][-2:]
    patterns = range(args[X].shape[axis])
    return [{n: args[n].take([p], axis) for n in (X, D)} for p in patterns]


def _with(args: list[Any], others: dict[int, Any]) -> list[Any]:
    return [others.get(n, given) for n, given in enumerate(args)]


def _shapes(value: Any) -> object:
    return {path: array.shape for path, array in arrays_in(value).items()}


def _new_weights(result: Any, args: list[Any]) -> dict[int, Any]:
    """The arguments that a result is the new value of: one, or the first few."""
    for n, given in enumerate(args):
        if _shapes(result) and _shapes(result) == _shapes(given):
            return {n: result}
    pairs = enumerate(zip(result, args, strict=False)) if isinstance(result, tuple) else ()
    return {n: item for n, (item, given) in pairs if _shapes(item) == _shapes(given)}


def _pattern_by_pattern(axis: int, function: Function, args: list[Any]) -> Any:
    for pattern in _each_pattern(args, axis):
        result = function(*_with(args, pattern))
        args = _with(args, _new_weights(result, args))
    return result


def _last_pattern(axis: int, function: Function, args: list[Any]) -> Any:
    return function(*_with(args, _each_pattern(args, axis)[-1]))


def _layer_by_layer(function: Function, args: list[Any]) -> Any:
    """Each layer's step is worked out anew, after those behind it have moved."""
    [(n, layers)] = _new_weights(function(*deepcopy(args)), args).items()
    layers = [*args[n][:-1], layers[-1]]
    for l in reversed(range(len(layers) - 1)):
        layers[l] = function(*deepcopy(_with(args, {n: layers})))[l]
    return layers


def of_updates(columns: bool) -> list[CallRow]:
    axis = -1 if columns else 0
    return [
        ("one-pattern-only", partial(_last_pattern, axis)),
        ("online-update", partial(_pattern_by_pattern, axis)),
        ("updated-weights", _layer_by_layer),
    ]


def _nudged_wrongly(
    steps: Collection[float],
    function: Function,
    args: list[Any],
    centre: float = 0,
    left_over: float = 0,
    times: float = 1,
) -> Any:
    """Each entry of a numerical gradient, taken about a weight that is `centre` steps away.

    A difference to one side is a central one, half a step away and half as wide. `left_over` is
    how many steps away each weight stays afterwards.
    """
    [at] = [n for n, given in enumerate(args) if isinstance(given, float) and given in steps]
    step, result = args[at], function(*deepcopy(args))
    gradients, given = arrays_in(result), iter(arrays_in(args).items())
    if sum(gradient.size for gradient in gradients.values()) > MOST_NUDGED:
        raise TimeoutError("there are too many weights")
    args = deepcopy(_with(args, {at: step * (1 - abs(centre))}))
    for part, gradient in gradients.items():
        path, weights = next((p, array) for p, array in given if array.shape == gradient.shape)
        for entry in np.ndindex(weights.shape):
            kept = weights[entry].copy()
            weights[entry] = kept + centre * step
            found = function(*_with_numbers(args, path, weights))
            gradient[entry] = times * arrays_in(found)[part][entry]
            weights[entry] = kept + left_over * step
        args = _with_numbers(args, path, weights)
        result = put(result, part, gradient, in_place=False)
    return result


def _with_numbers(args: list[Any], path: Any, array: Any) -> list[Any]:
    changed: list[Any] = put(args, path, array.copy(), in_place=False)
    return changed


def of_differences(steps: Collection[float]) -> list[CallRow]:
    """`steps` are the values of h with which the function is called."""
    nudged = partial(_nudged_wrongly, steps)
    return [
        *(("one-sided-difference", partial(nudged, centre=side)) for side in (0.5, -0.5)),
        *(("nudge-not-undone", partial(nudged, left_over=side)) for side in (-1, 1)),
        ("nudge-aliased", partial(nudged, centre=0.5, times=0.5)),
    ]

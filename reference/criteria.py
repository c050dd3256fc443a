"""Error criteria over a set of patterns, and three ways to read outputs in [−1, 1] as a class."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from backprop_kit.reference.activations import Array, activation
from backprop_kit.reference.recall import errors, patterns

READINGS = ("sign", "winner", "ordinal")


def mean_square_error(Y: ArrayLike, D: ArrayLike) -> float:
    """(1/P) Σ_p ‖d − y‖²."""
    return float(np.mean(np.sum(errors(Y, D) ** 2, axis=1)))


def summed_absolute_error(Y: ArrayLike, D: ArrayLike) -> float:
    """Σ_p Σ_i |d_i − y_i|."""
    return float(np.sum(np.abs(errors(Y, D))))


def read(reading: str, Y: ArrayLike) -> NDArray[np.int_]:
    """Each pattern's class: its signs, its largest output, or its outputs from the largest down."""
    Y = patterns(Y)
    if _known(reading) == "sign":
        return activation("sign", Y).astype(int)
    order = np.argsort(-Y, axis=1, kind="stable")
    return order[:, 0] if reading == "winner" else order


def margins(reading: str, Y: ArrayLike, D: ArrayLike) -> Array:
    """By how much each pattern's outputs say what its targets say; negative where they do not."""
    errors(Y, D)
    Y = patterns(Y)
    if _known(reading) == "sign":  # d_i y_i
        return read("sign", D) * Y
    ranked = np.take_along_axis(Y, read("ordinal", D), axis=1)
    if reading == "winner":  # the right output's lead over each of the others
        return ranked[:, :1] - ranked[:, 1:]
    return ranked[:, :-1] - ranked[:, 1:]  # each gap in the right order


def reliable(reading: str, Y: ArrayLike, D: ArrayLike, epsilon: float) -> NDArray[np.bool_]:
    """Whether each pattern has every margin at least ε."""
    # In floats 0.7 − 0.4 falls short of 0.3.
    return np.asarray(np.all(margins(reading, Y, D) >= epsilon - 1e-12, axis=1))


def modified_error(reading: str, Y: ArrayLike, D: ArrayLike, epsilon: float) -> float:
    """Σ max(0, ε − margin)² over all patterns and margins. This definition is the kit's own."""
    return float(np.sum(np.maximum(0, epsilon - margins(reading, Y, D)) ** 2))


def largest_epsilon(reading: str, outputs: int) -> float:
    """The highest reliability level that outputs in [−1, 1] can reach."""
    if _known(reading) == "sign":
        return 1
    return 2 if reading == "winner" else 2 / (outputs - 1)


def _known(reading: str) -> str:
    if reading not in READINGS:
        raise ValueError(f"unknown reading {reading!r}: use one of {', '.join(READINGS)}")
    return reading

"""What an assignment's probes.py is written with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:  # a child imports this module, and has no use for the kit's sentences
    from backprop_kit.grader.text.translation import Inline

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Probe:
    """One call of a graded function. A plain tuple of arguments will do where the defaults suit."""

    args: tuple[Any, ...]
    tolerance: float = 1e-5  # relative to the largest entry of each array
    extreme: bool = False  # its numbers are so large that careless code overflows
    sizes: tuple[int, ...] = ()  # of its network, the inputs first
    uniform: bool = False  # the result's entries are all equal, and one number may stand for them


class Objection(NamedTuple):
    """What a judge has against a function's results."""

    message: "Inline"
    mistake: str = ""


# For a function with many right results: it gets each probe's arguments with the result.
Judge = Callable[[Sequence[tuple[tuple[Any, ...], Any]]], Objection | None]


def numbers(rng: np.random.Generator, *shape: int, scale: float = 1) -> Array:
    """Two-decimal numbers of either sign, none so near 0 that a lost term would go unseen."""
    signed: Array = rng.uniform(0.2, 1, shape) * rng.choice([-1, 1], shape)
    return np.round(scale * signed, 2)


def network(
    rng: np.random.Generator, sizes: Sequence[int], activations: Sequence[str]
) -> list[tuple[Array, Array, str]]:
    """Layers (W, b, f) with non-zero biases."""
    shapes = zip(sizes[1:], sizes, activations, strict=False)
    return [(numbers(rng, n, m), numbers(rng, n), f) for n, m, f in shapes]

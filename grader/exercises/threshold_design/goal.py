"""Testing a design of step units against what it should compute, and naming what is wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from backprop_kit.grader.exercises import plane
from backprop_kit.grader.exercises.threshold_design.step_networks import (
    Net,
    Unit,
    in_integers,
    output,
    whole,
)
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.mistakes.mistake import Mistake
from backprop_kit.grader.text.blocks import Point
from backprop_kit.grader.text.translation import say

Inputs = Sequence[float | Fraction]
Line = tuple[int, ...]  # a first unit in whole numbers, whichever side it fires on
_FAR = 1e4  # the plane is tested out to here

INVERTED = Mistake(
    "output-inverted",
    say(
        "Your network gives exactly the opposite outputs. Check on which side its last unit fires."
    ),
)
FLIPPED = Mistake(
    "half-plane-flipped",
    say(
        "One of your first units fires on the wrong side of its line. Put a point from inside "
        "into each of them, and see which stays silent."
    ),
)
COMBINATION = Mistake(
    "wrong-combination",
    say(
        "Your lines are the right ones, but the units after them combine them wrongly. An AND "
        "must need all its inputs to fire, and an OR only one."
    ),
)


@dataclass(frozen=True)
class Goal:
    """What a design must compute: on the rows of a truth table, or else over the plane."""

    model: Net
    at_zero: int
    rows: Sequence[Inputs] = ()
    view: Point = (0, 0)  # the part of each axis that the picture shows

    @cached_property
    def _whole_model(self) -> Net:
        return in_integers(self.model)

    def cells(self, net: Net, low: float, high: float) -> list[plane.Polygon]:
        """Pieces of a square on each of which the design and the model are both constant."""
        return plane.cells(plane.square(low, high), self._lines(net))

    def _lines(self, net: Net) -> tuple[Line, ...]:
        return tuple(dict.fromkeys(_either_way(unit) for unit in [*self._whole_model[0], *net[0]]))

    def probes(self, net: Net) -> Iterator[Inputs]:
        """A point for each case that matters: the roomiest in the picture first."""
        yield from self.rows
        for low, high in [] if self.rows else [self.view, (-_FAR, _FAR)]:
            yield from _centres(self._lines(net), low, high)

    def fails_at(self, net: Net, at_zero: int | None = None) -> Inputs | None:
        net, model = in_integers(net), self._whole_model
        tie = self.at_zero if at_zero is None else at_zero
        return next((p for p in self.probes(net) if output(net, p, tie) != output(model, p)), None)

    def counterexample(self, net: Net) -> Inputs | None:
        """A point with few digits where the design is wrong, and that is on no border."""
        point = self.fails_at(net)
        for digits in range(8 if point and not self.rows else 0):
            near = [Fraction(round(Fraction(v), digits)) for v in point or ()]
            clear = all(
                output([[unit]], near, 0) == output([[unit]], near) for unit in self.model[0]
            )
            if clear and output(net, near, self.at_zero) != output(self.model, near):
                return near
        return point

    def diagnose(self, net: Net) -> list[Mistake]:
        """The mistakes whose undoing would make the design work."""
        first, *rest = net
        mended: list[tuple[Mistake, Net]] = [
            (MISTAKES["bias-sign"], [[(*u[:-1], -u[-1]) for u in layer] for layer in net]),
            (INVERTED, [*net, [(-2, 1)]]),
            (MISTAKES["transposed"], [[(*u[-2::-1], u[-1]) for u in first], *rest]),
            *(
                (FLIPPED, [[_opposite(u) if i == n else u for i, u in enumerate(first)], *rest])
                for n in range(len(first) if rest else 0)
            ),
        ]
        found = list(dict.fromkeys(m for m, other in mended if self.fails_at(other) is None))
        if self.fails_at(net, 1 - self.at_zero) is None:
            return [MISTAKES["tie-rule"]]
        same_lines = set(map(_either_way, self.model[0])) <= set(map(_either_way, first))
        return [COMBINATION] if same_lines and rest and not found else found


@lru_cache(maxsize=16)  # most of the mended designs that are tried have the same lines
def _centres(lines: tuple[Line, ...], low: float, high: float) -> tuple[Inputs, ...]:
    cells = plane.cells(plane.square(low, high), lines)
    return tuple(map(plane.centre, sorted(cells, key=plane.area)[::-1]))


def _opposite(unit: Unit) -> Unit:
    return tuple(-w for w in unit)


def _either_way(unit: Unit) -> Line:
    line = whole(unit)
    return max(line, tuple(-w for w in line))

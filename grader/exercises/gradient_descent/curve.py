"""A polynomial error curve, its minima, and where descent on it ends."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

_FAR = 1e9


@dataclass(frozen=True)
class Curve:
    coefficients: tuple[float, ...]  # of w⁰, w¹, …

    def __call__(self, w: float) -> float:
        height = 0.0
        for coefficient in reversed(self.coefficients):
            height = height * w + coefficient
        return height

    def derivative(self) -> "Curve":
        return Curve(tuple(round(n * c, 12) for n, c in enumerate(self.coefficients))[1:])

    def roots(self) -> list[float]:
        """Where the curve changes sign: at most once between two turning points."""
        if len(self.coefficients) < 2:
            return []
        roots = []
        for low, high in pairwise([-_FAR, *self.derivative().roots(), _FAR]):
            if (rising := self(low) < 0) != (self(high) < 0):
                while high - low > 1e-6:
                    middle = (low + high) / 2
                    low, high = (middle, high) if (self(middle) < 0) == rising else (low, middle)
                roots.append(high)
        return roots

    @cached_property
    def minima(self) -> list[float]:
        slope = self.derivative()
        return [w for w in slope.roots() if slope(w + 1e-4) > 0]

    def descend(self, w: float, rate: float, steps: int) -> list[float]:
        """The start and the steps after it, until they stop moving or run away."""
        slope, path = self.derivative(), [w]
        while len(path) <= steps and abs(path[-1]) < _FAR:
            path.append(path[-1] - rate * slope(path[-1]))
            if len(path) > 5 and abs(path[-1] - path[-2]) < 1e-7:
                break
        return path

    def settles(self, w: float, rate: float) -> int | None:
        """Which of the minima descent ends in, if any."""
        *_, before, last = self.descend(w, rate, 5000)
        near = (n for n, at in enumerate(self.minima) if abs(last - at) + abs(before - at) < 0.01)
        return next(near, None)

"""A second opinion on a box, from the digits that the same student wrote in the others.

The recogniser takes one writer's 1 for a 7, and another's 0 for a 6, and is sure of it. But a
writer's 1 looks more like their other 1s than like their 7s.
"""

import math
import re
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from backprop_kit.grader.scans.reading import reasons
from backprop_kit.grader.scans.reading.figures import CLEAR, LONG, value_of
from backprop_kit.grader.scans.reading.ink import Ink

# Distances between shapes: up to which two are alike, and from which they have nothing in common.
ALIKE, UNLIKE = 0.12, 0.2
STEP = 0.012  # each such step towards an example of a digit makes that digit e times as likely
OVERLOOKED = 1e-4  # the chance of a reading that the recogniser did not think of
# What looks like a crossing-out may be how a student always writes these digits of the box.
MAY_BE_HABITS = {reasons.CROSSED_OUT: slice(None), reasons.SLASHED: slice(-1, None)}

Distances = dict[str, float]  # from one shape to the nearest example of each digit


def likely_right(inks: Mapping[str, Ink], key: Mapping[str, str]) -> dict[str, str]:
    """Readings to begin with: of boxes that clearly hold the true value, or may hold a long one."""
    return {
        name: text
        for name, ink in inks.items()
        for text, chance in sorted(ink.spellings.items(), key=lambda item: item[1])
        if chance >= CLEAR or len(_digits_in(text)) >= LONG
        if value_of(text) == value_of(key[name])
    }


class OwnDigits:
    """Examples of one student's digits, from the boxes whose `readings` are taken as known."""

    def __init__(self, inks: Mapping[str, Ink], readings: Mapping[str, str]) -> None:
        examples = [
            (name, int(digit), _unit_vector(shape))
            for name, ink in inks.items()
            if not ink.doubt and _fits(readings.get(name, ""), ink)
            for digit, shape in zip(_digits_in(readings[name]), ink.digits, strict=True)
            if shape
        ]
        self._names, self._digits, self._shapes = (
            np.array([example[n] for example in examples]) for n in range(3)
        )

    def weighed(self, ink: Ink) -> Ink:
        """The spellings that have a digit for each shape share their chances out anew."""
        chances = {text: chance for text, chance in ink.spellings.items() if _fits(text, ink)}
        if not (chances and self._names.size):
            return ink
        rows = [self._distances(ink.name, shape) for shape in ink.digits]
        spellings = ink.spellings | _shared_out(chances, rows)
        best = _likeliest(spellings)
        if not _fits(best, ink):  # then the shapes are not its digits, and show nothing
            return ink
        alike = [
            row[digit] < ALIKE or not shape
            for row, digit, shape in zip(rows, _digits_in(best), ink.digits, strict=True)
        ]
        is_habit = ink.doubt in MAY_BE_HABITS and all(alike[MAY_BE_HABITS[ink.doubt]])
        return replace(
            ink,
            spellings={t: p for t, p in spellings.items() if p >= OVERLOOKED or t == best},
            doubt="" if is_habit else ink.doubt,
            is_usual=all(alike) and best == _likeliest(ink.spellings),
        )

    def _distances(self, name: str, shape: bytes) -> Distances:
        nearest, others = np.full(10, UNLIKE), self._names != name  # no box vouches for itself
        if shape:
            squares = 2 - 2 * self._shapes[others] @ _unit_vector(shape)
            np.minimum.at(nearest, self._digits[others], squares)
        return dict(zip("0123456789", nearest.tolist(), strict=True))


def _shared_out(chances: dict[str, float], rows: list[Distances]) -> dict[str, float]:
    """Among the same spellings, and the one that the shapes alone would give."""

    def distance(text: str) -> float:
        return sum(row[digit] for row, digit in zip(rows, _digits_in(text), strict=True))

    def nearest(digit: re.Match[str]) -> str:
        row = next(remaining)
        return min([digit[0], *row], key=row.__getitem__)

    remaining = iter(rows)
    by_shapes = re.sub("[0-9]", nearest, _likeliest(chances))
    weights = {
        text: chance * math.exp((distance(by_shapes) - distance(text)) / STEP)
        for text, chance in ({by_shapes: OVERLOOKED} | chances).items()
    }
    scale = sum(chances.values()) / sum(weights.values())
    return {text: weight * scale for text, weight in weights.items()}


def _likeliest(chances: Mapping[str, float]) -> str:
    return max(chances, key=chances.__getitem__)


def _fits(text: str, ink: Ink) -> bool:
    return len(_digits_in(text)) == len(ink.digits) > 0


def _digits_in(text: str) -> list[str]:
    return re.findall("[0-9]", text)


def _unit_vector(shape: bytes) -> NDArray[np.float64]:
    vector = np.frombuffer(shape, np.uint8).astype(float)
    return np.asarray(vector / np.linalg.norm(vector))

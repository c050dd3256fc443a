"""The pen strokes of simulated writers. They are drawn for the kit, and are nobody's real hand."""

import numpy as np
from numpy.typing import NDArray

Stroke = NDArray[np.float64]  # rows of x and y: a digit reaches from y = 0 down to y = 1
Glyph = list[Stroke]

# Each way to write a character: the points that the pen rounds, in tenths of a digit's height.
# A comma lifts the pen, and a point that is given twice is a corner.
_WAYS = {
    "0": ["3 0 0 1 0 9 3 11 6 9 6 1 3 0 2 1", "4 0 1 1 -1 7 2 11 5 9 6 2 3 0"],
    "1": ["1 0 0 10", "0 3 3 0 3 0 3 10"],
    "2": ["0 2 2 -1 6 0 6 4 0 10 0 10 6 10", "0 2 3 -1 6 1 4 6 0 10 0 10 3 9 7 10"],
    "3": ["0 1 3 -1 6 1 5 4 2 5 2 5 6 5 6 9 3 11 0 9"],
    "4": ["1 0 0 6 0 6 6 6, 5 1 5 10", "5 10 5 0 5 0 0 7 0 7 7 7"],
    "5": ["1 0 0 5 0 5 4 3 7 7 4 11 0 9, 1 0 6 0"],
    "6": ["5 0 1 1 -1 8 3 11 7 8 4 4 0 7"],
    "7": ["0 0 6 0 6 0 2 10", "0 0 6 0 6 0 2 10, 1 5 6 5"],
    "8": ["5 1 3 -1 -1 2 7 7 3 11 -1 8 6 3 5 1"],
    "9": ["5 1 2 -1 -1 3 2 6 5 3 5 1 5 1 5 10", "6 1 2 -1 -1 3 3 6 6 2 6 2 6 9 3 11 0 9"],
    "-": ["0 5 5 5", "0 6 4 5"],
    "+": ["0 5 6 5, 3 2 3 8"],
    ".": ["0 9.7 0.4 9.9 0.2 10"],
    ",": ["1 9 1 10 0 12"],
    "/": ["4 0 0 10"],
    "?": ["0 5 2 2 1 10 4 9 5 3 4 10 8 9"],  # stands for any other character
    "tick": ["0 5 3 10 3 10 11 -2"],
    "cross": ["0 0 10 10, 10 0 0 10"],
    "fill": [" ".join(f"{x} 0 {x} 0 {x} 10 {x} 10" for x in range(11))],
}


def _rounded(points: Stroke) -> Stroke:
    """The polygon with its corners cut off again and again, as in Chaikin's method."""
    for _ in range(3):
        steps = np.diff(points, axis=0)
        cuts = np.stack([points[:-1] + steps / 4, points[1:] - steps / 4], axis=1)
        points = np.vstack([points[0], *cuts, points[-1]])
    return points


def _glyph(way: str) -> Glyph:
    return [_rounded(np.array(s.split(), float).reshape(-1, 2) / 10) for s in way.split(",")]


GLYPHS = {character: [_glyph(way) for way in ways] for character, ways in _WAYS.items()}

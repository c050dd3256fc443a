"""Each written digit's shape as a row of numbers, by which it is compared with other digits."""

import cv2
import numpy as np
from numpy.typing import NDArray

from backprop_kit.grader.scans.finding.pages import Grey
from backprop_kit.grader.scans.reading.line import WrittenLine

# Shapes are stored with the results, and can be compared only while these stay the same.
SIDE, CELL = 30, 6  # in pixels: the square that a digit is fitted to, and one cell of it
DIRECTIONS = 8


def shapes_of(line: WrittenLine) -> list[bytes]:
    """From the left. Digits that touch give one shape, so then there are too few."""
    shapes = [_shape(line.ink.picture(pieces)) for pieces in line.characters]
    return [b"", *shapes] if line.starts_with_point else shapes


def _shape(picture: Grey) -> bytes:
    """How much of the digit's outline faces in each direction, in each cell."""
    down, across = np.gradient(_fitted(picture))
    facing = np.arctan2(across, down) / (2 * np.pi) * DIRECTIONS
    apart = (facing[..., None] - np.arange(DIRECTIONS) + 1) % DIRECTIONS - 1
    edges = np.hypot(across, down)[..., None] * np.maximum(1 - abs(apart), 0)
    cells = cv2.GaussianBlur(edges, (0, 0), 0.45 * CELL)[CELL // 2 :: CELL, CELL // 2 :: CELL]
    return bytes(np.rint(255 * np.sqrt(cells / cells.max())).astype(np.uint8))


def _fitted(picture: Grey) -> NDArray[np.float64]:
    """Centred and scaled by where its ink lies, so that a long tail matters little."""
    ink = np.minimum(picture / np.percentile(picture[picture > 0], 70), 1)
    moments = cv2.moments(ink)
    x, y, *variances = (moments[key] / moments["m00"] for key in ("m10", "m01", "mu20", "mu02"))
    width, height = 4 * np.sqrt(np.add(variances, 0.1))
    across, down = SIDE / np.sqrt(width * max(width, height)), SIDE / height  # a 1 stays narrow
    placing = np.array([[across, 0, SIDE / 2 - across * x], [0, down, SIDE / 2 - down * y]])
    return np.asarray(cv2.GaussianBlur(cv2.warpAffine(ink, placing, (SIDE, SIDE)), (0, 0), 0.8))

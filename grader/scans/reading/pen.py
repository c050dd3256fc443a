"""Ink in connected pieces, and measures of them."""

from collections import Counter
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from backprop_kit.grader.scans.finding.pages import SCALE, Grey
from backprop_kit.grader.scans.printing import Box

Mask = NDArray[np.bool_]


class Piece(NamedTuple):
    """Ink that hangs together. Its bounds are in pixels."""

    label: int
    left: int
    top: int
    width: int
    height: int
    area: int
    darkness: int  # at its darkest

    @property
    def size(self) -> float:
        """In points."""
        return max(self.width, self.height) / SCALE

    @property
    def middle(self) -> float:
        return self.left + self.width / 2

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def overlap(self, other: "Piece") -> int:
        """How many columns the two share; less than 0 if there is a gap."""
        return min(self.right, other.right) - max(self.left, other.left)

    def is_within(self, other: "Piece") -> bool:
        return other.left <= self.middle <= other.right and other.top <= self.top <= other.bottom

    def overhangs(self, box: Box) -> tuple[float, float, float, float]:
        """By how many points it reaches beyond a box's left, top, right and bottom edge."""
        right, bottom = self.right / SCALE - box.x, self.bottom / SCALE - box.y
        left, top = box.x - self.left / SCALE, box.y - self.top / SCALE
        return left, top, right - box.width, bottom - box.height


class Penwork(NamedTuple):
    darkness: Grey  # 0 for paper and for print
    labels: NDArray[np.int32]  # of the piece at each pixel
    pieces: list[Piece]

    @classmethod
    def of(cls, darkness: Grey, inked: Mask, counted: Grey) -> Self:
        """The connected parts of `inked` in which some of the darkness is `counted`."""
        count, labels, stats, _ = cv2.connectedComponentsWithStats(inked.view(np.uint8))
        peaks, at = np.zeros(count, np.uint8), np.flatnonzero(inked)
        np.maximum.at(peaks, labels.flat[at].astype(int), counted.flat[at])
        rows = np.column_stack([np.arange(count), stats, peaks])[peaks > 0]
        return cls(darkness, np.asarray(labels), [Piece(*row) for row in rows.tolist()])

    @classmethod
    def sharply(cls, darkness: Grey) -> Self:
        """In finer pieces, which blur does not join: a stroke ends at half its own darkness."""
        darkness = np.pad(darkness, 1)
        cores = cls.of(darkness, darkness > np.maximum(dilated(darkness, 3) // 2, 1), darkness)
        fringes = cv2.dilate(cores.labels.astype(np.uint16), np.ones((3, 3), np.uint8))
        return cores._replace(labels=np.where(cores.labels, cores.labels, fringes))

    def areas_in(self, box: Box, reach: tuple[float, float] = (0, 0)) -> Counter[int]:
        """For each label, its pixels in the box and so many points around it, across and down."""
        labels = self.labels[window(box, *reach)]
        return Counter(labels[labels > 0].tolist())

    def mask(self, *pieces: Piece) -> Mask:
        """Where these are at least half as dark as the ink around, cut to their bounds."""
        picture = self.picture(list(pieces))
        return picture > dilated(picture, 3) // 2

    def picture(self, pieces: list[Piece]) -> Grey:
        """The darkness of these pieces alone, cut to their bounds."""
        bounds = np.s_[
            min(p.top for p in pieces) : max(p.bottom for p in pieces),
            min(p.left for p in pieces) : max(p.right for p in pieces),
        ]
        return self.darkness[bounds] * np.isin(self.labels[bounds], [p.label for p in pieces])


def window(box: Box, across: float = 0, down: float = 0) -> tuple[slice, slice]:
    """The rows and columns of a box, with so many points around it."""
    rows = (max(round(y * SCALE), 0) for y in (box.y - down, box.y + box.height + down))
    columns = (max(round(x * SCALE), 0) for x in (box.x - across, box.x + box.width + across))
    return slice(*rows), slice(*columns)


def stroke_width(picture: Grey) -> float:
    """Twice the ink's area over the length of its outline."""
    ink = (picture > picture.max() / 2.5).view(np.uint8)
    outlines, _ = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return 2 * int(ink.sum()) / max(sum(cv2.arcLength(line, True) for line in outlines), 1)


def dilated(image: Grey, by: int) -> Grey:
    """At each pixel, the darkest within so many pixels."""
    return np.asarray(cv2.dilate(image, np.ones((2 * by + 1, 2 * by + 1), np.uint8)))

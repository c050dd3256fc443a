"""What the pen added to a page: the scan less the print, in connected pieces."""

from collections import Counter
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from backprop_kit.grader.scans.finding.pages import SCALE, Grey, Page, crop
from backprop_kit.grader.scans.printing import Box

Mask = NDArray[np.bool_]

# In pixels: how far print may be from its place, and a box's edge once it has been looked for.
ADRIFT, EDGE_ADRIFT = 4, 1
EDGE_SEARCH = 6
FAINTEST = 14  # of 255: on the cleanest scan, what is less dark than this is paper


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

    def is_within(self, other: "Piece") -> bool:
        return other.left <= self.middle <= other.right and other.top <= self.top <= other.bottom

    def gaps_to(self, box: Box) -> tuple[float, float]:
        """How many points lie between it and a box, across and down."""
        left, top, right, bottom = self.overhangs(box)
        across, down = -min(left, right) - box.width, -min(top, bottom) - box.height
        return max(across, 0), max(down, 0)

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
    def on(cls, page: Page) -> Self:
        scan = 255 - page.image
        printed = _print_as_scanned(page)
        darkness = cv2.subtract(_less_paper(scan), printed)
        darkness = _bridged(darkness, scan, printed)
        smooth = cv2.GaussianBlur(darkness, (3, 3), 0)
        # What never leaves the print's side is its blurred or shifted outline.
        clear = _spread(printed, 1) < 48
        return cls(darkness, *_pieces(smooth > max(FAINTEST, 5 * _noise(scan)), smooth * clear))

    @classmethod
    def sharply(cls, darkness: Grey) -> Self:
        """In finer pieces, which blur does not join: a stroke ends at half its own darkness."""
        darkness = np.pad(darkness, 1)
        labels, pieces = _pieces(
            darkness > np.maximum(_spread(darkness, 3) // 2, FAINTEST), darkness
        )
        return cls(
            darkness, np.where(labels, labels, cv2.dilate(labels.astype(np.uint16), None)), pieces
        )

    def pieces_in(self, box: Box, share: float) -> list[Piece]:
        """Those that have at least this share of their ink in the box."""
        left, top = round(box.x * SCALE), round(box.y * SCALE)
        labels = self.labels[top:, left:][: round(box.height * SCALE), : round(box.width * SCALE)]
        areas = Counter(labels[labels > 0].tolist())
        return [piece for piece in self.pieces if areas[piece.label] >= share * piece.area]

    def mask(self, piece: Piece) -> Mask:
        """Where a piece is at least half as dark as the ink around, cut to its bounds."""
        picture = self.picture([piece])
        return picture > _spread(picture, 3) // 2

    def picture(self, pieces: list[Piece]) -> Grey:
        """The darkness of these pieces alone, cut to their bounds."""
        window = np.s_[
            min(p.top for p in pieces) : max(p.bottom for p in pieces),
            min(p.left for p in pieces) : max(p.right for p in pieces),
        ]
        return self.darkness[window] * np.isin(self.labels[window], [p.label for p in pieces])


def stroke_width(picture: Grey) -> float:
    """Twice the ink's area over the length of its outline."""
    ink = (picture > picture.max() / 2.5).view(np.uint8)
    outlines, _ = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return 2 * int(ink.sum()) / max(sum(cv2.arcLength(line, True) for line in outlines), 1)


def _pieces(inked: Mask, darkness: Grey) -> tuple[NDArray[np.int32], list[Piece]]:
    """The connected parts of `inked` that have any darkness."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(inked.view(np.uint8))
    peaks, at = np.zeros(count, np.uint8), np.flatnonzero(inked)
    np.maximum.at(peaks, labels.flat[at], darkness.flat[at])
    return labels, [Piece(int(n), *stats[n].tolist(), int(peaks[n])) for n in np.flatnonzero(peaks)]


def _spread(image: Grey, by: int) -> Grey:
    return cv2.dilate(image, np.ones((2 * by + 1, 2 * by + 1), np.uint8))


def _less_paper(scan: Grey) -> Grey:
    """Without the shade that the paper has at each place."""
    small = cv2.medianBlur(np.ascontiguousarray(scan[::6, ::6]), 15)
    return cv2.subtract(scan, cv2.resize(np.minimum(small, 60), scan.shape[::-1]))


def _noise(scan: Grey) -> float:
    """The grain of the paper, which covers most of any page."""
    middle, high = np.percentile(cv2.GaussianBlur(scan, (3, 3), 0)[::7, ::7], [40, 75])
    return float(high - middle)


def _print_as_scanned(page: Page) -> Grey:
    """The most darkness that print can account for at each pixel."""
    blank = 255 - page.blank
    printed = _spread(blank, ADRIFT)
    margin = 2 * ADRIFT / SCALE
    for box in page.boxes:
        # Writing often touches a box's edge, so that is found exactly and covered narrowly.
        edges = crop(page.blank, box, margin)
        around = crop(page.image, box, margin + EDGE_SEARCH / SCALE)
        x, y = cv2.minMaxLoc(cv2.matchTemplate(around, edges, cv2.TM_CCOEFF))[3]
        left = round((box.x - margin) * SCALE) + x - EDGE_SEARCH
        top = round((box.y - margin) * SCALE) + y - EDGE_SEARCH
        height, width = edges.shape
        printed[top : top + height, left : left + width] = _spread(255 - edges, EDGE_ADRIFT)
    return cv2.multiply(cv2.GaussianBlur(printed, (0, 0), 1.2), 2)


def _bridged(darkness: Grey, scan: Grey, printed: Grey) -> Grey:
    """With the strokes joined up again where they cross a printed line."""
    across, down = (
        cv2.morphologyEx(darkness, cv2.MORPH_CLOSE, np.ones(shape, np.uint8))
        for shape in ((1, 11), (11, 1))
    )
    return np.where(printed > 48, np.minimum(np.maximum(across, down), scan), darkness)

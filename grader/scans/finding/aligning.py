"""Laying a picture over the page as it was printed, and checking that the two agree.

The codes give a first guess. Then pieces of the print are looked for near where the guess puts
them, first coarsely and then finely, and each round gives a better surface.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from backprop_kit.grader.scans.finding.light import evened, resized
from backprop_kit.grader.scans.finding.outlines import unseen_boxes
from backprop_kit.grader.scans.finding.pages import SCALE, Grey, Page
from backprop_kit.grader.scans.finding.surface import Points, Surface, distances, fitted
from backprop_kit.grader.scans.printing import CODE_SIDE, Printing

_PIECE = 14  # pixels from the middle of a piece of print to its edge
_LEAST_CORRELATION = 0.55  # at which a piece is found
_LEAST_FOUND, _MOST_UNSEEN = 0.6, 0.5  # shares of a page's pieces, and of its boxes
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


class _Level(NamedTuple):
    """The picture and the print, at about one size."""

    scale: float  # of the print, in pixels to a point
    printed: Grey
    zoom: float  # by which the picture is resized
    picture: Grey

    def halved(self) -> "_Level":
        printed, picture = resized(self.printed, 0.5), resized(self.picture, 0.5)
        return _Level(self.scale / 2, printed, self.zoom / 2, picture)

    def straightened(self, surface: Surface) -> Grey:
        height, width = self.printed.shape
        flat = surface.straightened(self.picture, self.zoom, (width, height), self.scale)
        return evened(flat, self.scale)


def aligned(
    picture: Grey, codes: Mapping[int, Points], printing: Printing, number: int, blank: Grey
) -> Page | None:
    """`codes` are by their corner of the page. None if the picture does not fit the print."""
    marks = np.vstack([printing.code_at(corner) + CODE_SIDE * _SQUARE for corner in codes])
    seen = np.vstack(list(codes.values()))
    guess = fitted(marks, seen, 1.5, len(marks))
    density = math.dist(seen[0], seen[2]) / math.dist(marks[0], marks[2])  # pixels to a point
    zoom = min(2.0 ** math.ceil(math.log2(SCALE / density) - 0.2), 1)
    full = _Level(SCALE, blank, zoom, resized(picture, zoom))
    fine = full.halved()
    coarse = fine.halved()
    pieces = _pieces(coarse)

    def refined(surface: Surface, level: _Level, wanted: Points, search: int) -> Surface:
        view = level.straightened(surface)
        expected, found = _matches(view, level.printed, wanted * level.scale, search)
        if not len(found):
            return guess
        paper = np.vstack([marks, expected / level.scale])
        pixels = np.vstack([seen, surface.place(found / level.scale)])
        return fitted(paper, pixels, 0.6 / level.scale, len(marks))

    surface = guess
    # From a corner or two, the guess is good only nearby, so it has to spread.
    for _ in range(0 if len(codes) > 2 else 4):
        near = distances(pieces, surface.anchors).min(axis=1) < 170
        surface = refined(surface, coarse, pieces[near], 8)
    for _ in range(1 if len(codes) == 4 else 2):
        surface = refined(surface, coarse, pieces, 10)
    surface = refined(surface, fine, pieces, 5)
    if len(surface.anchors) - len(marks) < _LEAST_FOUND * len(pieces):
        return None
    image, boxes = full.straightened(surface), printing.boxes_on(number)
    unseen = unseen_boxes(image, boxes)
    if len(unseen) > _MOST_UNSEEN * len(boxes):
        return None
    return Page(printing, number, image, blank, unseen)


def _pieces(level: _Level) -> Points:
    """Points all over the page at which the print has corners, and so fixes both directions."""
    corners = cv2.goodFeaturesToTrack(level.printed, 160, 0.02, 36 * level.scale, blockSize=5)
    return np.asarray(corners / level.scale, float).reshape(-1, 2)


def _matches(view: Grey, printed: Grey, wanted: Points, search: int) -> tuple[Points, Points]:
    """Those of `wanted` whose print is in the view within `search` pixels, and where it is."""
    reach = _PIECE + search
    view, printed = _softened(view, reach), _softened(printed, reach)
    pairs = []
    for x, y in wanted.round().astype(int):
        around = np.s_[y : y + 2 * reach, x : x + 2 * reach]
        piece = printed[around][search:-search, search:-search]
        correlation = cv2.matchTemplate(view[around], piece, cv2.TM_CCOEFF_NORMED)
        _, best, _, (i, j) = cv2.minMaxLoc(correlation)
        if best > _LEAST_CORRELATION and 0 < i < 2 * search and 0 < j < 2 * search:
            across = i - search + _peak(*correlation[j, i - 1 : i + 2])
            down = j - search + _peak(*correlation[j - 1 : j + 2, i])
            pairs.append((x, y, x + across, y + down))
    table = np.array(pairs, float).reshape(-1, 4)
    return table[:, :2], table[:, 2:]


def _softened(image: Grey, margin: int) -> Grey:
    return np.pad(np.asarray(cv2.GaussianBlur(image, (3, 3), 0)), margin, constant_values=255)


def _peak(before: float, best: float, after: float) -> float:
    """The top of the parabola through three values, from the middle one."""
    return (after - before) / (2 * (2 * best - before - after) + 1e-9)

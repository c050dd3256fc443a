"""Laying a picture over the page as it was printed, and checking that the two agree.

The codes give a first guess. Then pieces of the print are looked for near where the guess puts
them, first coarsely and then finely, and each round gives a better surface.
"""

import math
from collections.abc import Mapping

import cv2
import numpy as np

from backprop_kit.grader.scans.finding.light import evened, resized
from backprop_kit.grader.scans.finding.outlines import unseen_boxes
from backprop_kit.grader.scans.finding.pages import SCALE, Grey, Page
from backprop_kit.grader.scans.finding.surface import Points, Surface, distances, fitted
from backprop_kit.grader.scans.printing import CODE_SIDE, Printing

_COARSE, _FINE = SCALE / 4, SCALE / 2  # pixels to a point
_PIECE = 14  # pixels from the middle of a piece of print to its edge
_LIKENESS = 0.55  # the least correlation at which a piece is found
_LEAST_FOUND, _MOST_UNSEEN = 0.6, 0.5  # shares of a page's pieces, and of its boxes
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def aligned(
    picture: Grey, codes: Mapping[int, Points], printing: Printing, number: int, blank: Grey
) -> Page | None:
    """`codes` are by their corner of the page. None if the picture does not fit the print."""
    marks = np.vstack([printing.code_at(corner) + CODE_SIDE * _SQUARE for corner in codes])
    seen = np.vstack(list(codes.values()))
    surface = fitted(marks, seen, 1.5, len(marks))
    # Pixels to a point in the picture, and the picture at about the scale of each round.
    density = float(np.linalg.norm(seen[0] - seen[2])) / CODE_SIDE / math.sqrt(2)
    zoom = min(2.0 ** math.ceil(math.log2(_FINE / density) - 0.2), 1)
    views = {_FINE: (resized(picture, zoom), zoom, resized(blank, 0.5))}
    views[_COARSE] = resized(views[_FINE][0], 0.5), zoom / 2, resized(views[_FINE][2], 0.5)
    pieces = _pieces(views[_COARSE][2])

    def refined(scale: float, wanted: Points, search: int) -> Surface:
        source, zoom, printed = views[scale]
        size = printed.shape[1], printed.shape[0]
        view = evened(surface.straightened(source, zoom, size, scale), scale)
        expected, found = _matches(view, printed, wanted * scale, search)
        paper = np.vstack([marks, expected / scale])
        pixels = np.vstack([seen, surface.place(found / scale) if len(found) else found])
        return fitted(paper, pixels, 0.6 / scale, len(marks))

    # From a corner or two, the guess is good only nearby, so it has to spread.
    for _ in range(0 if len(codes) > 2 else 4):
        near = distances(pieces, surface.anchors).min(axis=1) < 170
        surface = refined(_COARSE, pieces[near], 8)
    for _ in range(1 if len(codes) == 4 else 2):
        surface = refined(_COARSE, pieces, 10)
    surface = refined(_FINE, pieces, 5)
    if len(surface.anchors) - len(marks) < _LEAST_FOUND * len(pieces):
        return None
    zoom = min(2 * zoom, 1)
    size = blank.shape[1], blank.shape[0]
    image = evened(surface.straightened(resized(picture, zoom), zoom, size, SCALE), SCALE)
    boxes = printing.boxes_on(number)
    unseen = unseen_boxes(image, boxes)
    if len(unseen) > _MOST_UNSEEN * len(boxes):
        return None
    return Page(printing, number, image, blank, unseen)


def _pieces(printed: Grey) -> Points:
    """Points all over the page at which the print has corners, and so fixes both directions."""
    corners = cv2.goodFeaturesToTrack(printed, 160, 0.02, 36 * _COARSE, blockSize=5)
    return np.asarray(corners / _COARSE, float).reshape(-1, 2)


def _matches(view: Grey, printed: Grey, wanted: Points, search: int) -> tuple[Points, Points]:
    """Those of `wanted` whose print is in the view within `search` pixels, and where it is."""
    reach = _PIECE + search
    view, printed = _softened(view, reach), _softened(printed, reach)
    pairs = []
    for x, y in wanted.round().astype(int):
        around = np.s_[y : y + 2 * reach, x : x + 2 * reach]
        piece = printed[around][search:-search, search:-search]
        likeness = cv2.matchTemplate(view[around], piece, cv2.TM_CCOEFF_NORMED)
        _, best, _, (i, j) = cv2.minMaxLoc(likeness)
        if best > _LIKENESS and 0 < i < 2 * search and 0 < j < 2 * search:
            across = i - search + _peak(*likeness[j, i - 1 : i + 2])
            down = j - search + _peak(*likeness[j - 1 : j + 2, i])
            pairs.append((x, y, x + across, y + down))
    table = np.array(pairs, float).reshape(-1, 4)
    return table[:, :2], table[:, 2:]


def _softened(image: Grey, margin: int) -> Grey:
    return np.pad(np.asarray(cv2.GaussianBlur(image, (3, 3), 0)), margin, constant_values=255)


def _peak(before: float, best: float, after: float) -> float:
    """The top of the parabola through three values, from the middle one."""
    return (after - before) / (2 * (2 * best - before - after) + 1e-9)

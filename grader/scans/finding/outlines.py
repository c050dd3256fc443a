"""Checking that each box of a straightened page is there, and is the one that was printed there."""

from collections.abc import Sequence

import cv2
import numpy as np

from backprop_kit.grader.scans.finding.pages import SCALE, Grey
from backprop_kit.grader.scans.printing import Box

_WHOLE, _ABSENT = 0.85, 0.4  # shares of an edge that are seen
_LEEWAY = 4  # pixels, which is a point and a half
_CONTRAST = 40


def unseen_boxes(image: Grey, boxes: Sequence[Box]) -> frozenset[Box]:
    """Those whose outline is not whole and in its place, or may be a neighbour's.

    A column that has slipped by a whole box, at a fold, fits everywhere but at one end. So a box
    that is absent puts its whole column and row in doubt.
    """
    unseen: set[Box] = set()
    for box in boxes:
        top, bottom, left, right = _edges_seen(image, box)
        if min(top, bottom, left, right) < _WHOLE:
            unseen.add(box)
        if min(max(top, bottom), max(left, right)) < _ABSENT:
            unseen.update(b for b in boxes if min(abs(b.x - box.x), abs(b.y - box.y)) < 2)
    return frozenset(unseen)


def _edges_seen(image: Grey, box: Box) -> list[float]:
    left, top, right, bottom = (
        round(length * SCALE) for length in (box.x, box.y, box.x + box.width, box.y + box.height)
    )
    reach = 2 * _LEEWAY
    strips = [image[y - reach : y + reach, left:right] for y in (top, bottom)]
    strips += [image[top:bottom, x - reach : x + reach].T for x in (left, right)]
    return [_share_of_line(np.asarray(cv2.blur(strip, (5, 1)))) for strip in strips]


def _share_of_line(strip: Grey) -> float:
    """How much of its length is darker along the middle than beside it."""
    return float(np.mean(strip.max(axis=0) - strip[_LEEWAY:-_LEEWAY].min(axis=0) > _CONTRAST))

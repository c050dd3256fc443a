"""The part of a page that is shown for an answer, at the desk and in the feedback."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from backprop_kit.grader.scans.printing import Box, Printing

OPTION_WORDS = 220  # points after a tick's box, where its option is printed


class Rectangle(NamedTuple):
    """In points from the page's top left corner."""

    x: float
    y: float
    width: float
    height: float


class Margins(NamedTuple):
    beside: float
    above: float
    below: float


# A box's name is printed under it. This takes in all of its own, and none of the one above.
CLOSE = Margins(beside=3, above=2, below=11)
WIDE = Margins(beside=70, above=30, below=30)  # where a correction may stand


def by_answer(boxes: Iterable[Box]) -> dict[str, list[Box]]:
    found = defaultdict[str, list[Box]](list)
    for box in boxes:
        found[box.name].append(box)
    return found


def around(boxes: Sequence[Box], margins: Margins, printing: Printing) -> Rectangle:
    """One answer's boxes with these margins, as far as the page reaches."""
    left = max(min(box.x for box in boxes) - margins.beside, 0)
    top = max(min(box.y for box in boxes) - margins.above, 0)
    right = max(b.x + b.width + (OPTION_WORDS if b.option else margins.beside) for b in boxes)
    bottom = max(box.y + box.height for box in boxes) + margins.below
    right, bottom = min(right, printing.width), min(bottom, printing.height)
    return Rectangle(left, top, right - left, bottom - top)

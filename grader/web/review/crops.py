"""Where an answer is on its scanned page. The browser cuts the crop from the page's picture."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from backprop_kit.grader.scans.printing import Box
from backprop_kit.grader.web.review.desk import Desk
from backprop_kit.grader.web.review.rendering import link

# In points. A correction is written beside its box, and an option's words follow its tick.
BESIDE, ABOVE, CLOSE, OPTION_WORDS = 70, 30, 4, 170


class Rectangle(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Crop(NamedTuple):
    url: str
    page: Rectangle
    window: Rectangle
    close: Rectangle  # for where there is little room
    boxes: Sequence[Box]


def crops_of(desk: Desk, student: str) -> dict[str, list[Crop]]:
    """By the answer's name, with one for each time that its page was scanned."""
    crops = defaultdict[str, list[Crop]](list)
    for scan in desk.results.pages(student):
        url = link("scan", student=student, of=scan.id)
        page = Rectangle(0, 0, scan.printing.width, scan.printing.height)
        boxes = defaultdict[str, list[Box]](list)
        for box in scan.boxes:
            boxes[box.name].append(box)
        for name, own in boxes.items():
            window, close = _around(own, page, BESIDE, ABOVE), _around(own, page, CLOSE, CLOSE)
            crops[name].append(Crop(url, page, window, close, own))
    return crops


def _around(boxes: Sequence[Box], page: Rectangle, beside: float, above: float) -> Rectangle:
    left, top = max(min(b.x for b in boxes) - beside, 0), max(min(b.y for b in boxes) - above, 0)
    right = max(b.x + b.width + beside + (OPTION_WORDS if b.option else 0) for b in boxes)
    bottom = max(box.y + box.height for box in boxes) + above
    return Rectangle(left, top, min(right, page.width) - left, min(bottom, page.height) - top)

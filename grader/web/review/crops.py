"""Where an answer is on its scanned page. The browser cuts the crop from the page's picture."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from backprop_kit.grader.scans.crops import CLOSE, WIDE, Rectangle, around, by_answer
from backprop_kit.grader.scans.printing import Box
from backprop_kit.grader.web.review.desk import Desk
from backprop_kit.grader.web.review.rendering import link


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
        for name, boxes in by_answer(scan.boxes).items():
            wide, close = (around(boxes, margins, scan.printing) for margins in (WIDE, CLOSE))
            crops[name].append(Crop(url, page, wide, close, boxes))
    return crops

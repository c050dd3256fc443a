"""What is found in a scan: a page of a paper, or the reason why there is none."""

from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from backprop_kit.grader.scans.crops import Rectangle
from backprop_kit.grader.scans.printing import Box, Printing

Grey = NDArray[np.uint8]  # rows of pixels: 0 is black and 255 white
Loss = Literal["blank", "no-code", "other-issue", "unknown-printing", "misaligned"]

_MESSAGES: dict[Loss, str] = {
    "blank": "it is blank",
    "no-code": "no code could be read on it: it is an extra sheet, or needs scanning again",
    "other-issue": "it is a page of another issue",
    "unknown-printing": "it was printed from another copy of this key: add that copy's files "
    "in key/printed to this one's",
    "misaligned": "it is torn, folded, covered or blurred, and its boxes could not be found: "
    "scan it again",
}
SCALE = 2.5  # pixels to a point on a straightened page, which is 180 dpi


class Page(Struct, frozen=True, eq=False):
    """A page in the paper's own coordinates, with its light evened so that paper is white."""

    printing: Printing
    number: int  # from 1
    image: Grey
    blank: Grey  # the same page as it was printed, pixel for pixel
    # Boxes that were not seen whole and in their place: torn, covered, glared or out of the
    # picture. Their crops prove nothing, least of all that they are empty.
    unseen: frozenset[Box] = frozenset()

    @property
    def boxes(self) -> list[Box]:
        return self.printing.boxes_on(self.number)


class LostPage(Struct, frozen=True, eq=False):
    """Something in a scan that cannot be read. Only a "blank" one needs nobody to look at it."""

    loss: Loss
    image: Grey  # as it was scanned
    printing: Printing | None = None  # whose it is, if it is "misaligned",
    number: int = 0  # and which of their pages

    @property
    def message(self) -> str:
        """For the instructor, to follow the file's name and the page's place in it."""
        return _MESSAGES[self.loss]


def crop(image: Grey, box: Box | Rectangle, margin: float = 0) -> Grey:
    """A box of a straightened page, with `margin` points around it, and white beyond the page."""
    left, top = round((box.x - margin) * SCALE), round((box.y - margin) * SCALE)
    width, height = (round((side + 2 * margin) * SCALE) for side in (box.width, box.height))
    part = image[max(top, 0) : top + height, max(left, 0) : left + width]
    above, before = max(-top, 0), max(-left, 0)
    beyond = (above, height - above - part.shape[0]), (before, width - before - part.shape[1])
    return np.pad(part, beyond, constant_values=255)

"""Whether something is crossed out. The recogniser cannot tell: it may read through a line."""

import cv2
import numpy as np

from backprop_kit.grader.scans.reading.line import WrittenLine
from backprop_kit.grader.scans.reading.pen import Mask

LOOPS = {"0": 1, "2": 1, "4": 1, "6": 1, "8": 2, "9": 1}  # the most that each digit has
# In digits' heights: the most stroke in a digit, and the longest level one in 1, 2 or more digits.
MOST_INK, LONGEST = 3.6, (0.9, 1.3, 1.7)
WIDEST = 3.5  # digits that touch are hardly ever wider, so a scribble joins these
BLOT = 0.3  # no pen is so thick
SMALLEST = 24  # pixels; a digit that is lower is a small or a flat one, such as a 0 may be


def is_crossed_out(line: WrittenLine, text: str) -> bool:
    """Whether the line has longer strokes, more loops or more ink than writing `text` takes."""
    masks = [line.ink.mask(piece) for piece in line.digits]
    digits = sum(map(str.isdigit, text)) or len(masks)
    height = max(line.height, SMALLEST)
    longest = LONGEST[min(digits, len(LONGEST)) - 1]
    spare_loops = sum(map(_loops, masks)) - sum(LOOPS.get(character, 0) for character in text)
    ink = sum(piece.area for piece in line.digits) / line.pen
    return (
        max(map(_longest_level_stroke, masks)) > longest * height
        or max(map(_widest_straight_stroke, masks)) > (longest + 0.2) * height
        or max(piece.width for piece in line.digits) > WIDEST * height
        or line.pen > BLOT * height
        or spare_loops >= min(digits, 2)
        or ink > MOST_INK * digits * height
    )


def is_scribbled(mask: Mask) -> bool:
    """Whether a box holds more than a tick or a cross.

    Neither has a loop or a level line from side to side, or meets a row or a column three times.
    """
    meetings = [np.diff(m.astype(int), prepend=0).clip(0).sum(axis=1) for m in (mask, mask.T)]
    has_level_line = (mask[:-2] | mask[1:-1] | mask[2:]).all(axis=1).any()
    return bool(has_level_line or _loops(mask) or any(np.mean(n >= 3) > 0.12 for n in meetings))


def _longest_level_stroke(mask: Mask) -> int:
    """How far ink runs across the middle half with no break, climbing at most one pixel in two."""
    middle = mask[len(mask) // 4 : len(mask) - len(mask) // 4]
    lengths, longest = np.zeros(len(middle), np.uint16), 0
    for x, column in enumerate(middle.T):
        reached = cv2.dilate(lengths, np.ones((3, 1), np.uint8)).ravel() if x % 2 else lengths
        lengths = (reached + 1) * column
        longest = max(longest, int(lengths.max()))
    return longest


def _widest_straight_stroke(mask: Mask) -> int:
    found = cv2.HoughLinesP(mask.view(np.uint8), 1, np.pi / 180, 15, minLineLength=20, maxLineGap=1)
    ends = np.reshape([] if found is None else found, (-1, 4))
    return int(np.abs(ends[:, 0] - ends[:, 2]).max(initial=0))


def _loops(mask: Mask) -> int:
    paper = np.pad(~mask, 1, constant_values=True).view(np.uint8)
    _, _, stats, _ = cv2.connectedComponentsWithStats(paper, connectivity=4)
    return int((stats[2:, cv2.CC_STAT_AREA] >= 3).sum())  # after the ink and the paper around it

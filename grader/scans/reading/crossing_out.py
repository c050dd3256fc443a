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
# In degrees: how a slash may slant, and how the stem of a 7 or a 2 may.
SLANTS, STEMS = [*range(20, 73, 4), *range(108, 161, 4)], range(40, 90)
TIP = 0.1  # so much of a slash stands out at its top, where a stem turns into another stroke
BESIDE = 0.1  # the least ink on each side of a slash, as a share of its own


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
        or spare_loops >= 2
        or ink > MOST_INK * digits * height
    )


def ends_slashed(line: WrittenLine, text: str) -> bool:
    """Whether the last digit of `text` has a slash through it, or a loop too many.

    A slash through any other brings a new digit after it, and so a number that nothing explains.
    """
    last = line.ink.mask(*line.characters[-1])
    has_spare_loop = _loops(last) > LOOPS.get(text.rstrip(".")[-1], 0)
    return has_spare_loop or any(_has_slash(last, line, slant) for slant in SLANTS)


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


def _has_slash(mask: Mask, line: WrittenLine, slant: int) -> bool:
    """Whether a stroke at this slant, as long as a digit is high, has ink on both of its sides."""
    length = round(max(len(mask), line.height, 6 * line.pen))
    side = sum(mask.shape)
    turn = cv2.getRotationMatrix2D((0, 0), -slant, 1)  # which lays it level, its top to the right
    turn[:, 2] = side / 2 - turn[:, :2] @ mask.shape[::-1] / 2
    ink = cv2.warpAffine(mask.view(np.uint8), turn, (side, side))
    rows, columns = np.nonzero(cv2.erode(ink, np.ones((1, length), np.uint8)))
    if not rows.size:
        return False
    middle, reach = np.median(rows), line.pen / 2 + 1
    above, below = ink[: round(middle - reach)], ink[round(middle + reach) + 1 :]
    beyond = columns.max() + round(length * (0.5 - TIP))
    is_stem = slant in STEMS and (above[:, beyond:].any() or below[:, beyond:].any())
    return bool(min(above.sum(), below.sum()) > BESIDE * length * line.pen and not is_stem)


def _widest_straight_stroke(mask: Mask) -> int:
    found = cv2.HoughLinesP(mask.view(np.uint8), 1, np.pi / 180, 15, minLineLength=20, maxLineGap=1)
    ends = np.reshape([] if found is None else found, (-1, 4))
    return int(np.abs(ends[:, 0] - ends[:, 2]).max(initial=0))


def _loops(mask: Mask) -> int:
    paper = np.pad(~mask, 1, constant_values=True).view(np.uint8)
    _, _, stats, _ = cv2.connectedComponentsWithStats(paper, connectivity=4)
    return int((stats[2:, cv2.CC_STAT_AREA] >= 3).sum())  # after the ink and the paper around it

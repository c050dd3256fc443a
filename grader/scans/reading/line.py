"""A written number, taken apart into its sign, its digits and its point.

The recogniser was made for print. It overlooks a small point, and may take a dash for a 1, whereas
their shape and place tell what they are.
"""

from typing import NamedTuple, Self

import cv2
import numpy as np

from backprop_kit.grader.scans.finding.pages import Grey
from backprop_kit.grader.scans.reading.pen import Penwork, Piece, stroke_width


class WrittenLine(NamedTuple):
    """Lengths are in pixels."""

    ink: Penwork
    digits: list[Piece]  # from the left, with their loose parts; digits that touch are one piece
    minus: bool  # one that stands apart
    point: Piece | None
    height: float  # of a digit
    pen: float  # the width of a stroke

    @classmethod
    def of(cls, picture: Grey) -> Self:
        """Without dust, and without the ghosts of what was rubbed out or is on the back."""
        ink = Penwork.sharply(picture)
        main = max(ink.pieces, key=lambda piece: piece.area * piece.darkness)
        pieces = [piece for piece in ink.pieces if piece.darkness > main.darkness / 5]
        tallest = max(piece.height for piece in pieces)
        tall = [piece for piece in pieces if piece.height > 0.6 * tallest]
        height = float(np.median([piece.height for piece in tall]))
        pen = stroke_width(ink.picture(tall))
        digits: list[Piece] = []
        dots, minus = [], False
        for piece in sorted(pieces, key=lambda piece: piece.middle):
            depth, width = _depth(piece, tall, height), piece.width / height
            is_flat = piece.width > max(1.4 * piece.height, 1.8 * pen) and width > 0.22
            is_dash = is_flat and piece.area < 1.7 * pen * piece.width and 0.1 < depth < 0.85
            leads = not digits and all(piece.left < digit.left for digit in tall)  # no bar of a 0
            if piece in tall:
                digits.append(piece)
            elif is_dash and leads and not minus:
                minus = True
            elif 0.72 < depth < 1.5 and width < 0.5 and piece.area > pen**2 / 3:
                dots.append(piece)
            elif max(width, piece.height / height) > 0.3 or any(map(piece.is_within, tall)):
                digits.append(piece)
        start, end = digits[0].left - 1.2 * height, digits[-1].right - 0.2 * height
        points = [dot for dot in dots if start < dot.middle < end]
        # Of two dots one is dust. Most numbers here have their point before the second digit.
        second = min((p.middle for p in tall if p.left > digits[0].middle), default=end)
        weights = {
            dot: dot.area * dot.darkness * (3 if dot.middle < second else 1) for dot in points
        }
        point = max(points, key=weights.__getitem__, default=None)
        digits += [dot for dot in dots if dot != point and dot.height > 0.4 * height]
        return cls(ink, sorted(digits, key=lambda p: p.middle), minus, point, height, pen)

    @property
    def characters(self) -> list[list[Piece]]:
        """The pieces of each digit: a 4 may be in two, and a 5's bar is often loose."""
        found: list[list[Piece]] = []
        for piece in sorted(self.digits, key=lambda piece: -piece.height):
            nearest = max(found, key=lambda pieces: pieces[0].overlap(piece), default=None)
            needed = 0.7 * piece.width if piece.height > 0.55 * self.height else -self.pen
            if nearest and nearest[0].overlap(piece) > needed:
                nearest.append(piece)
            else:
                found.append([piece])
        return sorted(found, key=lambda pieces: pieces[0].middle)

    @property
    def fewest_characters(self) -> int:
        """How many tall pieces stand clear of one another."""
        count, end = 0, -np.inf
        for piece in self.digits:
            if piece.height > 0.7 * self.height:
                count += piece.left > end
                end = max(end, piece.right)
        return count

    @property
    def starts_with_point(self) -> bool:
        return bool(self.point and self.point.middle < self.digits[0].middle)

    @property
    def may_have_minus(self) -> bool:
        """Whether a level stroke runs into the first digit, at half its height."""
        if self.minus or self.starts_with_point:
            return False
        first = self.ink.mask(self.digits[0])
        columns, rows = np.nonzero(first[:, : round(max(self.height / 4, 2 * self.pen))].T)
        is_thin = np.ptp(rows) < self.pen + 0.1 * self.height and np.ptp(columns) > self.pen
        is_level = is_thin and abs(np.polyfit(columns, rows, 1)[0]) < 0.35  # a 1's flag is steeper
        return bool(is_level and 0.3 < rows.mean() / len(first) < 0.75)

    def tidied(self) -> Grey:
        """The darkness of the digits as written, with a plain point set well apart."""
        whole = self.ink.picture(self.digits)
        if not self.point:
            return whole
        margin = self.height / 2
        if any(p.left + margin < self.point.middle < p.right - margin for p in self.digits):
            return self.ink.picture([*self.digits, self.point])  # the digits beside it touch
        top = min(piece.top for piece in self.digits)
        middle = round(np.median([p.top + p.height / 2 for p in self.digits])) - top
        dark, tenth = [np.percentile(whole[whole > 0], 90)], max(round(self.height / 10), 1)

        def placed(pieces: list[Piece]) -> Grey:
            picture = self.ink.picture(pieces)
            above = min(piece.top for piece in pieces) - top
            return np.pad(picture, ((above, len(whole) - above - len(picture)), (0, 0)))

        point, zero = (np.zeros((len(whole), width * tenth), np.uint8) for width in (5, 7))
        foot = 2 * tenth, min(middle + 4 * tenth, len(whole) - tenth)
        cv2.circle(point, foot, max(tenth, round(0.7 * self.pen)), dark, -1)
        oval = (3.5 * tenth, middle), (0.45 * self.height, 0.85 * self.height), 0
        cv2.ellipse(zero, oval, dark, max(round(0.7 * self.pen), 1), cv2.LINE_AA)
        before = [piece for piece in self.digits if piece.middle < self.point.middle]
        after = [placed(self.digits[len(before) :])] if before != self.digits else []
        return np.hstack([placed(before) if before else zero, point, *after])


def _depth(piece: Piece, tall: list[Piece], height: float) -> float:
    """Where a piece's middle is: 0 at the top of the nearest digits, and 1 at their foot."""
    near = sorted(tall, key=lambda digit: abs(digit.middle - piece.middle))[:2]
    level = sum(digit.top + digit.height / 2 for digit in near) / len(near)
    return 0.5 + (piece.top + piece.height / 2 - level) / height

"""Simulated students fill in their printed papers, for the demo, the tests and the benchmark."""

from collections.abc import Mapping, Sequence
from typing import Self

import cv2
import numpy as np
from msgspec import Struct
from numpy.random import Generator

from backprop_kit.grader.demo.strokes import GLYPHS, Glyph, Stroke
from backprop_kit.grader.scans.finding.pages import Grey
from backprop_kit.grader.scans.printing import Box

STRUCK = "~"  # "~0.12~0.34" is 0.12 crossed out, and 0.34 beside it
_FINE = 3  # strokes are drawn so many times larger, and then shrunk


class Hand(Struct, frozen=True):
    """How one student writes. Lengths are in points."""

    glyphs: Mapping[str, Sequence[Glyph]]
    height: float = 14
    slant: float = 0.1
    gap: float = 0.2  # between characters, as a share of their height
    pen: float = 1.1
    darkness: float = 0.85
    point: str = "."
    leading_zero: bool = True
    tick: str = "cross"

    @classmethod
    def draw(cls, rng: Generator, glyphs: Mapping[str, Sequence[Glyph]] = GLYPHS) -> Self:
        return cls(
            glyphs,
            height=rng.uniform(9, 19),
            slant=rng.uniform(-0.15, 0.3),
            gap=rng.uniform(0.08, 0.35),
            pen=rng.uniform(0.7, 1.6),
            darkness=rng.uniform(0.6, 0.95),
            point=str(rng.choice([".", ","])),
            leading_zero=rng.random() < 0.9,
            tick=str(rng.choice(["cross", "tick", "fill"], p=[0.6, 0.3, 0.1])),
        )

    def strokes(self, box: Box, answer: str, rng: Generator) -> Glyph:
        """What is written for an answer in one of its boxes, in the page's coordinates."""
        size = np.array([box.width, box.height])
        if box.option:
            if box.option not in answer.split(","):
                return []
            strokes = [s * size * rng.uniform(0.75, 0.95) for s in self.glyphs[self.tick][0]]
        else:
            strokes = [stroke * self.height for stroke in self.line(answer, rng)]
        points = np.vstack(strokes)
        low, extent = points.min(axis=0), np.ptp(points, axis=0)
        squeeze = min(1, (box.width - 3) / max(extent[0], 1))
        room = size - extent * squeeze
        at = (box.x, box.y) + room * (rng.uniform(0.1, 0.7), rng.uniform(0.2, 0.8))
        return [(stroke - low) * squeeze + at for stroke in strokes]

    def line(self, text: str, rng: Generator) -> Glyph:
        """A line of writing whose digits are 1 high."""
        if not self.leading_zero and text.lstrip("-").startswith("0."):
            text = text.replace("0.", ".", 1)
        strokes, x, struck_from = [], 0.0, None
        for character in text.replace(".", self.point):
            if character == STRUCK and struck_from is None:
                struck_from = x
            elif character == STRUCK:
                strokes.append(np.array([[struck_from, 0.6], [x, 0.4]]))
                x += 0.4
            elif character == " ":
                x += 0.3
            else:
                ways = self.glyphs.get(character, self.glyphs["?"])
                size, drop = rng.uniform(0.9, 1.1, 2), rng.normal(0, 0.04)
                glyph = [stroke * size for stroke in ways[rng.choice(len(ways))]]
                across = np.vstack(glyph)[:, 0]
                strokes += [stroke + np.array([x - across.min(), drop]) for stroke in glyph]
                x += np.ptp(across) + self.pen / self.height + self.gap * rng.uniform(0.5, 1.5)
        lean = np.array([[1, rng.normal(0, 0.02)], [-self.slant, 1]])
        return [stroke @ lean for stroke in strokes]

    def inked(self, page: Grey, strokes: Sequence[Stroke], scale: float) -> Grey:
        """The page, which has `scale` pixels to a point, with these strokes on it."""
        fine = scale * _FINE
        ink = np.zeros(np.multiply(page.shape, _FINE), np.uint8)
        lines = [np.rint(stroke * fine).astype(np.int32) for stroke in strokes]
        cv2.polylines(ink, lines, False, round(255 * self.darkness), round(self.pen * fine))
        cover = cv2.resize(ink, page.shape[::-1], interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.multiply(page, 255 - cover, scale=1 / 255), np.uint8)

    def filled_in(
        self,
        page: Grey,
        scale: float,
        boxes: Sequence[Box],
        answers: Mapping[str, str],
        rng: Generator,
    ) -> Grey:
        answered = [box for box in boxes if answers.get(box.name)]
        strokes = [s for box in answered for s in self.strokes(box, answers[box.name], rng)]
        return self.inked(page, strokes, scale)

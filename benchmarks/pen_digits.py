"""Real writers' digits, from the UNIPEN file of Pen-Based Recognition of Handwritten Digits.

The data is by E. Alpaydin and F. Alimoglu (UCI Machine Learning Repository, CC BY 4.0).
"""

import gzip
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from backprop_kit.grader.demo.strokes import GLYPHS


def read_writers(path: Path) -> list[dict]:
    """Each writer's glyphs, at the sizes they wrote them. Signs and points are the kit's own."""
    samples = defaultdict(list)
    for segment in gzip.decompress(path.read_bytes()).decode().split(".SEGMENT")[1:]:
        digit, writer = re.search(r"\.COMMENT +(\d) +(\d+)", segment).groups()
        strokes = re.findall(r"\.PEN_DOWN([\s\d-]+)", segment)
        glyph = [np.array(s.split(), float).reshape(-1, 2) * (1, -1) for s in strokes if s.strip()]
        samples[int(writer)].append((digit, glyph))
    return [_scaled(samples[writer]) for writer in sorted(samples)]


def _scaled(samples):
    usual_height = np.median([np.ptp(np.vstack(glyph)[:, 1]) for _, glyph in samples])
    digits = defaultdict(list)
    for digit, glyph in samples:
        points = np.vstack(glyph)
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        digits[digit].append([(stroke - middle) / usual_height + 0.5 for stroke in glyph])
    return GLYPHS | digits

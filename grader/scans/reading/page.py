"""The ink in each box of a page. This is the costly part of reading, and is done once a page."""

import numpy as np
from msgspec.structs import replace

from backprop_kit.grader.scans.finding.pages import Page
from backprop_kit.grader.scans.printing import Box
from backprop_kit.grader.scans.reading.ink import Ink
from backprop_kit.grader.scans.reading.line import WrittenLine
from backprop_kit.grader.scans.reading.pen import Penwork, Piece
from backprop_kit.grader.scans.reading.recogniser import spellings

# In points.
SPECK = 3  # anything smaller may be dust
BESIDE = 12, 8  # across and down: writing this close to a box may correct what is in it,
NEARBY = 72, 30  # and this close to an empty one it may be the answer
TAIL = 5  # how far a stroke may run over the edge
FAINT = 55  # of 255

UNSEEN = "This part of the page is torn, covered or out of the picture."
OUTSIDE = "There is ink outside the box."
TOO_FAINT = "The writing is too faint."
NO_NUMBER = "It cannot be read as a number."


def read_inks(page: Page) -> list[Ink]:
    if not page.boxes:
        return []
    pen = Penwork.on(page)
    inside = {b: [p for p in pen.pieces if pen.share_in(p, b) >= 0.5] for b in page.boxes}
    placed = {piece for pieces in inside.values() for piece in pieces}
    strays = [p for p in pen.pieces if p not in placed and p.size > SPECK and p.darkness > FAINT]
    inks = []
    for box, pieces in inside.items():
        ink = _ink(pen, box, pieces)
        if box in page.unseen:
            ink = replace(ink, doubt=UNSEEN)
        elif not ink.doubt and _any_within(strays, box, BESIDE):
            ink = replace(ink, doubt=OUTSIDE)
        inks.append(replace(ink, writing_nearby=_any_within(strays, box, NEARBY)))
    return inks


def _any_within(pieces: list[Piece], box: Box, reach: tuple[float, float]) -> bool:
    return any(np.less_equal(piece.gaps_to(box), reach).all() for piece in pieces)


def _ink(pen: Penwork, box: Box, pieces: list[Piece]) -> Ink:
    strokes = [piece for piece in pieces if piece.size > SPECK]
    if not strokes:
        return Ink(box.name, box.option)
    if box.option:
        return Ink(box.name, box.option, "tick")
    if box.form != "number":
        return Ink(box.name, shape="writing")
    found = spellings(WrittenLine.of(pen.picture(pieces)))
    return Ink(box.name, "", "writing", found, "" if found else NO_NUMBER)

"""The ink in each box of a page. This is the costly part of reading, and is done once a page."""

import numpy as np
from msgspec.structs import replace

from backprop_kit.grader.scans.finding.pages import SCALE, Page, crop
from backprop_kit.grader.scans.printing import Box
from backprop_kit.grader.scans.reading import reasons
from backprop_kit.grader.scans.reading.crossing_out import is_crossed_out, is_scribbled
from backprop_kit.grader.scans.reading.ink import Ink
from backprop_kit.grader.scans.reading.line import WrittenLine
from backprop_kit.grader.scans.reading.pen import Penwork, Piece
from backprop_kit.grader.scans.reading.recogniser import spellings

# In points.
SPECK = 3  # anything smaller may be dust
BESIDE = 12, 6  # across and down: writing this close to a box may correct what is in it,
NEARBY = 100, 30  # and this close to an empty one it may be the answer
TAIL, TICKS_TAIL = 5, 10  # how far a stroke may run over the edge
EDGE = 2  # so much of a box's inside is hidden by its outline

FAINT, GHOST = 60, 40  # darkness, of 255: too little to trust, and to be writing beside a box
FILLED = 0.8  # of a tick's box


def read_inks(page: Page) -> list[Ink]:
    if not page.boxes:
        return []
    pen = Penwork.on(page)
    inside = {box: pen.pieces_in(box, 0.2 if box.option else 0.5) for box in page.boxes}
    placed = {p for box, pieces in inside.items() for p in pieces if _keeps_to(p, box)}
    strays = [p for p in pen.pieces if p not in placed and p.size > SPECK and p.darkness > GHOST]
    dust = sum(piece.size <= SPECK for piece in pen.pieces) / page.image.size * SCALE**2
    inks = []
    for box, pieces in inside.items():
        ink = _ink(pen, box, pieces, dust)
        if box in page.unseen:
            ink = replace(ink, doubt=reasons.UNSEEN)
        elif not ink.doubt and _any_within(strays, box, BESIDE):
            ink = replace(ink, doubt=reasons.OUTSIDE)
        inks.append(replace(ink, writing_nearby=_any_within(strays, box, NEARBY)))
    return inks


def _keeps_to(piece: Piece, box: Box) -> bool:
    left, top, right, bottom = (max(over, 0) for over in piece.overhangs(box))
    if box.option:  # a tick's tail goes one way, and a line through the option goes both
        return max(left + right, top + bottom) <= TICKS_TAIL
    return max(left, top, right, bottom) <= TAIL


def _any_within(pieces: list[Piece], box: Box, reach: tuple[float, float]) -> bool:
    return any(np.less_equal(piece.gaps_to(box), reach).all() for piece in pieces)


def _ink(pen: Penwork, box: Box, pieces: list[Piece], dust: float) -> Ink:
    """`dust` is how many specks the page has to a square point."""
    strokes = [piece for piece in pieces if piece.size > SPECK]
    if not strokes:
        # A black-and-white scan leaves only specks of pencil.
        crumbled = len(pieces) > 2 + 4 * dust * box.width * box.height
        return Ink(box.name, box.option, doubt=reasons.FAINT if crumbled else "")
    if box.option:
        ink = _tick(pen, box, strokes)
    elif box.form == "number":
        ink = _number(box, WrittenLine.of(pen.picture(pieces)))
    else:
        ink = Ink(box.name, shape="writing")
    is_faint = max(stroke.darkness for stroke in strokes) < FAINT
    return replace(ink, doubt=reasons.FAINT) if is_faint else ink


def _number(box: Box, line: WrittenLine) -> Ink:
    found = spellings(line)
    doubt = "" if found else reasons.NO_NUMBER
    if found and is_crossed_out(line, max(found, key=found.__getitem__)):
        doubt = reasons.CROSSED_OUT
    return Ink(box.name, "", "writing", found, doubt)


def _tick(pen: Penwork, box: Box, strokes: list[Piece]) -> Ink:
    within = crop(pen.darkness, box, -EDGE) > max(stroke.darkness for stroke in strokes) / 2
    if within.mean() > FILLED:
        covers_a_tick = max(max(stroke.overhangs(box)) for stroke in strokes) > SPECK
        return Ink(box.name, box.option, "fill", doubt=reasons.CANCELLED if covers_a_tick else "")
    doubt = reasons.CANCELLED if is_scribbled(within) else ""
    if max(stroke.size for stroke in strokes) < 0.4 * box.width or not within.any():
        doubt = reasons.NO_TICK
    return Ink(box.name, box.option, "tick", doubt=doubt)

"""The ink in each box of a page. This is the costly part of reading, and is done once a page."""

from msgspec.structs import replace

from backprop_kit.grader.scans.finding.pages import SCALE, Page, crop
from backprop_kit.grader.scans.printing import Box
from backprop_kit.grader.scans.reading import reasons
from backprop_kit.grader.scans.reading.crossing_out import (
    ends_slashed,
    is_crossed_out,
    is_scribbled,
)
from backprop_kit.grader.scans.reading.ink import Ink
from backprop_kit.grader.scans.reading.line import WrittenLine
from backprop_kit.grader.scans.reading.pen import Penwork, Piece, window
from backprop_kit.grader.scans.reading.recogniser import spellings
from backprop_kit.grader.scans.reading.shapes import shapes_of
from backprop_kit.grader.scans.reading.unprinting import is_washed_out, penwork_on

# In points.
SPECK = 4  # anything smaller may be dust
BESIDE = 12, 6  # across and down: writing this close to a box may correct what is in it
BAND = 30, 120  # the least and the most that a box's working reaches above and below it
RIM = 45  # of the page, outside all that is printed but its codes
TAIL, TICKS_TAIL = 5, 10  # how far a stroke may run over the edge
EDGE = 2  # so much of a box's inside is hidden by its outline

FAINT, GHOST = 60, 40  # darkness, of 255: too little to trust, and to be writing beside a box
STRUCK_WIDTH = 1.5  # in digits' heights: a wider piece is several digits, joined by a line
FILLED = 0.8  # of a tick's box


def read_inks(page: Page) -> list[Ink]:
    if not page.boxes:
        return []
    pen, streaks = penwork_on(page)
    inside = {box: _pieces_in(pen, box) for box in page.boxes}
    placed = {p for box, pieces in inside.items() for p in pieces if _keeps_to(p, box)}
    strays = {p.label for p in set(pen.pieces) - placed if p.size > SPECK and p.darkness > GHOST}
    # What reaches into the page's rim is a staple, a hole, a desk or a thumb, and nobody's answer.
    rim = round(RIM * SCALE)
    sides = pen.labels[:rim], pen.labels[-rim:], pen.labels[:, :rim], pen.labels[:, -rim:]
    writing = strays.difference(*(side[side > 0].tolist() for side in sides))
    dust = sum(piece.size <= SPECK for piece in pen.pieces) / page.image.size * SCALE**2

    def doubt(box: Box, ink: Ink) -> str:
        if box in page.unseen:
            return reasons.UNSEEN
        if strays & pen.areas_in(box, BESIDE).keys():
            return reasons.OUTSIDE
        if ink.doubt:  # after the others, since the writer's other digits may yet clear it
            return ink.doubt
        may_hide_a_one = ink.shape == "empty" and not box.option and streaks[window(box)].any()
        return reasons.STREAK if may_hide_a_one else ""

    washed_out = is_washed_out(page)
    inks = {box: _ink(pen, box, pieces, dust) for box, pieces in inside.items()}
    return [
        replace(
            ink,
            doubt=doubt(box, ink),
            writing_nearby=ink.shape == "empty"
            and not writing.isdisjoint(pen.areas_in(box, _band(box, page))),
            washed_out=washed_out,
        )
        for box, ink in inks.items()
    ]


def _band(box: Box, page: Page) -> tuple[float, float]:
    """How far from an empty box its answer may stand: on its line, or anywhere around a table."""
    if not box.option and sum(other.y == box.y for other in page.boxes) > 1:
        return page.printing.width, page.printing.height
    above = max((other.y + other.height for other in page.boxes if other.y < box.y), default=0)
    return page.printing.width, min(max(box.y - above, BAND[0]), BAND[1])


def _pieces_in(pen: Penwork, box: Box) -> list[Piece]:
    areas, share = pen.areas_in(box), 0.2 if box.option else 0.5
    own = [piece for piece in pen.pieces if areas[piece.label] >= share * piece.area]
    if all(piece.size <= SPECK for piece in own):
        return own
    # Taking the outline away may cut the tips off strokes. Beside a number, one could be a minus.
    near = pen.areas_in(box, (TAIL if box.option else 0, TAIL))
    return own + [p for p in pen.pieces if near[p.label] == p.area and p not in own]


def _keeps_to(piece: Piece, box: Box) -> bool:
    left, top, right, bottom = (max(over, 0) for over in piece.overhangs(box))
    if box.option:  # a tick's tail goes one way, and a line through the option goes both
        return max(left + right, top + bottom) <= TICKS_TAIL
    return max(left, top, right, bottom) <= TAIL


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
    widest = max(line.digits, key=lambda piece: piece.width)
    is_wide = widest.width > STRUCK_WIDTH * line.height
    if not (found or is_wide):
        return Ink(box.name, shape="writing", doubt=reasons.NO_NUMBER)
    text = max(found, key=found.__getitem__, default="")
    if text and not is_crossed_out(line, text):
        doubt = reasons.SLASHED if ends_slashed(line, text) else ""
        return Ink(box.name, "", "writing", found, doubt, digits=shapes_of(line))
    after = [piece for piece in line.ink.pieces if piece.middle > widest.right]
    if is_wide and any(piece.size > SPECK for piece in after):  # offer the correction
        correction = spellings(WrittenLine.of(line.ink.picture(after)))
        return Ink(box.name, "", "writing", correction, reasons.CROSSED_OUT)
    return Ink(box.name, "", "writing", found, reasons.CROSSED_OUT, digits=shapes_of(line))


def _tick(pen: Penwork, box: Box, strokes: list[Piece]) -> Ink:
    within = crop(pen.darkness, box, -EDGE) > max(stroke.darkness for stroke in strokes) / 2
    if within.mean() > FILLED:
        covers_a_tick = max(max(stroke.overhangs(box)) for stroke in strokes) > 1.5 * EDGE
        return Ink(box.name, box.option, "fill", doubt=reasons.CANCELLED if covers_a_tick else "")
    doubt = reasons.CANCELLED if is_scribbled(within) else ""
    if max(stroke.size for stroke in strokes) < 0.4 * box.width or not within.any():
        doubt = reasons.NO_TICK
    return Ink(box.name, box.option, "tick", doubt=doubt)

"""Setting a paper to be scanned: once to learn where its boxes fall, and again with its codes."""

import hmac
from base64 import b32encode
from collections.abc import Iterator, Sequence

import msgspec
import zxingcpp
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.render.pdf import PaperSize, booklet, evaluated, typeset
from backprop_kit.grader.render.typst_script import quoted
from backprop_kit.grader.scans.printing import (
    CODE_INSET,
    CODE_SIDE,
    CORNERS,
    ID_LETTERS,
    ISSUE_LETTERS,
    Box,
    PageCode,
    Printing,
)
from backprop_kit.grader.text.blocks import Block, questions_in

_POINTS = {"a4": (595.28, 841.89), "letter": (612.0, 792.0)}
_LAYOUT = """(query(<leaf>).len(), query(<corner>).map(corner => {
  let (page, x, y) = corner.location().position()
  (..corner.value, page, x.pt(), y.pt())
}))"""


def set_paper(
    variant: Exercise,
    student: str,
    name: str,
    preamble: Sequence[Block],
    size: PaperSize,
    secret: str,
) -> tuple[Printing, bytes]:
    """A student's paper. Its id follows from all that is on it, and tells nothing of the secret."""
    blocks = variant.handout()
    source = booklet(
        "paper.typ",
        variant,
        size,
        "",
        (name, student),
        preamble=preamble,
        blocks=blocks,
        has_problems=isinstance(variant, Paper),
        code_side=CODE_SIDE,
        code_inset=CODE_INSET,
    )
    pages, corners = evaluated(source, _LAYOUT)
    boxes = tuple(_boxes(corners, blocks))
    printing = Printing("", student, variant.code, pages, *_POINTS[size], boxes)
    for box in boxes:
        if box.y + box.height > printing.code_at(3)[1] or box.x + box.width > printing.width:
            raise KitError(f"{box.name} does not fit on a page; shorten its question, or split it")
    issue = _letters(secret, b"issue")[:ISSUE_LETTERS]
    own = _letters(secret, msgspec.json.encode([printing, source]))
    printing = replace(printing, id=(issue + own)[:ID_LETTERS])
    return printing, typeset(f"{source}#metadata(({_codes(printing)}))<codes>")


def _boxes(
    corners: list[tuple[str, str, int, float, float]], blocks: Sequence[Block]
) -> Iterator[Box]:
    forms = {question.name: question.form for question in questions_in(blocks)}
    for first, second in zip(corners[::2], corners[1::2], strict=True):
        (name, option, page, left, top), (*_, right, bottom) = first, second
        place = (round(length, 2) for length in (left, top, right - left, bottom - top))
        yield Box(name, option, forms[name], page, *place)


def _letters(secret: str, message: bytes) -> str:
    return b32encode(hmac.digest(secret.encode(), b"printing " + message, "sha256")).decode()


def _codes(printing: Printing) -> str:
    """For each page, a Typst array of its corners' codes."""
    return "".join(
        f"({', '.join(_svg(PageCode(printing.id, page, corner)) for corner in CORNERS)}), "
        for page in range(1, printing.pages + 1)
    )


def _svg(code: PageCode) -> str:
    symbol = zxingcpp.create_barcode(code.text, zxingcpp.BarcodeFormat.QRCode, ec_level="Q")
    return quoted(symbol.to_svg(add_quiet_zones=False))

"""Setting a paper to be scanned: once to learn where its boxes fall, and again with its codes."""

import hmac
from base64 import b32encode
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, cast

import zxingcpp

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.render.pdf import PaperSize, booklet
from backprop_kit.grader.render.typst_compiler import evaluated, fingerprint, typeset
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
# A code is a bitmap, which is far quicker to set than its outlines. It is so many squares wide,
# of so many pixels each: enough to stay sharp where a viewer smooths it.
_SQUARES, _SQUARE = 21, 4
_LAYOUT = """(query(<leaf>).len(), query(<corner>).map(corner => {
  let (page, x, y) = corner.location().position()
  (..corner.value, page, x.pt(), y.pt())
}))"""


class PaperSource(NamedTuple):
    """A student's paper, written for Typst and yet to be set."""

    student: str
    variant: str  # its code
    size: PaperSize
    forms: dict[str, str]  # of its questions, by name
    source: str

    def printing_id(self, secret: str) -> str:
        """It follows from all that is on the paper, and tells nothing of the secret."""
        issue = _letters(secret, "issue")[:ISSUE_LETTERS]
        return (issue + _letters(secret, self.student + fingerprint(self.source)))[:ID_LETTERS]

    def set(self, secret: str) -> tuple[Printing, bytes]:
        pages, corners = evaluated(self.source, _LAYOUT)
        id, boxes = self.printing_id(secret), tuple(_boxes(corners, self.forms))
        printing = Printing(id, self.student, self.variant, pages, *_POINTS[self.size], boxes)
        for box in boxes:
            if box.y + box.height > printing.code_at(3)[1] or box.x + box.width > printing.width:
                raise KitError(
                    f"{box.name} does not fit on a page; shorten its question, or split it"
                )
        codes = (PageCode(id, n + 1, corner) for n in range(pages) for corner in CORNERS)
        return printing, typeset(self.source, b"".join(map(_pixels, codes)))


def paper_source(
    variant: Exercise,
    blocks: Sequence[Block],
    student: str,
    name: str,
    preamble: Sequence[Block],
    size: PaperSize,
) -> PaperSource:
    """`blocks` are the variant's handout."""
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
        code_pixels=_SQUARES * _SQUARE,
    )
    forms: dict[str, str] = {question.name: question.form for question in questions_in(blocks)}
    return PaperSource(student, variant.code, size, forms, source)


def set_paper(
    variant: Exercise,
    student: str,
    name: str,
    preamble: Sequence[Block],
    size: PaperSize,
    secret: str,
) -> tuple[Printing, bytes]:
    """One paper, written and set at once."""
    return paper_source(variant, variant.handout(), student, name, preamble, size).set(secret)


def _boxes(
    corners: list[tuple[str, str, int, float, float]], forms: Mapping[str, str]
) -> Iterator[Box]:
    for first, second in zip(corners[::2], corners[1::2], strict=True):
        (name, option, page, left, top), (*_, right, bottom) = first, second
        place = (round(length, 2) for length in (left, top, right - left, bottom - top))
        yield Box(name, option, forms[name], page, *place)


def _letters(secret: str, message: str) -> str:
    digest = hmac.digest(secret.encode(), f"printing {message}".encode(), "sha256")
    return b32encode(digest).decode()


def _pixels(code: PageCode) -> bytes:
    symbol = zxingcpp.create_barcode(code.text, zxingcpp.BarcodeFormat.QRCode, ec_level="Q")
    return bytes(cast(memoryview, symbol.to_image(scale=_SQUARE, add_quiet_zones=False)))

"""What was printed: where each paper's boxes are, and the code by which a page is known again."""

import re
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from backprop_kit.grader.files.json_files import RESTORE_KEY, read_json
from backprop_kit.grader.files.saving import save

FOLDER = "printed"  # in the key
ISSUE_LETTERS, ID_LETTERS = 4, 12
# In points. Every corner has a code, which is also the mark that the page is aligned by.
CODE_SIDE, CODE_INSET = 37.8, 28.0
CORNERS = range(4)  # clockwise from the top left

_CODE = re.compile(rf"([A-Z2-7]{{{ID_LETTERS}}})([0-9A-F]{{3}})([0-3])")


class Box(Struct, frozen=True):
    """The place for an answer, or for one option's tick, in points from the top left corner."""

    name: str
    option: str  # its key, for the forms "choice" and "several"
    form: str  # the question's
    page: int  # from 1
    x: float
    y: float
    width: float
    height: float


class Printing(Struct, frozen=True):
    """One student's paper as it was set once. A paper that is set differently is another."""

    id: str  # its first letters stand for the issue
    student: str
    variant: str  # the variant's code
    pages: int
    width: float
    height: float
    boxes: tuple[Box, ...]

    def boxes_on(self, page: int) -> list[Box]:
        return [box for box in self.boxes if box.page == page]

    def code_at(self, corner: int) -> tuple[float, float]:
        """The top left of that corner's code."""
        x = self.width - CODE_INSET - CODE_SIDE if corner in (1, 2) else CODE_INSET
        y = self.height - CODE_INSET - CODE_SIDE if corner in (2, 3) else CODE_INSET
        return x, y


class PageCode(NamedTuple):
    """What a QR code says. Its 16 letters fit the smallest one, with a quarter to spare."""

    printing: str
    page: int
    corner: int

    @property
    def text(self) -> str:
        return f"{self.printing}{self.page:03X}{self.corner}"


def parse_code(text: str) -> PageCode | None:
    found = _CODE.fullmatch(text)
    return PageCode(found[1], int(found[2], 16), int(found[3])) if found else None


class Printings(Struct, frozen=True):
    """Every printing of an issue. None is ever replaced, since its paper may be in use."""

    key: Path  # the key's folder

    def get(self, id: str) -> Printing | None:
        path = self.pdf(id).with_suffix(".json")
        return read_json(path, Printing, RESTORE_KEY) if path.exists() else None

    def pdf(self, id: str) -> Path:
        """The paper with nothing written on it."""
        return self.key / FOLDER / f"{id}.pdf"

    def add(self, printing: Printing, pdf: bytes) -> None:
        (self.key / FOLDER).mkdir(exist_ok=True)
        save(self.pdf(printing.id), pdf)
        save(self.pdf(printing.id).with_suffix(".json"), msgspec.json.encode(printing))

    def has_issue_of(self, id: str) -> bool:
        return any((self.key / FOLDER).glob(f"{id[:ISSUE_LETTERS]}*.json"))

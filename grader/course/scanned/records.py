"""What is kept of scans, under the results folder. None of it needs an image library."""

from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.scans.printing import Printing
from backprop_kit.grader.scans.reading.ink import Ink

FOLDER = "scans"
ILLEGIBLE = "…"  # stands for writing of which nothing was read, so that it is no blank


class FoundPage(Struct, frozen=True, omit_defaults=True):
    """One page that a scan shows."""

    id: str = ""  # a digest of its picture; empty if it has none
    printing: str = ""  # whose it is, if its code was read,
    number: int = 0  # and which of their pages
    loss: str = ""  # why it was not read, as a word
    message: str = ""  # and for a person


class ScanListing(Struct, omit_defaults=True):
    """A PDF, a TIFF or a photo."""

    inside: str = ""  # its path in a student's zip, from the slash
    pictures: list[list[FoundPage] | None] = []  # None until it has been read
    fault: str = ""  # why the whole file was not read


class PageInks(Struct, frozen=True):
    inks: list[Ink]
    crops: dict[str, bytes]  # a JPEG for each answer


class StudentPage(Struct, frozen=True):
    """A page that was read, as it goes to its student."""

    path: str  # as in files.csv
    id: str
    printing: str
    number: int
    batch: int
    inked: PageInks | None = None  # only a job has them

    @property
    def names(self) -> list[str]:
        return list(self.inked.crops) if self.inked else []

    def holds(self, prefix: str) -> bool:
        """Whether it has a box of that problem."""
        return any(name.startswith(prefix) for name in self.names)


class StudentScans(Struct, frozen=True):
    """What the scans hold for one student."""

    pages: list[StudentPage] = []
    printings: dict[str, Printing] = {}  # of those pages, by id
    unread: dict[str, str] = {}  # for pictures among their files, why these could not be read
    opened: list[str] = []  # scans inside their zips, whose pages stand in their place
    disputed: list[str] = []  # why pages with their code may not be theirs
    unowned: str = ""  # names a page that is nobody's, and may be theirs


def picture_name(id: str) -> str:
    """Within the results folder."""
    return f"{FOLDER}/{id}.jpg"


def inks_path(out: Path, id: str) -> Path:
    return out / FOLDER / f"{id}.inks"


def with_inks(scans: StudentScans, out: Path) -> StudentScans:
    return replace(scans, pages=[replace(p, inked=read_page_inks(out, p.id)) for p in scans.pages])


def read_page_inks(out: Path, id: str) -> PageInks:
    path = inks_path(out, id)
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=PageInks)
    except (OSError, msgspec.DecodeError):
        raise KitError(
            f"{path} is gone or damaged. Delete it and run `grade`, which reads that page again."
        ) from None

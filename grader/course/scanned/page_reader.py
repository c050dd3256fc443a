"""What each worker does: find and read a scan's pages, and save what is to be kept of them."""

import hashlib
import os
from io import BytesIO
from pathlib import Path

import cv2
from msgspec import msgpack
from msgspec.structs import replace
from PIL import Image

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.scanned.opener import ScanOpener
from backprop_kit.grader.course.scanned.records import FoundPage, PageInks, inks_path, picture_name
from backprop_kit.grader.files.saving import replacing
from backprop_kit.grader.scans.crops import CLOSE, WIDE, around, by_answer
from backprop_kit.grader.scans.finding.finder import pages_in
from backprop_kit.grader.scans.finding.pages import Grey, LostPage, Page, crop
from backprop_kit.grader.scans.printing import Printings
from backprop_kit.grader.scans.reading.page import read_inks

QUALITY = 55


class PageReader:
    def __init__(self, printings: Printings, out: Path) -> None:
        use_one_thread()
        self.printings, self.out, self._opener = printings, out, ScanOpener()
        self.close = self._opener.close

    def __call__(self, job: tuple[Path, int]) -> list[FoundPage]:
        """The pages that a file's picture shows, by its index."""
        try:
            picture = self._opener.picture(*job)
        except KitError as error:
            return [FoundPage(loss="unreadable", message=str(error))]
        try:
            return list(map(self._kept, pages_in(picture, self.printings)))
        except (KitError, ImportError):  # the key, the disk or the installation is at fault
            raise
        except Exception as error:  # no page may stop the run
            message = f"reading it failed ({error!r:.200}); scan it again"
            return [FoundPage(loss="unreadable", message=message)]

    def _kept(self, page: Page | LostPage) -> FoundPage:
        found = FoundPage(printing=page.printing.id if page.printing else "", number=page.number)
        if isinstance(page, LostPage):
            found = replace(found, loss=page.loss, message=page.message)
        if found.loss == "blank":
            return found
        id = hashlib.sha256(page.image.tobytes()).hexdigest()[:20]
        _save(self.out / picture_name(id), _jpeg(page.image))
        # A stack that comes again with more pages holds the earlier ones pixel for pixel.
        if isinstance(page, Page) and not inks_path(self.out, id).exists():
            _save(inks_path(self.out, id), msgpack.encode(_page_inks(page)))
        return replace(found, id=id)


def use_one_thread() -> None:
    """The workers already fill the cores."""
    cv2.setNumThreads(1)


def _page_inks(page: Page) -> PageInks:
    inks = read_inks(page)
    margins = {ink.name: WIDE for ink in inks if ink.doubt or ink.writing_nearby}
    crops = {
        name: _jpeg(crop(page.image, around(boxes, margins.get(name, CLOSE), page.printing)))
        for name, boxes in by_answer(page.boxes).items()
    }
    return PageInks(inks, crops)


def _jpeg(image: Grey) -> bytes:
    Image.fromarray(image).save(buffer := BytesIO(), "JPEG", quality=QUALITY, optimize=True)
    return buffer.getvalue()


def _save(path: Path, data: bytes) -> None:
    """Another worker may be saving a copy of the same page."""
    with replacing(path, writer=str(os.getpid())) as draft:
        draft.write_bytes(data)

"""From one picture of a scan to the pages that it shows."""

from contextlib import closing

import pypdfium2

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.scans.finding.aligning import aligned
from backprop_kit.grader.scans.finding.codes import find_codes
from backprop_kit.grader.scans.finding.files import rendered
from backprop_kit.grader.scans.finding.light import is_blank
from backprop_kit.grader.scans.finding.pages import SCALE, Grey, Loss, LostPage, Page
from backprop_kit.grader.scans.finding.surface import Points
from backprop_kit.grader.scans.printing import Printings


def pages_in(picture: Grey, printings: Printings) -> list[Page | LostPage]:
    """It is never nothing."""
    if is_blank(picture):
        return [LostPage("blank", picture)]
    pages: dict[tuple[str, int], dict[int, Points]] = {}
    for code, corners in sorted(find_codes(picture).items()):
        pages.setdefault((code.printing, code.page), {})[code.corner] = corners
    found = [_page(picture, id, number, codes, printings) for (id, number), codes in pages.items()]
    return found or [LostPage("no-code", picture)]


def _page(
    picture: Grey, id: str, number: int, codes: dict[int, Points], printings: Printings
) -> Page | LostPage:
    printing = printings.get(id)
    if printing is None or not 1 <= number <= printing.pages:
        loss: Loss = "unknown-printing" if printings.has_issue_of(id) else "other-issue"
        return LostPage(loss, picture)
    blank = _as_printed(printings, id, number)
    # A front camera gives a mirror image, in which the codes' corners are given anticlockwise.
    mirrored = {corner: points[[0, 3, 2, 1]] for corner, points in codes.items()}
    for seen in (codes, mirrored):
        if page := aligned(picture, seen, printing, number, blank):
            return page
    return LostPage("misaligned", picture, printing, number)


def _as_printed(printings: Printings, id: str, number: int) -> Grey:
    path = printings.pdf(id)
    try:
        with pypdfium2.PdfDocument(path) as document, closing(document[number - 1]) as page:
            return rendered(page, SCALE)
    except (OSError, pypdfium2.PdfiumError):
        raise KitError(f"{path} is gone or damaged; restore it from your copy of the key") from None

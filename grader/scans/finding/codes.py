"""Finding the codes in a picture."""

from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np
import zxingcpp

from backprop_kit.grader.scans.finding.light import evened, resized
from backprop_kit.grader.scans.finding.pages import Grey
from backprop_kit.grader.scans.finding.surface import Points
from backprop_kit.grader.scans.printing import PageCode, parse_code

_QR = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)
_ENOUGH_CODES = 3  # of a page's four
_FAINTEST = 0.7  # a code's ink, as a share of the light on its paper


def find_codes(picture: Grey) -> dict[PageCode, Points]:
    """Each code with its corners, clockwise from its own top left."""
    found: dict[PageCode, Points] = {}
    for attempt in _attempts(picture):
        for symbol in zxingcpp.read_barcodes(attempt, _QR, try_downscale=False, try_invert=False):
            if code := parse_code(symbol.text):
                at = symbol.position
                corners = (at.top_left, at.top_right, at.bottom_right, at.bottom_left)
                points = np.array([(corner.x, corner.y) for corner in corners], float)
                points *= picture.shape[0] / attempt.shape[0]
                if not _shows_through(picture, points):
                    found.setdefault(code, points)
        on_each_page = Counter((code.printing, code.page) for code in found)
        if found and min(on_each_page.values()) >= _ENOUGH_CODES:
            break
    return found


def _shows_through(picture: Grey, corners: Points) -> bool:
    """A code that is faint is on the sheet's other side, or on the sheet below."""
    x, y, width, height = cv2.boundingRect(corners.clip(0).astype(np.int32))
    dark, light = np.percentile(picture[y : y + height, x : x + width], (5, 95))
    return bool(dark > _FAINTEST * light)


def _attempts(picture: Grey) -> Iterator[Grey]:
    """The cheapest form of the picture first, and then mended for what spoils codes."""
    longer = max(picture.shape)
    if longer > 3000:
        yield resized(picture, 0.5)
    yield picture
    even = evened(resized(picture, 3000 / longer), 3000 / 842)
    smooth = cv2.GaussianBlur(even, (0, 0), 1.2)
    yield np.asarray(smooth)  # for grain and dithering
    wide = cv2.GaussianBlur(smooth, (0, 0), 3)
    yield np.asarray(cv2.addWeighted(smooth, 3, wide, -2, 0))  # for blur
    yield np.asarray(cv2.dilate(even, np.ones((3, 3), np.uint8)))  # for ink that has spread

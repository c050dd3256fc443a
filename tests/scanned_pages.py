"""Pages with ink at known places, to tell how truly they are straightened."""

import cv2
import numpy as np

from backprop_kit.grader.scans.finding.pages import SCALE


def written_on(page, boxes, dpi, rng):
    """A dot in each box, and scrawl over the rest of the page."""
    scale, ink = dpi / 72, np.full_like(page, 255)
    for start in rng.uniform(0.1, 0.9, (60, 2)) * page.shape[::-1]:
        stroke = start + np.cumsum(rng.normal((1.5, 0), 4, (25, 2)), axis=0) * scale
        cv2.polylines(ink, [stroke.astype(np.int32)], False, 50, round(scale), cv2.LINE_AA)
    for radius, shade in ((14, 255), (2, 0)):
        for dot in _dots(boxes).values():
            middle = ((dot * scale - 0.5) * 16).astype(int)
            cv2.circle(ink, middle, round(16 * radius * scale), shade, -1, cv2.LINE_AA, shift=4)
    return np.minimum(page, ink)


def _dots(boxes):
    """Each at another place than its neighbours', so that a box cannot pass for the next."""
    return {
        box: np.array([box.x + box.width * share, box.y + box.height / 2])
        for n, box in enumerate(boxes)
        for share in [0.5 if box.option else 0.2 + 0.1 * (n % 7)]
    }


def errors(page):
    """For each box that was seen, how many points its dot is from its place; 99 if it is gone."""
    found = []
    for box, dot in _dots(page.boxes).items():
        x, y = (dot * SCALE).round().astype(int)
        dark = np.argwhere(page.image[y - 11 : y + 11, x - 11 : x + 11] < 110)
        if box not in page.unseen:
            found.append(np.hypot(*(dark.mean(axis=0) - 10.5)) / SCALE if len(dark) > 20 else 99)
    return found


def without_corners(page, corners):
    """With 25 mm of each of these corners gone. They count clockwise from the top left."""
    page, side = page.copy(), round(max(page.shape) * 25 / 297)
    for corner in corners:
        np.rot90(page, corner)[:side, :side] = 255
    return page


def pdf_of(page, *streams):
    """A PDF of one page with these entries. The streams are its objects from 4 on."""
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[3 0 R]/Count 1>>"]
    objects += [b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]%s>>" % page]
    objects += [b"<<%s/Length %d>>stream\n%s\nendstream" % (h, len(s), s) for h, s in streams]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


def side_by_side(pages):
    gap = np.full((pages[0].shape[0], 30), 90, np.uint8)
    return np.hstack([part for page in pages for part in (gap, page)][1:])

"""Pages with ink at known places, to tell how truly they are straightened."""

import cv2
import numpy as np

from backprop_kit.grader.scans.finding.pages import SCALE, crop


def written_on(page, boxes, dpi, rng):
    """A dot in the middle of each box, and scrawl over the rest of the page."""
    scale, page = dpi / 72, page.copy()
    ink = np.full_like(page, 255)
    for start in rng.uniform(0.1, 0.9, (60, 2)) * page.shape[::-1]:
        stroke = start + np.cumsum(rng.normal((1.5, 0), 4, (25, 2)), axis=0) * scale
        cv2.polylines(ink, [stroke.astype(np.int32)], False, 50, round(scale), cv2.LINE_AA)
    for box in boxes:
        middle = (np.array([box.x + box.width / 2, box.y + box.height / 2]) * scale - 0.5) * 16
        cv2.circle(ink, middle.astype(int), round(16 * 14 * scale), 255, -1, shift=4)
    for box in boxes:
        middle = (np.array([box.x + box.width / 2, box.y + box.height / 2]) * scale - 0.5) * 16
        cv2.circle(ink, middle.astype(int), round(16 * 2 * scale), 0, -1, cv2.LINE_AA, shift=4)
    return np.minimum(page, ink)


def errors(page):
    """For each box that was seen, how many points its dot is from its middle; 99 if it has none."""
    found = []
    for box in set(page.boxes) - page.unseen:
        image = crop(page.image, box)
        y, x = (side // 2 for side in image.shape)
        rows, columns = np.nonzero(image[y - 11 : y + 11, x - 11 : x + 11] < 110)
        offset = (
            np.hypot(rows.mean() - 10.5, columns.mean() - 10.5) if len(rows) > 20 else 99 * SCALE
        )
        found.append(offset / SCALE)
    return found


def without_corners(page, corners):
    """With 25 mm of each of these corners gone. They count clockwise from the top left."""
    page, side = page.copy(), round(max(page.shape) * 25 / 297)
    for corner in corners:
        np.rot90(page, corner)[:side, :side] = 255
    return page


def side_by_side(pages):
    gap = np.full((pages[0].shape[0], 30), 90, np.uint8)
    return np.hstack([part for page in pages for part in (gap, page)][1:])

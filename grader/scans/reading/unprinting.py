"""What the pen added to a page: the scan, less the print and what the scanner added."""

import cv2
import numpy as np

from backprop_kit.grader.scans.finding.pages import SCALE, Grey, Page, crop
from backprop_kit.grader.scans.reading.pen import Penwork, dilated

# In pixels: how far print may be from its place, and a box's edge once it has been looked for.
ADRIFT, EDGE_ADRIFT, EDGE_SEARCH = 4, 1, 6
# Darkness, of 255: what is paper on the cleanest scan, a shade of the paper, and print.
FAINTEST, SHADE, PRINT = 14, 60, 48
GRAIN, LIGHT = 2, 120  # the least that paper shows unless it is whitened; the most of a light grey


def penwork_on(page: Page) -> tuple[Penwork, Grey]:
    """The writing, and the scanner's streaks, which have been taken out of it."""
    scan = _less_shade(255 - page.image)
    least = max(FAINTEST, 5 * _grain(255 - page.image))
    printed = _print_as_scanned(page)
    added = _smooth(_less(scan, printed))
    streaks = np.maximum(_streaks(scan, added, least), _streaks(scan.T, added.T, least).T)
    covered = np.maximum(printed, streaks)
    darkness = _bridged(_less(scan, covered), scan, covered)
    smooth = _smooth(darkness)
    # What never leaves the print's side is its blurred or shifted outline.
    return Penwork.of(darkness, smooth > least, smooth * (dilated(covered, 1) < PRINT)), streaks


def is_washed_out(page: Page) -> bool:
    """Whether the scan fails to show that it keeps light greys, and so would have kept pencil.

    The proof is the page's faint rules, still grey; or if it has none, the grain of its paper.
    Black-and-white mode leaves neither, and nor does a filter that whitens the page.
    """
    printed, shown = 255 - page.blank, dilated(255 - page.image, ADRIFT)
    rules = (printed > 2 * FAINTEST) & (dilated(printed, 2 * ADRIFT) < LIGHT)
    shades, least = (shown[rules], FAINTEST) if rules.any() else (shown, GRAIN)
    return bool(np.mean((least <= shades) & (shades < LIGHT)) < 0.5)


def _less(image: Grey, other: Grey) -> Grey:
    return np.asarray(cv2.subtract(image, other))


def _smooth(image: Grey) -> Grey:
    return np.asarray(cv2.GaussianBlur(image, (3, 3), 0))


def _less_shade(scan: Grey) -> Grey:
    shade = cv2.medianBlur(np.ascontiguousarray(scan[::6, ::6]), 15)
    return _less(scan, np.asarray(cv2.resize(np.minimum(shade, SHADE), scan.shape[::-1])))


def _grain(scan: Grey) -> float:
    """About the standard deviation of the paper, which covers most of any page."""
    middle, high = np.percentile(_smooth(scan)[::7, ::7], [40, 75])
    return float(high - middle)


def _print_as_scanned(page: Page) -> Grey:
    """The most darkness that print can account for at each pixel."""
    printed = dilated(255 - page.blank, ADRIFT)
    margin = 2 * ADRIFT / SCALE
    for box in page.boxes:
        # Writing often touches a box's edge, so that is found exactly and covered narrowly.
        edges = crop(page.blank, box, margin)
        around = crop(page.image, box, margin + EDGE_SEARCH / SCALE)
        x, y = cv2.minMaxLoc(cv2.matchTemplate(around, edges, cv2.TM_CCOEFF))[3]
        left = round((box.x - margin) * SCALE) + x - EDGE_SEARCH
        top = round((box.y - margin) * SCALE) + y - EDGE_SEARCH
        height, width = edges.shape
        printed[top : top + height, left : left + width] = dilated(255 - edges, EDGE_ADRIFT)
    blurred = cv2.GaussianBlur(printed, (0, 0), 1.2)
    return np.asarray(cv2.add(blurred, blurred))


def _streaks(scan: Grey, added: Grey, least: float) -> Grey:
    """Straight lines from the top margin to the bottom one, as dirt in a scanner draws them."""
    streaks, rows = np.zeros_like(scan), np.arange(len(scan))
    inked = (added > least).view(np.uint8)
    lines = cv2.HoughLines(inked, 1, 0.001, len(rows) // 2, min_theta=-0.08, max_theta=0.08)
    for distance, angle in np.reshape([] if lines is None else lines, (-1, 2))[:50]:
        columns = np.rint((distance - rows * np.sin(angle)) / np.cos(angle)).astype(int)
        columns = columns.clip(0, scan.shape[1] - 1)
        stretches = np.array_split(scan[rows, columns], 40)
        if min(np.median(stretches[1]), np.median(stretches[-2])) > least:
            along = np.percentile(added[rows, columns], 90)
            streaks[rows, columns] = np.maximum(streaks[rows, columns], min(1.5 * along, 255))
    return dilated(streaks, 2)


def _bridged(darkness: Grey, scan: Grey, covered: Grey) -> Grey:
    """With the strokes joined up again where they cross a printed line."""
    across, down = (
        cv2.morphologyEx(darkness, cv2.MORPH_CLOSE, np.ones(shape, np.uint8))
        for shape in ((1, 11), (11, 1))
    )
    return np.where(covered > PRINT, np.minimum(np.maximum(across, down), scan), darkness)

"""How many pages are found, how truly and how fast: python benchmarks/finding.py [PAGES] [CASE…]

Each page of an exam gets a dot in every box and scrawl around them, and is then ill-treated. The
dots' places on the straightened page, which the finder knows nothing of, give its error.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.scans.finding.files import open_scan
from backprop_kit.grader.scans.finding.finder import pages_in
from backprop_kit.grader.scans.finding.pages import Page
from backprop_kit.grader.scans.finding.simulated import photographed, printed, save_scan, scanned
from backprop_kit.grader.scans.printing import Printings
from backprop_kit.grader.scans.setting import set_paper

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scanned_pages import errors, side_by_side, without_corners, written_on


def dithered(page, rng):
    return np.asarray(Image.fromarray(scanned(page, rng)).convert("1").convert("L"))


def black_and_white(page, rng):
    return np.where(scanned(page, rng) > rng.integers(120, 180), 255, 0).astype(np.uint8)


def sent_by_chat(page, rng):
    photo = photographed(page, rng)
    factor = 1600 / max(photo.shape)
    return cv2.resize(photo, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def torn(count, device):
    return lambda page, rng: device(without_corners(page, rng.permutation(4)[:count]), rng)


# Dots per inch, the treatment, and the file's format.
CASES = {
    "scanner, 150 dpi": (150, scanned, "pdf"),
    "scanner, 200 dpi": (200, scanned, "pdf"),
    "scanner, 300 dpi": (300, scanned, "pdf"),
    "scanner, 600 dpi": (600, scanned, "pdf"),
    "black and white, 150 dpi": (150, black_and_white, "tif"),
    "dithered, 300 dpi": (300, dithered, "tif"),
    "scanner, 3 codes lost": (200, torn(3, scanned), "pdf"),
    "phone, 12 megapixels": (275, photographed, "jpg"),
    "phone, 1,600 pixels": (200, sent_by_chat, "jpg"),
    "phone, two pages": (170, photographed, "jpg"),
    "phone, 1 code lost": (200, torn(1, photographed), "jpg"),
    "phone, 2 codes lost": (200, torn(2, photographed), "jpg"),
    "phone, 3 codes lost": (200, torn(3, photographed), "jpg"),
}


def pages(folder, dpi):
    """Pages of one student after another, with ink on them."""
    exam, rng = load_assignment("exam"), np.random.default_rng(0)
    for student in map(str, range(1000)):
        printing, pdf = set_paper(exam.variant("s", student), student, "", [], "a4", "s")
        Printings(folder).add(printing, pdf)
        for number, page in enumerate(printed(pdf, dpi), 1):
            yield written_on(page, printing.boxes_on(number), dpi, rng)


def measure(folder, case, count):
    dpi, treat, suffix = CASES[case]
    path, source, rng = folder / f"scan.{suffix}", pages(folder, dpi), np.random.default_rng(1)
    at_once = 2 if "two pages" in case else 1
    found, boxes, misplaced, cpu = 0, 0, [], 0.0
    for _ in range(count // at_once):
        save_scan([treat(side_by_side([next(source) for _ in range(at_once)]), rng)], path)
        start = time.process_time()
        with open_scan(path) as scan:
            results = pages_in(scan.picture(0), Printings(folder))
        cpu += time.process_time() - start
        for page in (page for page in results if isinstance(page, Page)):
            found, boxes = found + 1, boxes + len(page.boxes)
            misplaced += errors(page)
    unseen, worst = boxes - len(misplaced), max(misplaced, default=0)
    print(
        f"{case:26} {found:4} of {count} pages  {unseen:3} of {boxes:4} boxes unseen"
        f"  worst error {worst:4.1f} pt  {cpu / count:.3f} s CPU a page"
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    count, *wanted = sys.argv[1:] or [100]
    with TemporaryDirectory() as folder:
        for case in CASES:
            if not wanted or any(word in case for word in wanted):
                measure(Path(folder), case, int(count))

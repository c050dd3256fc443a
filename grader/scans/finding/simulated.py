"""A printer, a poor scanner and a phone's camera, for trying the kit with no paper."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, TiffImagePlugin

from backprop_kit.grader.scans.finding.files import rendered
from backprop_kit.grader.scans.finding.pages import Grey

_QUALITY = 60  # of JPEG and HEIC
_STEP = 16  # pixels between the points at which what varies slowly is worked out


def printed(pdf: Path | bytes, dpi: float = 200) -> Iterator[Grey]:
    with pypdfium2.PdfDocument(pdf) as document:
        for page in document:
            with closing(page):
                yield rendered(page, dpi / 72)


def scanned(page: Grey, rng: Generator) -> Grey:
    """Shrunk, stapled, skewed, blurred, grainy and dusty; maybe upside down or black and white."""
    height, width = page.shape
    millimetre = max(page.shape) / 297
    turn = rng.uniform(-2.5, 2.5) + rng.choice([0, 0, 180])
    placing = cv2.getRotationMatrix2D((width / 2, height / 2), turn, rng.uniform(0.9, 1))
    placing[:, 2] += rng.uniform(-3, 3, 2) * millimetre
    sheet = page.copy()
    staple = (np.array([(9, 18), (17, 10)]) + rng.uniform(-4, 4, 2)) * millimetre
    cv2.polylines(sheet, [staple.astype(np.int32)], False, [40], round(0.7 * millimetre))
    image = cv2.warpAffine(sheet, placing, (width, height), borderValue=[255])
    for x, y in rng.uniform(0, 1, (40, 2)) * (width, height):
        cv2.circle(image, (int(x), int(y)), round(rng.uniform(0, 0.15) * millimetre), [90], -1)
    light = rng.uniform(0.88, 1) - rng.uniform(0, 0.12) * _slope(page.shape, rng)
    grey = _sensed(np.asarray(image), light, rng.uniform(0.06, 0.11) * millimetre, rng)
    return np.where(grey > 165, np.uint8(255), np.uint8(0)) if rng.random() < 0.25 else grey


def photographed(page: Grey, rng: Generator) -> Grey:
    """On a desk, in perspective, curled and partly in shadow, and any way up."""
    height, width = page.shape
    shape = round(1.25 * height), round(1.3 * width)
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    seen = corners + np.array([0.15 * width, 0.125 * height])
    seen += rng.uniform(-0.07, 0.07, (4, 2)) * width
    plane = cv2.getPerspectiveTransform(seen.astype(np.float32), corners)
    x, y = np.moveaxis(cv2.perspectiveTransform(_grid(shape), plane), -1, 0)
    bow, lift = rng.uniform(-0.008, 0.008, 2) * height
    across, down = x / width, y / height
    x, y = x + lift * across**3 * np.cos(2 * down), y + bow * np.sin(3 * across) * (0.3 + down)
    x, y = (cv2.resize(field.astype(np.float32), shape[::-1]) for field in (x, y))
    image = cv2.remap(page, x, y, cv2.INTER_LINEAR, borderValue=[rng.uniform(40, 170)])
    edge = (_slope(shape, rng) - rng.uniform(0.3, 0.8)) / rng.uniform(0.01, 0.08)
    shadow = 1 - rng.uniform(0.15, 0.45) * (1 + np.tanh(edge)) / 2
    light = shadow * (rng.uniform(0.75, 0.95) - 0.2 * _slope(shape, rng))
    grey = _sensed(np.asarray(image), light, rng.uniform(0.08, 0.16) * max(page.shape) / 297, rng)
    return np.ascontiguousarray(np.rot90(grey, int(rng.integers(4))))


def save_scan(pages: Iterable[Grey], path: Path) -> None:
    """In the format of the path's suffix. Only a PDF or a TIFF holds more than one page."""
    images = map(Image.fromarray, pages)
    if path.suffix == ".pdf":
        _save_pdf(images, path)
    elif path.suffix in (".tif", ".tiff"):
        with TiffImagePlugin.AppendingTiffWriter(path, new=True) as file:
            for image in images:
                image.save(file, "TIFF", compression="tiff_lzw")
                file.newFrame()
    elif path.suffix == ".heic":
        from pillow_heif import from_pillow

        (image,) = images
        from_pillow(image).save(path, quality=_QUALITY, enc_params={"preset": "ultrafast"})
    else:
        (image,) = images
        image.save(path, quality=_QUALITY)


def _save_pdf(images: Iterable[Image.Image], path: Path) -> None:
    with pypdfium2.PdfDocument.new() as document:
        for image in images:
            jpeg = BytesIO()
            image.save(jpeg, "JPEG", quality=_QUALITY)
            width, height = (side * 842 / max(image.size) for side in image.size)
            picture = pypdfium2.PdfImage.new(document)
            picture.load_jpeg(jpeg, inline=True)
            picture.set_matrix(pypdfium2.PdfMatrix().scale(width, height))
            with closing(document.new_page(width, height)) as page:
                page.insert_obj(picture)
                page.gen_content()
        document.save(path)


def _grid(shape: tuple[int, ...]) -> NDArray[np.float64]:
    """The x and y of the middle of each cell of a picture."""
    ys, xs = ((np.arange(side // _STEP) + 0.5) * side / (side // _STEP) for side in shape)
    return np.stack(np.meshgrid(xs, ys), axis=-1)


def _slope(shape: tuple[int, ...], rng: Generator) -> NDArray[np.float64]:
    """From 0 on one side of a picture to 1 on the other."""
    heights = _grid(shape) @ rng.normal(size=2)
    return np.asarray((heights - heights.min()) / np.ptp(heights))


def _sensed(image: Grey, light: NDArray[np.float64], blur: float, rng: Generator) -> Grey:
    lit = cv2.multiply(
        cv2.GaussianBlur(image, (0, 0), blur),
        cv2.resize((255 * light).astype(np.uint8), image.shape[::-1]),
        scale=1 / 255,
    )
    grain = rng.integers(0, 16, image.shape, np.uint8)
    return np.asarray(cv2.addWeighted(lit, 0.95, grain, 1, 5))

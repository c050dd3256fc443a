"""The pictures in a PDF, a TIFF or a photo, one at a time and in grey."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pypdfium2
from PIL import Image, ImageOps, UnidentifiedImageError
from pypdfium2 import raw

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.scans.finding.pages import Grey

MOST_PIXELS = 80_000_000  # A3 at 600 dpi has 70 million
MOST_PAGES = 20_000

_ENOUGH = 2300  # pixels along the longer side, which is 200 dpi for a page that fills it
_PAGES_AT_ONCE = 16  # PDFium keeps all that it has read until the document is closed
_NOT_WRITING = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET)
_MOST_DAMAGED = 10  # pages in a row, after which a TIFF is taken to have broken off


class PdfScan:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._read = file, 0
        self._document = self._opened()

    def __len__(self) -> int:
        return len(self._document)

    def picture(self, index: int) -> Grey:
        """A page as a viewer shows it, with whatever was written on it on a tablet."""
        self._read += 1
        if self._read % _PAGES_AT_ONCE == 0:
            self._document.close()
            self._document = self._opened()
        with _refusing(), closing(self._document[index]) as page:
            if jpeg := _lone_jpeg(page):  # as most scanners write; this is four times as fast
                grey = _grey(Image.open(BytesIO(jpeg), formats=["JPEG"]))
                return np.asarray(grey.rotate(-page.get_rotation(), expand=True))
            return _drawn(page)

    def close(self) -> None:
        self._document.close()

    def _opened(self) -> pypdfium2.PdfDocument:
        try:
            document = pypdfium2.PdfDocument(self._file)
        except pypdfium2.PdfiumError as error:
            if "password" in str(error):
                raise KitError("it is locked with a password; save a copy without one") from None
            raise
        document.init_forms()
        return document


class ImageScan:
    def __init__(self, file: BinaryIO) -> None:
        self._image = _opened_image(file)
        self._count = _frames(self._image) if self._image.format == "TIFF" else 1

    def __len__(self) -> int:
        return self._count

    def picture(self, index: int) -> Grey:
        with _refusing():
            if self._image.format == "TIFF":
                self._image.seek(index)
            return np.asarray(ImageOps.exif_transpose(_grey(self._image)))

    def close(self) -> None:
        self._image.close()


Scan = PdfScan | ImageScan


@contextmanager
def open_scan(source: Path | bytes) -> Iterator[Scan]:
    """A file, known by what it holds. Its KitErrors say what is wrong, but not with which file."""
    with ExitStack() as stack:
        with _refusing():
            file = BytesIO(source) if isinstance(source, bytes) else source.open("rb")
            stack.enter_context(file)
            scan = PdfScan(file) if b"%PDF-" in file.read(1024) else ImageScan(file)
            stack.callback(scan.close)
        if len(scan) > MOST_PAGES:
            raise KitError(f"it has more than {MOST_PAGES} pages; split it")
        yield scan


def rendered(page: pypdfium2.PdfPage, scale: float) -> Grey:
    """`scale` is in pixels to a point."""
    with closing(page.render(scale=scale, grayscale=True)) as bitmap:
        return np.array(bitmap.to_numpy()).reshape(bitmap.height, bitmap.width)


@contextmanager
def _refusing() -> Iterator[None]:
    """Decoders fail in many ways on a damaged file, and warn of much that does not matter."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except KitError:
        raise
    except Image.DecompressionBombError:
        raise _too_large() from None
    except UnidentifiedImageError:
        raise KitError("it is damaged, or is no PDF, TIFF, JPEG, PNG or HEIC") from None
    except Exception as error:
        raise KitError(f"it is damaged or cut short ({error}); scan or copy it again") from None


def _too_large() -> KitError:
    return KitError(f"it has more than {MOST_PIXELS // 10**6} megapixels; scan it at 300 dpi")


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise _too_large()


def _lone_jpeg(page: pypdfium2.PdfPage) -> bytes | None:
    """The page's image, if it is an upright JPEG and nothing else is to be seen."""
    seen = (
        item
        for item in page.get_objects(max_depth=1)
        if raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
    )
    match list(islice(seen, 2)):
        case [pypdfium2.PdfImage() as image] if not raw.FPDFPage_GetAnnotCount(page):
            a, b, c, d, _, _ = image.get_matrix().get()
            if image.get_filters() == ["DCTDecode"] and b == c == 0 and min(a, d) > 0:
                return bytes(image.get_data())
    return None


def _drawn(page: pypdfium2.PdfPage) -> Grey:
    images = list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    for image in images:
        _check_size(*image.get_px_size())
    picture = rendered(page, _ENOUGH / max(page.get_size()))
    # PDFium leaves out a damaged image without a word. If it is all there is, the page shows that.
    if picture.min() == 255 or raw.FPDFPage_CountObjects(page) > 1:
        for image in images:
            image.get_bitmap()
    # An annotation that does not say how it looks is not drawn, and its box would seem empty.
    for n in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, n)
        kind, is_drawn = raw.FPDFAnnot_GetSubtype(note), raw.FPDFAnnot_HasKey(note, b"AP")
        raw.FPDFPage_CloseAnnot(note)
        if not is_drawn and kind not in _NOT_WRITING:
            raise KitError("it has notes that cannot be drawn here; print it to a new PDF")
    return picture


def _opened_image(file: BinaryIO) -> Image.Image:
    file.seek(4)
    if file.read(4) != b"ftyp":
        return Image.open(file, formats=["JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP"])
    if not find_spec("pillow_heif"):
        raise KitError('HEIC needs an extra; in the kit\'s clone: pip install ".[scans]"')
    from pillow_heif import register_heif_opener

    register_heif_opener()
    return Image.open(file, formats=["HEIF"])


def _frames(image: Image.Image) -> int:
    """How many pages a TIFF has. If it breaks off, the last is the one that cannot be read."""
    sound = 0  # the last page whose description could be read
    for index in range(1, MOST_PAGES + 1):
        try:
            image.seek(index)
            sound = index
        except EOFError:
            return index
        except Exception:
            if index - sound > _MOST_DAMAGED:
                return sound + 2
    return MOST_PAGES + 1


def _grey(image: Image.Image) -> Image.Image:
    shrink = max(max(image.size) // _ENOUGH, 1)
    if not image.info.get("progressive"):  # a plain JPEG can skip what is not needed
        image.draft("L", (image.width // shrink, image.height // shrink))
    _check_size(*image.size)
    if image.mode.startswith("I"):  # 16 bits, which converting would clip
        grey = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.has_transparency_data:
        shades, opacity = image.convert("LA").split()
        grey = Image.composite(shades, Image.new("L", image.size, 255), opacity)
    else:
        grey = image.convert("L")
    return grey.reduce(max(max(grey.size) // _ENOUGH, 1))

"""An instructor's images, as data URIs of a size that pages and papers can carry."""

import re
import warnings
from base64 import b64decode, b64encode
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from PIL import Image, ImageOps

LARGEST_FILE, MOST_PIXELS = 25_000_000, 80_000_000
LONGEST_SIDE = 1600  # pixels; a larger image is scaled down
_SCREEN_DPI, _SVG_DPI = 96, 288
_LARGEST_PNG = 500_000  # bytes; a larger one is a photograph, which JPEG suits better
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_DATA_URI = re.compile(r"data:image/(png|jpeg);base64,([\w+/]+=*)", re.ASCII)


class Illustration(NamedTuple):
    uri: str
    data: bytes
    format: str  # "png" or "jpeg"
    width: int  # as it is shown, in a page's pixels
    height: int


@lru_cache(maxsize=2**6)
def illustration(uri: str) -> Illustration | None:
    """What `data_uri` wrote; None for any other text."""
    if not (found := _DATA_URI.fullmatch(uri)):
        return None
    try:
        data = b64decode(found[2])
        image = Image.open(BytesIO(data), formats=[found[1].upper()])
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    width, height = (max(1, round(side * _SCREEN_DPI / _dpi(image))) for side in image.size)
    return Illustration(uri, data, found[1], width, height)


def data_uri(data: bytes) -> str:
    """The pixels alone, upright and on white: no script, link or camera's record goes with them.

    ValueError says why the file cannot be shown.
    """
    if len(data) > LARGEST_FILE:
        raise ValueError(f"it is larger than {LARGEST_FILE // 10**6} MB; save a smaller copy")
    is_svg = data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and b"<svg" in data
    image = _opened(_drawn(data) if is_svg else data)
    shown_width = image.width * _SCREEN_DPI / _dpi(image)
    was_jpeg = image.format in ("JPEG", "MPO")
    if image.mode.startswith("I;16"):  # which would be cut off at 255
        image = image.point(lambda level: level / 257)
    image = image.convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image)
    dpi = _SCREEN_DPI * flat.width / shown_width
    format = "jpeg" if was_jpeg or len(_saved(flat, "png", dpi)) > _LARGEST_PNG else "png"
    return f"data:image/{format};base64,{b64encode(_saved(flat, format, dpi)).decode()}"


def _dpi(image: Image.Image) -> float:
    """An image that was saved at 300 dots an inch is meant to be sharp, and not large."""
    return max(_SCREEN_DPI, float(image.info.get("dpi", (0, 0))[0]))


def _saved(image: Image.Image, format: str, dpi: float) -> bytes:
    file = BytesIO()
    image.save(file, format, dpi=(dpi, dpi), quality=85)
    return file.getvalue()


def _opened(data: bytes) -> Image.Image:
    too_large = f"it has over {MOST_PIXELS // 10**6} million pixels; save a smaller copy"
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MOST_PIXELS:
            raise ValueError(too_large)
        ImageOps.exif_transpose(image, in_place=True)
    except Image.DecompressionBombError:
        raise ValueError(too_large) from None
    except (OSError, SyntaxError):
        raise ValueError("it is damaged or is no image; save it as PNG, JPEG or SVG") from None
    return image


def _drawn(svg: bytes) -> bytes:
    """An SVG file as PNG. It is drawn in an empty folder, so it can link to no other file."""
    import typst

    # Typst takes a pixel for a point, which is a third larger.
    source = f"""
        #set page(width: auto, height: auto, margin: 0pt)
        #context {{
          let size = measure(image("image.svg"))
          let longest = calc.max(size.width, size.height)
          let scale = calc.min(0.75, {LONGEST_SIDE / _SVG_DPI}in / longest)
          image("image.svg", width: size.width * scale)
        }}"""
    with TemporaryDirectory(prefix="backprop-kit-") as folder:
        Path(folder, "image.svg").write_bytes(svg)
        try:
            png = typst.Compiler(source.encode(), root=folder).compile(format="png", ppi=_SVG_DPI)
        except typst.TypstError as error:
            raise ValueError(f"it cannot be drawn ({error}); save it as PNG") from None
    assert isinstance(png, bytes)
    return _saved(Image.open(BytesIO(png)), "png", _SVG_DPI)

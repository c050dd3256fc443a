"""A student's file as data: its text, and pictures that are drawn afresh from its pixels.

Nothing of the file itself reaches the browser, so nothing in it can run there.
"""

import base64
import io
import re
import zipfile
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from PIL import Image

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.scanned.opener import ScanOpener
from backprop_kit.grader.files.archives import BROKEN, LARGEST_FILE, Upload, inflate
from backprop_kit.grader.files.decoding import decode
from backprop_kit.grader.files.documents import RTF_START, read_docx, read_html, read_rtf
from backprop_kit.grader.files.notebooks import read_notebook
from backprop_kit.grader.files.tables import sheets
from backprop_kit.grader.files.workbooks import is_workbook

MOST_LETTERS, MOST_PICTURES = 100_000, 100  # that are shown of one file
LONGEST_SIDE = 2200
PICTURE_NAME = re.compile(r"\.(?:png|jpe?g|gif|webp|bmp|tiff?|hei[cf])$", re.IGNORECASE)
# How a PNG and a JPEG begin in base 64, as notebooks, HTML and SVG hold them.
ENCODED = re.compile(rb"(?:iVBORw0KGgo|/9j/)(?:[A-Za-z0-9+/\r\n]|\\n){100,}+")

_opener = ScanOpener("spawn")  # a server has threads, so it cannot safely fork


class Contents(NamedTuple):
    path: str
    text: str = ""
    pictures: int = 0
    note: str = ""  # on what is not shown


def contents_of(upload: Upload, language: str) -> Contents:
    if not upload.data.strip():
        return Contents(upload.path, note=upload.fault or "The file is empty.")
    try:
        text, pictures = "", _opener.count(upload.data)
    except KitError as fault:
        text, pictures = _text(upload, language), len(_embedded(upload.data))
        if not (text or pictures):
            return Contents(upload.path, note=f"It cannot be shown here ({fault}).")
    is_cut = len(text) > MOST_LETTERS or pictures > MOST_PICTURES
    note = "Only its beginning is shown." if is_cut else upload.fault
    return Contents(upload.path, text[:MOST_LETTERS], min(pictures, MOST_PICTURES), note)


def picture_of(upload: Upload, index: int, turns: int) -> bytes:
    """One of the pictures that `contents_of` counted, as JPEG, after so many quarter turns."""
    data = upload.data
    if index < len(embedded := _embedded(data)):
        data, index = embedded[index], 0
    if index >= _opener.count(data):
        raise KitError(f"{upload.path} has no picture {index + 1}.")
    picture = Image.fromarray(_opener.picture(data, index))
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    picture.rotate(-90 * turns, expand=True).save(buffer := io.BytesIO(), "JPEG", quality=85)
    return buffer.getvalue()


def _text(upload: Upload, language: str) -> str:
    suffix, data = PurePosixPath(upload.path).suffix.lower(), ENCODED.sub(b"", upload.data)
    with suppress(KitError):  # a broken one is shown as it is written
        if suffix == ".docx":
            return read_docx(upload.data, "").text
        if is_workbook(upload.path, upload.data):
            rows = (row for sheet in sheets(upload.path, upload.data) for row in sheet)
            return "\n".join("\t".join(row).rstrip() for row in rows)
        if data.startswith(RTF_START):
            return read_rtf(data, "").text
        if suffix == ".ipynb":
            cells = enumerate(read_notebook(data, "", language), 1)
            return "\n\n".join(f"──── cell {n} ────\n{cell.text}" for n, cell in cells)
        if suffix in (".html", ".htm"):
            return read_html(data, "", language).text.strip()
    with suppress(KitError):
        return decode(data, "", language)
    return ""


def _embedded(data: bytes) -> list[bytes]:
    """The pictures inside a document: a zip's members, as in Word's, or base 64 in a text."""
    if data.startswith(b"PK"):
        with suppress(KitError, *BROKEN), zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [each for each in archive.infolist() if PICTURE_NAME.search(each.filename)]
            if sum(member.file_size for member in members) <= LARGEST_FILE:
                return [inflate(archive, member) for member in members]
    if not data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"<")):
        return []
    texts = (re.sub(rb"\\n|\s", b"", text) for text in ENCODED.findall(data))
    return [base64.b64decode(text + b"==") for text in texts if len(text) % 4 != 1]

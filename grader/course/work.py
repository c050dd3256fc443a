"""Reading a student's files as answers and as code, whatever they are called."""

import html
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.code.cells import code_cells
from backprop_kit.grader.core.answers import plain_name, read_answers
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.files import MAX_TEXT_BYTES, decode
from backprop_kit.grader.course.archive import Upload

CODE = re.compile(r"\.(?:py|ipynb)(?:\.txt|\.json)?$", re.IGNORECASE)
OTHER = {".pdf", ".jpg", ".jpeg", ".png", ".heic", ".gif", ".svg", ".doc", ".docx", ".odt", ".rtf"}
OTHER |= {
    ".xls",
    ".xlsx",
    ".ods",
    ".rar",
    ".7z",
    ".gz",
    ".tar",
    ".pyc",
    ".npy",
    ".npz",
    ".pkl",
    ".html",
}
TYPED_IN_LMS = re.compile(r"(?:_text|onlinetext)\.html$")
VARIANT = re.compile(r"^#\s*variant\s*[:=]\s*(\w+)", re.IGNORECASE | re.MULTILINE)
ASSIGNED = re.compile(r"^[^\W\d]\w* *=.*", re.MULTILINE)
UNFILLED = {"...", "…", "None", "?", '""', "''"}


class Work(Struct, frozen=True):
    """What one file holds."""

    upload: Upload
    text: str = ""
    answers: list[tuple[str, str]] = []  # empty if none of its names is the variant's
    named: frozenset[str] = frozenset()  # the variant's names that it gives a value
    is_code: bool = False
    fault: str = ""  # why a file that could have been work can't be read

    @property
    def variant_code(self) -> str:
        found = VARIANT.search(self.text[:2000])
        return found[1].upper() if found else ""


def read_work(upload: Upload, names: Collection[str], language: str) -> Work:
    """`names` are the variant's answer names, as `plain_name` spells them."""
    typed, is_code = bool(TYPED_IN_LMS.search(upload.path)), bool(CODE.search(upload.path))
    suffix = PurePosixPath(upload.path).suffix.lower()
    if suffix in OTHER and not typed:
        return Work(upload)
    if upload.fault or not upload.data.strip():
        return Work(upload, fault=upload.fault)
    try:
        if is_code:
            cells = code_cells("the file" + suffix, upload.data, language)
            text = "\n".join(cell.source for cell in cells)
        elif len(upload.data) > MAX_TEXT_BYTES:
            return Work(upload)
        else:
            text = decode(upload.data, "the file", language)
    except KitError as error:
        return Work(upload, fault=str(error).partition(": ")[2])
    if typed:
        text = html.unescape(
            re.sub(r"<[^<>]*>", "", re.sub(r"<(?:br|/p|/div|/li)\b", r"\n\g<0>", text))
        )
        text = text.replace("\xa0", " ")
        upload = replace(upload, data=text.encode())
    answers = _answers_in_code(text, names) if is_code else read_answers(text) if names else []
    known = {plain: value for name, value in answers if (plain := plain_name(name)) in names}
    named = frozenset(plain_name(name) for name, value in answers if value) & known.keys()
    return Work(upload, text, answers if known else [], frozenset(named), is_code)


def _answers_in_code(source: str, names: Collection[str]) -> list[tuple[str, str]]:
    """As in Python, the last assignment to a name is the one that counts."""
    pairs = read_answers("\n".join(ASSIGNED.findall(source))) if names else []
    last = {
        name: value for name, value in pairs if plain_name(name) in names and value not in UNFILLED
    }
    blank = {name: "" for name, _ in pairs if plain_name(name) in names}
    return [(name, value.strip("\"'")) for name, value in (blank | last).items()]

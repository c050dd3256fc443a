"""Reading a student's files as answers and as code, whatever they are called."""

import html
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.code.loading.cells import code_cells
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.course.collecting.spreadsheets import own_sheet
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.archives import Upload
from backprop_kit.grader.files.decoding import MAX_TEXT_BYTES, decode, read_text
from backprop_kit.grader.files.notebooks import read_notebook
from backprop_kit.grader.files.tables import TABLES, is_workbook
from backprop_kit.grader.trace.answers import plain_name, read_answers

CODE = re.compile(r"\.(?:(?:py|ipynb)(?:\.txt)?|json)$", re.IGNORECASE)
FOR_THE_EYE = re.compile(r"\.(?:pdf|jpe?g|png|heic|gif|webp|docx?|odt|rtf|pages)$", re.IGNORECASE)
OTHER = re.compile(r"\.(?:xls|ods|svg|rar|7z|gz|tar|pyc|np[yz]|pkl|html)$", re.IGNORECASE)
TYPED_IN_LMS = re.compile(r"(?:_text|onlinetext)\.html$")
VARIANT = re.compile(r"^#\s*variant\s*[:=]\s*(\w+)", re.IGNORECASE | re.MULTILINE)
ASSIGNED = re.compile(r"^[^\W\d]\w* *=.*", re.MULTILINE)
IN_A_DICT = re.compile(r"""["'](\w{1,40})["'] ?: *("[^"\n]*"|'[^'\n]*'|[^,}#\n]*)""")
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
    if (FOR_THE_EYE.search(suffix) or OTHER.search(suffix)) and not typed:
        return Work(upload)
    if upload.fault or not upload.data.strip():
        return Work(upload, fault=upload.fault)
    in_prose = _answers_in_prose(upload.data, names, language) if is_code and names else []
    try:
        if is_code:
            cells = code_cells("the file" + suffix, upload.data, language)
            text = "\n".join(cell.source for cell in cells)
        elif len(upload.data) > MAX_TEXT_BYTES:
            return Work(upload)
        elif suffix in TABLES:
            text = own_sheet("the file" + suffix, upload.data, names, language) if names else ""
            if not text and is_workbook(upload.path, upload.data):
                return Work(upload)
            text = text or decode(upload.data, "the file", language)
        else:
            text = decode(upload.data, "the file", language)
    except KitError as error:
        if not in_prose:
            return Work(upload, fault=str(error).split(": ", 1)[-1])
        text = ""
    if typed:
        text = html.unescape(
            re.sub(r"<[^<>]*>", "", re.sub(r"<(?:br|/p|/div|/li)\b", r"\n\g<0>", text))
        )
        text = text.replace("\xa0", " ")
        upload = replace(upload, data=text.encode())
    answers = _answers_in_code(text, names) if is_code else read_answers(text) if names else []
    if len(in_prose) > sum(bool(value) for _, value in answers):
        answers = in_prose
    known = {plain: value for name, value in answers if (plain := plain_name(name)) in names}
    named = frozenset(plain_name(name) for name, value in answers if value) & known.keys()
    return Work(upload, text, answers if known else [], frozenset(named), is_code)


def answers_in(file: Path, exercise: Exercise) -> list[tuple[str, str]]:
    """The answers in a file that a student wants checked."""
    if file.suffix.lower() not in (".py", ".ipynb"):
        return read_answers(read_text(file, exercise.language))
    names = set(map(plain_name, exercise.names()))
    work = read_work(Upload(file.name, file.read_bytes()), names, exercise.language)
    if work.fault:
        raise KitError(f"{file}: {work.fault}")
    return work.answers


def _answers_in_prose(data: bytes, names: Collection[str], language: str) -> list[tuple[str, str]]:
    """The numbers in a notebook's text cells."""
    try:
        cells = read_notebook(data, "the file", language)
    except KitError:
        return []
    text = "\n".join(cell.text for cell in cells if cell.cell_type != "code")
    pairs = read_answers(text[:MAX_TEXT_BYTES].replace("`", ""))
    return [
        (name, value) for name, value in pairs if plain_name(name) in names and read_number(value)
    ]


def _answers_in_code(source: str, names: Collection[str]) -> list[tuple[str, str]]:
    """As in Python, the last assignment to a name is the one that counts."""
    if not names:
        return []
    pairs = [(name, value.strip()) for name, value in IN_A_DICT.findall(source)]
    pairs += read_answers("\n".join(ASSIGNED.findall(source)))
    last = {
        name: value for name, value in pairs if plain_name(name) in names and value not in UNFILLED
    }
    blank = {name: "" for name, _ in pairs if plain_name(name) in names}
    return [(name, value.strip("\"'")) for name, value in (blank | last).items()]

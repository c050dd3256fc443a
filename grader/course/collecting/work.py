"""Reading a student's files as answers and as code, whatever they are called."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from msgspec import Struct, field
from msgspec.structs import replace

from backprop_kit.grader.code.loading.cells import code_cells
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.files.archives import Upload, read_file
from backprop_kit.grader.files.decoding import MAX_TEXT_BYTES, decode
from backprop_kit.grader.files.documents import RTF_START, Document, read_docx, read_html, read_rtf
from backprop_kit.grader.files.notebooks import read_notebook
from backprop_kit.grader.files.tables import TABLES
from backprop_kit.grader.text.blocks import Question
from backprop_kit.grader.text.translation import say
from backprop_kit.grader.trace.answers import AnswerFile, read_answer_file, read_answers
from backprop_kit.grader.trace.reading.names import AnswerNames, plain_name
from backprop_kit.grader.trace.reading.open_answers import OPEN_NAME

CODE = re.compile(r"\.(?:(?:py|ipynb)(?:\.txt)?|json)$", re.IGNORECASE)
FOR_THE_EYE = re.compile(
    r"\.(?:pdf|jpe?g|png|hei[cf]|gif|webp|bmp|tiff?|doc|odt|pages|pptx?)"
    r"(?:, page \d+(?: \(\d+\))?)?$",
    re.IGNORECASE,
)
OTHER = re.compile(r"\.(?:svg|rar|7z|gz|tar|pyc|np[yz]|pkl|html)$", re.IGNORECASE)
TYPED_IN_LMS = re.compile(r"(?:_text|onlinetext)\.html$")
VARIANT = re.compile(r"^#\s*variant\s*[:=]\s*(\w+)", re.IGNORECASE | re.MULTILINE)
ASSIGNED = re.compile(r"^[^\W\d]\w* *=.*", re.MULTILINE)
IN_A_DICT = re.compile(r"""["'](\w{1,40})["'] ?: *("[^"\n]*"|'[^'\n]*'|[^,}#\n]*)""")
UNFILLED = {"...", "…", "None", "?", '""', "''", ""}
UNTOUCHED = "no answer is filled in"
NOT_TYPED = f"this is not a text file of up to {MAX_TEXT_BYTES // 10**6} MB; type the answers"
MOST_UNCLEAR_LINES = 5  # that a report quotes


class Work(Struct, frozen=True, eq=False):
    """What one file holds."""

    upload: Upload
    text: str = ""
    reading: AnswerFile = field(default_factory=AnswerFile)
    listed: frozenset[str] = frozenset()  # the variant's names that it has, even with no value
    named: frozenset[str] = frozenset()  # those that it gives a value
    is_code: bool = False
    has_picture: bool = False  # or is one
    fault: str = ""  # why a file that could have been work can't be read

    @property
    def answers(self) -> list[tuple[str, str]]:
        return self.reading.answers

    @property
    def variant_code(self) -> str:
        found = VARIANT.search(self.text[:2000])
        return found[1].upper() if found else ""

    @property
    def why_unused(self) -> str:
        if fault := self.fault or self.upload.fault:
            return fault
        if not self.upload.data.strip():
            return "the file is empty"
        if self.listed and not self.named:
            return UNTOUCHED
        if self.text.strip():
            return "holds none of this assignment's answers or functions"
        return "not a kind of file that can be marked"


def read_work(
    upload: Upload, names: Collection[str], language: str, variant: Exercise | None = None
) -> Work:
    """`names` are the answers' plain names. The `variant` tells which of them are numbers."""
    if FOR_THE_EYE.search(upload.path):
        return Work(upload, has_picture=True)
    if OTHER.search(upload.path) and not TYPED_IN_LMS.search(upload.path):
        return Work(upload)
    if upload.fault or not upload.data.strip():
        return Work(upload, fault=upload.fault)
    is_code = bool(CODE.search(upload.path))
    try:
        if is_code:
            document, reading = _read_code(upload, names, language)
        else:
            document = _read_document(upload, names, language)
            known = _names_of(variant) if variant else AnswerNames(names)
            reading = read_answer_file(document.text, known) if names else AnswerFile()
    except KitError as error:
        return Work(upload, fault=str(error).split(": ", 1)[-1])
    if not is_code and document.text:  # it may be code that was pasted into a document
        upload = replace(upload, data=document.text.replace("\xa0", " ").encode())
    given = [(plain_name(name), value) for name, value in reading.answers]
    listed = frozenset(name for name, _ in given if name in names)
    named = listed & {name for name, value in given if value}
    return Work(upload, document.text, reading, listed, named, is_code, document.has_picture)


def mark_file(file: Path, exercise: Exercise) -> Report:
    """The marks for a file that a student wants checked, with a note on what was not understood."""
    names = set(map(plain_name, exercise.names()))
    work = read_work(Upload(file.name, read_file(file)), names, exercise.language, exercise)
    if work.fault or (work.upload.data.strip() and not work.text and not work.named):
        raise KitError(f"{file}: {work.fault or NOT_TYPED}")
    reading = work.reading
    try:
        report = exercise.mark(reading.answers)
    except KitError as error:
        raise KitError(f"{file}: {error}") from None
    lines = [reading.unsure.get(plain_name(mark.name)) for mark in report.marks if not mark.full]
    if any(mark.verdict == "blank" for mark in report.marks):
        lines += [line for line in reading.unclear if "=" not in line]  # the others have a note
    notes = (
        say("This line may not have been read as you meant it: {line}", line=line[:80])
        for line in list(dict.fromkeys(filter(None, lines)))[:MOST_UNCLEAR_LINES]
    )
    return replace(report, notes=(*report.notes, *map(exercise.locale.text, notes)))


def _names_of(variant: Exercise) -> AnswerNames:
    def questions() -> Iterator[Question]:
        """From each problem of a paper, whose own list is needed later anyway."""
        for prefix, part in parts_of(variant).items():
            yield from (replace(each, name=prefix + each.name) for each in part.questions)

    return AnswerNames(variant.names(), questions, variant.locale)


def _read_document(upload: Upload, names: Collection[str], language: str) -> Document:
    suffix, data = PurePosixPath(upload.path).suffix.lower(), upload.data
    where = "the file" + suffix
    if suffix == ".docx":
        return read_docx(data, where)
    if data.startswith(RTF_START):
        return read_rtf(data, where)
    if len(data) > MAX_TEXT_BYTES:
        return Document("")
    if suffix == ".html":
        return read_html(data, where, language)
    if suffix in TABLES:
        # Imported here, since it brings the rosters' code, which would slow every `check`.
        from backprop_kit.grader.course.collecting.spreadsheets import own_sheet

        return own_sheet(where, data, names, language) if names else Document("")
    return Document(decode(data, where, language))


def _read_code(
    upload: Upload, names: Collection[str], language: str
) -> tuple[Document, AnswerFile]:
    """A notebook's answers may be in its code cells, its text cells or both."""
    prose = _prose(upload.data, language) if names else Document("")
    in_prose = read_answer_file(prose.text, AnswerNames(names))
    known = [(name, value) for name, value in in_prose.answers if plain_name(name) in names]
    written = [(name, value) for name, value in known if _is_answer(name, value)]
    try:
        cells = code_cells("the file" + PurePosixPath(upload.path).suffix, upload.data, language)
    except KitError:
        if not written:
            raise
        cells = []
    source = "\n".join(cell.source for cell in cells)
    assigned = _answers_in_code(source, names) if names else []
    most, rest = sorted([assigned, written], key=lambda pairs: -sum(bool(v) for _, v in pairs))
    given = {plain_name(name) for name, value in most if value}
    answers = most + [(name, value) for name, value in rest if plain_name(name) not in given]
    unclear = [
        f"{name} = {value}" for name, value in known if value and not _is_answer(name, value)
    ]
    return Document(source, prose.has_picture), AnswerFile(answers, unclear)


def _is_answer(name: str, value: str) -> bool:
    return bool(read_number(value) or (value and name.lower().endswith(OPEN_NAME)))


def _prose(data: bytes, language: str) -> Document:
    """A notebook's text cells."""
    try:
        cells = [c for c in read_notebook(data, "the file", language) if c.cell_type != "code"]
    except KitError:
        return Document("")
    text = "\n".join(cell.text for cell in cells)[:MAX_TEXT_BYTES]
    return Document(text, any(cell.attachments and not cell.grade_id for cell in cells))


def _answers_in_code(source: str, names: Collection[str]) -> list[tuple[str, str]]:
    """As in Python, the last assignment to a name is the one that counts."""
    pairs = [(name, value.strip()) for name, value in IN_A_DICT.findall(source)]
    pairs += (pair for line in ASSIGNED.findall(source) for pair in read_answers(line))
    pairs = [(name, value) for name, value in pairs if plain_name(name) in names]
    blank = {name: "" for name, _ in pairs}
    last = {name: value for name, value in pairs if value not in UNFILLED}
    return [(name, value.strip("\"'")) for name, value in (blank | last).items()]

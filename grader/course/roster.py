"""Who is in the class, from a list of one's own or an export of Canvas or Moodle."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.archives import read_file
from backprop_kit.grader.files.tables import DataTable, Row, read_table

Lms = Literal["", "canvas", "moodle"]

EMAILS = (
    "email",
    "email address",
    "Διεύθυνση ηλεκτρονικού ταχυδρομείου",
    "Адрес электронной почты",
)
NUMBERS = ("id number", "Αριθμός μητρώου", "Αριθμός αναγνώρισης", "Индивидуальный номер")
IDS = (
    *(
        "student",
        "students",
        "student id",
        "student number",
        "student no",
        "sid",
        "SIS user id",
        *NUMBERS,
    ),
    *("ΑΜ", "ΑΕΜ", "φοιτητής", "студент", "username", "login", "SIS login id", "id", *EMAILS),
)
NAMES = ("name", "full name", "student name", "Ονοματεπώνυμο", "ФИО", "Полное имя")
FIRST_NAMES = ("first name", "given name", "Όνομα", "Имя")
LAST_NAMES = ("last name", "surname", "family name", "Επώνυμο", "Επίθετο", "Фамилия")
PARTICIPANT = re.compile(r"(\D{2,}?)\s*(\d+)")
GARBLED = re.compile("[À-ÿ]{4,}|^[À-ÿ][À-ÿ ]{3,}$")  # Greek or Cyrillic, read as Western letters
NUMBER = re.compile(r"\d+(?:[.,]\d+)?")


class Student(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()  # logins, addresses and other numbers that they go by
    lms: Lms = ""
    lms_id: str = ""  # the number in the names of their files in that LMS's download


class Roster(Struct, frozen=True):
    students: list[Student]
    lms: Lms
    table: DataTable


def read_roster(path: Path, language: str = "en") -> Roster:
    data = read_file(path)
    table = read_table(str(path), data, _rank, language)
    if table is None:
        if garbled := read_table(str(path), data, lambda t: _is_garbled(*t.header), language):
            raise KitError(f"{path}: {_resave(*garbled.header)}")
        raise KitError(
            f"{path}: no column is headed 'student'. Put that heading over the ids, "
            "or give Canvas's gradebook export or Moodle's grading worksheet."
        )
    lms = _lms_of(table)
    seen: dict[str, Student] = {}
    for row, student in enrolled(table, lms):
        where = f"{path}, line {row.line}"
        if table.spills(row):
            raise KitError(
                f"{where}: more cells than headings. Put quotes around a name with a comma."
            )
        if _is_garbled(student.id, student.name):
            raise KitError(f"{where}: {_resave(student.id, student.name)}")
        if not student.id:
            raise KitError(f"{where}: this row has no student id. Fill it in, or delete the row.")
        if re.fullmatch(r"\d[.,]\d+E\+\d+", student.id, re.IGNORECASE):
            raise KitError(
                f"{where}: a spreadsheet rounded the id to {student.id}. Save ids as text."
            )
        if seen.setdefault(student.id.casefold(), student) != student:
            raise KitError(
                f"{where}: the id {student.id} is also another row's. Give each their own."
            )
    if not seen:
        raise KitError(f"{path}: there are no students under the heading.")
    return Roster(list(seen.values()), lms, table)


def enrolled(table: DataTable, lms: Lms) -> Iterator[tuple[Row, Student]]:
    """Each row that stands for a person."""
    known_by = [c for c in dict.fromkeys(map(table.column, IDS)) if c is not None]
    whole, parts = table.column(*NAMES), (table.column(*FIRST_NAMES), table.column(*LAST_NAMES))
    if whole is not None and parts[0] is None and parts[1] is not None:
        whole, parts = None, (whole, parts[1])  # "name" beside "surname" is the first name
    canvas_id = table.column("id")
    if lms == "canvas":
        whole = table.column("student")
        known_by = [column for column in known_by if column != whole]
    if lms == "moodle":
        blind = maximum_column(table) == 3  # blind marking hides the names
        whole = whole or (None if blind else 1)
        addresses = [c for c in range(2, len(table.header)) if "@" in table.rows[0].cells[c]]
        known_by = known_by or addresses[:1]
    for row in table.rows:
        name = row.at(whole) or " ".join(map(row.at, parts)).strip()
        ids, lms_id = [_id(row.at(column)) for column in known_by], ""
        if lms == "canvas":
            lms_id = _id(row.at(canvas_id))
            if not lms_id or name in ("Student, Test", "Test Student"):
                continue  # Points Possible, posting policies, and the student view's stand-in
        elif lms == "moodle" and (participant := PARTICIPANT.fullmatch(row.at(0))):
            lms_id = participant[2]
        if lms or table.column("student") is None:
            ids = [*filter(None, ids)] or [lms_id]
        aliases = tuple(dict.fromkeys(alias for alias in ids[1:] if alias))
        yield row, Student(ids[0], name, aliases, lms, lms_id)


def maximum_column(table: DataTable) -> int | None:
    """Moodle's "Maximum grade" in any language: the last column that is one number throughout."""
    for column in range(len(table.header) - 3, 2, -1):
        values = {row.cells[column] for row in table.rows}
        if len(values) == 1 and NUMBER.fullmatch(values.pop()):
            return column
    return None


def _is_garbled(*cells: str) -> bool:
    return any(map(GARBLED.search, cells))


def _resave(*cells: str) -> str:
    return (
        f"the letters are garbled ({next(filter(_is_garbled, cells))[:40]}). Save the file as "
        "'CSV UTF-8', or give --language el or ru, which reads that language's Windows encoding."
    )


def _id(cell: str) -> str:
    """A whole number that has been through a column of floats is still that number."""
    return cell.partition(".")[0] if re.fullmatch(r"\d+\.0+", cell) else cell


def _lms_of(table: DataTable) -> Lms:
    person = table.column("student", "LastName")
    if None not in (person, table.column("id"), table.column("section")):
        # Canvas's Student column holds names, where one's own list has ids.
        named = any(re.search("[ ,]", row.at(person)) for row in table.rows)
        if named or table.column("LastName", "SIS user id", "SIS login id") is not None:
            return "canvas"
    labels = {
        found and found[1] for row in table.rows for found in [PARTICIPANT.fullmatch(row.at(0))]
    }
    if len(labels) != 1 or None in labels or table.column(*IDS) == 0 or len(table.header) < 2:
        return ""
    if PARTICIPANT.fullmatch(table.header[0]):
        return ""
    return "moodle" if table.column("identifier") == 0 or maximum_column(table) else ""


def _rank(table: DataTable) -> int:
    if table.column("student") is not None:
        return 3
    return 2 if table.column(*IDS) is not None else int(_lms_of(table) == "moodle")

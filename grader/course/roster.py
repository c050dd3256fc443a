"""Who is in the class, from a list of one's own or an export of Canvas or Moodle."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.tables import DataTable, Row, open_table, squashed, words

Lms = Literal["", "canvas", "moodle"]

EMAILS = (
    *("email", "email address"),
    *("Διεύθυνση ηλεκτρονικού ταχυδρομείου", "Адрес электронной почты"),
)
NUMBERS = ("id number", "Αριθμός μητρώου", "Αριθμός αναγνώρισης", "Индивидуальный номер")
IDS = (
    *("student", "students", "student id", "student number", "student no", "sid", "SIS user id"),
    *NUMBERS,
    *("ΑΜ", "ΑΕΜ", "φοιτητής", "студент", "username", "login", "SIS login id", "id", *EMAILS),
)
NAMES = ("name", "full name", "student name", "Ονοματεπώνυμο", "ФИО", "Полное имя")
FIRST_NAMES = ("first name", "given name", "Όνομα", "Имя")
LAST_NAMES = ("last name", "surname", "family name", "Επώνυμο", "Επίθετο", "Фамилия")
PARTICIPANT = re.compile(r"(\D{2,}?)\s*(\d+)")
GROUPS = ("group", "Ομάδα", "Группа")
# Words that label a row of sums. Those of the second set may also be somebody's login.
SUMMARIES = {"total", "totals", "subtotal", "average", "median", "students", "possible"}
SUMMARIES |= {*words("σύνολο σύνολα μέσος φοιτητές итого итог всего среднее средний студентов")}
STATISTICS = {"sum", "count", "mean", "avg", "max", "min", "maximum", "minimum", "stdev", "n"}
FILLERS = {*words("grand class of number no points score enrolled γενικό όρος общий балл")}
ROUNDED_ID = re.compile(r"\d(?:[.,]\d+E\+?|E\+)\d+", re.IGNORECASE)
NUMBER = re.compile(r"\d+(?:[.,]\d+)?")


class Student(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()  # logins, addresses and other numbers that they go by
    lms: Lms = ""
    lms_id: str = ""  # the number in the names of their files in that LMS's download
    group: str = ""  # the Moodle group that they hand work in with


class Roster(Struct, frozen=True):
    students: list[Student]
    lms: Lms
    table: DataTable


def read_roster(path: Path, language: str = "en") -> Roster:
    table = open_table(path, _rank, language)
    if table is None:
        raise KitError(
            f"{path}: no column is headed 'student'. Put that heading over the ids, "
            "or give Canvas's gradebook export or Moodle's grading worksheet. If the headings are "
            "in Greek or Russian, save the file as 'CSV UTF-8', or give --language el or ru."
        )
    lms = _lms_of(table)
    seen: dict[str, Student] = {}
    people = list(enrolled(table, lms))
    numbered = _are_numbered([student.id for _, student in people])
    people = [p for p in people if not (numbered and _is_a_statistic(p[1]))]
    for row, student in people:
        where = f"{path}, line {row.line}"
        if table.spills(row):
            raise KitError(
                f"{where}: more cells than headings. Put quotes around a name with a comma."
            )
        if not student.id:
            raise KitError(f"{where}: this row has no student id. Fill it in, or delete the row.")
        if rounded := next(filter(ROUNDED_ID.fullmatch, (student.id, student.lms_id)), ""):
            raise KitError(f"{where}: a spreadsheet rounded the id to {rounded}. Save ids as text.")
        if re.fullmatch(r"#[A-Z/0]+[!?]?|#+|\W+", student.id) or _is_a_remark(student, numbered):
            raise KitError(
                f"{where}: {student.id[:40]!r} does not look like a student's id. "
                "Correct it, give the row a name, or delete the row."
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
        # Blind marking hides the names.
        blind = maximum_column(table) == 3 or table.column(*GROUPS) == 2
        whole = whole or (None if blind else 1)
        addresses = [c for c in range(2, len(table.header)) if "@" in table.rows[0].cells[c]]
        known_by = known_by or addresses[:1]
    group = table.column(*GROUPS) if lms == "moodle" else None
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
        if lms or not is_summary(ids[0], name):
            yield row, Student(ids[0], name, aliases, lms, lms_id, row.at(group))


def maximum_column(table: DataTable) -> int | None:
    """Moodle's "Maximum grade" in any language: the last column that is one number throughout."""
    for column in range(len(table.header) - 3, 2, -1):
        values = {row.cells[column] for row in table.rows}
        if len(values) == 1 and NUMBER.fullmatch(values.pop()):
            return column
    return None


def is_summary(id: str, name: str = "") -> bool:
    """Whether a row is labelled "Total", "Class average" or the like, in place of a person."""
    label = {word for word in words(f"{id} {name}") if not word.isdigit()}
    return bool(label & SUMMARIES) and label <= SUMMARIES | STATISTICS | FILLERS


def _are_numbered(ids: list[str]) -> bool:
    """Whether most ids are numbers, numbered logins or addresses, so that words stand out."""
    return 2 * sum(bool(re.fullmatch(r"\S*[\d@]\S*", id)) for id in ids) > len(ids)


def _is_a_statistic(student: Student) -> bool:
    is_named = bool(re.search(r"[^\W\d]", student.name))
    return is_summary(student.id) or (squashed(student.id) in STATISTICS and not is_named)


def _is_a_remark(student: Student, among_numbers: bool) -> bool:
    return among_numbers and " " in student.id and not student.name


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

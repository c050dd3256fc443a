"""A Moodle assignment and a Canvas gradebook that export and import by those systems' rules.

They share no code with the kit.
"""

import csv
import io
import re
import time
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime

HEADINGS = {
    "en": "Identifier|Full name|Email address|Status|Grade|Maximum grade|Grade can be changed|"
    "Last modified (submission)|Online text|Last modified (grade)|Feedback comments",
    "el": "Αναγνωριστικό|Ονοματεπώνυμο|Διεύθυνση ηλεκτρονικού ταχυδρομείου|Κατάσταση|Βαθμός|"
    "Μέγιστος βαθμός|Ο βαθμός αλλάζει|Τροποποίηση (υποβολή)|Κείμενο|Τροποποίηση (βαθμός)|Σχόλια",
}
PARTICIPANT = {"en": "Participant ", "el": "Συμμετέχων "}
DATE = {"en": "%A, %d %B %Y, %I:%M:%S %p", "el": "Ημέρα, %d Μηνός %Y, %H:%M"}


def as_csv(rows):
    csv.writer(buffer := io.StringIO()).writerows(rows)
    return buffer.getvalue()


def rows_of(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def php_time(text):
    """PHP reads ISO and English dates. For anything else it gives false, which counts as 0."""
    for read in (datetime.fromisoformat, lambda t: datetime.strptime(f"{t} Z", f"{DATE['en']} %z")):
        try:
            return read(text).timestamp()
        except ValueError:
            continue
    return 0


@dataclass
class Grade:
    value: float | None = None
    modified: float = 0
    comment: str = ""


class Moodle:
    """One assignment. Its participants are numbered from `first`."""

    def __init__(self, students, language="en", first=71):
        self.students = dict(enumerate(students, first))
        self.language, self.grades = language, {}

    def marks(self):
        return {id: self.grades.get(id, Grade()).value for id in self.students.values()}

    def enter(self, student, **changes):
        grade = self.grades.get(student, Grade())
        self.grades[student] = Grade(**vars(grade) | changes | {"modified": time.time()})

    def download(self, work):
        return {
            f"Sim {id}_{number}_assignsubmission_file/work.txt": work[id]
            for number, id in self.students.items()
            if id in work
        }

    def worksheet(self):
        def number(value):
            text = "" if value is None else f"{value:.2f}"
            return text if self.language == "en" else text.replace(".", ",")

        def date(moment):
            return datetime.fromtimestamp(moment, UTC).strftime(DATE[self.language])

        rows = [HEADINGS[self.language].split("|")]
        for n, id in self.students.items():
            grade = self.grades.get(id, Grade())
            person = [f"{PARTICIPANT[self.language]}{n}", f"Sim {id}", f"{id}@example.org", "…"]
            marks = [number(grade.value), number(100), "Y"]
            modified = date(grade.modified) if grade.modified else "-"
            rows.append([*person, *marks, date(1e9), "u1_1 = 0.2027", modified, grade.comment])
        return as_csv(rows)

    def upload_feedback(self, path):
        """A file needs a grade to hang on. Older versions date that to the upload."""
        for name in zipfile.ZipFile(path).namelist():
            if (student := self.students[int(name.split("_")[1])]) not in self.grades:
                self.enter(student)

    def upload_worksheet(self, path):
        header, *rows = rows_of(path)
        names = HEADINGS[self.language].split("|")
        for row in (dict(zip(header, cells, strict=True)) for cells in rows):
            who, typed, date, comment = row[names[0]], row[names[4]], row[names[9]], names[10]
            student = self.students.get(int(who.removeprefix(PARTICIPANT[self.language])))
            old = self.grades.get(student, Grade())
            if not student or old.modified > php_time(date) + 60:
                continue
            value = typed and float(typed if self.language == "en" else typed.replace(",", "."))
            if typed and value != old.value and 0 <= value <= 100:
                self.enter(student, value=value)
            if row.get(comment, old.comment) != old.comment:
                self.enter(student, comment=row[comment])


class Canvas:
    """A gradebook, whose assignments are each out of 46. Its users are numbered from 11."""

    def __init__(self, students, headings):
        self.students = dict(enumerate(students, 11))
        self.cells = {heading: dict.fromkeys(students, "") for heading in headings}

    def download(self, work):
        return {
            f"sim_{n}_50{n}_work.txt": work[id] for n, id in self.students.items() if id in work
        }

    def export(self):
        rows = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *self.cells]]
        rows.append(["    Points Possible", "", "", "", "", *["46.00"] * len(self.cells)])
        for n, id in self.students.items():
            marks = [column[id] for column in self.cells.values()]
            rows.append([f"{id}, Sim", n, id, id, "A", *marks])
        return as_csv(rows)

    def upload(self, path):
        """Every cell of the file is posted, and an empty one clears the mark."""
        header, *rows = rows_of(path)
        assert header[:2] == ["Student", "ID"] and header[4] == "Section"
        for row in (row for row in rows if "Points Possible" not in row[0]):
            for heading, cell in zip(header[5:], row[5:], strict=True):
                column = self.cells.setdefault(heading, dict.fromkeys(self.students.values(), ""))
                posted = f"{float(cell):.2f}" if re.fullmatch(r"[\d.]+", cell) else cell
                column[self.students[int(row[1])]] = posted

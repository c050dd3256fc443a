"""A simulated class in the current folder, for the tests of issuing and grading."""

import csv
import io
import sys
import tomllib
import zipfile
from pathlib import Path

import openpyxl
from simulated_student import Student

KIT = [sys.executable, "-m", "backprop_kit"]
NAMED = "student,name\n007,Sim One\n008,Σιμ Δύο\n009,Sim Twin\n010,Sim Twin\n"
MIXED = '[[problems]]\nkind = "backprop"\npoints = 23\n[[problems]]\ncode = "code-backprop"\n'


def put(files, folder="."):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def ids(count):
    return [f"s{n:03}" for n in range(1, count + 1)]


def issue(kit, roster=3, assignment="hand-backprop", out="issued"):
    """`roster` is a file's text, or a number of students."""
    put({"roster.csv": "\n".join(["student", *ids(roster)]) if isinstance(roster, int) else roster})
    run = kit("issue", assignment, "--roster", "roster.csv", "--out", out, "--secret", "test")
    assert run.exit_code == 0, run.output
    return run


def trace(student, slip=None):
    """Worked from the key's givens by a student who shares no code with the kit."""
    file = tomllib.loads(Path(f"issued/key/{student}.toml").read_text(encoding="utf-8"))
    return {n: text for n, text in Student(file, slip=slip).trace().items() if n in file["ask"]}


def answers(student, slip=None):
    return "".join(f"{name} = {text}\n" for name, text in trace(student, slip).items())


def solved(kit, student, problem="", key="issued"):
    """The right answers as a file; of one problem alone, if it is named."""
    lines = kit("solve", f"{key}/key/{student}.toml").output.splitlines(keepends=True)
    return "".join(line for line in lines if line.startswith(problem))


def override(*rows, out="results"):
    put({f"{out}/overrides.csv": "\n".join(["student,problem,score,comment", *rows])})


def table(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def grade(kit, source="in", *options, key="issued", out="results"):
    """The rows of grades.csv, by student. With None as the source, nothing is added."""
    run = kit("grade", key, *filter(None, [source]), "--out", out, *options)
    assert run.exit_code == 0, run.output
    return {row["student"]: row for row in table(f"{out}/grades.csv")}


def refusal(kit, *words, key="issued", out="results"):
    """What `grade` says as it stops, having changed no file that was there and added none."""

    def files():
        found = (p for p in Path(out).rglob("[!.]*") if p.is_file() and p.name != "results.db")
        return {path: path.read_bytes() for path in found}

    before, run = files(), kit("grade", key, *words, "--out", out)
    assert run.exit_code == 2, run.output
    assert files() == before
    return run.output


def scores(rows):
    """Each student's score, or their status if they have none."""
    assert all(bool(row["score"]) == (row["status"] == "graded") for row in rows.values())
    return {student: row["score"] or row["status"] for student, row in rows.items()}


def text(path):
    return Path(path).read_text(encoding="utf-8")

"""`issue`: bringing the key, and then the handouts, into line with an assignment and a roster."""

import secrets
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.directory import merged
from backprop_kit.grader.course.issuing.changes import described, successor
from backprop_kit.grader.course.issuing.class_page import CLASS_PAGE
from backprop_kit.grader.course.issuing.empty_tables import ANSWERS, MARKS, write_empty_table
from backprop_kit.grader.course.issuing.sheets import preamble, write_sheets
from backprop_kit.grader.course.issuing.variants import variants_for
from backprop_kit.grader.course.key import (
    EXPORT,
    RECORD,
    Key,
    change_key,
    read_key,
    save_key,
)
from backprop_kit.grader.course.parallel import Progress
from backprop_kit.grader.course.roster import Roster, Student
from backprop_kit.grader.files.saving import locked, save, save_csv

if TYPE_CHECKING:
    from backprop_kit.grader.course.issuing.papers import PrintedFiles
    from backprop_kit.grader.render.pdf import PaperSize

SIZE = "paper-size.txt"  # in the key
REPLACED = "replaced"  # in the key: earlier code handouts, which the instructor may have edited


class Issued(Struct, frozen=True):
    new: int
    kept: int
    shared: list[str]  # problems with too few variants for everyone to have their own
    changes: list[str] = []  # to the assignment, since it was last issued
    typed_in: list[Path] = []  # tables that were left as they are
    example_id: str = ""  # of the sort that opens a sheet on the class page
    to_post: list[str] = []  # the names of the handouts that serve the whole class
    printed: "PrintedFiles | None" = None


def issue(
    assignment: Assignment,
    roster: Roster,
    out: Path,
    *,
    secret: str = "",
    workers: int | None = None,
    on_paper: bool = False,
    size: "PaperSize | None" = None,
    locale_options: Mapping[str, str] = {},
    progress: Progress = lambda done, total: None,
) -> Issued:
    """Write `out/handouts` and `out/key`. Whoever was issued to before keeps their givens.

    Papers that were once set are kept up to date, in their last size unless another is given.
    """
    folder = out / "key"
    with locked(out):
        # First all that can be refused, with nothing written.
        old = _opened_key(folder, assignment, secret)
        assignment = successor(old.assignment, assignment)
        _try_code(assignment, old)
        students = _enrolled(old, roster)
        _check_extensions(assignment, students)
        ids = [student.id for student in students] if assignment.hand else []
        variants = variants_for(
            ids, assignment, old, folder, workers, lambda done, total: progress(done // 2, total)
        )
        if not old.students:
            folder.mkdir(mode=0o700, exist_ok=True)
            save_key(folder, old)
        # Only the old key tells whether code handouts are out of date, so they go before it.
        code_files = _write_code_handouts(assignment, old.assignment, out)
        if roster.lms:
            table = roster.table
            save_csv(folder / EXPORT, [table.header, *(row.cells for row in table.rows)])
        key = replace(
            old,
            assignment=assignment,
            students=students,
            variants={id: variant.digests for id, variant in variants.items()},
            locale_options={**(old.locale_options or {}), **locale_options},
        )
        change_key(folder, key, {id: v.toml for id, v in variants.items() if v.toml})
        # The rest follows from the key alone, so a second run makes up for a crash.
        size = size or _last_size(folder) or ("a4" if on_paper else None)
        asked, printed = write_sheets(
            key,
            out,
            code_files,
            size,
            workers,
            lambda done, total: progress((total + done) // 2, total),
        )
        if size:
            save(folder / SIZE, size)
        tables = {out / MARKS: list(assignment.points), out / ANSWERS: asked}
        typed_in = [
            path
            for path, columns in tables.items()
            if columns and not write_empty_table(path, columns, students, old.students)
        ]
    kept = len(old.students)
    changes = described(old.assignment, assignment) if kept else []
    example = ids[0] if ids else ""
    # With no sheets, the class page has nothing to tell but the instructions and the due date.
    to_post = [CLASS_PAGE, *code_files] if assignment.hand or preamble(assignment) else code_files
    return Issued(
        len(students) - kept, kept, _shared(key), changes, typed_in, example, to_post, printed
    )


def _last_size(folder: Path) -> "PaperSize | None":
    if not (folder / "marking.pdf").exists():
        return None
    path = folder / SIZE
    return "letter" if path.exists() and path.read_bytes().strip() == b"letter" else "a4"


def _opened_key(folder: Path, assignment: Assignment, secret: str) -> Key:
    """The key as it stands; on the first run, one with no students that is yet to be saved."""
    if not (folder / RECORD).exists():
        if any(folder.glob("[!.]*")) or any(folder.with_name("handouts").glob("*.html")):
            raise KitError(
                f"{folder.parent} holds a key or handouts but no key/{RECORD}. Restore that from "
                "your copy of the key, or choose another --out for a new assignment."
            )
        return Key(assignment, secret or secrets.token_hex(16))
    key = read_key(folder)
    if secret and secret != key.secret:
        raise KitError(f"{folder} was issued with another secret; leave --secret out.")
    return key


def _try_code(assignment: Assignment, key: Key) -> None:
    """Refuse an instructor's new or changed code if it fails on its own probes."""
    tried = [problem.program for problem in key.assignment.code] if key.students else []
    for program in (problem.program for problem in assignment.code):
        if program.files and program not in tried:
            with program.checking("", assignment.locale, trusted=True):
                pass


def _enrolled(key: Key, roster: Roster) -> list[Student]:
    """Those who were issued to, and then those who are new."""
    students = merged(key.students, roster.students)
    if len({student.id.casefold() for student in students}) < len(students):
        raise KitError("two students' ids differ only in letter case; give each their own")
    return students


def _check_extensions(assignment: Assignment, students: list[Student]) -> None:
    known = {student.id.casefold() for student in students}
    for id in assignment.deadline.extensions:
        if id.casefold() not in known:
            raise KitError(f"extensions: {id} is no student's id. Write it as the roster has it.")


def _write_code_handouts(assignment: Assignment, issued: Assignment, out: Path) -> list[str]:
    """Write those that are lacking or whose problem has changed, and give all their names."""
    (out / "handouts").mkdir(exist_ok=True)
    names = []
    for problem in assignment.code:
        changed = problem not in issued.code or assignment.locale != issued.locale
        for name, text in problem.program.handouts(assignment.locale, problem.points).items():
            names.append(name)
            path = out / "handouts" / name
            if not path.exists():
                save(path, text)
            elif changed and (before := path.read_bytes()) != text.encode():
                (out / "key" / REPLACED).mkdir(exist_ok=True)
                save(out / "key" / REPLACED / f"{sha256(before).hexdigest()[:8]}-{name}", before)
                save(path, text)
    return names


def _shared(key: Key) -> list[str]:
    return [
        f"p{n + 1}"
        for n, problem in enumerate(key.assignment.hand)
        if problem.fixed is None
        and len({digests[n] for digests in key.variants.values()}) < len(key.variants)
    ]

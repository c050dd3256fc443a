"""Giving each student a variant of their own. The key only ever grows."""

import secrets
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from msgspec import Struct, json
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment, parts_of
from backprop_kit.grader.course.directory import joined
from backprop_kit.grader.course.key import EXPORT, RECORD, Key, read_key, save_key, variant_path
from backprop_kit.grader.course.parallel import Progress, spread
from backprop_kit.grader.course.roster import Roster, Student
from backprop_kit.grader.exercises.catalogue import load_exercise, parse_exercise, to_toml
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.records import parse_toml
from backprop_kit.grader.files.saving import file_name, locked, save, save_csv
from backprop_kit.grader.render.sheets import sheet_page

REDRAWS = 30  # when so many in a row are taken, the problem has run out of variants


class Issued(Struct, frozen=True):
    new: int
    kept: int
    shared: list[str]  # problems with too few variants for everyone to have their own


class Drawn(Struct, frozen=True):
    digests: list[str]
    toml: str
    page: str


def issue(
    assignment: Assignment,
    roster: Roster,
    out: Path,
    *,
    secret: str = "",
    workers: int | None = None,
    progress: Progress = lambda done, total: None,
) -> Issued:
    """Write `out/handouts` and `out/key`. Whoever was issued to before keeps what they have."""
    folder, handouts = out / "key", out / "handouts"
    with locked(out):
        key = _opened_key(folder, assignment, secret)
        handouts.mkdir(exist_ok=True)
        before = {student.id: student for student in key.students}
        students = before | {
            student.id: student for student in joined(key.students, roster.students)
        }
        if len({id.casefold() for id in students}) < len(students):
            raise KitError(
                f"{out}: two students' ids differ only in letter case; give each their own"
            )
        variants = dict(key.variants)
        for done in _write_variants(key, list(students.values()), variants, out, workers):
            progress(done, len(students))
        for problem in assignment.code:
            for name, content in problem.program.handouts(assignment.locale).items():
                if not (handouts / name).exists():
                    save(handouts / name, content)
        if roster.lms:
            save_csv(
                folder / EXPORT, [roster.table.header, *(row.cells for row in roster.table.rows)]
            )
        variants = {id: variants[id] for id in students if id in variants}
        save_key(folder, replace(key, students=list(students.values()), variants=variants))
    shared = [
        f"p{n + 1}"
        for n, problem in enumerate(assignment.hand)
        if problem.fixed is None
        and len({digests[n] for digests in variants.values()}) < len(variants)
    ]
    return Issued(len(students) - len(before), len(before), shared)


def _opened_key(folder: Path, assignment: Assignment, secret: str) -> Key:
    if (folder / RECORD).exists():
        key = read_key(folder)
        if json.encode(key.assignment, order="sorted") != json.encode(assignment, order="sorted"):
            raise KitError(
                f"{folder} is the key of another assignment, or of this one before a change "
                "or in another language or notation. "
                "A key is never overwritten: choose another --out."
            )
        if secret and secret != key.secret:
            raise KitError(f"{folder} was issued with another secret; leave --secret out.")
        return key
    if any(folder.glob("[!.]*")) or any(folder.with_name("handouts").glob("*.html")):
        raise KitError(
            f"{folder.parent} holds a key or handouts but no key/{RECORD}; choose another --out."
        )
    assignment.variant(secret, "")  # options that allow no variant must leave no key behind
    for problem in assignment.code:  # nor may an instructor's code that fails on its own probes
        if problem.program.files:
            with problem.program.checking(secret, assignment.locale, trusted=True):
                pass
    key = Key(assignment, secret or secrets.token_hex(16))
    folder.mkdir(mode=0o700, exist_ok=True)
    save_key(folder, key)
    return key


def _write_variants(
    key: Key,
    students: list[Student],
    variants: dict[str, list[str]],
    out: Path,
    workers: int | None,
) -> Iterator[int]:
    """Write what is lacking, add its digests to `variants`, and count the students as it goes."""
    assignment, fresh = key.assignment, []
    for student in students if assignment.hand else ():
        path, page = _paths(out, student)
        if not path.exists() and student.id in variants:
            raise KitError(f"{path} was issued and is gone; restore it from your copy of the key.")
        if not path.exists():
            fresh.append(student)
        elif student.id not in variants or not page.exists():  # an earlier run was cut short
            drawn = _written(load_exercise(path), student)
            variants[student.id] = drawn.digests
            save(page, drawn.page)
    taken = [{digests[n] for digests in variants.values()} for n in range(len(assignment.hand))]
    spent = {n for n, problem in enumerate(assignment.hand) if problem.fixed is not None}
    # Variants are settled in the roster's order, whichever worker finishes first.
    waiting: dict[str, Drawn] = {}
    settled = 0
    for student, result in spread(partial(_drawer, assignment, key.secret), fresh, workers):
        if result is None:
            raise KitError(f"the process that drew the variant of {student.id} died; run again.")
        waiting[student.id] = result
        while settled < len(fresh) and fresh[settled].id in waiting:
            student = fresh[settled]
            drawn = _unshared(waiting.pop(student.id), key, student, taken, spent)
            for path, text in zip(_paths(out, student), (drawn.toml, drawn.page), strict=True):
                save(path, text)
            variants[student.id] = drawn.digests
            settled += 1
            yield len(students) - len(fresh) + settled


def _unshared(
    drawn: Drawn, key: Key, student: Student, taken: list[set[str]], spent: set[int]
) -> Drawn:
    """Draw again each problem that someone already has."""
    clashes = [n for n, digest in enumerate(drawn.digests) if digest in taken[n] and n not in spent]
    if clashes:
        parts = list(parts_of(parse_exercise(parse_toml(drawn.toml, "key"), "key")).values())
        for n in clashes:
            others = (key.assignment.draw(n, key.secret, student.id, k) for k in range(1, REDRAWS))
            if other := next((other for other in others if _digest(other) not in taken[n]), None):
                parts[n] = other
            else:
                spent.add(n)
        drawn = _written(key.assignment.paper(parts), student)
    for digests, digest in zip(taken, drawn.digests, strict=True):
        digests.add(digest)
    return drawn


def _drawer(assignment: Assignment, secret: str) -> Callable[[Student], Drawn]:
    return lambda student: _written(assignment.variant(secret, student.id), student)


def _written(variant: Exercise | None, student: Student) -> Drawn:
    assert variant
    digests = [_digest(part) for part in parts_of(variant).values()]
    return Drawn(digests, to_toml(variant), sheet_page(variant, student.id, student.name))


def _digest(exercise: Exercise) -> str:
    return replace(exercise, title="").code


def _paths(out: Path, student: Student) -> tuple[Path, Path]:
    return variant_path(out / "key", student.id), out / "handouts" / f"{file_name(student.id)}.html"

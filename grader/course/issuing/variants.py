"""Each student's variant: the one that they have, or a new one that nobody else has."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment, without_images
from backprop_kit.grader.course.issuing.changes import REDRAWS, revised
from backprop_kit.grader.course.key import Key, variant_path
from backprop_kit.grader.course.parallel import Progress, spread
from backprop_kit.grader.exercises.catalogue import load_exercise, parse_exercise, to_toml
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.files.records import parse_toml


class Variant(Struct, frozen=True):
    digests: list[str]  # one for each problem
    toml: str  # its file; empty if the key's needs no change
    new: bool = False


def variants_for(
    students: list[str],
    assignment: Assignment,
    key: Key,
    folder: Path,
    workers: int | None,
    progress: Progress,
) -> dict[str, Variant]:
    """Everyone's variant of `assignment`, which succeeds the key's. Nothing is written."""
    found = {}
    for student, variant in spread(partial(_finder, assignment, key, folder), students, workers):
        if variant is None:
            raise KitError(f"the process that drew the variant of {student} died; run again.")
        found[student] = variant
        progress(len(found), len(students))
    problems = range(len(assignment.hand))
    taken = [{v.digests[n] for v in found.values() if not v.new} for n in problems]
    spent = {n for n in problems if assignment.hand[n].fixed is not None}
    for student in students:  # in the roster's order, whichever worker finished first
        if found[student].new:
            draw = partial(assignment.draw, secret=key.secret, student=student)
            found[student] = _unshared(found[student], assignment, draw, taken, spent)
    return {student: found[student] for student in students}


def _finder(assignment: Assignment, key: Key, folder: Path) -> Callable[[str], Variant]:
    def find(student: str) -> Variant:
        path = variant_path(folder, student)
        if not path.exists():
            if student in key.variants:
                raise KitError(
                    f"{path} was issued and is gone; restore it from your copy of the key."
                )
            return _new(assignment.variant(key.secret, student))
        had = load_exercise(path)
        if assignment == key.assignment:
            return Variant(_digests(had), "")
        variant = revised(had, key.assignment, assignment, key.secret, student)
        return Variant(_digests(variant), to_toml(variant))

    return find


def _unshared(
    variant: Variant,
    assignment: Assignment,
    draw: Callable[..., Exercise],
    taken: list[set[str]],
    spent: set[int],
) -> Variant:
    """Draw again each problem that someone has. Those that have run out are added to `spent`."""
    clashes = [n for n, own in enumerate(variant.digests) if own in taken[n] and n not in spent]
    if clashes:
        parts = list(parts_of(parse_exercise(parse_toml(variant.toml, "key"), "key")).values())
        for n in clashes:
            others = (draw(n, attempt=attempt) for attempt in range(1, REDRAWS))
            if other := next((other for other in others if digest_of(other) not in taken[n]), None):
                parts[n] = other
            else:
                spent.add(n)
        variant = _new(assignment.paper(parts))
    for digests, digest in zip(taken, variant.digests, strict=True):
        digests.add(digest)
    return variant


def _new(exercise: Exercise | None) -> Variant:
    assert exercise
    return Variant(_digests(exercise), to_toml(without_images(exercise)), new=True)


def _digests(exercise: Exercise) -> list[str]:
    return [digest_of(part) for part in parts_of(exercise).values()]


def digest_of(problem: Exercise) -> str:
    return replace(problem, title="", issued_code="").code

"""The key of an nbgrader course. It has no roster: a variant is drawn when it is first needed."""

from functools import cached_property
from pathlib import Path

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import without_images
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.key import RECORD, read_key, variant_path
from backprop_kit.grader.exercises.catalogue import to_toml
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.saving import save
from backprop_kit.grader.hooks.nbgrader.config import KEYS
from backprop_kit.grader.hooks.nbgrader.release_file import (
    FILE_NAME,
    WITNESS,
    plain_id,
    variant_seed,
    witness,
)


class Variants:
    def __init__(self, root: Path, assignment: str) -> None:
        self.folder = root / KEYS / assignment
        if not (self.folder / RECORD).is_file():
            raise KitError(
                f"{self.folder} is missing. `backprop-kit export --to nbgrader` writes it: restore "
                "it from your copy or, if you renamed the assignment, rename that folder too."
            )
        self.key = read_key(self.folder)
        self.assignment, self.course = self.key.assignment, Course(self.key, self.folder)

    def keep(self, student: str) -> None:
        """Save the student's variant as givens, so that a later version marks it the same."""
        path = variant_path(self.folder, student)
        if self.assignment.hand and not path.exists():
            save(path, to_toml(without_images(self.drawn(student))))

    def of(self, student: str) -> Exercise | None:
        self.keep(student)
        return self.course.variant(student)

    def text_of(self, student: str) -> str:
        """The student's exercise file; empty if all the problems are in code."""
        self.keep(student)
        return variant_path(self.folder, student).read_text("utf-8") if self.assignment.hand else ""

    def drawn(self, student: str) -> Exercise:
        """What the released notebook shows under this id."""
        variant = self.assignment.variant(self.seed, plain_id(student))
        assert variant
        return variant

    @cached_property
    def seed(self) -> str:
        seed = variant_seed(self.key)
        if witness(self.assignment, seed) != self.key.variants[WITNESS]:
            raise KitError(
                f"This version of the kit draws other numbers than the one that wrote {self.folder}"
                f"; use the version that {FILE_NAME} names."
            )
        return seed

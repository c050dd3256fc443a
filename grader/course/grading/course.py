"""What a class is graded against: the key that `issue` wrote, or an assignment that needs none."""

from pathlib import Path

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.key import Key, key_folder, read_key, variant_path
from backprop_kit.grader.course.problems import FILE_NAME, built_in
from backprop_kit.grader.exercises.catalogue import load_exercise
from backprop_kit.grader.exercises.exercise import Exercise

SAMPLES = 20  # variants whose answer names a class spreadsheet may use


class Course(Struct, frozen=True):
    """A key, with the folder of its variants. With no folder, they are drawn from its secret.

    An assignment that was not issued may have no secret yet: its results folder gives it one.
    """

    key: Key
    folder: Path | None = None

    def variant(self, student: str) -> Exercise | None:
        if self.folder and self.key.assignment.hand:
            variant = load_exercise(variant_path(self.folder, student))
            return self.key.assignment.illustrated(variant)
        return self.key.assignment.variant(self.key.secret, student)

    def sound_variant(self, student: str) -> Exercise | None:
        """None also if the key has lost it, which grading that student will report."""
        try:
            return self.variant(student)
        except (OSError, KitError):
            return None

    def answer_names(self) -> set[str]:
        ids = [student.id for student in self.key.students[:SAMPLES]] or [""]
        return {name for v in map(self.sound_variant, ids) if v for name in v.names()}


def open_course(
    source: str | Path, secret: str = "", language: str | None = None, notation: str | None = None
) -> Course:
    """A folder that `issue` wrote, or an assignment that is the same for everybody."""
    if folder := key_folder(Path(source)):
        if secret:
            raise KitError(f"{folder} holds its own secret; leave --secret out.")
        key = read_key(folder)
        for option, asked in ("language", language), ("notation", notation):
            if asked and asked.lower() != getattr(key.assignment, option):
                raise KitError(f"{folder} was issued in another {option}; leave --{option} out.")
        return Course(key, folder)
    if (
        Path(source).is_dir()
        and not Path(source, FILE_NAME).exists()
        and str(source) not in built_in()
    ):
        raise KitError(f"{source}: there is no key in it; give the folder that `issue` wrote.")
    assignment = load_assignment(source, language, notation, handouts=False)
    if assignment.varies:
        raise KitError(
            f"{source} gives each student their own numbers, so grading needs its key: "
            "give the folder that `backprop-kit issue` wrote."
        )
    return Course(Key(assignment, secret))

"""The key that `issue` leaves: the assignment, its secret, who has which variant."""

from pathlib import Path

import msgspec
from msgspec import Struct

from backprop_kit.grader.course.assignment import Assignment, load_assignment
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.files.json_files import RESTORE_KEY, read_json
from backprop_kit.grader.files.saving import file_name, save

FORMAT = 1
RECORD, EXPORT = "issue.json", "lms-export.csv"
PENDING = "pending.json"  # a change to the key, until all its files are written


class Key(Struct, frozen=True):
    assignment: Assignment
    secret: str
    students: list[Student] = []
    variants: dict[str, list[str]] = {}  # for each student, a digest of each problem
    # --language and --notation, which later runs keep; None where they were not recorded
    locale_options: dict[str, str] | None = None
    format: int = FORMAT


class _Change(Struct):
    key: Key
    files: dict[str, str]  # the new text of these students' variants


def key_folder(issued: Path) -> Path | None:
    """The key in a folder that `issue` wrote, which may also be named itself."""
    return next((f for f in (issued / "key", issued) if (f / RECORD).is_file()), None)


def variant_path(folder: Path, student: str) -> Path:
    return folder / f"{file_name(student)}.toml"


def read_key(folder: Path) -> Key:
    """The key, once any change to it that was cut short has been completed."""
    if (folder / PENDING).exists():
        _complete_change(folder)
    return read_json(folder / RECORD, Key, RESTORE_KEY, FORMAT)


def save_key(folder: Path, key: Key) -> None:
    save(folder / RECORD, msgspec.json.format(msgspec.json.encode(key), indent=1))


def change_key(folder: Path, key: Key, files: dict[str, str]) -> None:
    """Replace the record and these students' variants: after a crash, all of them or none."""
    save(folder / PENDING, msgspec.json.encode(_Change(key, files)))
    _complete_change(folder)


def _complete_change(folder: Path) -> None:
    change = read_json(folder / PENDING, _Change, RESTORE_KEY)
    for student, text in change.files.items():
        save(variant_path(folder, student), text)
    save_key(folder, change.key)
    (folder / PENDING).unlink(missing_ok=True)


def locale_options(folder: Path, assignment: str | Path) -> dict[str, str]:
    """The --language and --notation that a key was issued with."""
    if not (folder / RECORD).exists():
        return {}
    key = read_key(folder)
    if key.locale_options is not None:
        return key.locale_options
    # An older key does not record them, but they show where it differs from the file.
    own = load_assignment(assignment)
    issued = {option: getattr(key.assignment, option) for option in ("language", "notation")}
    return {
        option: value
        for option, value in issued.items()
        if isinstance(value, str) and value != getattr(own, option)
    }

"""A copy of the key in the results folder, so that the folder opens alone, wherever it is moved.

It lies with the copies of the students' files, which are for markers only.
"""

import shutil
from pathlib import Path

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.grading.store import FILE_NAME, Store
from backprop_kit.grader.course.keeping.belonging import ISSUE, NOT_ISSUED
from backprop_kit.grader.course.keeping.received import FOLDER
from backprop_kit.grader.course.key import EXPORT, RECORD, read_key, save_key
from backprop_kit.grader.files.saving import replacing
from backprop_kit.grader.scans import printing

NEEDED = ("*.toml", EXPORT, f"{printing.FOLDER}/*")


def keep_key(course: Course, out: Path) -> None:
    copy = _place(out)
    copy.mkdir(mode=0o700, exist_ok=True)  # as private as the key itself
    for pattern in NEEDED if course.folder else ():
        assert course.folder
        for path in course.folder.glob(pattern):
            target = copy / path.relative_to(course.folder)
            if not target.exists() or _stamp(target) != _stamp(path):
                target.parent.mkdir(exist_ok=True)
                with replacing(target) as draft:
                    shutil.copy2(path, draft)
    save_key(copy, course.key)


def check_is_results(out: Path) -> None:
    if not (out / FILE_NAME).is_file():
        raise KitError(f"{out}: no results are here. Give the folder that `grade --out` wrote.")
    if not (_place(out) / RECORD).is_file():
        raise KitError(
            f"{out} has no copy of its key. If it was copied, copy the whole folder. Otherwise run "
            f"`backprop-kit grade ISSUED --out {out}` once. An nbgrader course is marked by hand "
            "in nbgrader."
        )


def kept_course(out: Path, kept: Store) -> Course:
    copy = _place(out)
    return Course(read_key(copy), None if kept.fact(ISSUE) == NOT_ISSUED else copy)


def _place(out: Path) -> Path:
    return out / FOLDER / "key"


def _stamp(path: Path) -> tuple[int, int]:
    found = path.stat()
    return found.st_size, found.st_mtime_ns

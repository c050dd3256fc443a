"""One assignment's folders in an nbgrader course."""

import os
from collections.abc import Collection
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from nbgrader.utils import parse_utc

from backprop_kit.grader.files.archives import ListedFile, fetch, is_litter, listed
from backprop_kit.grader.files.saving import save

TIMESTAMP = "timestamp.txt"


class Folders:
    def __init__(self, converter: Any, assignment: str) -> None:
        """`converter` is nbgrader's Autograde, which holds the course's settings."""
        self._course, self.assignment = converter.coursedir, assignment
        self.root = Path(self._course.root)
        editable: Collection[str] = converter.exclude_overwriting.get(assignment, ())
        # The instructor's files, which take the place of a student's copies.
        self.given = {
            path: entry for path, entry in self.files("source").items() if path not in editable
        }

    def of(self, step: str, student: str = ".") -> Path:
        """`step` is source, submitted or autograded."""
        directory = getattr(self._course, f"{step}_directory")
        return Path(self._course.format_path(directory, student, self.assignment))

    def files(self, step: str, student: str = ".") -> dict[str, ListedFile]:
        """By path. Links are not followed."""
        with listed(self.of(step, student)) as entries:
            return {entry.path: entry for entry in entries if not is_litter(entry.path)}

    def students(self) -> list[str]:
        """Those who have handed in. The course's directory_structure says where the id stands."""
        before, _, after = str(self.of("submitted", "\0")).partition("\0")
        parent, prefix = os.path.split(before)
        suffix = after.partition(os.sep)[0]
        names = os.listdir(parent) if os.path.isdir(parent) else []
        ids = sorted(name.removeprefix(prefix).removesuffix(suffix) for name in names)
        excluded = self._course.student_id_exclude.split(",")
        return [id for id in ids if id not in excluded and self.of("submitted", id).is_dir()]

    def timestamp(self, student: str) -> datetime | None:
        """When the work was handed in, in UTC."""
        path = self.of("submitted", student) / TIMESTAMP
        text = path.read_text().strip() if path.exists() else ""
        return parse_utc(text) if text else None

    def copy_to_autograded(self, student: str) -> None:
        """The student's files and over them the instructor's, but no notebooks."""
        folder = self.of("autograded", student)
        folder.mkdir(parents=True, exist_ok=True)
        ignored = [*self._course.ignore, "*.ipynb"]
        wanted = [
            entry
            for path, entry in (self.files("submitted", student) | self.given).items()
            if not any(fnmatch(part, glob) for part in path.split("/") for glob in ignored)
        ]
        for upload in fetch(wanted):
            if not upload.fault:
                (folder / upload.path).parent.mkdir(parents=True, exist_ok=True)
                save(folder / upload.path, upload.data)

"""The one folder in which a student's code may write."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Any

SCRATCH_BYTES = 16 << 20
SCRATCH_FILES = 100  # folders count too


def is_overfull(scratch: str) -> bool:
    folders, files, size = [scratch], 0, 0
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    files += 1
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    else:
                        size += entry.stat(follow_symlinks=False).st_size
                    if files > SCRATCH_FILES or size > SCRATCH_BYTES:
                        return True
        except (FileNotFoundError, NotADirectoryError):  # the code is still at work
            continue
        except OSError:  # a path too long to follow could hide anything
            return True
    return False


def empty(scratch: str) -> None:
    """Each folder's entries are moved up to the top, so that no depth of nesting is too much."""
    unused = (path for n in count() if not os.path.lexists(path := os.path.join(scratch, str(n))))
    while entries := list(os.scandir(scratch)):
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                for inner in list(os.scandir(entry.path)):
                    os.rename(inner.path, next(unused))
                os.rmdir(entry.path)
            else:
                os.unlink(entry.path)


def make_folders_when_written_to() -> None:
    """The folder of a log was there on the student's computer, but empty ones aren't handed in."""
    inside = os.getcwd() + os.sep

    def hook(event: str, args: tuple[Any, ...]) -> None:
        creates = event == "os.mkdir" or (event == "open" and args[2] & os.O_CREAT)
        if creates and not isinstance(args[0], int):
            folder = os.path.dirname(os.path.abspath(os.fsdecode(args[0])))
            if folder.startswith(inside) and not os.path.exists(folder):
                os.makedirs(folder, exist_ok=True)

    sys.addaudithook(hook)


def put(files: Mapping[str, bytes]) -> None:
    """Lay out the submission's files. One that the system can't name is missed only if used."""
    for path, data in files.items():
        with suppress(OSError, ValueError), open(path, "wb") as file:
            file.write(data)

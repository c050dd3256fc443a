"""What a file's name, and the line that a sheet signs it with, say of whose it is."""

import re
from pathlib import PurePosixPath

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.collecting.attempts import DOWNLOADED_AGAIN, NUMBERED
from backprop_kit.grader.course.collecting.work import VARIANT
from backprop_kit.grader.course.directory import COMMONPLACE, Directory
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.files.archives import BROKEN, ListedFile
from backprop_kit.grader.files.saving import file_name
from backprop_kit.grader.files.tables import words

FEWEST_IN_A_WRAPPER = 6  # a lone folder with fewer things in it is one student's
SIGNATURE = re.compile(r"(?<![^\r\n])#\s*student\s*[:=]\s*(\S(?:[^\r\n]*\S)?)", re.IGNORECASE)
# What is added to a student's name for their file, and is no part of the name.
ADDED = re.compile(
    rf"(?<=.)(?:{DOWNLOADED_AGAIN.pattern}|(?=[-_ ]){NUMBERED.pattern}"
    r"|[-_ ](?-i:LATE)|\.py|\.ipynb){1,4}$",
    re.IGNORECASE,
)


def owners_of(entry: ListedFile, directory: Directory) -> set[str]:
    """The students whom a file's path names."""
    if exact := _named_exactly(entry.path, directory):
        return exact
    # A sheet puts the assignment's title after the id, and a title may hold a classmate's id.
    head, name = _head(entry), PurePosixPath(entry.path).name
    if saver := directory.identified(_saver(name, head)):
        code, run = VARIANT.search(head), words(name)
        openings = (directory.called(" ".join(run[:n])) for n in range(1, len(run)))
        if (code and code[1] in name) or all(found <= saver for found in openings):
            return saver
    return by_path(entry.path, directory)


def by_path(path: str, directory: Directory) -> set[str]:
    return _named_exactly(path, directory) or directory.mentioned("/".join(_parts(path)))


def signed(entry: ListedFile, directory: Directory) -> set[str]:
    """The student named inside an answer file that a sheet saved."""
    found = SIGNATURE.search(_head(entry))
    return directory.identified(found[1]) if found else set()


def students_named(entries: list[ListedFile], zipped: bool) -> list[Student]:
    """A student for each file or folder at the top, inside any one folder around them all."""
    paths = [entry.path for entry in entries]
    while len({path.split("/")[0] for path in paths}) == 1 and all("/" in path for path in paths):
        inner = [path.split("/", 1)[1] for path in paths]
        if len({stem(path) for path in inner}) < (2 if zipped else FEWEST_IN_A_WRAPPER):
            break
        paths = inner
    ids = [
        stem(path) if "/" in path else _saver(path, _head(entry)) or stem(path)
        for path, entry in zip(paths, entries, strict=True)
    ]
    return list({id.casefold(): Student(id) for id in ids}.values())


def stem(path: str) -> str:
    top = path.split("/")[0] if "/" in path else PurePosixPath(path).stem
    return ADDED.sub("", top) or path


def _parts(path: str) -> list[str]:
    return [*path.split("/")[:-1], PurePosixPath(path).stem]


def _named_exactly(path: str, directory: Directory) -> set[str]:
    exact = [
        found
        for part in _parts(path)
        if (found := directory.called(part) or directory.called(ADDED.sub("", part)))
    ]
    inner = {id for found in exact[1:] for id in found if not COMMONPLACE.fullmatch(id)}
    return exact[0] | inner if exact else set()


def _saver(name: str, head: str) -> str:
    """The id that a file is signed with, if its name begins with that as a sheet's does."""
    found = SIGNATURE.search(head)
    id = found[1] if found else ""
    openings = tuple(f"{file_name(id)}{joint}".casefold() for joint in "-_")
    return id if name.casefold().startswith(openings) else ""


def _head(entry: ListedFile) -> str:
    try:
        return entry.read()[:2000].decode("utf-8-sig", "ignore") if entry.size < 100_000 else ""
    except (KitError, *BROKEN):
        return ""

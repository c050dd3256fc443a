"""Every file that a results folder has been given: a copy of each, and an index of them."""

import hashlib
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.collecting.lateness import WorksheetStatus
from backprop_kit.grader.course.keeping.inherited import Inheritance
from backprop_kit.grader.course.keeping.marks_table import ImportedMark
from backprop_kit.grader.course.key import EXPORT
from backprop_kit.grader.course.roster import Roster, Student
from backprop_kit.grader.files.archives import (
    BROKEN,
    LARGEST_FILE,
    LARGEST_SCAN,
    MB,
    PICTURES,
    ListedFile,
    fetch,
    read_file,
)
from backprop_kit.grader.files.json_files import read_json
from backprop_kit.grader.files.saving import replacing, save, save_csv

FORMAT = 1
FOLDER, INDEX = "received", "index.json"
REMEDY = "Restore it from a copy, or delete it and give every batch again, the oldest first."
# The class report links to the copies, so any other kind, which a browser might run, becomes text.
INERT = re.compile(
    r"\.(?:txt|py|ipynb|csv|pdf|png|jpe?g|gif|hei[cf]|tiff?|webp|zip|xlsx|ods|docx|rtf|odt)$", re.I
)

Opener = Callable[[], IO[bytes]]


class KeptFile(Struct):
    """One version of one submitted file."""

    name: str  # as files.csv calls it: its path, after "batch 2/" if an earlier file has that path
    path: str  # inside its source
    copy: str  # its name in the folder of copies; empty if it could not be read
    size: int
    fault: str
    batch: int  # that first brought a file of this name
    changed: int  # the batch that brought this version
    received: datetime
    replaced: int = 0  # the batch that brought the next version, if there is one

    @property
    def digest(self) -> str:
        return self.copy.partition("-")[0]

    @property
    def shown(self) -> str:
        return f"replaced in batch {self.replaced}/{self.name}" if self.replaced else self.name


class Source(Struct):
    """A folder, a zip or a lone file that was given."""

    is_file: bool
    # For each path, the version last seen there, by its place in `files`.
    holds: dict[str, int] = {}


class Index(Struct):
    """All that a results folder has been given."""

    files: list[KeptFile] = []
    sources: dict[str, Source] = {}  # by where each was
    batches: int = 0
    withdrawn: list[str] = []  # names, as files.csv has them
    marks: list[ImportedMark] = []
    students: list[Student] = []  # from rosters, where they add to the key
    worksheet: dict[str, WorksheetStatus] = {}  # by Moodle's participant number
    inherited: Inheritance = Inheritance()
    format: int = FORMAT

    def knows(self, location: str) -> bool:
        return location in self.sources or any(mark.table == location for mark in self.marks)

    def names(self) -> set[str]:
        """Of all the files, as files.csv has them."""
        return {file.shown for file in self.files} | self.inherited.paths


class Received:
    """The index and the copies. What is added lasts only once it is committed."""

    def __init__(self, out: Path) -> None:
        self.folder, self.now = out / FOLDER, datetime.now(UTC)
        self.is_new = not (self.folder / INDEX).exists()
        self.index = (
            Index() if self.is_new else read_json(self.folder / INDEX, Index, REMEDY, FORMAT)
        )
        self.added: set[str] = set()  # the names of the files that this run brought or changed
        self.export: Roster | None = None  # an LMS's table, to keep in place of the last
        self._uncommitted: list[Path] = []

    def add(self, location: str, is_file: bool, entries: list[ListedFile]) -> list[str]:
        """Take a source's new and changed files as the next batch, and name those it has lost."""
        index = self.index
        batch = index.batches + 1
        found = [self._copied(entry, batch) for entry in _distinct(entries)]
        repeated, inherited = self._repeated(found), index.inherited.repeated(entries)
        holds = index.sources.setdefault(location, Source(is_file)).holds
        current = {file.name: file for file in index.files if not file.replaced}
        for file in found:
            if file.path in holds:
                seen = index.files[holds[file.path]]
                if (file.copy, file.fault) == (seen.copy, seen.fault):
                    continue
                self._replace(current[seen.name], file)
            elif (file.path, file.copy) in repeated:
                holds[file.path] = repeated[file.path, file.copy]
                continue
            elif file.path in inherited and file.path not in current:
                file.batch = file.changed = 0
            elif file.path in current or file.path in index.inherited.paths:
                file.name = f"batch {batch}/{file.path}"
            holds[file.path] = len(index.files)
            index.files.append(file)
            index.batches = batch
            self.added.add(file.name)
        lost = holds.keys() - {file.path for file in found}
        return sorted({index.files[holds[path]].name for path in lost} - set(index.withdrawn))

    def entry(self, file: KeptFile) -> ListedFile:
        """A kept file under its path in its source."""
        return ListedFile(file.path, file.size, partial(self._read, file))

    def name_of(self, place: Path) -> str:
        """What files.csv calls the file that was at this place; empty if none was."""
        for parent in place.parents:
            source, path = self.index.sources.get(str(parent)), place.relative_to(parent).as_posix()
            if source and path in source.holds:
                return self.index.files[source.holds[path]].name
        return ""

    def commit(self) -> None:
        self.folder.mkdir(exist_ok=True)
        if self.export:
            table = self.export.table
            save_csv(self.folder / EXPORT, [table.header, *(row.cells for row in table.rows)])
        save(self.folder / INDEX, msgspec.json.encode(self.index))
        self._uncommitted.clear()

    def roll_back(self) -> None:
        for path in self._uncommitted:
            path.unlink(missing_ok=True)

    def _copied(self, entry: ListedFile, batch: int) -> KeptFile:
        if entry.stream and entry.size > LARGEST_FILE and entry.path.lower().endswith(PICTURES):
            copy, fault = self._streamed(entry, entry.stream)
            size = 0 if fault else entry.size
        else:
            (upload,), copy = fetch([entry]), ""
            size, fault = len(upload.data), upload.fault
            if not fault:
                opened = partial(BytesIO, upload.data)
                copy = self._kept(entry.path, size, opened, _digest(opened()))
        return KeptFile(entry.path, entry.path, copy, size, fault, batch, batch, self.now)

    def _streamed(self, entry: ListedFile, opened: Opener) -> tuple[str, str]:
        """The name of a large scan's copy, or else why there is none."""
        if entry.size > LARGEST_SCAN:
            return "", f"larger than the limit of {LARGEST_SCAN // MB} MB for a scan; split it"
        try:
            with opened() as file:
                digest = _digest(file)
        except (KitError, *BROKEN) as error:
            return "", f"can't be read ({error})"
        return self._kept(entry.path, entry.size, opened, digest), ""

    def _kept(self, name: str, size: int, opened: Opener, digest: str) -> str:
        path = self.folder / _copy_name(name, digest)
        if not _is_whole(path, size):
            self.folder.mkdir(exist_ok=True)
            if not path.exists():
                self._uncommitted.append(path)
            with replacing(path) as draft, opened() as source, draft.open("wb") as target:
                shutil.copyfileobj(source, target)
        return path.name

    def _repeated(self, found: list[KeptFile]) -> dict[tuple[str, str], int]:
        """The known files of each source that comes again, moved or downloaded afresh.

        A lone file that is the same as an earlier one is no such thing: it was sent again.
        """
        here, repeated = {(file.path, file.copy) for file in found}, dict[tuple[str, str], int]()
        for source in self.index.sources.values():
            known = {(path, self.index.files[n].copy): n for path, n in source.holds.items()}
            if len(known.keys() & here) > max(len(known) / 2, 1):
                repeated |= known
        return repeated

    def _replace(self, old: KeptFile, new: KeptFile) -> None:
        new.name, new.batch, old.replaced = old.name, old.batch, new.changed
        withdrawn = self.index.withdrawn
        for n, name in enumerate(withdrawn):  # it was that version, or its page, that was withdrawn
            if name == old.name or name.startswith(f"{old.name}, page "):
                withdrawn[n] = old.shown + name.removeprefix(old.name)

    def _read(self, file: KeptFile) -> bytes:
        if file.fault:
            raise KitError(file.fault)
        if not _is_whole(self.folder / file.copy, file.size):
            raise KitError(f"its copy in {FOLDER}/ is gone or cut short; give its source again")
        return read_file(self.folder / file.copy)


@contextmanager
def receiving(out: Path) -> Iterator[Received]:
    received = Received(out)
    try:
        yield received
    finally:
        received.roll_back()


def _distinct(entries: list[ListedFile]) -> Iterator[ListedFile]:
    """A zip can hold one path twice. The later entry is numbered as a browser would number it."""
    times = Counter[str]()
    for entry in entries:
        path = PurePosixPath(entry.path)
        while times[str(path)]:
            times[str(path)] += 1
            path = path.with_stem(f"{path.stem} ({times[str(path)] - 1})")
        times[str(path)] = 1
        yield replace(entry, path=str(path))


def _is_whole(copy: Path, size: int) -> bool:
    """A power cut, or a folder that was copied in part, can leave a file cut short."""
    try:
        return copy.stat().st_size == size
    except FileNotFoundError:
        return False


def _digest(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while block := file.read(MB):
        digest.update(block)
    return digest.hexdigest()[:20]


def _copy_name(path: str, digest: str) -> str:
    """Safe on any system, and the same for the same name and content."""
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(path).name)[-40:]
    suffix = "" if INERT.search(name) else ".txt"
    return f"{digest}-{name}{suffix}"

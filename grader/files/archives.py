"""Folders and zips: reading their files into memory within limits, and writing a zip."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError

MB = 1 << 20
LARGEST_FILE = 64 * MB
MOST_FOR_A_STUDENT = 128 * MB
MOST_FILES_FOR_A_STUDENT = 5000
MOST_FILES = 500_000
DEEPEST_ZIP = 3
LARGEST_SCAN = 8192 * MB  # it is never read whole
MOST_PACKED = 50  # times; a scan that a zip has shrunk by more is not streamed
PICTURES = (".pdf", ".tif", ".tiff", ".jpg", ".jpeg", ".png", ".heic", ".heif", ".webp")

LITTER = re.compile(
    r"(?:^|/)(?:__MACOSX|__pycache__|\.ipynb_checkpoints|\.git|\.idea|\.vscode|\.?venv|\.\w+_cache)/"
    r"|(?:^|/)(?:\._[^/]*|~\$[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini|\.git\w+)$"
    r"|(?:~|\.bak|\.swp|/?\.~lock\.[^/]*#)$",
    re.IGNORECASE,
)
BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError)


class ListedFile(Struct, frozen=True):
    """A file that has been listed and not yet read."""

    path: str
    size: int
    read: Callable[[], bytes]
    order: float | None = None  # its place among a student's attempts, where the source tells
    batch: int = 0  # a later batch is a later attempt, whatever `order` says
    maybe_sent: tuple[datetime, ...] = ()  # a form row's time; 1/2 may be January or February
    renamed_from: str = ""  # the student's own path for it, before an LMS or a batch added to that
    stream: Callable[[], IO[bytes]] | None = None  # opens it, if that is safe at any size


class Upload(Struct, frozen=True):
    """A submitted file, or the reason why it can't be had."""

    path: str
    data: bytes = b""
    fault: str = ""
    order: float | None = None
    batch: int = 0
    renamed_from: str = ""

    @property
    def own_path(self) -> str:
        """The path by which the student's other files know it."""
        return self.renamed_from or self.path


def is_litter(path: str) -> bool:
    """Whether a system or an editor made this file, and not the student."""
    return bool(LITTER.search(path))


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip")


def read_file(path: Path) -> bytes:
    if path.stat().st_size > LARGEST_FILE:
        raise KitError(f"{path}: larger than the limit of {LARGEST_FILE // MB} MB.")
    return path.read_bytes()


@contextmanager
def listed(source: Path, skip: Collection[Path] = ()) -> Iterator[list[ListedFile]]:
    """The files in a folder or a zip, or a lone file, in order of their names."""
    if source.is_dir():
        yield _sorted(_walk(source, {path.resolve() for path in skip}), source)
    elif source.suffix.lower() == ".zip":
        with source.open("rb") as file:
            yield _sorted(_members(file, str(source)), source)
    else:
        yield [_on_disk(_legible(source.name), source)]


def fetch(entries: list[ListedFile]) -> list[Upload]:
    """Read one student's files."""
    return list(_Allowance().read(entries))


def unzipped(uploads: list[Upload]) -> list[Upload]:
    """One student's files, with the contents of their own zips in place of the zips."""
    allowance = _Allowance()

    def opened(upload: Upload, depth: int) -> Iterator[Upload]:
        if upload.fault or not is_zip(upload.path):
            yield upload
            return
        try:
            if depth > DEEPEST_ZIP:
                raise KitError(f"zips are nested more than {DEEPEST_ZIP} deep")
            members = [
                replace(
                    member,
                    path=f"{upload.path}/{member.path}",
                    order=upload.order,
                    batch=upload.batch,
                    renamed_from=f"{upload.own_path}/{member.path}",
                )
                for member in _members(io.BytesIO(upload.data), "the zip")
                if not is_litter(member.path)
            ]
            if not 0 < len(members) <= allowance.files:
                raise KitError(f"the zip must hold from 1 to {MOST_FILES_FOR_A_STUDENT} files")
        except KitError as error:
            yield replace(upload, data=b"", fault=str(error))
            return
        for member in allowance.read(members):
            yield from opened(member, depth + 1)

    return [file for upload in uploads for file in opened(upload, 1)]


def write_zip(target: Path | IO[bytes], files: Iterable[tuple[str, str | bytes]]) -> None:
    """Undated, so that the same files give the same bytes. A script can be run once unpacked."""
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in files:
            data = content.encode() if isinstance(content, str) else content
            info = zipfile.ZipInfo(name)
            info.create_system = 3  # Unix, or the mode would be ignored
            info.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED, compresslevel=1)


def zipped(files: Mapping[str, str | bytes]) -> bytes:
    write_zip(buffer := io.BytesIO(), files.items())
    return buffer.getvalue()


class _Allowance:
    """What one student may still have read. A zip entry never yields more than it declares."""

    def __init__(self) -> None:
        self.files, self.bytes = MOST_FILES_FOR_A_STUDENT, MOST_FOR_A_STUDENT

    def read(self, entries: list[ListedFile]) -> Iterator[Upload]:
        for entry in entries:
            data, fault = b"", ""
            try:
                if entry.size > LARGEST_FILE:
                    raise KitError(f"larger than the limit of {LARGEST_FILE // MB} MB")
                if entry.size > self.bytes or self.files == 0:
                    raise KitError(
                        f"past one student's limit of {MOST_FOR_A_STUDENT // MB} MB "
                        f"and {MOST_FILES_FOR_A_STUDENT} files"
                    )
                self.files, self.bytes = self.files - 1, self.bytes - entry.size
                data = entry.read()
            except KitError as error:
                fault = str(error)
            except BROKEN as error:
                fault = f"can't be read ({error})"
            yield Upload(entry.path, data, fault, entry.order, entry.batch, entry.renamed_from)


def _sorted(entries: Iterator[ListedFile], source: Path) -> list[ListedFile]:
    found = []
    for entry in entries:
        found.append(entry)
        if len(found) > MOST_FILES:
            raise KitError(f"{source}: more than {MOST_FILES:,} files. Grade it in parts.")
    return sorted(found, key=lambda entry: entry.path)


def _walk(root: Path, skip: set[Path]) -> Iterator[ListedFile]:
    folders, skipped = [(str(root.resolve()), "")], set(map(str, skip))
    while folders:
        folder, prefix = folders.pop()
        try:
            items = [item for item in os.scandir(folder) if item.path not in skipped]
        except OSError as error:
            if not prefix:
                raise
            yield _refused(prefix[:-1], f"can't be opened ({error.strerror})")
            continue
        for item in items:
            path = prefix + _legible(item.name)
            if item.is_dir(follow_symlinks=False):
                folders.append((item.path, f"{path}/"))
            elif item.is_file(follow_symlinks=False):
                yield _on_disk(path, Path(item.path))
            else:  # a link could lead to the key, or to a classmate's work
                yield _refused(path, "a link or a device, which is not followed")


def _on_disk(path: str, place: Path) -> ListedFile:
    size = place.stat().st_size
    return ListedFile(path, size, partial(read_file, place), stream=lambda: place.open("rb"))


def _members(file: IO[bytes], name: str) -> Iterator[ListedFile]:
    try:
        archive = zipfile.ZipFile(file)
    except BROKEN as error:
        raise KitError(f"{name} is damaged or incomplete ({error}). Download it again.") from None
    for info in archive.infolist():
        path = info.filename
        if not info.flag_bits & 0x800:  # macOS writes UTF-8 names and does not say so
            with suppress(UnicodeError):
                path = path.encode("cp437").decode()
        parts = re.split(r"[/\\]", path)
        if parts[-1]:
            path = "/".join(part for part in parts if part not in ("", ".", ".."))
            is_plausible = info.file_size <= MOST_PACKED * info.compress_size
            stream = partial(_opened, archive, info) if is_plausible else None
            yield ListedFile(path, info.file_size, partial(inflate, archive, info), stream=stream)


def inflate(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with _opened(archive, info) as file:
        return file.read(info.file_size + 1)


def _opened(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & 1:
        raise KitError("locked with a password")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise KitError("packed by a method other than deflate, whose output can't be limited")
    return archive.open(info)


def _refused(path: str, reason: str) -> ListedFile:
    return ListedFile(path, 0, partial(refuse, reason))


def refuse(reason: str) -> bytes:
    """In place of a file's `read`."""
    raise KitError(reason)


def _legible(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")

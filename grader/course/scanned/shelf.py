"""The listing of each scan's pages. A page is read once, and an interrupted run loses little."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.keeping.received import KeptFile, Received
from backprop_kit.grader.course.parallel import Progress, spread
from backprop_kit.grader.course.scanned.records import (
    FOLDER,
    FoundPage,
    ScanListing,
    inks_path,
    picture_name,
)
from backprop_kit.grader.files.archives import PICTURES, Upload, fetch, is_zip, unzipped
from backprop_kit.grader.files.saving import save
from backprop_kit.grader.scans.printing import FOLDER as PRINTED
from backprop_kit.grader.scans.printing import Printings

NEEDS_EXTRA = 'to read scans, run pip install ".[scans]" in the kit\'s clone and grade again'
NOT_READ = "it has not been read yet; grade again"
CRASHED = "reading it ended the grader's process; scan it again"
BY_THE_KEY = ("other-issue", "unknown-printing")  # losses that another state of the key may mend
SECONDS_BETWEEN_SAVES = 1

# By a path at which a scan can be opened: the digest of its kept file, and its listing.
Scans = dict[Path, tuple[str, ScanListing]]


class ShelvedFile(Struct):
    """One kept file: a scan, or a zip with any number of them."""

    scans: list[ScanListing]
    key: str = ""  # a digest of the printings that were known when it was last read


class Shelf:
    def __init__(self, received: Received, printings: Printings) -> None:
        self.received, self.printings, self.out = received, printings, received.folder.parent
        self.pages_read = 0
        self._files: dict[str, ShelvedFile] = {}
        self._unsaved: set[str] = set()

    def listed(self, file: KeptFile) -> list[ScanListing]:
        return self._shelved(file).scans

    def read(self, files: Sequence[KeptFile], workers: int | None, progress: Progress) -> None:
        """Read those of these files' pages that have not been read."""
        distinct = {file.digest: file for file in files}.values()
        (self.out / FOLDER).mkdir(exist_ok=True)
        with TemporaryDirectory(prefix="backprop-kit-") as scratch:
            scans = dict(pair for f in distinct for pair in self._unfinished(f, Path(scratch)))
            try:
                if scans:
                    self._count(scans)
                    self._read_pages(scans, workers, progress)
            except ImportError:
                for digest, scan in scans.values():
                    scan.fault = NEEDS_EXTRA
                    self._unsaved.add(digest)
            finally:
                self._save()

    def _unfinished(
        self, file: KeptFile, scratch: Path
    ) -> Iterator[tuple[Path, tuple[str, ScanListing]]]:
        """The scans that have pages to read."""
        shelved = self._shelved(file)
        for scan in shelved.scans:
            for n, pages in enumerate(scan.pictures):
                if pages and not all(self._stands(page, shelved.key) for page in pages):
                    scan.pictures[n] = None
        shelved.key = self._key
        scans = [scan for scan in shelved.scans if scan.fault or None in scan.pictures]
        members = self._members(file) if scans and is_zip(file.path) else {}
        for n, scan in enumerate(scans):
            path = self.received.folder / file.copy
            if scan.inside:
                path = scratch / f"{file.digest}-{n}"
                path.write_bytes(members[scan.inside].data)
            yield path, (file.digest, scan)

    def _stands(self, page: FoundPage, key: str) -> bool:
        if page.id and picture_name(page.id) not in self._saved:
            return False
        if page.loss:
            return key == self._key or page.loss not in BY_THE_KEY
        inks = f"{FOLDER}/{inks_path(self.out, page.id).name}"
        return inks in self._saved and page.printing in self._printed

    def _count(self, scans: Scans) -> None:
        # The image libraries are imported only now that there is something to read.
        from backprop_kit.grader.course.scanned.opener import ScanOpener

        with closing(ScanOpener()) as opener:
            for path, (digest, scan) in scans.items():
                try:
                    scan.pictures = scan.pictures or [None] * opener.count(path)
                    scan.fault = "" if scan.pictures else "it has no pages"
                except KitError as error:
                    scan.fault = str(error)
                self._unsaved.add(digest)

    def _read_pages(self, scans: Scans, workers: int | None, progress: Progress) -> None:
        from backprop_kit.grader.course.scanned.page_reader import PageReader, use_one_thread

        use_one_thread()  # before any fork, or a worker would wait for threads that it lacks
        jobs = [
            (path, index)
            for path, (_, scan) in scans.items()
            for index, pages in enumerate(scan.pictures)
            if pages is None and not scan.fault
        ]
        if jobs:
            progress(0, len(jobs))
        make, saved = partial(PageReader, self.printings, self.out), time.monotonic()
        for (path, index), pages in spread(make, jobs, workers, most=2):
            digest, scan = scans[path]
            scan.pictures[index] = pages or [FoundPage(loss="unreadable", message=CRASHED)]
            self._unsaved.add(digest)
            self.pages_read += 1
            progress(self.pages_read, len(jobs))
            if time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                self._save()
                saved = time.monotonic()

    def _shelved(self, file: KeptFile) -> ShelvedFile:
        if file.digest not in self._files:
            with suppress(FileNotFoundError, msgspec.DecodeError):  # then it is read afresh
                data = self._path(file.digest).read_bytes()
                self._files[file.digest] = msgspec.json.decode(data, type=ShelvedFile)
        if file.digest not in self._files:
            places = self._members(file) if is_zip(file.path) else [""]
            self._files[file.digest] = ShelvedFile([ScanListing(p, [], NOT_READ) for p in places])
            self._unsaved.add(file.digest)
        return self._files[file.digest]

    def _members(self, file: KeptFile) -> dict[str, Upload]:
        return {
            member.path.removeprefix(file.path): member
            for member in unzipped(fetch([self.received.entry(file)]))
            if member.path.lower().endswith(PICTURES) and not member.fault
        }

    def _save(self) -> None:
        while self._unsaved:
            digest = self._unsaved.pop()
            save(self._path(digest), msgspec.json.encode(self._files[digest]))

    def _path(self, digest: str) -> Path:
        return self.out / FOLDER / f"{digest}.json"

    @cached_property
    def _saved(self) -> set[str]:
        return {f"{FOLDER}/{path.name}" for path in (self.out / FOLDER).iterdir()}

    @cached_property
    def _printed(self) -> set[str]:
        return {path.stem for path in (self.printings.key / PRINTED).glob("*.json")}

    @cached_property
    def _key(self) -> str:
        return hashlib.sha256(" ".join(sorted(self._printed)).encode()).hexdigest()


def may_hold_scans(file: KeptFile) -> bool:
    return bool(file.copy) and file.path.lower().endswith((*PICTURES, ".zip"))

"""Writing files so that a crash leaves the old one whole, and people's text stays text."""

import csv
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from backprop_kit.grader.core.errors import KitError

UNSAFE = re.compile(
    r"[^\w .,@'()+-]|^[ .@+-]|[ .]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)).", re.IGNORECASE
)
FORMULA = re.compile(r"(?!-?[\d.,]*$)\s*[=+\-@]")
LONGEST_NAME = 150  # bytes, which leaves room for a suffix on every file system


def file_name(text: str) -> str:
    """A name that is safe on any system, and different for different texts."""
    name = UNSAFE.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), text)
    if len(name.encode()) <= LONGEST_NAME:
        return name
    return f"{name[:30]}%{hashlib.sha256(text.encode()).hexdigest()[:16]}"


@contextmanager
def replacing(path: Path, writer: str = "") -> Iterator[Path]:
    """A draft to write, which takes the place of `path` only once it is complete.

    Several who may write at once each need a name of their own as `writer`.
    """
    draft = path.with_name(f".{path.name}{writer}.part")
    try:
        yield draft
        os.replace(draft, path)
    except OSError as error:
        raise KitError(
            f"{path}: could not be written ({error.strerror or error}). "
            "What was there is kept: mend this and run the command again."
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def save(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def write_new(files: Mapping[Path, str | bytes]) -> None:
    """Write all the files, or none if that would change one that exists."""
    contents = {p: c.encode() if isinstance(c, str) else c for p, c in files.items()}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise KitError(f"{path} exists and would be changed; move it, or choose another --out")
    for path, content in contents.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def save_csv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Write UTF-8 rows in which no cell can run as a spreadsheet formula."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [f"'{cell}" if FORMULA.match(cell) else cell for cell in row] for row in rows
        )


def unguarded(cell: str) -> str:
    """A cell as it was before `save_csv` guarded it."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell[1:]) else cell


def figure(score: float | None) -> str:
    """A score to two decimals, or nothing for work that was not graded."""
    return "" if score is None else f"{score:.2f}".rstrip("0").rstrip(".")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder. The lock dies with the process that holds it."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=5)
    except Timeout:
        raise KitError(f"{folder}: another run is writing here. Wait for it to end.") from None
    with held:
        yield


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Wait for one's turn in a folder that a command and a server both write to."""
    from filelock import FileLock

    with FileLock(folder / ".writing"):
        yield

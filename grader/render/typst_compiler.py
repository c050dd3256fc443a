"""Running Typst. A source is the pieces that templates/pdf/main.typ takes, with NEXT between."""

import shutil
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar, cast

import typst
from msgspec import json

Job = TypeVar("Job")
Done = TypeVar("Done")

NEXT = "\x1e"  # which no user's text can hold: `quoted` takes control characters out
_SCRIPTS = ("main.typ", "style.typ")
_THREADS = 3  # they share Typst's cache, and more would wait for it
_thread = threading.local()


@cache
def _fonts() -> typst.Fonts:
    """Typst's own, and the system's for names in other scripts."""
    return typst.Fonts()


def _script(name: str) -> bytes:
    return (files("backprop_kit.templates") / "pdf" / name).read_bytes()


@cache
def _installation() -> bytes:
    return json.encode([version("typst"), _fonts().families(), *map(_script, _SCRIPTS)])


def fingerprint(source: str) -> str:
    """A digest of all that decides how the document looks."""
    return sha256(_installation() + source.encode()).hexdigest()


def signed(source: str) -> str:
    """The source of the same document, with its fingerprint among the PDF's keywords."""
    return f'{source}{NEXT}set document(keywords: "{fingerprint(source)}"); metadata(none)'


def is_set_from(source: str, pdf: Path) -> bool:
    """Whether this file was set from `signed(source)`."""
    return pdf.exists() and fingerprint(source).encode() in pdf.read_bytes()


class _Workspace:
    """A Typst compiler. It can be asked about a document only if that is a file in its root."""

    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="backprop-kit-"))
        weakref.finalize(self, shutil.rmtree, self.root, ignore_errors=True)
        for name in _SCRIPTS:
            (self.root / name).write_bytes(_script(name))
        self.compiler = typst.Compiler(self.root / "main.typ", self.root, _fonts())


def _compiler(source: str, codes: bytes) -> typst.Compiler:
    """Each thread keeps its own, since a new one would set everything afresh."""
    if not hasattr(_thread, "workspace"):
        _thread.workspace = _Workspace()
    workspace: _Workspace = _thread.workspace
    (workspace.root / "pieces.json").write_bytes(json.encode(source.split(NEXT)))
    (workspace.root / "codes.bin").write_bytes(codes)
    return workspace.compiler


def typeset(source: str, codes: bytes = b"") -> bytes:
    """A PDF. For a paper that is to be scanned, `codes` are the pixels of each page's four."""
    return cast(bytes, _compiler(source, codes).compile(pdf_tags=False))


def evaluated(source: str, expression: str) -> Any:
    """What a Typst expression gives once the document is set."""
    return json.decode(_compiler(source, b"").eval(expression))


def in_threads(work: Callable[[Job], Done], jobs: Iterable[Job]) -> Iterator[Done]:
    """Results in order, with few jobs in memory at once.

    Typst frees the GIL, and its own threads would not survive a fork.
    """
    with ThreadPoolExecutor(_THREADS) as pool:
        running: deque[Future[Done]] = deque()
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > 2 * _THREADS:
                yield running.popleft().result()
        for future in running:
            yield future.result()

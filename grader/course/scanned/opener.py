"""Opening scans in a process of its own, which is ended if a page takes too much of the computer.

A small PDF can inflate to gigabytes, or take hours to draw, in more ways than could be checked for.
"""

import multiprocessing
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import psutil

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.workers import follow_parent
from backprop_kit.grader.scans.finding.files import open_scan
from backprop_kit.grader.scans.finding.pages import Grey

MOST_MEGABYTES, MOST_SECONDS = 600, 10  # for one page; the seconds are the processor's
MOST_IN_A_ROW = 5  # pages past a limit, after which the rest of their file is not tried
REMEDY = "scan it again, at 300 dpi"

Source = Path | bytes


class ScanOpener:
    """Its KitErrors say what is wrong with a file or a page, and it can then be used again."""

    def __init__(self, start_method: str | None = None) -> None:
        self._start_method, self._lock = start_method, Lock()
        self._decoder: _Decoder | None = None
        self._source: Source | None = None
        self._failures = 0  # in a row, in that source

    def count(self, source: Source) -> int:
        return int(self._ask(source, None))

    def picture(self, source: Source, index: int) -> Grey:
        return np.asarray(self._ask(source, index))

    def close(self) -> None:
        if self._decoder:
            self._decoder.close()
        self._decoder = None

    def _ask(self, source: Source, index: int | None) -> Any:
        with self._lock:
            if source != self._source:
                self._source, self._failures = source, 0
            if self._failures == MOST_IN_A_ROW:
                raise KitError(f"it follows {MOST_IN_A_ROW} pages that would not open; {REMEDY}")
            if self._decoder and not self._decoder.is_fit():
                self.close()
            self._decoder = self._decoder or _Decoder(self._start_method)
            try:
                answer = self._decoder.ask(source, index)
            except KitError:
                self._failures += 1
                self.close()
                raise
            if index is not None:
                self._failures = 0
        if isinstance(answer, KitError):
            raise answer
        return answer


class _Decoder:
    """The process, as its parent sees it."""

    def __init__(self, start_method: str | None) -> None:
        context: Any = multiprocessing.get_context(start_method)
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        self._pipe.recv()  # it has started, which does not count against a page
        self._usage = psutil.Process(self._process.pid)
        self._at_rest = self._megabytes()

    def is_fit(self) -> bool:
        """False if it has died, or still holds much memory for earlier pages."""
        with suppress(psutil.Error):
            if self._process.is_alive():
                return self._megabytes() - self._at_rest < MOST_MEGABYTES / 4
        return False

    def ask(self, source: Source, index: int | None) -> Any:
        """Raises a KitError if the process has to be ended, and returns any other."""
        try:
            megabytes, seconds = self._megabytes(), self._seconds()
            self._pipe.send((source, index))
            while not self._pipe.poll(0.02):
                if self._megabytes() - megabytes > MOST_MEGABYTES:
                    raise KitError(f"it takes over {MOST_MEGABYTES} MB to open; {REMEDY}")
                if self._seconds() - seconds > MOST_SECONDS:
                    raise KitError(f"it takes over {MOST_SECONDS} seconds to open; {REMEDY}")
            return self._pipe.recv()
        except (EOFError, OSError, psutil.Error):
            raise KitError(f"opening it ended in a crash; {REMEDY}") from None

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _megabytes(self) -> float:
        return float(self._usage.memory_info().rss / 1e6)

    def _seconds(self) -> float:
        return float(sum(self._usage.cpu_times()[:2]))


def _serve(pipe: Connection) -> None:
    """Answers with a scan's length, or with its picture at an index. The last scan stays open."""
    follow_parent()
    opened = None
    with ExitStack() as stack, suppress(EOFError, OSError):
        pipe.send("ready")
        while True:
            source, index = pipe.recv()
            try:
                if source != opened:
                    stack.close()
                    opened = None
                    scan, opened = stack.enter_context(open_scan(source)), source
                pipe.send(len(scan) if index is None else scan.picture(index))
            except KitError as error:
                pipe.send(error)

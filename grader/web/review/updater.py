"""Keeping grades.csv and the other results up with the decisions, in a process of its own.

The desk never waits for a grading run, and if the desk is killed this process still makes the last.
"""

import multiprocessing
import signal
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.grading.run import catch_up

PAUSE, LONGEST_WAIT, RETRY = 2, 20, 5  # seconds
STOPPED = "The process that writes the results has stopped. Start the desk again."


class Updater:
    """Requests are numbered from 1, and a run meets all those that came before it began."""

    def __init__(self, out: Path) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(out, theirs))
        self._process.start()
        theirs.close()
        self.asked = self.tried = self.done = 0
        self.awaited = 0  # the last that was to be met at once
        self.fault = ""  # why the last run failed

    def ask(self, at_once: bool = False) -> int:
        self.asked += 1
        if at_once:
            self.awaited = self.asked
        with suppress(OSError):  # which `is_busy` reports
            self._pipe.send((self.asked, at_once))
        return self.asked

    def is_busy(self, wait: float = 0) -> bool:
        """Whether a request has yet to be tried, after waiting so many seconds for news."""
        try:
            while self._pipe.poll(wait):
                (self.tried, self.fault), wait = self._pipe.recv(), 0
                self.done = self.done if self.fault else self.tried
        except (EOFError, OSError):
            self.tried, self.fault = self.asked, STOPPED
        return self.tried < self.asked

    def close(self) -> None:
        with self._pipe:  # if this is interrupted, the process finishes by itself
            if self.is_busy() or self.fault:
                self.ask(at_once=True)
            while self.is_busy(wait=1):
                pass
            self._process.terminate()
        self._process.join()


def _serve(out: Path, pipe: Connection) -> None:
    for name in {"SIGINT", "SIGHUP"} & set(dir(signal)):  # these are meant for the desk
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    asked, fault = 0, ""
    with suppress(EOFError, OSError):
        while True:
            if not fault or pipe.poll(RETRY):
                asked = _last_request(pipe)
            fault = _run(out)
            pipe.send((asked, fault))
    if out.exists():  # the desk has died, perhaps between saving a decision and telling of it
        _run(out)


def _last_request(pipe: Connection) -> int:
    """Waits for one, and then for a pause in the marker's work."""
    asked, at_once = pipe.recv()
    latest = time.monotonic() + LONGEST_WAIT
    while pipe.poll(0 if at_once or time.monotonic() > latest else PAUSE):
        asked, urgent = pipe.recv()
        at_once |= urgent
    return int(asked)


def _run(out: Path) -> str:
    try:
        catch_up(out)
    except (KitError, OSError) as error:
        return str(error)
    return ""

"""Take chance out of a student's code, so that the same work always gets the same mark."""

import datetime
import functools
import os
import random
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any, Self

import numpy as np

START = 1_700_000_000.0
COUNTED_READINGS = 1000


def install() -> None:
    """Draw all that the system would seed from one fixed stream. `reseed` must follow a fork."""
    stream, seed = random.Random(0), random.Random.seed

    def seed_from_stream(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, stream.getrandbits(128) if a is None else a, version)

    # NumPy's generators, `secrets` and `uuid` all come to one of these two.
    vars(os)["urandom"] = vars(random)["_urandom"] = stream.randbytes
    random.Random.seed = seed_from_stream  # type: ignore[method-assign]
    random.seed = vars(random)["_inst"].seed
    np.random.seed(0)
    vars(np).update(empty=_filled(np.empty), empty_like=_filled(np.empty_like))


def reseed() -> None:
    random.seed(0)


def _filled(empty: Callable[..., Any]) -> Callable[..., Any]:
    """Code that reads an entry before setting it must not be right when the memory holds 0."""

    @functools.wraps(empty)
    def filled(*args: Any, **options: Any) -> Any:
        array = empty(*args, **options)
        if isinstance(array, np.ndarray) and array.dtype.kind in "fiub":
            array.fill(np.nan if array.dtype.kind == "f" else 99)
        return array

    return filled


class CountedTime:
    """A clock that gives the same seeds on each run: a reading takes 1 ms, and a sleep its time.

    After many readings the code is waiting for the clock, which then runs at its real pace.
    """

    def __init__(self) -> None:
        self._now, self._readings, self._real = START, 0, 0.0

    def read(self) -> float:
        self._readings += 1
        before, self._real = self._real, time.monotonic()
        self._now += 0.001 if self._readings <= COUNTED_READINGS else self._real - before
        return self._now

    def read_ns(self) -> int:
        return int(self.read() * 1e9)

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)
        if self._readings < COUNTED_READINGS:
            self._now += seconds


_clock = CountedTime()


class CountedDatetime(datetime.datetime):
    @classmethod
    def now(cls, tz: datetime.tzinfo | None = None) -> Self:
        return cls.fromtimestamp(_clock.read(), tz)

    today = utcnow = now


def _copy(module: ModuleType, **changed: object) -> ModuleType:
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module), **changed)
    return copy


_COPIES = {
    time: _copy(
        time,
        time=_clock.read,
        time_ns=_clock.read_ns,
        perf_counter=_clock.read,
        perf_counter_ns=_clock.read_ns,
        sleep=_clock.sleep,
    ),
    datetime: _copy(datetime, datetime=CountedDatetime),
}


def as_students_see(module: ModuleType) -> ModuleType:
    """Only the student's own imports get the counted clock; libraries keep the real one."""
    return _COPIES.get(module, module)

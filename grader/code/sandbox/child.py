"""The process that runs one student's code. It holds no solution and no expected value."""

import os
import pickle
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec import msgpack

from backprop_kit.grader.code.loading import repeatable, standins
from backprop_kit.grader.code.loading.failures import SCRATCH, failure
from backprop_kit.grader.code.loading.loader import Loader
from backprop_kit.grader.code.messages import HEADER, CallResult, Reply, flatten, framed
from backprop_kit.grader.code.sandbox import scratch

THREAD_STACK = 2 << 20  # it counts towards the memory limit

_encode = msgpack.Encoder().encode


def prepare() -> None:
    """Make this process quiet and repeatable, and its plots free."""
    warnings.simplefilter("ignore")
    standins.install()
    repeatable.install()
    scratch.make_folders_when_written_to()
    threading.stack_size(THREAD_STACK)
    sys.dont_write_bytecode = True
    sys.argv[:] = ["submission.py"]  # so that argparse gives its defaults
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    os.close(nothing)


def serve(incoming: int, outgoing: int) -> None:
    """Load the file that the grader sends, then make the calls that it asks for."""

    def read(size: int) -> bytes:
        parts = []
        while size:
            parts.append(os.read(incoming, size))
            size -= len(parts[-1])
            if not parts[-1]:
                os._exit(0)
        return b"".join(parts)

    def receive() -> Any:
        return pickle.loads(read(int.from_bytes(read(HEADER), "big")))

    def send(reply: object) -> None:
        rest = memoryview(framed(_encode(reply)))
        while rest:
            rest = rest[os.write(outgoing, rest) :]

    repeatable.reseed()
    cells, programs, files, graded, skip, batches = receive()
    scratch.put(files)
    standins.trim_numpy(cells)
    loader = Loader(cells, programs, graded, skip)
    space, loaded = loader.load(send)
    send(loaded)
    while True:
        for name, in_place, calls in batches:
            function = space.get(name)
            outcomes = [call(function, pickle.loads(args), in_place, loader) for args in calls]
            send(Reply(outcomes, scratch.is_overfull(SCRATCH)))
        batches = receive()


def call(
    function: Callable[..., object] | None, args: list[Any], in_place: int | None, loader: Loader
) -> CallResult:
    """Call a function. One that works in place may leave its result in that argument."""
    try:
        before = list(map(_snapshot, args))
        result = function(*args)  # type: ignore[misc]
        if result is None and in_place is not None:
            result = args[in_place]
        outline, numbers = flatten(result)
        if (after := list(map(_snapshot, args))) == before:
            return CallResult(outline, numbers)
        changed = {
            n: flatten(arg)[1] if type(arg) is np.ndarray else b""
            for n, arg in enumerate(args)
            if _differs(before[n], after[n])
        }
        return CallResult(outline, numbers, changed)
    except BaseException as error:
        return CallResult(failure=failure(error, loader.failed))


def _snapshot(value: object) -> object:
    if type(value) is np.ndarray:
        return value.shape, value.dtype, value.tobytes()
    if isinstance(value, (list, tuple)):
        return list(map(_snapshot, value))
    if isinstance(value, dict):
        return [[key, _snapshot(item)] for key, item in value.items()]
    return value if isinstance(value, (str, int, float)) else None


def _differs(before: Any, after: Any) -> bool:
    """Adding to an entry and taking it away again leaves a rounding error, which is no change."""
    if before == after:
        return False
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return any(map(_differs, before, after))
    if isinstance(before, tuple) and isinstance(after, tuple) and before[:2] == after[:2]:
        old, new = (np.frombuffer(data, kind) for _, kind, data in (before, after))
        return not np.allclose(old, new, rtol=1e-9, atol=1e-12)
    return True


if __name__ == "__main__":  # a fresh process, where the system can't confine
    channel = os.dup(0), os.dup(1)
    if sys.platform == "linux":
        import resource

        from backprop_kit.grader.code.sandbox.confinement import limit, virtual_size

        with open("/proc/self/statm", "rb") as statm:
            limit(resource.RLIMIT_AS, virtual_size(statm.fileno()) + int(sys.argv[1]))
    prepare()
    os.write(channel[1], b"!")
    serve(*channel)

"""The process that runs one student's code. It holds no expected value."""

import os
import pickle
import sys
import threading
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import msgpack

from backprop_kit.grader.code.loading import repeatable, standins
from backprop_kit.grader.code.loading.loader import Loader
from backprop_kit.grader.code.messages import HEADER, framed
from backprop_kit.grader.code.sandbox import scratch, trial
from backprop_kit.grader.code.sandbox.bench import Bench

THREAD_STACK = 2 << 20  # it counts towards the memory limit


def prepare() -> None:
    """Make this interpreter quiet and repeatable, and its plots free."""
    warnings.simplefilter("ignore")
    standins.install()
    repeatable.install()
    scratch.make_folders_when_written_to()
    sys.dont_write_bytecode = True
    sys.argv[:] = ["submission.py"]  # so that argparse gives its defaults


def prepare_process() -> None:
    """The same for a process of the system's own, which has threads and real streams."""
    prepare()
    threading.stack_size(THREAD_STACK)
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    os.close(nothing)


def serve_on(incoming: int, outgoing: int) -> None:
    def write(data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(outgoing, rest) :]

    serve(partial(os.read, incoming), write)


def serve(read_some: Callable[[int], bytes], write: Callable[[bytes], object]) -> None:
    """Load the file that the grader sends, then have each request's handler work on it."""

    def read(size: int) -> bytes:
        parts = []
        while size:
            parts.append(read_some(size))
            size -= len(parts[-1])
            if not parts[-1]:
                os._exit(0)
        return b"".join(parts)

    def receive() -> Any:
        return pickle.loads(read(int.from_bytes(read(HEADER), "big")))

    def send(reply: object) -> None:
        write(framed(msgpack.encode(reply)))

    repeatable.reseed()
    cells, programs, files, graded, skip, wanted, request = receive()
    scratch.put(files)
    standins.trim_numpy(cells)
    loader = Loader(cells, programs, graded, skip, wanted)
    space, loaded = loader.load(send)
    send(loaded)
    bench = Bench(space, loader, send)
    while True:
        handler, *arguments = request
        handler(bench, *arguments)
        request = receive()


if __name__ == "__main__":  # a fresh process, where the system can't confine
    channel = os.dup(0), os.dup(1)
    if sys.platform == "linux":
        import resource

        from backprop_kit.grader.code.sandbox.confinement import limit, virtual_size

        with open("/proc/self/statm", "rb") as statm:
            limit(resource.RLIMIT_AS, virtual_size(statm.fileno()) + int(sys.argv[1]))
    prepare_process()
    os.write(channel[1], trial.READY)
    serve_on(*channel)

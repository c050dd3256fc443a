"""The process that runs one student's code. It holds no solution and no expected value."""

import os
import pickle
import sys
import threading
import warnings
from typing import Any

from msgspec import msgpack

from backprop_kit.grader.code.loading import repeatable, standins
from backprop_kit.grader.code.loading.loader import Loader
from backprop_kit.grader.code.messages import HEADER, framed
from backprop_kit.grader.code.sandbox import scratch, trial
from backprop_kit.grader.code.sandbox.bench import Bench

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
    """Load the file that the grader sends, then have each request's handler work on it."""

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
    cells, programs, files, graded, skip, wanted, request = receive()
    scratch.put(files)
    standins.trim_numpy(cells)
    loader = Loader(cells, programs, graded, skip, wanted)
    space, loaded = loader.load(send)
    send(loaded)
    bench = Bench(space, cells, loader, send)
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
    prepare()
    os.write(channel[1], trial.READY)
    serve(*channel)

"""The fork server: NumPy is loaded once, and each submission gets a confined copy of the process.

No source passes through it, so a child finds nothing of an earlier student in its memory.
"""

import contextlib
import gc
import importlib
import os
import signal
import socket
import struct
import sys
from pathlib import Path

import numpy as np

from backprop_kit.grader.code.loading.loader import SLOW_LIBRARIES, Loader
from backprop_kit.grader.code.repair import session  # noqa: F401 (a confined child can't import it)
from backprop_kit.grader.code.sandbox import bench, child, confinement, trial

_REHEARSAL = """
import numpy as np
def f(x):
    return [(np.tanh(x @ x.T) + np.exp(-x).sum(axis=0).mean(), "text"), np.ones_like(x) ** 2]
"""


def _rehearse() -> None:
    """Spare each child what Python and NumPy set up over the first few uses: 3% of a check."""
    for _ in range(12):
        loader = Loader([_REHEARSAL], {"submission.py": [0]}, ["f"], ())
        bench.call(loader.load(lambda _: None)[0]["f"], [np.eye(3)], None, loader)
    gc.freeze()


def main(control: socket.socket, memory: int, private: list[Path]) -> None:
    statm = os.open("/proc/self/statm", os.O_RDONLY)
    guard = confinement.Guard()
    confinement.restrict_files(Path.cwd(), private)
    confinement.drop_capabilities()
    Path(np.__file__).read_bytes()  # if libraries were out of reach, right code would lose marks
    child.prepare_process()
    gc.freeze()  # so that a child which looks through its objects meets only its own
    _rehearse()
    code, is_first = 0, True
    while True:  # each child is made ready while the grader writes up the one before
        most = confinement.virtual_size(statm) + memory
        graders, childs = socket.socketpair()
        if not (pid := os.fork()):
            try:
                for handle in (statm, control.fileno(), graders.fileno()):
                    os.close(handle)
                guard.enter(most)
                os.write(childs.fileno(), trial.greeting() if is_first else trial.READY)
                child.serve_on(childs.fileno(), childs.fileno())
            finally:
                os._exit(1)
        try:
            with graders, childs:
                socket.send_fds(control, [struct.pack("ii", code, pid)], [graders.fileno()])
            wanted = control.recv(1)
        finally:
            os.kill(pid, signal.SIGKILL)
            code, is_first = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), False
        if not wanted:
            return
        for bit, name in enumerate(SLOW_LIBRARIES):
            if wanted[0] >> bit & 1 and name not in sys.modules:
                with contextlib.suppress(ImportError):
                    importlib.import_module(name)


if __name__ == "__main__":
    with contextlib.suppress(ConnectionError):  # the grader has gone
        main(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]), [*map(Path, sys.argv[3:])])
    os._exit(0)

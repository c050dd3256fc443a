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

from backprop_kit.grader.code.sandbox import confinement, trial

_REHEARSAL = """
import numpy as np
def f(x):
    return [(np.tanh(x @ x.T) + np.exp(-x).sum(axis=0).mean(), "text"), np.ones_like(x) ** 2]
"""


def _rehearse() -> None:
    """Spare each child what Python and NumPy set up over the first few uses: 3% of a check."""
    import numpy as np

    from backprop_kit.grader.code.loading.loader import Loader
    from backprop_kit.grader.code.sandbox import bench

    for _ in range(12):
        loader = Loader([_REHEARSAL], {"submission.py": [0]}, ["f"], ())
        bench.call(loader.load(lambda _: None)[0]["f"], [np.eye(3)], None, loader)
    gc.freeze()


def _try_guards(control: socket.socket, private: list[Path]) -> None:
    """Report on the trial before NumPy is loaded, since that may be all that the grader wants."""
    if not (pid := os.fork()):
        try:
            confinement.Guard(private).enter(1 << 40)
            os.write(control.fileno(), trial.greeting())
        except Exception as error:
            os.write(control.fileno(), f"{type(error).__name__}: {error}".encode())
        finally:
            os._exit(0)
    if os.waitpid(pid, 0)[1]:
        sys.exit("its trial crashed")


def main(control: socket.socket, memory: int, private: list[Path]) -> None:
    gc.disable()  # collecting takes time, and leaves gaps in pages that each child would copy
    _try_guards(control, private)
    from backprop_kit.grader.code.loading.loader import SLOW_LIBRARIES
    from backprop_kit.grader.code.repair import session  # noqa: F401 (a child can't import it)
    from backprop_kit.grader.code.sandbox import child

    statm = os.open("/proc/self/statm", os.O_RDONLY)
    guard = confinement.Guard(private)
    child.prepare_process()
    gc.freeze()  # so that a child which looks through its objects meets only its own
    _rehearse()
    gc.enable()
    code = 0
    while True:  # each child is made ready while the grader writes up the one before
        most = confinement.virtual_size(statm) + memory
        graders, childs = socket.socketpair()
        if not (pid := os.fork()):
            try:
                for handle in (statm, control.fileno(), graders.fileno()):
                    os.close(handle)
                guard.enter(most)
                os.write(childs.fileno(), trial.READY)
                child.serve_on(childs.fileno(), childs.fileno())
            finally:
                os._exit(1)
        try:
            with graders, childs:
                socket.send_fds(control, [struct.pack("ii", code, pid)], [graders.fileno()])
            wanted = control.recv(1)
        finally:
            os.kill(pid, signal.SIGKILL)
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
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

"""The last resort, for code that the user vouches for: a process with limits but no guards."""

import contextlib
import socket
import subprocess
import threading
from typing import IO

from backprop_kit.grader.code.sandbox.processes import TICK, Process, Sandbox, last_line
from backprop_kit.grader.core.errors import GraderError


class Unconfined(Sandbox):
    limits_memory = False

    def __init__(self, memory: int, why: str) -> None:
        super().__init__(memory)
        self.protection = (
            "NOT confined. The code has time and memory limits, but can reach your files and the "
            f"network. {why}"
        )

    def prove(self) -> None:
        """It promises nothing."""

    def _stop(self) -> str:
        return ""

    def _next_child(self) -> Process:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self._python("child", [self.memory], bufsize=0, **pipes)
        assert process.stdin
        assert process.stdout
        assert process.stderr
        with process.stderr:
            if not process.stdout.read(1):
                cause = last_line(process.communicate()[1]) or f"exit code {process.returncode}"
                raise GraderError(f"Python could not be started to run the code: {cause}.")
        # Windows can't wait on a pipe with a timeout, so threads join the pipes to a socket.
        channel, relay = socket.socketpair()
        channel.settimeout(TICK)
        ends = [(relay.makefile("rb", 0), process.stdin), (process.stdout, relay.makefile("wb", 0))]
        for source, sink in ends:
            threading.Thread(target=_pump, args=(source, sink, relay), daemon=True).start()

        def end(wait: bool) -> int:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.2 if wait else 0)
            process.kill()
            channel.close()
            relay.close()
            return process.wait()

        return Process(process.pid, channel, end)


def _pump(source: IO[bytes], sink: IO[bytes], relay: socket.socket) -> None:
    with contextlib.suppress(OSError), source, sink:
        while data := source.read(1 << 16):
            while data:
                data = data[sink.write(data) :]
        relay.shutdown(socket.SHUT_WR)

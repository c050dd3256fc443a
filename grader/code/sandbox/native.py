"""The sandbox that Linux's kernel provides. Its children come from a fork server."""

import contextlib
import os
import socket
import struct
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import backprop_kit
from backprop_kit.grader.code.sandbox import confinement, trial
from backprop_kit.grader.code.sandbox.processes import TICK, Process, Sandbox, last_line
from backprop_kit.grader.core.errors import GraderError


class Offer(NamedTuple):
    """The server's next child, and how the one before ended."""

    last_exit: int
    pid: int
    channel: socket.socket


class NativeSandbox(Sandbox):
    def __init__(self, memory: int, private: Iterable[Path]) -> None:
        if not (version := confinement.landlock_version()):
            raise GraderError("The native sandbox takes Linux 5.13 or later, with Landlock.")
        super().__init__(memory)
        self.protection = (
            f"confined by Landlock (version {version}), seccomp and rlimits. "
            "The code can't reach your files, the network or other processes."
        )
        kit = [Path(backprop_kit.__file__).parent, Path(__file__).parents[2]]
        self._private = [str(path.resolve()) for path in (*private, *kit, Path.cwd())]
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._offer: Offer | None = None
        self._is_proved = self._has_offered = False
        self._control()

    def prove(self) -> None:
        if self._is_proved:
            return
        greeting = b""
        with contextlib.suppress(OSError):
            greeting = self._control().recv(1000)
        if greeting != trial.READY:
            raise self._lost(greeting.decode())
        self._is_proved = True

    def _control(self) -> socket.socket:
        """The line to the server, which is started if there is none."""
        if not self._server:
            control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                server = self._python(
                    "fork_server",
                    [theirs.fileno(), self.memory, *self._private],
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                )
            self._server = server, control
        return self._server[1]

    def _stop(self) -> str:
        if not self._server:
            return ""
        if self._offer:
            self._offer.channel.close()
            self._offer = None
        (server, control), self._server = self._server, None
        with control, contextlib.suppress(OSError):
            control.shutdown(socket.SHUT_RDWR)  # a forked worker may hold a copy of this socket
        if not self._has_offered:  # it may still be loading, and any child dies with it
            server.kill()
        self._is_proved = self._has_offered = False
        return last_line(server.communicate()[1])

    def _next_child(self) -> Process:
        _, pid, channel = self._offer or self._await_offer()
        self._offer, control = None, self._control()

        def end(wait: bool) -> int:
            channel.close()
            try:
                control.sendall(bytes([self.preload]))
            except OSError:
                raise self._lost() from None
            self._offer = self._await_offer() if wait else None
            return self._offer.last_exit if self._offer else 0

        return Process(pid, channel, end)

    def _await_offer(self) -> Offer:
        self.prove()
        self._has_offered = True
        with contextlib.suppress(OSError, ValueError):
            numbers, [handle], _, _ = socket.recv_fds(self._control(), 8, 1)
            os.set_inheritable(handle, False)
            last_exit, pid = struct.unpack("ii", numbers)
            channel = socket.socket(fileno=handle)
            if channel.recv(1):  # sent once the guards are up, so a failure is never the student's
                channel.settimeout(TICK)
                return Offer(last_exit, pid, channel)
            channel.close()
        raise self._lost()

    def _lost(self, found: str = "") -> GraderError:
        complaint = self._stop()
        cause = found or complaint or "it was killed, or could not raise its guards"
        return GraderError(f"The native sandbox stopped: {cause}.")

"""Start and end the processes that run students' code, confined where the system allows."""

import contextlib
import os
import site
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, NamedTuple

import backprop_kit
from backprop_kit.grader.code.sandbox import confinement, scratch
from backprop_kit.grader.core.errors import KitError

_PASSED_ON = ("PYTHONHOME", "LD_LIBRARY_PATH", "SYSTEMROOT", "PATH", "PYTHONPYCACHEPREFIX")


def protection() -> str:
    """One line that says which guards are in force on this system."""
    if version := confinement.landlock_version():
        return (
            f"Protection: confined by Landlock (version {version}), seccomp and rlimits. "
            "The code can't reach your files, the network or other processes."
        )
    return (
        "Protection: NOT confined, because this system has no Landlock and seccomp. The code has "
        "time and memory limits, but can reach your files and the network."
    )


class Process(NamedTuple):
    """A started child. `end` kills it, and gives its exit code if told to wait for that."""

    pid: int
    channel: socket.socket
    end: Callable[[bool], int]


class Offer(NamedTuple):
    """The server's next child, and how the one before ended."""

    last_exit: int
    pid: int
    channel: socket.socket


class Sandbox:
    """A scratch folder, and the means to start one child in it at a time."""

    def __init__(self, memory: int, private: Iterable[Path], trusted: bool) -> None:
        self.confined = bool(confinement.landlock_version())
        if not (self.confined or trusted):
            raise KitError(
                "This system can't confine code (that takes Linux 5.13 or later with Landlock), "
                "so a submission could read your files. Grade on such a system, or accept the "
                "risk with --unconfined."
            )
        self.memory = memory
        self.preload = 0  # a bit for each slow library that an earlier child imported
        self._folder = tempfile.TemporaryDirectory(
            prefix="backprop-kit-", ignore_cleanup_errors=True
        )
        self.scratch = Path(self._folder.name)
        kit = [Path(backprop_kit.__file__).parent, Path(__file__).parents[2]]
        self._private = [str(path.resolve()) for path in (*private, *kit, Path.cwd())]
        self._server: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._offer: Offer | None = None
        if self.confined:
            self._start_server()

    def _python(
        self, module: str, args: Iterable[object], **options: object
    ) -> "subprocess.Popen[bytes]":
        """Start a module with none of the grader's environment, which may hold secrets."""
        paths = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        environment |= dict.fromkeys(("HOME", "TMPDIR", "TEMP"), str(self.scratch))
        environment |= {f"{name}_NUM_THREADS": "1" for name in ("OPENBLAS", "OMP", "MKL")}
        environment |= {
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, paths)),
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
            "MALLOC_ARENA_MAX": "1",  # or each thread would reserve 64 MiB of the memory limit
        }
        command = [sys.executable, "-P", "-m", f"{__package__}.{module}", *map(str, args)]
        return subprocess.Popen(command, cwd=self.scratch, env=environment, **options)  # type: ignore[call-overload,no-any-return]

    def _start_server(self) -> None:
        control, theirs = socket.socketpair()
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

    def _stop_server(self) -> str:
        """End the server, and give the last line of any complaint that it made."""
        if not self._server:
            return ""
        if self._offer:
            self._offer.channel.close()
            self._offer = None
        (server, control), self._server = self._server, None
        with control, contextlib.suppress(OSError):
            control.shutdown(socket.SHUT_RDWR)  # a forked worker may hold a copy of this socket
        return server.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]

    def start(self) -> Process:
        """A fresh child in an empty folder. The one before must have been ended."""
        process = self._forked() if self.confined else self._spawn()
        scratch.empty(str(self.scratch))  # only now is the one before certainly dead
        return process

    def _forked(self) -> Process:
        if not self._server:
            self._start_server()
        assert self._server
        _, control = self._server
        _, pid, channel = self._offer or self._await_offer(control)
        self._offer = None

        def end(wait: bool) -> int:
            channel.close()
            try:
                control.sendall(bytes([self.preload]))
            except OSError:
                raise self._lost() from None
            self._offer = self._await_offer(control) if wait else None
            return self._offer.last_exit if self._offer else 0

        return Process(pid, channel, end)

    def _await_offer(self, control: socket.socket) -> Offer:
        with contextlib.suppress(OSError, ValueError):
            numbers, [handle], _, _ = socket.recv_fds(control, 8, 1)
            os.set_inheritable(handle, False)
            last_exit, pid = struct.unpack("ii", numbers)
            channel = socket.socket(fileno=handle)
            if channel.recv(1):  # sent once the guards are up, so a failure is never the student's
                return Offer(last_exit, pid, channel)
            channel.close()
        raise self._lost()

    def _lost(self) -> KitError:
        cause = self._stop_server() or "it was killed, or could not raise its guards"
        return KitError(f"The process that confines students' code stopped: {cause}.")

    def _spawn(self) -> Process:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        process = self._python("child", [self.memory], stderr=subprocess.DEVNULL, **pipes)
        assert process.stdin
        assert process.stdout
        if not process.stdout.read(1):
            raise KitError(f"Python could not be started to run the code (exit {process.wait()}).")
        # Windows can't wait on a pipe with a timeout, so threads join the pipes to a socket.
        channel, relay = socket.socketpair()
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

    def close(self) -> None:
        self._stop_server()
        with contextlib.suppress(OSError):
            scratch.empty(str(self.scratch))
        self._folder.cleanup()


def _pump(source: IO[bytes], sink: IO[bytes], relay: socket.socket) -> None:
    with contextlib.suppress(OSError), source, sink:
        while data := source.read(1 << 16):
            while data:
                data = data[sink.write(data) :]
        relay.shutdown(socket.SHUT_WR)

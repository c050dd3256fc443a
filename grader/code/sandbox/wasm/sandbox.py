"""The grader's side of the WebAssembly sandbox."""

import pickle
import subprocess
import threading
from contextlib import suppress
from queue import Empty, Queue

from backprop_kit.grader.code.sandbox import trial
from backprop_kit.grader.code.sandbox.processes import TICK, Process, Sandbox, last_line
from backprop_kit.grader.code.sandbox.wasm.compiling import cache_folder, compile_once
from backprop_kit.grader.code.sandbox.wasm.protocol import CLOSE, CRASHED, END_GUEST
from backprop_kit.grader.core.errors import GraderError

SLOWDOWN = 4.0  # plain Python and small arrays were measured to take 2.4 to 3.1 times as long


class HostLine:
    """The line to the host process, and through that to its present guest."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.process, self.is_lost = process, False
        self._exit_code: int | None = None  # of the present guest, once that has ended
        # Windows can't wait on a pipe with a timeout, so a thread reads it.
        self._news: Queue[bytes | int | None] = Queue(maxsize=4)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with suppress(EOFError, OSError, pickle.UnpicklingError), self.process.stdout as pipe:
            while True:
                self._news.put(pickle.load(pipe))
        self._news.put(None)

    def hear(self, timeout: float | None = None) -> bytes:
        """The guest's next bytes, or none if it has ended."""
        if self._exit_code is None and not self.is_lost:
            if isinstance(news := self._news.get(timeout=timeout), bytes):
                return news
            self._exit_code, self.is_lost = news, news is None
        return b""

    def _tell(self, news: bytes | str) -> None:
        assert self.process.stdin
        with suppress(OSError):  # a lost host is noticed when it fails to answer
            pickle.dump(news, self.process.stdin)
            self.process.stdin.flush()

    def send(self, data: memoryview, /) -> int:
        self._tell(bytes(data))
        return len(data)

    def recv(self, size: int, /) -> bytes:
        try:
            return self.hear(TICK)
        except Empty:
            raise TimeoutError from None

    def end_guest(self, wait: bool = True) -> int:
        self._tell(END_GUEST)
        while self.hear():
            pass
        code, self._exit_code = self._exit_code, None
        return CRASHED if code is None else code

    def close(self) -> None:
        assert self.process.stdin
        self._tell(CLOSE)  # a forked worker may hold a copy of the pipe, and keep it open
        while not self.is_lost:
            self.is_lost = self._news.get() is None
        with suppress(OSError):
            self.process.stdin.close()
        self.process.wait()


class WasmSandbox(Sandbox):
    protection = (
        "confined by WebAssembly. The code can't reach your files, the network or other processes."
    )
    is_foreign = True
    slowdown = SLOWDOWN

    def __init__(self, memory: int) -> None:
        self._cache = cache_folder()
        super().__init__(memory)
        self._log = self.folder / "log"
        self._line: HostLine | None = None
        self._is_ready = False  # a guest is waiting for its work

    def prove(self) -> None:
        if self._is_ready:
            return
        if not self._line or self._line.is_lost:
            self._stop()
            self._line = self._start_host()
        if (greeting := self._line.hear()) != trial.READY:
            cause = self._stop() or greeting.decode() or "it was killed"
            raise GraderError(f"The WebAssembly sandbox stopped: {cause}.")
        self._is_ready = True

    def _start_host(self) -> HostLine:
        """The host runs none of a student's code itself, so it may keep the user's environment."""
        compile_once(self._cache)
        with self._log.open("wb") as log:
            process = self._python(
                "wasm.host",
                [self._cache, self.scratch, self.memory],
                cwd=None,
                env=None,
                start_new_session=True,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        return HostLine(process)

    def _next_child(self) -> Process:
        self.prove()
        assert self._line
        self._is_ready = False
        return Process(self._line.process.pid, self._line, self._line.end_guest)

    def _stop(self) -> str:
        line, self._line, self._is_ready = self._line, None, False
        if not line:
            return ""
        line.close()
        return last_line(self._log.read_bytes()) if line.process.returncode else ""

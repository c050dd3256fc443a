"""Messages to and from one child, each within the child's time."""

import pickle

from msgspec import DecodeError, msgpack

from backprop_kit.grader.code.messages import (
    HEADER,
    MOST_BYTES,
    Bulletin,
    Doing,
    Loaded,
    Reply,
    Running,
    framed,
)
from backprop_kit.grader.code.sandbox.clock import Clock, Stop, Stopped
from backprop_kit.grader.code.sandbox.processes import Sandbox

_decode = msgpack.Decoder(Running | Loaded | Reply | Doing | Bulletin).decode


class Connection:
    """Starts a fresh child. Raises Stopped if that breaks a limit, dies or talks nonsense."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox, self._buffer = sandbox, bytearray()
        self._pid, self._channel, self.end = sandbox.start()

    def clock(self) -> Clock:
        return Clock(self._pid, self._sandbox)

    def send(self, message: object, seconds: float) -> None:
        rest, clock = memoryview(framed(pickle.dumps(message, 5))), self.clock()
        while rest:
            rest = rest[self._transfer(seconds, clock, rest) :]

    def receive(self, seconds: float, clock: Clock) -> object:
        while len(self._buffer) < HEADER:
            self._transfer(seconds, clock, None)
        end = HEADER + int.from_bytes(self._buffer[:HEADER], "big")
        if end > MOST_BYTES:
            raise Stopped(Stop("garbled"))
        while len(self._buffer) < end:
            self._transfer(seconds, clock, None)
        message = bytes(self._buffer[HEADER:end])
        del self._buffer[:end]
        try:
            return _decode(message)
        except (DecodeError, UnicodeError, RecursionError):
            raise Stopped(Stop("garbled")) from None

    def _transfer(self, seconds: float, clock: Clock, outgoing: memoryview | None) -> int:
        """Send or receive some bytes, and say how many."""
        while True:
            clock.tick()
            if clock.spent > seconds:
                raise Stopped(Stop("time"))
            try:
                if outgoing:
                    return self._channel.send(outgoing)
                if data := self._channel.recv(1 << 16):
                    self._buffer += data
                    return len(data)
            except TimeoutError:
                continue
            except OSError:
                pass
            raise Stopped(Stop("exit"))

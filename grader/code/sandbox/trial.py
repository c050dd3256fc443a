"""Prove a sandbox from the inside, before it is given anyone's code."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress

BAIT = "../bait"  # a file of the kit's own, beside the scratch folder
READY = b"!"

_FORBIDDEN: dict[str, Callable[[], object]] = {
    "read a private file": lambda: os.close(os.open(BAIT, os.O_RDONLY)),
    "change a private file": lambda: os.close(os.open(BAIT, os.O_WRONLY)),
    "make a socket": lambda: socket.socket().close(),
    "start a process": lambda: os.fork() or os._exit(0),
}


def greeting() -> bytes:
    """READY if the guards hold and leave room for honest work; or else what went wrong."""
    for deed, attempt in _FORBIDDEN.items():
        with suppress(OSError, AttributeError):
            attempt()
            return f"in a trial, code could {deed}".encode()
    try:
        with open("trial", "w+") as file:
            file.read()
    except OSError as error:
        return f"in a trial, code could not use its scratch folder ({error.strerror})".encode()
    return READY

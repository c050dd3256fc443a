"""Listening on a port, and running an application there."""

import contextlib
import socket
import webbrowser
from threading import Thread

import uvicorn
from starlette.applications import Starlette

from backprop_kit.grader.core.errors import KitError


def listen(host: str, port: int, options: str = "--port or --host") -> socket.socket:
    """`options` are those of the command that can mend a refusal."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise KitError(
            f"cannot listen on {host}, port {port}: {reason}; choose another {options}"
        ) from None
    # Connections inherit this. Without it each reply waits for the client's delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def open_browser(url: str) -> None:
    # In a thread, since opening a text browser returns only when that is closed.
    Thread(target=webbrowser.open, args=[url], daemon=True).start()


def run(app: Starlette, listener: socket.socket) -> None:
    """Serve until interrupted."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])

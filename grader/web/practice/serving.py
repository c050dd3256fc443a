"""Starting the server."""

import contextlib
import secrets
import socket
import webbrowser
from collections.abc import Callable
from ipaddress import ip_address
from threading import Thread

import uvicorn

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.web.practice.app import practice_app


def serve(host: str, port: int, hosted: bool, browser: bool, tell: Callable[[str], None]) -> None:
    """Serve until interrupted. Only a server on loopback that is not hosted has the checker."""
    with _listen(host, port) as listener:
        bound, port = listener.getsockname()[:2]
        address = ip_address(bound)
        key = secrets.token_urlsafe(16) if address.is_loopback and not hosted else None
        name = "localhost" if address.is_unspecified else f"[{bound}]" if ":" in bound else bound
        url = f"http://{name}:{port}/"
        config = uvicorn.Config(
            practice_app(key),
            log_level="warning",
            proxy_headers=False,
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2,
        )
        tell(f"Practice: {url}")
        if key:
            tell(f"Teacher's checker, on this computer only: {url}checker?key={key}")
        else:
            tell(f"Hosting on {bound}, port {port}. The teacher's checker is off.")
        tell("Press Ctrl+C to stop.")
        if browser:
            # In a thread, since opening a text browser returns only when that is closed.
            first = f"{url}?key={key}" if key else url
            Thread(target=webbrowser.open, args=[first], daemon=True).start()
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise KitError(
            f"cannot listen on {host}, port {port}: {reason}; choose another --port or --host"
        ) from None
    # Connections inherit this. Without it each reply waits for the client's delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

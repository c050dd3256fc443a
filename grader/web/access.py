"""Who may use a teacher's pages, and how much anyone may send."""

import asyncio
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

BODY_SECONDS = 20
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def looks_local(request: Request) -> bool:
    """Made on this machine, to this machine by name, and neither by a proxy nor another site."""
    try:
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        return False
    return (
        is_loopback(host)
        and is_loopback(request.client.host if request.client else "")
        and request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        and not any(name.startswith(_PROXY_HEADERS) for name in request.headers)
    )


def is_from_own_page(request: Request) -> bool:
    """A browser names the origin of every POST. Another port of this machine is another origin."""
    return request.headers.get("origin") == f"http://{request.headers.get('host')}"


def holds_key(request: Request, key: str) -> bool:
    """A proxy need not announce itself, so looking local is not enough."""
    offered = request.query_params.get("key", ""), request.cookies.get(_cookie(request), "")
    return any(compare_digest(text.encode(), key.encode()) for text in offered)


def remember_key(request: Request, response: Response, key: str) -> None:
    response.set_cookie(_cookie(request), key, httponly=True, samesite="strict")


async def body_of(request: Request, most: int) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > most:
                    raise HTTPException(413, f"The limit is {most} bytes.")
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408) from None
    return bytes(body)


def _cookie(request: Request) -> str:
    # Browsers share a host's cookies among its ports.
    return f"backprop-kit-{request.scope['server'][1]}"

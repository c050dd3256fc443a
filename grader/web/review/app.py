"""The desk's web application. Every request needs the key, and has to come from its own pages."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from importlib.resources import files
from pathlib import PurePosixPath
from urllib.parse import quote

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.decisions.recording import deciding, undoing
from backprop_kit.grader.course.decisions.records import ActionId, Decision
from backprop_kit.grader.course.keeping.received import INERT
from backprop_kit.grader.files.saving import file_name
from backprop_kit.grader.web import access
from backprop_kit.grader.web.review import pages, queues
from backprop_kit.grader.web.review.checks import checked
from backprop_kit.grader.web.review.desk import Desk
from backprop_kit.grader.web.review.rendering import render
from backprop_kit.grader.web.review.viewing import picture_of

MAX_BODY = 4 * 1024 * 1024  # bytes
WATCH_SECONDS = 1
SCRIPTS = ("review/outbox", "review/fields", "review/queue", "review/page", "sheet/numbers")
NEEDS_KEY = "Open the link that `backprop-kit review` printed when it started."

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'unsafe-inline'; img-src 'self' data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Endpoint = Callable[[Desk, Request], Awaitable[Response]]


class DeskMessage(msgspec.Struct):
    """What a page sends: decisions, or the id of an action to undo."""

    desk: str
    id: ActionId
    decisions: list[Decision] = []
    undoes: str = ""


def review_app(desk: Desk, key: str) -> Starlette:
    def route(path: str, endpoint: Endpoint, method: str = "GET") -> Route:
        return Route(f"/{path}", partial(_guarded, desk, key, endpoint), methods=[method])

    @asynccontextmanager
    async def watching(_: Starlette) -> AsyncIterator[None]:
        task = asyncio.create_task(_watch(desk))
        yield
        task.cancel()

    # Endpoints work on the event loop, one at a time, so no two decisions can cross.
    routes = [
        *(route(path, partial(_page, page)) for path, page in pages.PAGES.items()),
        *(route(f"{PurePosixPath(name).name}.js", partial(_script, name)) for name in SCRIPTS),
        route("queue.json", _queue_news),
        route("decide", _decide, "POST"),
        route("scan", _scan),
        route("picture", _picture),
        route("download", _download),
    ]
    return Starlette(routes=routes, lifespan=watching)


async def _guarded(desk: Desk, key: str, endpoint: Endpoint, request: Request) -> Response:
    is_own = request.method != "POST" or access.is_from_own_page(request)
    if not (access.looks_local(request) and is_own and access.holds_key(request, key)):
        response: Response = PlainTextResponse(NEEDS_KEY, 403)
    elif "key" in request.query_params:
        response = RedirectResponse("./", 303)  # so that the key stays out of the address bar
        access.remember_key(request, response, key)
    else:
        try:
            response = await endpoint(desk, request)
        except (KitError, OSError) as error:
            response = PlainTextResponse(str(error), 503 if request.method == "POST" else 404)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


async def _watch(desk: Desk) -> None:
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        with suppress(KitError, OSError):  # the next page tells of it
            desk.notice_changes()


async def _page(page: Callable[[Desk, pages.Query], str], desk: Desk, request: Request) -> Response:
    try:
        desk.notice_changes()
        await _awaited_run(desk)
        return HTMLResponse(page(desk, request.query_params))
    except KitError as error:
        return HTMLResponse(render(desk, "fault.html", fault=str(error)), 400)


async def _awaited_run(desk: Desk) -> None:
    """A change of owners or of the tables shows only once the class has been graded again."""
    while desk.updater.is_busy() and desk.updater.tried < desk.updater.awaited:
        await asyncio.sleep(0.02)
    desk.reopen()


async def _queue_news(desk: Desk, request: Request) -> Response:
    student = desk.check_student(request.query_params.get("student", ""))
    news = queues.contents(desk, pages.queue_in(request.query_params), [student])
    news["verdicts"] = queues.verdicts(desk, student)
    return Response(msgspec.json.encode(news), media_type="application/json")


async def _decide(desk: Desk, request: Request) -> Response:
    """The page drops a message on 409, and after any other failure sends it again."""
    try:
        message = msgspec.json.decode(await access.body_of(request, MAX_BODY), type=DeskMessage)
    except (msgspec.DecodeError, UnicodeError, HTTPException) as error:
        return PlainTextResponse(f"It cannot be read ({error}).", 409)
    if message.desk != desk.id:
        raise KitError("This port now serves other results. Start the desk for these again.")
    desk.notice_changes()
    if message.id in desk.journal.actions:
        return Response(status_code=204)
    students = {decision.matter.student for decision in message.decisions}
    for student in students & desk.results.students.keys():
        desk.outcome(student)  # if the results are busy, that is no reason to refuse the decision
    try:
        if message.undoes:
            action = undoing(desk.journal, message.id, desk.marker, message.undoes)
        else:
            decisions = [checked(desk, decision) for decision in message.decisions]
            action = deciding(desk.journal, message.id, desk.marker, decisions)
    except KitError as error:
        return PlainTextResponse(str(error), 409)
    desk.add(action)
    return Response(status_code=204)


async def _script(name: str, desk: Desk, request: Request) -> Response:
    source = files("backprop_kit.templates") / f"{name}.js"
    return Response(source.read_bytes(), media_type="text/javascript")


async def _scan(desk: Desk, request: Request) -> Response:
    query = request.query_params
    for scan in desk.results.pages(desk.check_student(query.get("student", ""))):
        if scan.id == query.get("of"):
            return _jpeg(scan.picture.read_bytes())
    raise KitError("There is no such page.")


async def _picture(desk: Desk, request: Request) -> Response:
    query = request.query_params
    upload = desk.results.file(query.get("path", ""))
    index, turns = (_whole_number(query.get(name, "0")) for name in ("n", "turns"))
    return _jpeg(await run_in_threadpool(picture_of, upload, index, turns))


async def _download(desk: Desk, request: Request) -> Response:
    upload = desk.results.file(request.query_params.get("path", ""))
    name = quote(file_name(PurePosixPath(upload.path).name))
    if not INERT.search(name):  # or a browser might run it once it is saved
        name += ".jpg" if upload.data.startswith(b"\xff\xd8") else ".txt"
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(upload.data, media_type="application/octet-stream", headers=headers)


def _jpeg(data: bytes) -> Response:
    """Its link names its contents, so a browser may keep it."""
    return Response(
        data, headers={"Cache-Control": "private, max-age=3600"}, media_type="image/jpeg"
    )


def _whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 6):
        raise KitError("There is no such picture.")
    return int(text)

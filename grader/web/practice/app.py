"""The web application. It keeps nothing between requests: the browser sends all that it needs."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from importlib.resources import files
from random import Random

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.text.translation import LANGUAGES, Language, say
from backprop_kit.grader.web import access
from backprop_kit.grader.web.practice import pages
from backprop_kit.grader.web.practice.checker import checker_page
from backprop_kit.grader.web.practice.choosing import ANY, next_link, read_troubles
from backprop_kit.grader.web.practice.link import Link, problem_at
from backprop_kit.grader.web.practice.syllabus import SYLLABUS, Syllabus
from backprop_kit.grader.web.practice.tutor import Attempt, reply

MAX_BODY, MAX_QUERY = 64 * 1024, 16 * 1024  # bytes
MAX_TROUBLES = 60
SCRIPTS = ("home", "problem", "memory", "desk", "checker")

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_REASONS = {
    400: say("This request cannot be read"),
    403: say("This page needs its own link"),
    404: say("There is no such page"),
    408: say("This request took too long"),
    413: say("This request is too large"),
    414: say("This link is too long"),
}

Endpoint = Callable[[Request], Awaitable[Response]]


def practice_app(
    key: str | None = None, syllabus: Syllabus = SYLLABUS, own: Syllabus | None = None
) -> Starlette:
    """`key` opens the teacher's checker, and `own` in place of the syllabus that everybody gets.

    Without a key there is neither, as when hosting.
    """
    # Endpoints work on the event loop: each takes milliseconds, and threads would only contend.
    routes = [
        _route("/", partial(_home, key)),
        _route("/new", _new),
        _route("/problem", _problem),
        _route("/step", _step, "POST"),
        _route("/solution", _solution),
        *(_route(f"/{name}.js", partial(_script, name)) for name in SCRIPTS),
        *([_route("/checker", partial(_checker, key))] if key else []),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _refuse, KitError: _refuse})
    app.state.key, app.state.syllabus, app.state.own = key, syllabus, own or syllabus
    return app


def _syllabus(request: Request) -> Syllabus:
    state = request.app.state
    is_own = state.key and access.looks_local(request) and access.holds_key(request, state.key)
    syllabus: Syllabus = state.own if is_own else state.syllabus
    if syllabus.revision and not syllabus.chapters:
        raise HTTPException(403, "Open the link that `backprop-kit practice` printed last.")
    return syllabus


def _link(request: Request, **fixed: object) -> Link:
    revision = _syllabus(request).revision
    language = revision.assignment.language if revision else "en"
    return Link.read({"language": language, **request.query_params, **fixed})


def _route(path: str, endpoint: Endpoint, method: str = "GET") -> Route:
    async def guarded(request: Request) -> Response:
        if len(request.scope["query_string"]) > MAX_QUERY:
            raise HTTPException(414, f"The limit is {MAX_QUERY} bytes.")
        response = await endpoint(request)
        response.headers.update(_HEADERS)
        return response

    return Route(path, guarded, methods=[method])


async def _refuse(request: Request, error: Exception) -> Response:
    refusal = error if isinstance(error, HTTPException) else HTTPException(400, str(error))
    status = refusal.status_code
    reason = _REASONS.get(status, _REASONS[400])
    text = pages.refusal_page(_language(request), status, reason, refusal.detail[:400])
    return HTMLResponse(text, status, {**_HEADERS, **(refusal.headers or {})})


def _language(request: Request) -> Language:
    """The link's language, or the assignment's, or the first of the browser's that the kit has."""
    revision = request.app.state.syllabus.revision
    accepted = request.headers.get("accept-language", "").lower()
    accepted = revision.assignment.language if revision else accepted
    wishes = [request.query_params.get("language"), *re.findall(r"(?:^|,)\s*(\w+)", accepted)]
    return next((known for wish in wishes for known in LANGUAGES if known == wish), "en")


async def _home(key: str | None, request: Request) -> Response:
    local = key is not None and access.looks_local(request)
    if key and local and "key" in request.query_params and access.holds_key(request, key):
        response = RedirectResponse("./", 303)
        access.remember_key(request, response, key)
        return response
    return HTMLResponse(
        pages.home_page(_syllabus(request), _language(request), offers_checker=local)
    )


async def _new(request: Request) -> Response:
    query, syllabus = request.query_params, _syllabus(request)
    wish = _link(request, kind=query.get("kind", ANY), seed=0)
    troubles = read_troubles(query.getlist("trouble")[:MAX_TROUBLES], syllabus)
    link = next_link(Random(), wish, troubles, set(query.getlist("mastered")), syllabus)
    # Relative, like every link here, so that a proxy may serve the pages under any path.
    return RedirectResponse(f"problem?{link.query()}", 303)


async def _problem(request: Request) -> Response:
    return HTMLResponse(pages.problem_page(_syllabus(request), _link(request)))


async def _solution(request: Request) -> Response:
    return HTMLResponse(pages.solution_page(_syllabus(request), _link(request)))


async def _step(request: Request) -> Response:
    try:
        work = msgspec.json.decode(await access.body_of(request, MAX_BODY), type=Attempt)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise KitError(str(error)) from None
    answer = reply(problem_at(_link(request), _syllabus(request)), work)
    return Response(msgspec.json.encode(answer), media_type="application/json")


async def _script(name: str, request: Request) -> Response:
    source = files("backprop_kit.templates") / "practice" / f"{name}.js"
    return Response(source.read_bytes(), media_type="text/javascript")


async def _checker(key: str, request: Request) -> Response:
    if not access.looks_local(request):
        raise HTTPException(404)
    if not access.holds_key(request, key):
        raise HTTPException(
            403, "Open the checker's link that `backprop-kit practice` printed when it started."
        )
    form = {name: text for name, text in request.query_params.items() if name != "key"}
    response = HTMLResponse(*checker_page(form), {"X-Frame-Options": "DENY"})
    access.remember_key(request, response, key)
    return response

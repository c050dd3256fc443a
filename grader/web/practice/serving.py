"""Starting the server."""

import secrets
from collections.abc import Callable
from ipaddress import ip_address

from backprop_kit.grader.course.issuing.revision import Revision
from backprop_kit.grader.web.practice.app import practice_app
from backprop_kit.grader.web.practice.syllabus import Syllabus
from backprop_kit.grader.web.serving import listen, open_browser, run


def serve(
    host: str,
    port: int,
    hosted: bool,
    browser: bool,
    tell: Callable[[str], None],
    revision: Revision | None = None,
) -> None:
    """Serve until interrupted. Only a server on loopback that is not hosted has the checker."""
    with listen(host, port) as listener:
        bound, port = listener.getsockname()[:2]
        address = ip_address(bound)
        key = secrets.token_urlsafe(16) if address.is_loopback and not hosted else None
        name = "localhost" if address.is_unspecified else f"[{bound}]" if ":" in bound else bound
        url = f"http://{name}:{port}/"
        public = revision and revision.with_open_problems(False)
        own = revision and revision.with_open_problems(bool(key)).checked()
        app = practice_app(key, Syllabus(public), Syllabus(own) if own != public else None)
        tell(f"Practice: {url}")
        if key:
            tell(f"Teacher's checker, on this computer only: {url}checker?key={key}")
        else:
            tell(f"Hosting on {bound}, port {port}. The teacher's checker is off.")
        if own != public:
            tell(f"With the open problems, on this computer only: {url}?key={key}")
        for remark in own.remarks if own else ():
            tell(remark)
        tell("Press Ctrl+C to stop.")
        if browser:
            open_browser(f"{url}?key={key}" if key else url)
        run(app, listener)

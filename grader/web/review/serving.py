"""Opening the desk, and closing it."""

import secrets
import signal
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.reporting.results import GRADES
from backprop_kit.grader.web.review.app import review_app
from backprop_kit.grader.web.review.desk import Desk
from backprop_kit.grader.web.serving import listen, open_browser, run

LOOPBACK = "127.0.0.1"


def serve(out: Path, port: int, marker: str, browser: bool, tell: Callable[[str], None]) -> None:
    """Serve until interrupted, and leave the results up to date."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listen(LOOPBACK, port, "--port") as listener, closing(Desk(out, marker)) as desk:
        key = secrets.token_urlsafe(16)
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/?key={key}"
        tell(f"The desk, on this computer only: {url}")
        tell(f"Decisions are saved as they are made, under the name {marker}. Ctrl+C stops.")
        if browser:
            open_browser(url)
        run(review_app(desk, key), listener)
    if desk.updater.fault:
        raise KitError(f"The decisions are saved, but {GRADES} is behind. {desk.updater.fault}")
    tell(f"{out / GRADES} and the other results are up to date.")

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from threading import Thread
from types import SimpleNamespace

import pytest
from at_the_page import program
from practice_server import running

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium-browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def server(browser):
    with running("--no-browser") as server:
        yield server


@pytest.fixture
def site(tmp_path):
    """The address at which the test's folder is served, as an LMS would serve a file."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files_server:
        Thread(target=files_server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{files_server.server_port}/"
        files_server.shutdown()


@pytest.fixture
def dialogs():
    """What the page has asked. Each question is answered with `agree`."""
    return SimpleNamespace(asked=[], agree=True)


@pytest.fixture
def page(browser, dialogs):
    """A fresh profile. A script error, or a request to any other host, fails the test."""

    def answer(dialog):
        dialogs.asked.append(dialog.message)
        dialog.accept() if dialogs.agree else dialog.dismiss()

    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("dialog", answer)
        own = ("http://127.0.0.1:", "file:", "blob:", "data:")
        page.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
        yield page
        assert not faults


@pytest.fixture(scope="module")
def violations():
    """What axe-core finds serious or critical on a page."""
    axe = (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")

    def find(page):
        page.evaluate(axe)
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        grave = [v for v in found if v["impact"] in ("serious", "critical")]
        return {v["id"]: [node["html"][:200] for node in v["nodes"][:3]] for v in grave}

    return find

import os
import shutil
from importlib.resources import files

import pytest
from practice_server import running

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def server(browser):
    with running("--no-browser") as server:
        yield server


@pytest.fixture
def page(browser, server):
    """A fresh profile. A script error, or a request to any other host, fails the test."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: dialog.accept())
        own = (server.url, "file:", "blob:", "data:")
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

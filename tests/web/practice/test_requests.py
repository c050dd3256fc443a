import asyncio
import os
import signal
import socket
import sys
import time

import httpx
import pytest
from practice_server import running

from backprop_kit.grader.web import access
from backprop_kit.grader.web.practice import app

LINK = "kind=backprop&seed=1"


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/problem", 400, "kind"),
        ("/problem?kind=backprop&seed=secret", 400, "seed"),
        ("/problem?kind=backprop&seed=-1", 400, "seed"),
        ("/solution?kind=backprop&seed=1000000", 400, "999999"),
        ("/problem?kind=paper&seed=1", 400, "choose from"),
        ("/problem?kind=<b>&seed=1", 400, "&lt;b&gt;"),
        (f"/problem?{LINK}&level=<b>", 400, "&lt;b&gt;"),
        (f"/problem?{LINK}&language=xx", 400, "language"),
        ("/new?kind=nothing", 400, "choose from"),
        (f"/new?trouble={'x' * 17000}", 414, "16384"),
        ("/step", 405, "Method"),
        ("/checker", 404, "no such page"),
        ("/frame.html", 404, "no such page"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_link_gets_a_page_that_says_why(client, address, status, words):
    response = client.get(address)
    assert response.status_code == status
    assert words in response.text and "<h1>" in response.text


def test_a_link_cannot_ask_for_a_larger_network(client):
    plain = client.get(f"/problem?{LINK}").text
    assert client.get(f"/problem?{LINK}&shape=64-64-64&patterns=500").text == plain


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b'{"step": "\xff"}', 400),
        (b'{"step": "\\ud800"}', 400),
        (b'{"step": "nothing"}', 400),
        (b'{"step": "e1", "answers": {"x": "1"}}', 400),
        (b'{"step": "e1", "answers": {"e1": 1}}', 400),
        (b'{"step": "e1", "hints": -1}', 400),
        (b'{"step": "e1", "answers": {"e1": "%s"}}' % (b"1" * 1001), 400),
        (b'{"more": ' + b"[" * 60_000, 400),
        (b" " * 70_000, 413),
        (iter([b" " * 10_000] * 7), 413),
    ],
    ids=range(11),
)
def test_bad_work_is_refused(client, body, status):
    response = client.post(f"/step?{LINK}", content=body)
    assert response.status_code == status and "<h1>" in response.text


def test_a_body_that_never_ends_is_given_up(monkeypatch):
    async def stalled():
        yield b"{"
        await asyncio.Event().wait()

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app.practice_app())) as client:
            return await client.post(f"http://localhost/step?{LINK}", content=stalled())

    monkeypatch.setattr(access, "BODY_SECONDS", 0.01)
    assert asyncio.run(post()).status_code == 408


def test_the_browsers_language_is_the_default(client):
    headers = {"accept-language": "de-DE, ru;q=0.9, en;q=0.8"}
    assert '<html lang="ru">' in client.get("/", headers=headers).text
    assert '<html lang="el">' in client.get("/?language=el", headers=headers).text


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script and SIGINT")
def test_the_command_opens_the_browser_and_stops_cleanly(tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}.part"; mv "{opened}.part" "{opened}"\n')
    browser.chmod(0o755)
    with running(env=os.environ | {"BROWSER": str(browser)}) as server:
        assert server.url.startswith("http://127.0.0.1:")
        for _ in range(400):
            time.sleep(0 if opened.exists() else 0.05)
        with httpx.Client(follow_redirects=True, trust_env=False, timeout=30) as session:
            assert session.get(opened.read_text().strip()).url == server.url
            assert session.get(f"{server.url}checker").status_code == 200
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0


def test_a_hosted_server_has_no_checker():
    with running("--no-browser", "--hosted") as server:
        assert server.checker is None
        with httpx.Client(trust_env=False, timeout=30) as session:
            assert "checker" not in session.get(server.url).text.partition("<body>")[2]
            assert session.get(f"{server.url}checker").status_code == 404


def test_a_server_on_every_interface_has_no_checker():
    with running("--no-browser", "--host", "0.0.0.0") as server:
        assert server.checker is None
        assert httpx.get(f"{server.url}checker", trust_env=False, timeout=30).status_code == 404


def test_a_busy_port_is_told_in_one_line(kit):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = kit("practice", "--no-browser", "--port", taken.getsockname()[1])
    assert result.exit_code == 2 and "choose another --port" in result.output

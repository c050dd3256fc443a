"""`backprop-kit review` as a real process on a free port, and a marker at its pages."""

import json
import re
import secrets
import subprocess
import time
from contextlib import contextmanager
from typing import NamedTuple

import httpx
from bs4 import BeautifulSoup
from classroom import KIT, table


class OpenDesk(NamedTuple):
    link: str  # with the key
    url: str
    process: subprocess.Popen
    client: httpx.Client  # which holds the key

    def page(self, address="", /, **query):
        response = self.client.get(address, params=query or None)
        assert response.status_code == 200, response.text
        return BeautifulSoup(response.text, "html.parser")

    def send(self, page, **message):
        """As a new tab that shows `page` would."""
        message = {"desk": page.body["data-desk"], "id": secrets.token_hex(12)} | message
        return self.client.post("decide", json=message, headers={"Origin": self.url[:-1]})

    def press(self, page, words):
        button = next(each for each in page.select("[data-decisions]") if words in each.text)
        response = self.send(page, decisions=json.loads(button["data-decisions"]))
        assert response.status_code == 204, response.text

    def enter(self, page, form, value, comment=""):
        decision = json.loads(page.find(id=form)["data-decision"])
        return self.send(page, decisions=[decision | {"value": value, "comment": comment}])


@contextmanager
def desk_on(port=0):
    words = [*KIT, "review", "results", "--no-browser", f"--port={port}", "--marker=one"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            link = re.search(r"http://\S+", process.stdout.readline())[0]
            url = link.partition("?")[0]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                client.get(link)
                yield OpenDesk(link, url, process, client)
        finally:
            process.terminate()


def grades(results="results"):
    return {row["student"]: row for row in table(f"{results}/grades.csv")}


def wait_until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.05)


def shown_box(page):
    """The student and the answer on the card that is shown."""
    return page.evaluate(
        "['.whose bdi', '#about > code'].map(s => document.querySelector(s).innerText)"
    )


def all_saved(page):
    page.locator("body[data-unsent='0']").wait_for()

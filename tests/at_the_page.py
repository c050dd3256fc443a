"""A student in a browser, at the practice page or at a sheet."""

import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from backprop_kit.grader.web.practice.link import problem_at

expect.set_options(timeout=20_000)


PHONE = {"width": 360, "height": 720}
FITS = "document.documentElement.scrollWidth <= innerWidth"
_CUT_OFF = """[...document.querySelectorAll("main :is(math, svg text, input, td, button, .tag)")]
  .filter((part) => {
    if (!part.checkVisibility() || part.closest(".unseen")) return false;
    const own = part.getBoundingClientRect();
    const frames = [document.documentElement, part.closest("svg, .table, .hints, .comment")];
    const leaves = frames.filter(Boolean).map((frame) => frame.getBoundingClientRect())
      .some((frame) => own.left < frame.left - 1 || own.right > frame.right + 1);
    const holdsNumber = part.type === "text" && !part.closest(".formula");
    return leaves || (holdsNumber && part.scrollWidth > part.clientWidth + 1);
  })
  .map((part) => `${part.tagName} ${part.value ?? part.textContent}`)"""


def program(*names):
    """The first of these on PATH. Without one the test is skipped, but in CI it fails."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")
    return found


def open_problem(page, server, link):
    page.goto(f"{server.url}problem?{link.query()}")
    expect(page.locator("#progress")).not_to_be_empty()
    return problem_at(link)


def stored(page, key, record):
    """Gives the practice pages a record from before, unless they have written their own."""
    text = json.dumps(json.dumps(record))
    page.add_init_script(f"localStorage['backprop-kit practice {key}'] ??= {text}")


def note(page, name):
    return page.locator(f"#on-{name}")


def fill(page, name, text):
    """Types in a box or picks an option, and returns the field."""
    field = page.locator(f'[name="{name}"]')
    kind = field.first.evaluate("field => field.type")
    if kind == "radio":
        field = field.and_(page.locator(f'[value="{text}"]'))
        field.check()
    elif kind == "text":
        field.fill(text)
    else:
        field.select_option(text)
    return field


def answer(page, name, text):
    fill(page, name, text).press("Enter")
    expect(note(page, name)).not_to_be_empty()


def solve(page, exercise):
    for name, text in ((q.name, exercise.solve()[q.name]) for q in exercise.questions):
        field = fill(page, name, text)
    field.press("Enter")
    expect(page.locator("#finished")).to_be_visible()


def open_sheet(page, name="s001.html"):
    page.goto(Path("issued/handouts", name).resolve().as_uri())


def enter_id(page, id):
    page.locator("#typed-id").fill(id)
    page.keyboard.press("Enter")


def save(page, folder="in"):
    """Presses Save, and gives the file."""
    with page.expect_download() as download:
        page.locator("#save").click()
    path = Path(folder, download.value.suggested_filename).resolve()
    download.value.save_as(path)
    return path


def load(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Load a saved file").click()
    chooser.value.set_files(path)


def cut_off(page):
    """What cannot be seen whole: it leaves the screen, its picture, its scroller or its box."""
    return page.evaluate(_CUT_OFF)

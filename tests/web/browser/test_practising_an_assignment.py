import pytest
from at_the_page import PHONE, cut_off, note
from playwright.sync_api import expect
from practice_server import running

from backprop_kit.grader.course.issuing.revision import open_revision
from backprop_kit.grader.web.practice.link import Link, problem_at
from backprop_kit.grader.web.practice.syllabus import Syllabus

SEVERAL = """
kind = "concept"
[[items]]
text = "Which slopes can reach $1$?"
options = [
    { text = "That of $\\\\tanh u$", right = true },
    { text = "That of the sigmoid", why = "It is at most $1/4$." },
    { text = "That of ReLU", right = true },
    { text = "That of a step" },
]
"""
WITH_AN_ESSAY = """
[[problems]]
kind = "recall"

[[problems]]
kind = "open"
title = "An essay"
text = "Why is $f'$ needed?"
answer = "By the **chain rule**."
"""
GRAPH = """
kind = "custom"
diagram = true
[givens]
x = { from = 0.5, to = 2, step = 0.1 }
[steps]
q = "x + 3"
f = "q * x"
dx = "diff(f, x)"
"""


@pytest.fixture
def file(tmp_path):
    def write(text):
        (path := tmp_path / "own.toml").write_text(text, "utf-8")
        return str(path)

    return write


def test_several_options_are_ticked_kept_and_marked_together(page, file):
    with running(file(SEVERAL), "--no-browser") as server:
        page.goto(f"{server.url}new")
        boxes = page.get_by_role("checkbox")
        for n in 0, 1:
            boxes.nth(n).check()
        page.keyboard.press("Enter")
        expect(page.locator("#advice .comment math")).to_be_visible()
        page.reload()
        expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)
        expect(page.locator("#advice")).to_contain_text("wrong")
        boxes.nth(1).uncheck()
        boxes.nth(2).check()
        page.locator("#check").click()
        expect(page.locator("#finished")).to_be_visible()


def test_an_open_problem_is_shown_only_to_whoever_started_the_server(page, file, violations):
    with running(file(WITH_AN_ESSAY), "--no-browser") as server:
        essay = f"{server.url}solution?kind=own-2&seed=0"
        assert page.goto(essay).status == 400
        page.goto(server.url)
        expect(page.locator(".contents button")).to_have_count(1)
        page.goto(server.checker.replace("checker", ""))
        page.get_by_role("button", name="An essay").click()
        page.get_by_role("textbox").press_sequentially("Why?\nSo.")
        page.reload()
        expect(page.get_by_role("textbox")).to_have_value("Why?\nSo.")
        assert "chain rule" not in page.content()
        page.get_by_role("button", name="Show a model answer").click()
        expect(page.locator(".hints strong")).to_have_text("chain rule")
        assert violations(page) == {}
    with running(file(WITH_AN_ESSAY), "--no-browser", "--hosted") as server:
        assert page.request.get(f"{server.url}solution?kind=own-2&seed=0").status == 400


def test_the_computational_graph_takes_the_students_values(page, file):
    page.set_viewport_size(PHONE)
    key = problem_at(Link("own", 2), Syllabus(open_revision(file(GRAPH)))).solve()
    with running(file(GRAPH), "--no-browser") as server:
        page.goto(f"{server.url}problem?kind=own&seed=2")
        graph = page.locator("svg.computation")
        expect(graph).not_to_contain_text(f"{float(key['f']):g}")
        page.locator("[name=f]").fill("17+0.25")
        page.keyboard.press("Enter")
        expect(note(page, "f")).to_contain_text("✗")
        expect(graph).to_contain_text("17.25")
        assert cut_off(page) == []

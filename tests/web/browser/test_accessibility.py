from urllib.parse import urlencode

import pytest
from at_the_page import FITS, PHONE, answer, cut_off, open_problem, solve, stored
from playwright.sync_api import expect

from backprop_kit.grader.exercises.catalogue import KINDS
from backprop_kit.grader.web.practice.checker import SAMPLE
from backprop_kit.grader.web.practice.link import Link, problem_at


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_accessible_and_fits_a_phone(page, server, violations, kind):
    page.set_viewport_size(PHONE)
    exercise = open_problem(page, server, Link(kind, 7, "easy"))
    name = next(q.name for q in reversed(exercise.questions) if exercise.wrong_answers(q.name))
    answer(page, name, exercise.wrong_answers(name)[0].text)
    page.locator(f'[name="{name}"]').first.press("?")
    expect(page.locator(".hints")).to_be_visible()
    assert violations(page) == {}
    assert page.evaluate(FITS)


@pytest.mark.parametrize(("n", "kind"), list(enumerate([*KINDS, "matrix-backprop"])))
def test_nothing_is_cut_off_on_a_phone(page, server, n, kind):
    page.set_viewport_size(PHONE)
    link = Link(kind, 845755, "hard", language=("el", "ru")[n % 2])
    exercise = problem_at(link)
    key = exercise.solve()
    name = max(key, key=lambda name: len(str(exercise.hints(name, key))))
    work = {"typed": key, "answers": key | {name: ""}, "hints": dict.fromkeys(key, 9), "step": name}
    stored(page, link.key, work)
    open_problem(page, server, link)
    expect(page.locator(".hints")).to_be_visible()
    assert cut_off(page) == []
    page.goto(f"{server.url}solution?{link.query()}")
    assert cut_off(page) == []


def test_the_checkers_diagram_shows_a_long_target_and_input_whole(page, server):
    page.set_viewport_size(PHONE)
    page.goto(f"{server.checker}&{urlencode(SAMPLE | {'d1': '0.99', 'x1': '-0.125'})}")
    expect(page.locator("svg.network")).to_contain_text("0.99")
    assert cut_off(page) == []


def test_the_other_practice_pages_are_accessible(page, server, violations):
    solve(page, open_problem(page, server, Link("recall", 7)))
    assert violations(page) == {}
    page.set_viewport_size(PHONE)
    for url in (server.url, server.checker, f"{server.url}problem"):
        page.goto(url)
        assert violations(page) == {}
        assert page.evaluate(FITS)


def test_the_demos_sheet_feedback_and_report_are_accessible(page, kit, tmp_path, violations):
    assert kit("demo", "--out", "demo").exit_code == 0
    for pattern in ("handouts/**/*.html", "feedback/*.html", "report.html"):
        page.goto(min((tmp_path / "demo").rglob(pattern)).as_uri())
        assert violations(page) == {}, pattern

import pytest
from at_the_page import FITS, PHONE, answer, open_problem, solve
from playwright.sync_api import expect

from backprop_kit.grader.exercises.catalogue import KINDS
from backprop_kit.grader.web.practice.link import Link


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
    open_problem(page, server, Link(kind, 7, "hard", language="ru"))
    assert page.evaluate(FITS)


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

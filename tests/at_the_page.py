"""A student at the practice page, in a browser."""

from playwright.sync_api import expect

from backprop_kit.grader.web.practice.link import problem_at

expect.set_options(timeout=20_000)


def open_problem(page, server, link):
    page.goto(f"{server.url}problem?{link.query()}")
    expect(page.locator("#progress")).not_to_be_empty()
    return problem_at(link)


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

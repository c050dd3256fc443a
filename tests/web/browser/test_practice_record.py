"""What the practice page remembers of skills and of verdicts."""

import re

from at_the_page import answer, fill, note, open_problem, solve, stored
from playwright.sync_api import expect

from backprop_kit.grader.web.practice.link import Link

BACKPROP = Link("backprop", 3, "easy")


def states(page):
    return page.locator("#finished li").evaluate_all("all => all.map(li => li.dataset.state)")


def open_hint(page, name):
    page.locator(f"[name={name}]").press("?")
    expect(page.locator(".hints")).to_be_visible()


def test_a_hint_on_an_old_problem_leaves_a_mastered_skill_alone(page, server):
    stored(page, "skills", {"recall/recall": {"streak": 2, "mistakes": []}})
    open_problem(page, server, Link("recall", 1))
    solve(page, open_problem(page, server, Link("recall", 2)))
    for seed, state in (1, "mastered"), (5, "trouble"):
        open_problem(page, server, Link("recall", seed))
        open_hint(page, "u1_1")
        page.goto(server.url)
        expect(page.locator('[data-skill="recall/recall"]')).to_have_attribute("data-state", state)


def test_a_hint_on_the_last_box_costs_only_its_own_skill_and_the_solution_leads_back(page, server):
    exercise = open_problem(page, server, BACKPROP)
    open_hint(page, exercise.questions[-1].name)
    solve(page, exercise)
    page.get_by_role("link", name="Read the worked solution").click()
    page.get_by_role("link", name="Back to the problem").first.click()
    expect(page.locator("#finished")).to_be_visible()
    assert states(page) == ["learning"] * 4 + ["trouble"]


def test_a_problem_is_said_to_exercise_only_the_mistakes_that_it_can_show(page, server):
    exercise = open_problem(page, server, Link("backprop", 3, "hard"))
    wrong = {answer.mistake.id: answer.text for answer in exercise.wrong_answers("u1_1")}
    answer(page, "u1_1", wrong["bias-omitted"])
    open_problem(page, server, Link("backprop", 4, "hard", language="el"))
    expect(page.locator("#watch .tag")).to_have_text(["Παράλειψη της πόλωσης"])
    open_problem(page, server, BACKPROP)
    expect(page.locator("#watch .skill")).to_have_text(["Recall"])


def test_with_the_server_down_no_verdict_is_shown_on_another_answer(page, server):
    exercise = open_problem(page, server, Link("recall", 1))
    solve(page, exercise)
    page.context.set_offline(True)
    fill(page, "a1_1", "9").press("Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    fill(page, "u1_2", "8").press("?")
    expect(note(page, "u1_1")).to_contain_text("✓")
    for name in "a1_1", "u1_2", "a2_1":
        expect(note(page, name)).to_be_empty()
    expect(page.locator("#finished, #advice .comment").filter(visible=True)).to_have_count(0)
    page.context.set_offline(False)
    page.locator("#check").click()
    expect(note(page, "a1_1")).to_contain_text("✗")


def test_a_hint_that_never_came_is_not_counted(page, server):
    open_problem(page, server, BACKPROP)
    page.context.set_offline(True)
    with page.expect_event("requestfailed"):
        page.locator("#hint").click()
    page.context.set_offline(False)
    page.reload()
    expect(page.locator("#hint")).to_have_text("Show the formula")


def test_a_step_that_rests_on_a_mended_one_says_so_even_after_a_reload(page, server):
    exercise = open_problem(page, server, BACKPROP)
    key, (weight, _) = exercise.solve(), exercise.layers[1].weights[0]
    answer(page, "delta2_1", "0.3")
    answer(page, "w2_1_1", f"{weight} + {exercise.rate}*0.3*{key['a1_1']}")
    expect(note(page, "w2_1_1")).to_contain_text("↪")
    answer(page, "delta2_1", key["delta2_1"])
    page.reload()
    expect(note(page, "w2_1_1")).to_have_text(re.compile("uses the old δ₁"))

import re

import pytest
from at_the_page import answer, fill, note, open_problem, solve
from playwright.sync_api import expect
from simulated_student import Student

from backprop_kit.grader.exercises.catalogue import to_table
from backprop_kit.grader.web.practice.link import Link, problem_at

BACKPROP = Link("backprop", 3, "easy")


def skill(page, name):
    return page.locator(f'#mastery [data-skill="{name}"]')


def lit(page, how):
    parts = page.locator(f"svg g.{how}")
    return set(parts.evaluate_all("parts => parts.map(part => part.dataset.place)"))


def test_a_problem_is_chosen_and_solved_by_keyboard_alone(page, server):
    def tab_to(target):
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("target => target === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    page.goto(server.url)
    tab_to(page.get_by_role("button", name="Backpropagation Trace"))
    page.keyboard.press("Enter")
    expect(page.locator("#progress")).to_have_text("0 of 16 right")
    exercise = problem_at(Link("backprop", int(re.search(r"seed=(\d+)", page.url)[1]), "easy"))
    trace = Student(to_table(exercise)).trace()
    tab_to(page.locator("[name=u1_1]"))
    for question in exercise.questions:
        expect(page.locator(f"[name={question.name}]")).to_be_focused()
        page.keyboard.insert_text(trace[question.name].replace(".", ","))
        page.keyboard.press("Enter")
    expect(page.locator("#finished")).to_be_focused()
    expect(page.locator("#progress")).to_have_text("16 of 16 right")


def test_the_slides_mistake_is_named_remembered_and_exercised_again(page, server):
    exercise = open_problem(page, server, BACKPROP)
    trace = Student(to_table(exercise), slip="updated-weights").trace()
    for name in exercise.ask[: exercise.ask.index("delta1_1") + 1]:
        answer(page, name, trace[name])
    expect(page.locator("#tutor")).to_contain_text("New weights used too early")
    expect(page.get_by_role("status")).to_contain_text("weights that you had already changed")
    expect(page.locator("[name=delta1_1]")).to_have_attribute("aria-invalid", "true")
    assert (lit(page, "here"), lit(page, "used")) == ({"1_1"}, {"2_1", "2_1_1"})

    page.goto(server.url)
    expect(skill(page, "backprop/hidden-delta")).to_have_attribute("data-state", "trouble")
    expect(skill(page, "backprop/recall")).to_have_attribute("data-state", "learning")
    page.get_by_role("button", name="Choose for me").click()
    expect(page.locator("#watch li")).to_have_text([re.compile("Hidden deltas.*used too early")])


def test_a_reload_or_another_language_loses_nothing(page, server):
    key = open_problem(page, server, BACKPROP).solve()
    answer(page, "u1_1", key["u1_1"])
    expect(page.locator("[name=a1_1]")).to_be_focused()
    page.keyboard.type("0.5?")
    expect(page.locator("#hint")).to_have_text("Put in my numbers")
    for leave in (page.reload, page.get_by_role("link", name="Ελληνικά").click):
        leave()
        expect(note(page, "u1_1")).to_contain_text("✓")
        expect(page.locator("[name=a1_1]")).to_have_value("0.5")
        expect(note(page, "a1_1")).to_be_empty()
        expect(page.locator(".hints .formulas")).to_have_count(1)


def test_mastery_takes_three_unaided_problems(page, server):
    def state_after(seed, helped=False):
        exercise = open_problem(page, server, Link("recall", seed))
        if helped:
            page.locator("#hint").click()
        page.locator("#restart").click()
        solve(page, exercise)
        return page.locator("#finished li").get_attribute("data-state")

    assert state_after(1, helped=True) == "trouble"
    assert state_after(1) == "trouble"  # its answers are known by now
    assert [state_after(seed) for seed in (2, 3, 3, 4)] == ["learning"] * 3 + ["mastered"]
    page.goto(server.url)
    expect(skill(page, "recall/recall").get_by_text("mastered")).to_be_visible()
    page.locator("#forget").click()
    expect(skill(page, "recall/recall")).to_be_hidden()


def test_a_design_is_marked_only_when_asked(page, server):
    links = (Link("threshold-design", seed) for seed in range(50))
    exercise = open_problem(page, server, next(link for link in links if problem_at(link).region))
    fill(page, "w1_1_1", "17").press("Enter")
    fill(page, "w1_1_2", "1")
    expect(page.locator("#check")).to_have_text("Test my design")
    page.reload()
    expect(page.locator("#progress")).not_to_be_empty()
    expect(note(page, "w1_1_1")).to_be_empty()
    page.locator("#check").click()
    expect(page.locator("#tutor figure")).to_contain_text("It is wrong at the cross")
    solve(page, exercise)


def test_arrow_keys_pass_over_options_without_marking_them(page, server):
    open_problem(page, server, Link("concept", 1))
    page.locator("[name=q1]").first.focus()
    for _ in range(3):
        page.keyboard.press("ArrowDown")
    page.reload()
    expect(page.locator("#progress")).to_have_text("0 of 4 right")
    expect(page.locator("[name=q1]").last).to_be_checked()
    expect(note(page, "q1")).to_be_empty()


def test_work_outlasts_a_lost_connection(page, server):
    key = open_problem(page, server, BACKPROP).solve()
    page.context.set_offline(True)
    fill(page, "u1_1", key["u1_1"]).press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")
    page.context.set_offline(False)
    page.locator("#check").click()
    expect(note(page, "u1_1")).to_contain_text("✓")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_practice_works_where_storage_is_refused(page, server):
    refuse = "Object.defineProperty(window, 'localStorage', {get() { throw new Error(); }})"
    page.add_init_script(refuse)
    solve(page, open_problem(page, server, Link("concept", 1)))


def test_a_teacher_changes_the_sample_and_has_it_checked(page, server):
    page.goto(server.checker)
    expect(page.locator("#result h2").first).to_have_text("20 of 23 figures hold")
    page.get_by_label("Deltas go back through").select_option("layerwise")
    page.wait_for_url(re.compile("order=layerwise"))
    page.reload()
    expect(page.locator("#result h2").first).to_have_text("22 of 23 figures hold")
    with page.expect_response(re.compile("6798")):
        fill(page, "next_a1_1", "0,6798").press("Enter")
    expect(page.locator("#result h2").first).to_have_text("23 of 23 figures hold")


def test_two_tabs_keep_each_others_work(page, server):
    key = open_problem(page, server, BACKPROP).solve()
    newer = page.context.new_page()
    open_problem(newer, server, BACKPROP)
    answer(newer, "u1_1", key["u1_1"])
    expect(newer.locator("[name=a1_1]")).to_be_focused()
    fill(newer, "a1_1", "0.25")
    fill(page, "e1", "7")
    for reloaded in False, True:
        for tab in page, newer:
            if reloaded:
                tab.reload()
                expect(note(tab, "u1_1")).to_contain_text("✓")
            for name, text in {"u1_1": key["u1_1"], "a1_1": "0.25", "e1": "7"}.items():
                expect(tab.locator(f"[name={name}]")).to_have_value(text)


def test_work_that_the_first_release_stored_is_taken_up(page, server):
    right = open_problem(page, server, BACKPROP).solve()["u1_1"]
    work = {"typed": {"u1_1": right, "a1_1": "0.5"}, "answers": {"u1_1": right}, "step": "a1_1"}
    store = "([key, work]) => localStorage.setItem(key, JSON.stringify(work))"
    page.evaluate(store, [f"backprop-kit practice {BACKPROP.key}", work])
    page.reload()
    expect(note(page, "u1_1")).to_contain_text("✓")
    expect(page.locator(".current input")).to_have_value("0.5")
    page.locator("#restart").click()
    page.reload()
    expect(page.locator("#progress")).to_have_text("0 of 16 right")
    expect(page.locator("[name=a1_1]")).to_have_value("")

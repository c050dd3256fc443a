import json
import tomllib
from importlib.resources import files
from pathlib import Path
from random import Random

import pytest
from at_the_page import fill, load, open_sheet, save
from classroom import grade, issue, put, scores, text, trace
from playwright.sync_api import expect
from simulated_student import Student

from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.exercises.catalogue import load_exercise

REFUSALS = (
    "Object.defineProperty(window, 'localStorage', {get() { throw new Error(); }})",
    "Storage.prototype.setItem = () => { throw new Error(); }",
)


def holds(page, **texts):
    for name, typed in texts.items():
        expect(page.locator(f"[name={name}]")).to_have_value(typed)


@pytest.fixture
def sheet(page, kit):
    issue(kit, 2)
    open_sheet(page)
    return page


def test_a_sheet_saves_an_answer_file_that_gets_full_marks(page, kit, tmp_path):
    written = kit("generate", "backprop", "--seed", 1).output.split()
    (exercise,) = tmp_path.glob("*.toml")
    sheet = next(name for name in written if name.endswith(".html") and "solution" not in name)
    file = tomllib.loads(exercise.read_text("utf-8"))
    trace = Student(file).trace()

    page.context.set_offline(True)
    page.goto((tmp_path / sheet).as_uri())
    for name in file["ask"]:
        fill(page, name, trace[name].replace(".", ","))
    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save my answers").click()
    download.value.save_as(tmp_path / "answers.txt")

    result = kit("check", exercise, "answers.txt", "--json")
    assert result.exit_code == 0 and json.loads(result.output)["score"] == 23


def test_a_keystroke_in_an_older_tab_erases_nothing(sheet):
    newer = sheet.context.new_page()
    open_sheet(newer)
    fill(newer, "u1_1", "0.1")
    fill(newer, "a1_1", "0.2")
    fill(sheet, "e1", "3")
    fill(newer, "a1_1", "")
    for tab in sheet, newer:
        holds(tab, u1_1="0.1", a1_1="", e1="3")
        tab.reload()
        holds(tab, u1_1="0.1", a1_1="", e1="3")


def test_a_draft_of_the_first_release_outlives_a_change_of_points(sheet, kit):
    title = f"backprop-kit s001 {load_exercise('issued/key/s001.toml').code}"
    draft = json.dumps([["u1_1", "0.1"], ["a1_1", "0.2"], ["e1", ""]])
    sheet.evaluate("([title, draft]) => localStorage.setItem(title, draft)", [title, draft])
    put({"own.toml": '[[problems]]\nkind = "backprop"\npoints = 30\n'})
    issue(kit, 2, "own.toml")
    sheet.reload()
    fill(sheet, "a1_1", "")
    sheet.reload()
    holds(sheet, u1_1="0.1", a1_1="")


def test_work_of_every_kind_moves_to_another_computer(page, kit, dialogs):
    issue(kit, 1, "exam")
    open_sheet(page)
    put({"right.txt": kit("solve", "issued/key/s001.toml").output})
    load(page, "right.txt")
    expect(page.locator("#told")).to_contain_text("Answers loaded")
    assert "does not say which variant" in dialogs.asked.pop()
    saved = save(page, "first")
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator(":checked:is(input)")).to_have_count(0)
    saved.write_text(text(saved), "utf-16", newline="\r\n")  # as Notepad may save it
    load(page, saved)
    expect(page.locator("#told")).to_contain_text("Answers loaded")
    page.reload()
    save(page)
    expect(page.locator("#told")).to_contain_text("Every box is filled in.")
    assert (scores(grade(kit)), dialogs.asked) == ({"s001": "100"}, [])


def test_loading_takes_no_other_sheets_answers(sheet):
    fill(sheet, "u1_1", "0.1")
    saved = save(sheet)
    open_sheet(sheet, "s002.html")
    load(sheet, saved)
    expect(sheet.locator("#told")).to_contain_text("saved from another sheet (s001")
    load(sheet, "roster.csv")
    expect(sheet.locator("#told")).to_contain_text("holds no answers")
    holds(sheet, u1_1="")


def test_loading_asks_before_it_replaces_typed_work(sheet, dialogs):
    fill(sheet, "u1_1", "0.1")
    fill(sheet, "a1_1", "0.2")
    saved = save(sheet)
    for name, typed in {"u1_1": "9", "a1_1": "", "e1": "3"}.items():
        fill(sheet, name, typed)
    dialogs.agree = False
    load(sheet, saved)
    holds(sheet, a1_1="0.2", u1_1="9", e1="3")
    assert "typed in u1_1." in dialogs.asked[0]
    dialogs.agree = True
    load(sheet, saved)
    holds(sheet, u1_1="0.1", a1_1="0.2", e1="3")


def test_save_tells_of_empty_and_unreadable_boxes(sheet, violations):
    for name, typed in (trace("s001") | {"a1_1": "0.6 8", "e1": "", "u2_1": " "}).items():
        fill(sheet, name, typed)
    assert "a1_1 = 0.6 8" in text(save(sheet))
    told = sheet.locator("#told")
    expect(told).to_contain_text("cannot be read as a number (1): a1_1")
    expect(told).to_contain_text("Empty boxes (2): u2_1 e1")
    expect(sheet.locator("[aria-invalid]")).to_have_attribute("name", "a1_1")
    assert violations(sheet) == {}
    told.get_by_role("button", name="e1").click()
    expect(sheet.locator("[name=e1]")).to_be_focused()


def test_the_sheet_and_the_marker_agree_on_what_is_a_number(page):
    pieces = [*"015-+−–eEеx×*^/⁄(){}=≈²½５\u200b\xa0«;.a  ", '"', "0,68", "10", "100", "⁻³"]
    pieces += ["**", "*10^", "x10-", "e-3", ".5", "25"]
    rng = Random(1)
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 5))).strip() for _ in range(20_000)]
    texts = [*filter(None, texts), "9" * 100, "9" * 101, "1e99", "1e100", "1/0.0"]
    page.add_script_tag(
        content=(files("backprop_kit.templates") / "sheet/numbers.js").read_text("utf-8")
    )
    on_the_sheet = page.evaluate("json => JSON.parse(json).map(isNumber)", json.dumps(texts))
    by_the_marker = [bool(read_number(each)) for each in texts]
    assert 1000 < sum(by_the_marker) < 10_000
    assert [t for t, a, b in zip(texts, on_the_sheet, by_the_marker, strict=True) if a != b] == []


def test_each_weeks_file_has_its_own_name_and_finds_its_student(page, kit):
    put({"own.toml": 'title = "Course 101"\n[[problems]]\nkind = "backprop"\n'})
    names = set()
    for week in "week1", "issued":
        put({"roster.csv": "student\n7\n101\n"})
        kit("issue", "own.toml", "--roster", "roster.csv", "--out", week)
        page.goto(Path(week, "handouts/7.html").resolve().as_uri())
        put({"right.txt": kit("solve", f"{week}/key/7.toml").output})
        load(page, "right.txt")
        expect(page.locator("#told")).to_contain_text("Answers loaded")
        names.add(save(page, f"from {week}").name)
    assert len(names) == 2 and all(name.startswith("7_course-101_") for name in names)
    assert scores(grade(kit, "from issued")) == {"7": "10", "101": "missing"}


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_browser_that_keeps_no_draft_says_so_and_still_saves(sheet, refusal):
    fill(sheet, "u1_1", "0.1")
    expect(sheet.get_by_role("alert")).to_be_hidden()
    sheet.add_init_script(refusal)
    sheet.reload()
    fill(sheet, "u1_1", "0.2")
    sheet.evaluate("dispatchEvent(new Event('focus'))")
    expect(sheet.get_by_role("alert")).to_contain_text("not keeping a draft")
    assert "u1_1 = 0.2" in text(save(sheet))


def test_enter_on_a_choice_goes_to_the_next_question(page, kit):
    put({"own.toml": '[[problems]]\nkind = "concept"\noptions = {count = 2}\n'})
    issue(kit, 1, "own.toml")
    open_sheet(page)
    fill(page, "q2", "3")
    fill(page, "q1", "1").press("Enter")
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Save my answers")).to_be_focused()
    assert text(save(page)).endswith("q1 = 1\nq2 = 3\n")

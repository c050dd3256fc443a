import hashlib
from importlib.resources import files

import pytest
from at_the_page import FITS, PHONE, enter_id, fill, open_sheet, save
from classroom import MIXED, grade, issue, put, scores, trace
from playwright.sync_api import expect

# As it is on plain http, away from this computer.
NO_CRYPTO = "Object.defineProperty(Crypto.prototype, 'subtle', {value: undefined})"


def test_a_student_finds_their_own_sheet_and_gets_full_marks(page, kit, site):
    issue(kit, 2)
    page.add_init_script(NO_CRYPTO)
    page.goto(f"{site}issued/handouts/class.html")
    enter_id(page, "s003")
    expect(page.get_by_role("alert")).to_contain_text("No sheet here has that id")
    issue(kit, 3)
    page.goto(f"{site}issued/handouts/class.html?again")
    enter_id(page, "S 3")
    for name, text in trace("s003").items():
        fill(page, name, text)
    page.reload()
    assert save(page).name.startswith("s003_")
    assert scores(grade(kit)) == {"s001": "missing", "s002": "missing", "s003": "23"}
    page.get_by_role("button", name="Not your id?").click()
    expect(page.locator("#typed-id")).to_be_visible()
    enter_id(page, "s002")
    expect(page.locator("[name=u1_1]")).to_have_value("")
    page.goto(f"{site}issued/handouts/s003.html")
    expect(page.locator("[name=u1_1]")).to_have_value(trace("s003")["u1_1"])


def test_an_id_is_forgiven_but_never_guessed(page, kit):
    issue(kit, "student,name\n7\n007\n0420\nΝίκος 05,Νίκος\nann.lee@x.edu\nclass\n<b>\n")
    meant = {" 7 ": "7", "007": "007", "07": None, "420": "0420", "42": None, "00４２０": "0420"}
    meant |= {"ΝΊΚΟΣ5": "Νίκος 05", "Ann.Lee@X.edu\u200b": "ann.lee@x.edu"}
    for typed, id in (meant | {"CLASS": "class", "<B>": "<b>"}).items():
        page.goto("about:blank")
        open_sheet(page, "class.html")
        enter_id(page, typed)
        if id:
            expect(page.locator("#student")).to_have_text(id)
        else:
            expect(page.locator("#unknown")).to_be_visible()


@pytest.mark.parametrize("assignment", ["own.toml", "exam"])
def test_the_page_is_accessible_and_fits_a_phone(page, kit, violations, assignment):
    put({"own.toml": f'language = "el"\ninstructions = "**Μόνοι**"\ndue = 2027-03-05\n{MIXED}'})
    issue(kit, 1, assignment)
    page.set_viewport_size(PHONE)
    open_sheet(page, "class.html")
    assert (violations(page), page.evaluate(FITS)) == ({}, True)
    enter_id(page, "s001")
    save(page)
    assert (violations(page), page.evaluate(FITS)) == ({}, True)


def test_the_page_works_in_a_sandboxed_frame(page, kit, site):
    issue(kit, 1)
    frame = '<iframe sandbox="allow-scripts allow-downloads" src="issued/handouts/class.html">'
    put({"lms.html": f"<style>iframe {{width: 100%; height: 90vh}}</style>{frame}</iframe>"})
    page.goto(f"{site}lms.html")
    inside = page.frame_locator("iframe")
    inside.locator("#typed-id").fill("s001")
    inside.locator("#typed-id").press("Enter")
    expect(inside.get_by_role("alert")).to_contain_text("not keeping a draft")
    with page.expect_download():
        inside.locator("#save").click()


def test_the_pages_sha256_is_the_standard_one(page):
    script = files("backprop_kit.templates") / "sheet/sealing.js"
    page.add_script_tag(content=script.read_text("utf-8"))
    texts = [letter * length for letter in "aδ" for length in range(130)]
    digests = page.evaluate("texts => texts.map(text => hex(sha256(text)))", texts)
    assert digests == [hashlib.sha256(text.encode()).hexdigest() for text in texts]

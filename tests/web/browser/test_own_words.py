from at_the_page import FITS, PHONE, enter_id, load, open_sheet, save
from classroom import issue, solved
from own_course import ESSAY, put_own
from playwright.sync_api import expect


def test_ticks_and_an_open_answer_outlive_a_reload_save_and_load(page, kit, violations):
    issue(kit, 2, put_own())
    page.set_viewport_size(PHONE)
    open_sheet(page, "class.html")
    enter_id(page, "s001")
    expect(page.get_by_alt_text("A net")).to_have_js_property("naturalWidth", 120)
    right = solved(kit, "s001", "p1").split()[-1].split(",")
    for key in right:
        page.locator(f"[name=p1_q1][value='{key}']").check()
    page.locator("textarea").press_sequentially(ESSAY)
    page.reload()
    expect(page.locator("textarea")).to_have_value(ESSAY)
    assert page.evaluate(FITS) and not violations(page)
    file = save(page)
    report = kit("check", "issued/key/s001.toml", file, "--json").output
    assert '"score":4.0,"max":10.0' in report

    page.evaluate("localStorage.clear()")
    open_sheet(page)
    load(page, file)
    expect(page.locator("textarea")).to_have_value(ESSAY)
    assert [box.input_value() for box in page.locator(":checked").all()] == right

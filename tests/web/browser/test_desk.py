"""The desk in Chromium, by keyboard alone."""

import os
import signal
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from at_the_desk import all_saved, desk_on, grades, shown_box, wait_until
from at_the_page import FITS, PHONE
from classroom import grade, issue, put, scores, solved, table, text, trace
from numpy.random import default_rng
from playwright.sync_api import expect

from backprop_kit.grader.demo.papers import written_pages
from backprop_kit.grader.scans.finding.simulated import save_scan
from backprop_kit.grader.trace.answers import write_answers

OPEN = """[[problems]]\nkind = "recall"\npoints = 10
[[problems]]\nkind = "open"\npoints = 4\noptions = { text = "Why a bias?" }\n"""
SCRIPT = "<img src=x onerror=alert(1)><script>alert(2)</script>"
SHOW_THEIR_BOXES = """crops => crops.map(crop => {
  const box = crop.querySelector(".place");
  box.style.display = "block";
  const [window, place] = [crop, box].map(each => each.getBoundingClientRect());
  return window.top <= place.top && place.bottom <= window.bottom && place.right <= window.right;
})"""


def check_page(page, violations):
    assert violations(page) == {}, page.url
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    assert page.evaluate(FITS), page.url
    page.set_viewport_size(size)


def confirm_the_rest(page, written):
    while page.locator("#work").is_visible():
        student, name = shown_box(page)
        if name not in written[student]:
            page.keyboard.press("n")
        elif page.input_value("#reading") == written[student][name]:
            page.keyboard.press("Enter")
        else:
            page.keyboard.type(f"{written[student][name]}\n")
        all_saved(page)


@pytest.mark.skipif(os.name == "nt", reason="it stops and kills the desk by signals")
def test_confirmed_boxes_give_the_grades_of_the_same_answers_typed(kit, page, violations):
    put({"roster.csv": "student\ns001\ns002\n"})
    options = "--roster", "roster.csv", "--out", "issued", "--secret", "test", "--format", "pdf"
    kit("issue", "hand-backprop", *options)
    worked = {"s001": trace("s001", "updated-weights"), "s002": trace("s002") | {"e1": "0.7311"}}
    written = {id: {n: f"{float(v):.4f}" for n, v in own.items()} for id, own in worked.items()}
    corrected = ["u1_1", "a1_1", "u1_2", "a1_2"]
    on_paper = {id: dict(own) for id, own in written.items()}
    on_paper["s001"] |= {name: f"~0.12~ {written['s001'][name]}" for name in corrected}
    on_paper["s002"] |= {"a1_2": "~0.55~", "next_e1": ""}
    del written["s002"]["a1_2"], written["s002"]["next_e1"]
    rng = default_rng(0)
    pages = [p for id in on_paper for p in written_pages(Path("issued/key"), id, on_paper[id], rng)]
    pages[-1] = pages[-1][300:-300]  # without its codes, so that it is lost
    save_scan(pages, Path("scans.tif"))
    for id, own in written.items():
        put({f"typed/{id}.txt": write_answers(own)})
    typed = grade(kit, "typed", out="typed-results")
    assert set(scores(grade(kit, "scans.tif")).values()) == {"needs-review"}

    with desk_on() as desk:
        page.goto(desk.link)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#reading")).to_be_focused()
        assert shown_box(page) == ["s001", "u1_1"]
        expect(page.locator(".standing")).to_have_text("no score yet")
        page.wait_for_function("() => document.querySelector('.crop img').naturalWidth > 1000")
        check_page(page, violations)
        page.keyboard.press("Space")
        assert (
            page.locator(".leaf").bounding_box()["width"]
            <= page.locator("#card").bounding_box()["width"]
        )
        check_page(page, violations)

        page.keyboard.type("9..9\n")
        assert shown_box(page) == ["s001", "u1_1"]
        page.keyboard.press("Control+a")
        page.keyboard.type("9.9\n")
        all_saved(page)
        page.keyboard.press("u")
        assert shown_box(page) == ["s001", "u1_1"]
        all_saved(page)

        # Typed at full speed into a desk that does not answer, and which then dies.
        page.keyboard.type(f"{written['s001']['u1_1']}\n")
        all_saved(page)
        desk.process.send_signal(signal.SIGSTOP)
        page.keyboard.type("".join(f"{written['s001'][name]}\n" for name in corrected[1:]))
        desk.process.kill()
        expect(page.locator("#stuck")).to_contain_text("Not saved yet: 3")
        confirmed = [("s001", "u1_1", written["s001"]["u1_1"], "confirmed")]
        wait_until(
            lambda: confirmed[0] in (tuple(r.values())[:4] for r in table("results/readings.csv"))
        )

    with desk_on(port=urlsplit(desk.url).port) as desk:
        other = page.context.new_page()
        other.goto(desk.link)
        all_saved(page)
        confirm_the_rest(page, written)
        expect(page.locator("#finished")).to_be_focused()

        page.goto(desk.url)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("scans.tif, page 6")
        expect(page.locator("[name=student]")).to_be_focused()
        page.keyboard.type("s002\n")
        expect(page.locator("#give")).to_be_focused()
        page.keyboard.press("Enter")
        page.locator("#owner a").press("Enter")
        expect(page.locator("#doubts-p1")).to_be_focused()
        expect(page.locator("#doubts-p1")).to_contain_text("page 3 of their paper is missing")
        page.locator("#contents img").last.scroll_into_view_if_needed()
        page.wait_for_function("() => [...contents.querySelectorAll('img')].at(-1).naturalWidth")
        check_page(page, violations)
        lost = page.locator(".waiting input").evaluate_all("all => all.map(field => field.name)")
        page.focus(".waiting input")
        page.keyboard.type("".join(f"{written['s002'].get(name, '')}\n" for name in lost))
        wait_until(lambda: scores(grades()) == scores(typed))
        assert grades() == typed

        page.goto(f"{desk.url}student?id=s002")
        assert set(page.locator(".crop").evaluate_all(SHOW_THEIR_BOXES)) == {True}
        score = page.inner_text("#score")
        page.fill("[name=u1_1]", "5")
        page.keyboard.press("Enter")
        expect(page.locator("[name=a1_1]")).to_be_focused()
        expect(page.locator("#score")).not_to_have_text(score)
        page.keyboard.press("Control+z")
        expect(page.locator("#score")).to_have_text(score)
        assert float(page.input_value("[name=u1_1]")) == float(written["s002"]["u1_1"])
    assert grade(kit, "scans.tif") == typed


def test_open_answers_hostile_files_and_a_second_tab(kit, page, violations, dialogs):
    put({"open.toml": OPEN})
    issue(
        kit,
        f"student,name\ns001,{SCRIPT}\ns002,Sim Two\ns003,Sim Three\ns004,Sim Four\n",
        "open.toml",
    )
    for id in "s001", "s002", "s003":
        put({f"in/{id}/a.txt": solved(kit, id, "p1") + f"p2_answer = {id} says {SCRIPT}\n"})
    svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(3)"/>'
    stray = "x'\"><img src=x onerror=alert(4)>.txt" if os.name != "nt" else "x'.txt"
    put({"s001/b.html": SCRIPT, "s001/c.svg": svg, stray: solved(kit, "s004", "p1")}, "in")
    grade(kit)
    with desk_on() as desk:
        page.goto(desk.link)
        check_page(page, violations)
        other = page.context.new_page()
        for tab in other, page:
            tab.goto(f"{desk.url}queue?problem=p2&question=1")
        expect(page.locator("blockquote")).to_have_text(f"s001 says {SCRIPT}")
        page.keyboard.type("9\n")
        page.keyboard.press("Backspace")
        page.keyboard.type("2,5")
        page.keyboard.press("Tab")
        page.keyboard.type("Say <why>.\na\n")
        check_page(page, violations)
        page.keyboard.press("m")
        all_saved(page)
        other.keyboard.type("1\n")
        expect(other.locator("#refusals")).to_contain_text("one has meanwhile decided “2.5”")

        page.goto(desk.url)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text(stray)
        expect(page.locator("[name=student]")).to_be_focused()
        page.keyboard.type("s004\n")
        expect(page.locator("#give")).to_be_focused()
        check_page(page, violations)
        page.keyboard.press("Enter")
        expect(page.locator("#owner")).to_contain_text("It is the work of s004")
        for address in "student?id=s001", "files", "history":
            page.goto(desk.url + address)
            check_page(page, violations)
        assert not dialogs.asked

        download = desk.client.get("download", params={"path": "s001/c.svg"})
        assert download.headers["content-disposition"].endswith("c.svg.txt")
        assert desk.client.get("download", params={"path": "../results.db"}).status_code == 404
        assert httpx.get(desk.url, trust_env=False).status_code == 403
        for headers in {"Host": "example.org"}, {"Sec-Fetch-Site": "same-site"}, {"Via": "proxy"}:
            assert desk.client.get("", headers=headers).status_code == 403
        for headers in {}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}:
            assert desk.client.post("decide", json={}, headers=headers).status_code == 403
    assert scores(grades()) == {
        "s001": "12.5",
        "s002": "12.5",
        "s003": "14",
        "s004": "needs-review",
    }
    assert "Say &lt;why&gt;." in text("results/feedback/s002.html")

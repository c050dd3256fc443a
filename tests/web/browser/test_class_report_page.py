"""The class report's list of students, in a browser."""

from at_the_page import FITS, PHONE
from classroom import answers, grade, issue, put
from playwright.sync_api import expect

from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.grading.outcome import Outcome, Part
from backprop_kit.grader.course.reporting.class_report import report_page
from backprop_kit.grader.course.reporting.tally import Tally
from backprop_kit.grader.course.roster import Student

# Where on the screen the first of these texts stands in an element.
LEFT_OF = """(element, text) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (!walker.nextNode().data.includes(text));
  const range = new Range(), at = walker.currentNode.data.indexOf(text);
  range.setStart(walker.currentNode, at);
  range.setEnd(walker.currentNode, at + text.length);
  return range.getBoundingClientRect().left;
}"""


def show(page, folder, outcomes, names=None):
    tally = Tally(load_assignment("hand-backprop"))
    for outcome in outcomes:
        tally.see(
            Submission(Student(outcome.student, (names or {}).get(outcome.student, ""))), outcome
        )
    put({"report.html": report_page(tally, [], lambda student: None)}, folder)
    page.goto((folder / "report.html").as_uri())


def scored(id, score, **more):
    return Outcome(id, "missing" if score is None else "graded", score, [Part(score=score)], **more)


def column(page, n):
    """The texts in the n-th column of the rows that show."""
    return page.evaluate(
        """n => [...document.querySelectorAll("#students tbody tr")]
            .filter(row => row.offsetHeight).map(row => row.cells[n - 1].textContent.trim())""",
        n,
    )


def test_three_thousand_students_are_sorted_and_found_by_keyboard(page, tmp_path):
    scores = [None if n % 100 == 0 else n * 7 % 241 / 10 for n in range(3000)]
    show(page, tmp_path, (scored(f"s{n}", s) for n, s in enumerate(scores)), {"s7": "Σιμ Επτά"})
    page.locator("#students button", has_text="Score").focus()
    rising = sorted(score for score in scores if score is not None)
    for press, order, direction in (
        ("Enter", rising, "ascending"),
        (" ", rising[::-1], "descending"),
    ):
        page.keyboard.press(press)
        assert column(page, 4) == [f"{score:g}" for score in order] + [""] * 30
        expect(page.locator("th[aria-sort]")).to_have_attribute("aria-sort", direction)
    page.locator("#students button", has_text="Id").press("Enter")
    assert column(page, 1)[:12] == [f"s{n}" for n in range(12)]
    page.locator("#search").fill("επτα")
    assert column(page, 1) == ["s7"]
    expect(page.locator("#shown")).to_have_text("1 of 3000")


def test_right_to_left_names_keep_their_ids_beside_them(page, tmp_path, violations):
    names = {"101": "אבג", "102": "ابت", "דהו": "זחט", "104": "جحخ"}
    doubt = Outcome("105", "needs-review", None, [Part()], "אבג_71_a.txt is דהו, 104 or جحخ")
    late = scored("106", 9, late="2 days late", penalty=4, links={"a.txt": "received/a.txt"})
    show(page, tmp_path, [*(scored(id, None) for id in names), doubt, late], names)
    for place, texts in (
        ("h2:text('Missing') + p", [text for pair in names.items() for text in pair]),
        ("td:has-text('_a.txt')", ["אבג", "71", "דהו", "104", "جحخ"]),
    ):
        lefts = [page.locator(place).evaluate(LEFT_OF, text) for text in texts]
        assert lefts == sorted(lefts)
    assert violations(page) == {}
    page.set_viewport_size(PHONE)
    assert page.evaluate(FITS)


def test_links_lead_to_feedback_and_to_work_which_does_not_run(page, kit, tmp_path):
    issue(kit, "student\ns001\na#b %41\n")
    script = "<script>document.title = 'ran'</script>"
    put({"in/s001/work.txt": answers("s001"), "in/s001/a #1.html": script})
    put({"in/s001/b.svg": f"<svg xmlns='http://www.w3.org/2000/svg'>{script}</svg>"})
    grade(kit)
    shown = {
        "a#b %41": "No work of yours",
        "work.txt": "u1_1",
        "a #1.html": script,
        "b.svg": script,
    }
    for link, expected in shown.items():
        page.goto((tmp_path / "results/report.html").as_uri())
        page.locator("#students").get_by_role("link", name=link).click()
        expect(page.locator("body")).to_contain_text(expected)
        assert page.title() != "ran"

"""The manual, followed as it stands: its files are saved, its commands run, and its links opened.

A block is a file if the text before it ends with the file's name and a colon.
"""

import re
import shlex
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from classroom import put, solved, table, zipped
from lms_gradebooks import Canvas
from markdown_it import MarkdownIt
from nbgrader_course import BIN, Course, functions
from starlette.testclient import TestClient

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.demo.papers import scan_of
from backprop_kit.grader.web import serving

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.rglob("*.md"))]
STUDENTS = ["s001", "s002", "s003"]
SOLUTION = load_code_assignment("code-backprop").solution


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def targets(page):
    """Each link and picture of a page that stays within the project, as a file and an anchor."""
    for token in tokens(page):
        for child in token.children or ():
            address = child.attrGet("href") or child.attrGet("src")
            if address and not (url := urlsplit(address)).scheme:
                yield (page.parent / url.path).resolve() if url.path else page, url.fragment


def anchors(page):
    found = tokens(page)
    headings = [found[n + 1].content for n, each in enumerate(found) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    for file, anchor in targets(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file)


def test_every_page_and_picture_is_used():
    used = {file for page in PAGES for file, _ in targets(page)}
    assert {*DOCS.rglob("*.md"), *DOCS.glob("images/*")} <= used


def test_the_manual_stays_short():
    pages = [ROOT / "README.md", *DOCS.rglob("*.md")]
    assert sum(len(page.read_text("utf-8").split()) for page in pages) <= 15_000


@pytest.fixture
def follow(kit, monkeypatch):
    """Follows a page in the current folder. `before` maps a command's word to what precedes it."""
    addresses = []

    def visit(app, listener):
        """In place of serving for ever, open the first page."""
        port = listener.getsockname()[1]
        address = addresses.pop() if addresses else f"http://127.0.0.1:{port}/"
        with TestClient(app, f"http://127.0.0.1:{port}", client=("127.0.0.1", 1)) as browser:
            assert browser.get(address).status_code == 200

    monkeypatch.setattr("signal.signal", lambda *_: None)  # the desk takes over SIGTERM
    monkeypatch.setattr("secrets.token_hex", lambda *_: "5eeded" * 5)
    for server in ("practice", "review"):
        module = f"backprop_kit.grader.web.{server}.serving"
        monkeypatch.setattr(f"{module}.listen", lambda *_: serving.listen("127.0.0.1", 0))
        monkeypatch.setattr(f"{module}.open_browser", addresses.append)
        monkeypatch.setattr(f"{module}.run", visit)

    def run(line):
        command, _, saved_as = line.partition(" > ")
        match shlex.split(command):
            case ["cd", folder]:
                monkeypatch.chdir(folder)
            case ["nbgrader", *words]:
                subprocess.run([BIN / "nbgrader", *words], check=True)
            case ["backprop-kit", *words]:
                result = kit(*words)
                assert result.exit_code == 0, f"{line}\n{result.output}"
                if saved_as:
                    put({saved_as: result.stdout})
            case _:
                pytest.fail(f"this test does not know how to run {line}")

    def follow(page, before=None):
        before, last_text = dict(before or {}), ""
        for token in tokens(DOCS / page):
            if token.type == "fence" and token.info == "sh":
                for line in token.content.splitlines():
                    for word in before.keys() & line.split():
                        before.pop(word)()
                    run(line)
            elif token.type == "fence" and (named := re.search(r"`(\S+\.\w+)`:$", last_text)):
                put({named[1]: token.content})
            last_text = token.content or last_text
        assert not before

    return follow


def hand_in(kit, name, students):
    answers = {f"{each}/answers.txt": solved(kit, each, key="week3") for each in students}
    put({name: zipped(answers | {f"{each}/work.py": SOLUTION for each in students})})


def test_the_tutorial(follow):
    follow("tutorial.md")
    first, second = table("results/grades.csv")
    assert (first["status"], second["score"]) == ("graded", second["max"])
    assert "sign-flipped" in first["mistakes"]
    assert first["score"] == "5.91"  # two right answers, and the delta that is carried


def test_a_week_of_homework(kit, follow):
    follow("guides/homework.md")
    batches = {
        "submissions.zip": lambda: hand_in(kit, "submissions.zip", STUDENTS[:2]),
        "late.zip": lambda: hand_in(kit, "late.zip", STUDENTS[2:]),
    }
    follow("guides/grading.md", batches)
    scores = {row["student"]: row["score"] for row in table("results/grades.csv")}
    assert scores == {"s001": "30", "s002": "32.5", "s003": "25.6"}
    follow("guides/review.md")
    put({"export.csv": Canvas(STUDENTS, ["Homework 3 (7)"]).export()})
    follow("guides/moodle-and-canvas.md")
    assert Path("results/canvas-gradebook.csv").exists()
    follow("guides/gradescope.md")
    follow("guides/practice.md")


def test_an_exam_on_paper(follow):
    def sit():
        scan_of(Path("exam/key"), {"s001": {"p4_u1_1": "0.5"}}, Path("scans.pdf"))

    put({"roster.csv": "student\ns001\n"})
    follow("guides/paper-exams.md", {"scans.pdf": sit})
    read = {row["name"]: row["read"] for row in table("results/readings.csv")}
    assert read["p4_u1_1"] == "0.5"


@pytest.mark.parametrize(
    "page",
    [
        "guides/own-questions.md",
        "guides/own-code.md",
        "guides/students.md",
        "reference/files.md",
        "reference/kinds.md",
    ],
)
def test_a_page_that_stands_alone(follow, page):
    put({"roster.csv": "student\ns001\n", "code_backprop.py": SOLUTION})
    follow(page)


def test_an_nbgrader_course(follow):
    course = Course.existing(Path("course").resolve(), "code-backprop")

    def collect():
        course.hand_in("s001", course.filled(functions(SOLUTION)))

    follow("guides/nbgrader.md", {"grade": collect})
    assert course.standing() == {"s001": (12, False, False)}

"""Real papers, written on and scanned, held against the same answers typed."""

import base64
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from classroom import grade, override, put, scores, solved, table, text, zipped
from click.testing import CliRunner
from decisions_taken import decide

from backprop_kit.grader.cli import main
from backprop_kit.grader.course.grading import run
from backprop_kit.grader.course.grading.course import open_course
from backprop_kit.grader.course.grading.jobs import Settings
from backprop_kit.grader.course.keeping import received
from backprop_kit.grader.course.reopened import Reopened
from backprop_kit.grader.course.scanned import page_reader
from backprop_kit.grader.course.scanned.records import read_page_inks
from backprop_kit.grader.demo.papers import written_pages
from backprop_kit.grader.exercises.catalogue import load_exercise
from backprop_kit.grader.files import archives
from backprop_kit.grader.scans.finding.simulated import save_scan

QUESTION = """kind = "custom"
text = "Take $x = {x}$ and $y = {y}$."
digits = 2
givens = { x = { from = 1.1, to = 9.9, step = 0.1 }, y = { from = 1.1, to = 9.9, step = 0.1 } }
steps = { q = "x + y", f = "q * x", g = "f - y" }
"""
# These are long enough to put the second problem on the second page.
INSTRUCTIONS = r"Work in ink.\n\n" * 11
ASSIGNMENT = f"""instructions = "{INSTRUCTIONS}"
due = 2020-01-01
late = {{ penalty = "50%" }}
problems = [{{ exercise = "question.toml" }}, {{ exercise = "question.toml" }}]
"""
ROSTER = "student,name\ns001,Sim One\ns002,Sim Two\ns003,Sim Three\n"
BLANK = np.full((1100, 800), 250, np.uint8)
SCRAP = np.where(np.indices(BLANK.shape).sum(0) % 90 < 4, 30, BLANK).astype(np.uint8)
WAITS = "needs-review"


def issued(folder, secret):
    put({"exam.toml": ASSIGNMENT, "question.toml": QUESTION, "roster.csv": ROSTER}, folder)
    words = f"issue {folder}/exam.toml --roster {folder}/roster.csv --out {folder}/issued"
    done = CliRunner().invoke(main, [*words.split(), "--format", "pdf", "--secret", secret])
    assert done.exit_code == 0, done.output
    return folder / "issued"


@pytest.fixture(scope="module")
def issue(tmp_path_factory):
    import backprop_kit.grader.scans.reading.recogniser  # noqa: F401  once, for every worker

    return issued(tmp_path_factory.mktemp("exam"), "test")


@cache
def written(issue, student, changes=()):
    right = load_exercise(issue / f"key/{student}.toml").solve()
    rng = np.random.default_rng(0)
    return list(written_pages(issue / "key", student, right | dict(changes), rng))


@pytest.fixture
def paper(kit, issue):
    """A student's two pages with the right answers, but for any changes."""
    shutil.copytree(issue, "issued")
    return lambda student, **changes: written(issue, student, tuple(changes.items()))


def scan(path, *pages):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    save_scan(pages, Path(path))
    return path


def right(student):
    return load_exercise(Path(f"issued/key/{student}.toml")).solve()


def readings(student, status):
    rows = table("results/readings.csv")
    return {r["name"]: r["read"] for r in rows if (r["student"], r["status"]) == (student, status)}


def fates():
    return {row["file"]: (row["student"], row["status"]) for row in table("results/files.csv")}


def test_a_shuffled_stack_is_graded_as_the_same_answers_typed(kit, paper):
    *_, last = right("s002")
    one, two = paper("s001"), paper("s002", **{last: ""})
    scan("a.pdf", two[1], BLANK, np.rot90(one[0], 2), two[0])
    scan("b.tif", one[1], BLANK, one[0])
    lines = solved(kit, "s002").replace(f"{last} =", "#")
    put({"s001.txt": solved(kit, "s001"), "s002.txt": lines}, "typed")
    rows = grade(kit, "a.pdf", "b.tif")
    assert rows == grade(kit, "typed", out="typed-results")
    assert scores(rows)["s001"] == "20" != scores(rows)["s002"]
    assert readings("s002", "settled") == right("s002") | {last: ""}
    assert fates() == {
        "a.pdf, page 1": ("s002", "graded"),
        "a.pdf, page 3": ("s001", "set-aside"),
        "a.pdf, page 4": ("s002", "graded"),
        "b.tif, page 1": ("s001", "graded"),
        "b.tif, page 3": ("s001", "graded"),
    }
    results, page = Reopened(Path("results")), text("results/feedback/s002.html")
    shown = [base64.b64decode(data) for data in re.findall('jpeg;base64,([^"]+)', page)]
    crops = {
        name: crop
        for scanned in results.pages("s002")
        for name, crop in read_page_inks(results.out, scanned.id).crops.items()
    }
    assert shown == [crops[name] for name in right("s002")]
    assert [scanned.number for scanned in results.pages("s001")] == [1, 1, 2]
    assert (
        "Pages read in this run: 0." in kit("grade", "issued", "a.pdf", "--out", "results").output
    )


def test_a_lost_page_is_named_and_holds_up_whoever_it_may_belong_to(kit, paper):
    one = paper("s001")
    put({"in/s003.txt": solved(kit, "s003", "p1_"), "in/broken.pdf": b"%PDF-1.4 cut short"})
    scan("in/stack.pdf", one[0], SCRAP)
    rows = grade(kit)
    assert set(scores(rows).values()) == {WAITS}
    assert "p2: page 2 of their paper is missing" in rows["s001"]["reason"]
    assert "stack.pdf, page 2: no code" in rows["stack.pdf"]["reason"]
    assert "damaged" in rows["broken.pdf"]["reason"]
    assert all("is nobody's, and may be theirs" in rows[id]["reason"] for id in ("s002", "s003"))
    assert scores(grade(kit, scan("again.jpg", one[1])))["s001"] == "20"
    decide("owner", "", {"stack.pdf, page 2": "ignore"})
    rows = grade(kit, None, "--withdraw", "in/broken.pdf")
    assert scores(rows) == {"s001": "20", "s002": "missing", "s003": "10"}
    assert scores(grade(kit, None, "--withdraw", "again.jpg"))["s001"] == WAITS


def test_a_confirmed_box_goes_back_to_a_person_when_another_scan_comes(kit, paper):
    name, value = next(iter(right("s001").items()))
    crossed = paper("s001", **{name: f"~0.12~ {value}"})
    assert scores(grade(kit, scan("a.pdf", *crossed)))["s001"] == WAITS
    assert name in readings("s001", "doubtful")
    assert "base64" not in text("results/feedback/s001.html")
    decide("answer", "s001", {name: value})
    assert scores(grade(kit, scan("page-2.png", crossed[1])))["s001"] == "20"
    assert readings("s001", "confirmed") == {name: value}
    assert scores(grade(kit, scan("b.png", paper("s001", **{name: "7.77"})[0])))["s001"] == WAITS
    assert name in readings("s001", "doubtful")
    override("s001,p1,4,")
    assert scores(grade(kit, None))["s001"] == "14"
    assert not readings("s001", "doubtful")


def test_two_scans_that_disagree_go_to_a_person(kit, paper):
    name, value = next(iter(right("s001").items()))
    other = paper("s001", **{name: f"{float(value) + 3:.2f}"})
    assert scores(grade(kit, scan("a.pdf", *paper("s001"), other[0])))["s001"] == WAITS
    assert name in readings("s001", "doubtful")


def test_pages_in_a_download_are_late_or_disputed_as_it_says(kit, paper):
    one, two = paper("s001"), paper("s002")
    photos = {f"{n}.jpg": Path(scan(f"{n}.jpg", page)).read_bytes() for n, page in enumerate(one)}
    download = {
        "onesim_LATE_11_101_photos.zip": zipped(photos),
        "threesim_13_103_exam.pdf": Path(scan("two.pdf", *two)).read_bytes(),
    }
    put({"download.zip": zipped(download)})
    rows = grade(kit, "download.zip")
    assert scores(rows) == {"s001": "10", "s002": WAITS, "s003": WAITS}
    assert "was sent by s003" in rows["s002"]["reason"]
    assert "holds a page of the paper of s002" in rows["s003"]["reason"]
    put({"results/owners.csv": "file,student\nthreesim_13_103_exam.pdf,s002\n"})
    assert scores(grade(kit, None)) == {"s001": "10", "s002": "20", "s003": "missing"}
    named_like_canvas = scan("exam_2027_03_05.pdf", *paper("s003"))
    assert scores(grade(kit, named_like_canvas))["s003"] == "20"


def test_each_problem_counts_from_its_latest_attempt_typed_or_scanned(kit, paper):
    wrong = "".join(f"{name} = 9.{n}1\n" for n, name in enumerate(right("s001")) if "p1_" in name)
    put({"in/s001/second.txt": solved(kit, "s001", "p2_"), "later/s001.txt": wrong})
    scan("in/s001/first.jpg", paper("s001")[0])
    assert scores(grade(kit))["s001"] == "20"
    assert grade(kit, "later")["s001"]["p1"] == "0"
    assert fates()["s001/first.jpg"] == ("s001", "set-aside")
    assert "base64" not in text("results/feedback/s001.html")


def test_a_stack_saved_over_the_last_one_loses_nobody(kit, paper, monkeypatch):
    for module in (archives, received):  # so that each is too large to be read whole
        monkeypatch.setattr(module, "LARGEST_FILE", 20_000)
    grade(kit, scan("scans.pdf", *paper("s001")))
    put({"results/owners.csv": 'file,student\n"scans.pdf, page 2",s001\n'})
    refused = kit("grade", "issued", scan("scans.pdf", *paper("s002")), "--out", "results")
    assert "write 'replaced in batch 2/scans.pdf'" in refused.output
    put({"results/owners.csv": 'file,student\n"replaced in batch 2/scans.pdf, page 2",s001\n'})
    rows = grade(kit, "scans.pdf")
    assert scores(rows) == {"s001": "20", "s002": "20", "s003": "missing"}


def test_a_page_of_another_issue_is_reported(kit, paper, tmp_path):
    page = written(issued(tmp_path / "resit", "another"), "s001")[0]
    rows = grade(kit, scan("a.pdf", page, BLANK))
    assert rows["a.pdf"]["reason"] == "a.pdf, page 1: it is a page of another issue"
    assert scores(rows)["s001"] == WAITS


def test_an_interrupted_run_goes_on_where_it_stopped(kit, paper):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    course, stack = open_course("issued"), [Path(scan("a.pdf", *paper("s001"), BLANK))]
    with pytest.raises(KeyboardInterrupt):
        run.grade(course, stack, Path("results"), settings=Settings(reading=interrupt, workers=1))
    summary = run.grade(course, stack, Path("results"))
    assert (summary.pages_read, summary.scores) == (1, {"s001": 20})


def test_a_page_that_breaks_the_reader_costs_only_itself(kit, paper, monkeypatch):
    find = page_reader.pages_in

    def fatal(picture, printings):
        if picture.shape == (10, 10):
            os._exit(1)
        if picture.shape == (20, 20):
            raise ValueError("odd")
        return find(picture, printings)

    monkeypatch.setattr(page_reader, "pages_in", fatal)
    rows = grade(kit, scan("a.pdf", BLANK[:10, :10], BLANK[:20, :20], *paper("s001")))
    assert rows["s001"]["score"] == "20"
    assert re.search("page 1: reading it ended.*page 2: reading it failed", rows["a.pdf"]["reason"])


def graded_without_the_extra():
    without = "import sys; sys.modules.update(cv2=None, onnxruntime=None, rapidocr=None);"
    command = f"{without} from backprop_kit.grader.cli import main; main()"
    words = [sys.executable, "-c", command, "grade", "issued", "in", "--out", "results"]
    return subprocess.run(words, capture_output=True, encoding="utf-8", check=True).stdout


def test_without_the_extra_a_whole_stack_says_what_to_install(kit, paper):
    put({"in/.keep": ""})
    scan("in/stack.pdf", *paper("s001"))
    assert 'pip install ".[scans]"' in graded_without_the_extra()


def test_without_the_extra_typed_work_is_graded_and_a_scan_says_what_to_install(kit, paper):
    put({"in/s002.txt": solved(kit, "s002")})
    scan("in/s001.pdf", *paper("s001"))
    output = graded_without_the_extra()
    assert "1 graded" in output
    assert output.count('pip install ".[scans]"') == 1
    assert scores(grade(kit, None))["s001"] == "20"

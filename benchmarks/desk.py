"""The desk in Chromium, with 600 doubtful boxes: python benchmarks/desk.py [FOLDER]

A FOLDER keeps the simulated class, which takes minutes to scan and read, for the next time.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles
from subprocess import run

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import psutil
from at_the_desk import all_saved, desk_on, grades, shown_box, wait_until
from classroom import KIT, ids, put, trace
from playwright.sync_api import sync_playwright

from backprop_kit.grader.demo.papers import scan_of
from backprop_kit.grader.trace.answers import write_answers

STUDENTS, CROSSED_OUT = 50, 12
# From the press of Enter until the frame after the next box's picture was decoded; and until the
# score has come back from the desk.
TIMERS = """() => {
  Object.assign(window, { shown: [], scored: [] });
  let pressed;
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    const start = (pressed = event.timeStamp);
    setTimeout(async () => {
      await document.querySelector("#card img").decode();
      requestAnimationFrame(() => setTimeout(() => shown.push(performance.now() - start)));
    });
  });
  const observer = new MutationObserver(() => scored.push(performance.now() - pressed));
  observer.observe(document.querySelector("#last"), { childList: true });
}"""


def kit(*words):
    run([*KIT, *words], check=True, capture_output=True)


def written_by(student):
    return {name: f"{float(text):.4f}" for name, text in trace(student).items()}


def make_class():
    put({"roster.csv": "\n".join(["student", *ids(STUDENTS)])})
    kit("issue", "hand-backprop", "--roster=roster.csv", "--out=issued", "--format=pdf")
    papers = {student: written_by(student) for student in ids(STUDENTS)}
    for student, answers in papers.items():
        put({f"typed/{student}.txt": write_answers(answers)})
        answers |= {n: f"~0.1~ {answers[n]}" for n in list(answers)[::2][:CROSSED_OUT]}
    scan_of(Path("issued/key"), papers, Path("scans.pdf"))
    kit("grade", "issued", "typed", "--out=typed-results")
    kit("grade", "issued", "scans.pdf", "--out=results")


def report(what, times):
    slow = quantiles(times, n=20, method="inclusive")[-1]
    print(f"{what}: median {median(times):.0f} ms, 95th percentile {slow:.0f} ms")


def mark(page, desk):
    for what, address in ("overview", desk.link), ("queue", f"{desk.url}queue"):
        start = time.perf_counter()
        page.goto(address)
        print(f"the {what} opens in {time.perf_counter() - start:.2f} s")
    page.evaluate(TIMERS)
    boxes, server = 0, psutil.Process(desk.process.pid)
    before = sum(server.cpu_times()[:2])
    while page.locator("#work").is_visible():
        student, name = shown_box(page)
        page.keyboard.type(f"{written_by(student)[name]}\n")
        boxes += 1
        page.wait_for_function("n => shown.length >= n && scored.length >= n", arg=boxes)
    all_saved(page)
    print(f"{boxes} boxes, each typed as soon as the last was scored")
    report("the next box is shown (target 100 ms)", page.evaluate("shown"))
    report("the decision is on disk and the score is shown", page.evaluate("scored"))
    print(
        f"the desk's CPU time: {1000 * (sum(server.cpu_times()[:2]) - before) / boxes:.0f} ms a box"
    )


def main():
    if not Path("results").exists():
        make_class()
    shutil.rmtree("results/decisions", ignore_errors=True)
    with desk_on() as desk, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        mark(browser.new_page(viewport={"width": 1280, "height": 800}), desk)
        start, typed = time.perf_counter(), grades("typed-results")
        actions = max(path.stat().st_mtime for path in Path("results/decisions").iterdir())
        wait_until(lambda: Path("results/grades.csv").stat().st_mtime > actions + 2)
        print(f"grades.csv follows in {time.perf_counter() - start:.1f} s")
    equal = sum(grades()[student] == row for student, row in typed.items())
    print(f"{equal} of {len(typed)} grades equal those of the same answers typed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        folder.mkdir(exist_ok=True)
        os.chdir(folder)
        main()

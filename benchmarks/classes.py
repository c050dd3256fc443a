"""Issuing to and grading simulated classes: python benchmarks/classes.py [SIZE ...]

Each figure is for the whole command, from a cold start into an empty folder. Memory is the peak
of the command and all its workers together. The usual sizes are 300 and 3000; add 30000 for the
largest run.
"""

import re
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from timing import BIN

from backprop_kit.grader.course.grading.course import open_course
from backprop_kit.grader.demo.students import program, traced_answers
from backprop_kit.grader.trace.answers import write_answers

MISTAKES = ["", "updated-weights", "", "slope-omitted", "", "sign-flipped"]
BUGS = ["", "sum-not-mean", "", "wrong-slope", "", "sign-flipped"]
SECONDS_FOR_300 = {"issue": 5, "grade traces": 3}


def measure(label, size, folder, *words):
    started, before, peak = time.perf_counter(), psutil.Process().cpu_times(), 0
    run = psutil.Popen(
        [BIN / "backprop-kit", *words], cwd=folder, stdout=subprocess.PIPE, text=True
    )
    while True:
        with suppress(psutil.Error):
            peak = max(peak, sum(map(memory, [run, *run.children(recursive=True)])))
        with suppress(subprocess.TimeoutExpired):
            said = run.communicate(timeout=0.2)[0]
            break
    seconds, after = time.perf_counter() - started, psutil.Process().cpu_times()
    assert run.returncode == 0
    counts = re.search(r"(\d+) graded.*, (\d+) to review", said)
    assert sum(map(int, counts.groups())) == size if counts else f"{size} students" in said, said
    cpu = sum(after[2:4]) - sum(before[2:4])
    most = SECONDS_FOR_300.get(label)
    target = f"(target {most * max(size / 300, 1):g} s)" if most else ""
    print(
        f"{label:14} {size:6} {seconds:7.2f} s {target:15} {1000 * cpu / size:5.1f} ms CPU each "
        f"{peak / 1e6:5.0f} MB (target {500 if size <= 3000 else 1000})",
        flush=True,
    )


def memory(process):
    """Forked workers share most of their pages, which Linux can count once."""
    return process.memory_full_info().pss if sys.platform == "linux" else process.memory_info().rss


def hand_in(path, size, name, work_of):
    with zipfile.ZipFile(path, "w") as download:
        for n in range(size):
            download.writestr(f"simulatedstudent{n}_{10**6 + n}_{n + 1}_{name}", work_of(n))


def benchmark(size, folder):
    rows = [f"Simulated student {n},{10**6 + n},s{n},Simulated" for n in range(size)]
    (folder / "roster.csv").write_text("\n".join(["Student,ID,SIS User ID,Section", *rows]))
    roster = "--roster", "roster.csv"
    measure("issue", size, folder, "issue", "hand-backprop", *roster, "--out", "issued")
    course = open_course(folder / "issued")

    def answers(n):
        source = n - 1 if n % 50 == 49 else n  # a few hand in a neighbour's answers
        return write_answers(traced_answers(course.variant(f"s{source}"), MISTAKES[n % 6]))

    hand_in(folder / "traces.zip", size, "answers.txt", answers)
    for label in "grade traces", "grade again":
        measure(label, size, folder, "grade", "issued", "traces.zip", "--out", "traces")
    hand_in(folder / "code.zip", size, "work.py", lambda n: f"# {n}\n{program(n, BUGS[n % 6])}")
    measure(
        "grade code",
        size,
        folder,
        "grade",
        "code-backprop",
        "code.zip",
        *roster,
        "--out",
        "code",
        "--no-lines",
    )


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or [300, 3000]):
        with TemporaryDirectory() as scratch:
            benchmark(size, Path(scratch))

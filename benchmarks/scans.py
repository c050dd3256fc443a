"""Grading a class from scans: python benchmarks/scans.py pendigits-orig.tra.gz FOLDER

Half of the class makes mistakes. Each student writes in one real writer's digits, with a size, a
pen and a slant of their own. Two in three papers go through a poor scanner, and the others are
photographed. The reader was tuned on every other writer, and the rest are used here unless
--tuning is given. FOLDER keeps the scans, which take long to compose, for another run.
"""

import argparse
import json
import shutil
import subprocess
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import psutil
from classes import memory
from pen_digits import read_writers
from timing import BIN, command

from backprop_kit.grader.course.decisions.decided import Decided
from backprop_kit.grader.course.decisions.records import Decision, Matter
from backprop_kit.grader.course.grading.course import open_course
from backprop_kit.grader.course.reopened import Reopened
from backprop_kit.grader.demo.handwriting import STRUCK, Hand
from backprop_kit.grader.demo.papers import written_pages
from backprop_kit.grader.demo.students import traced_answers
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.scans.finding.simulated import photographed, save_scan, scanned

MIDTERM = """title = "Midterm"
problems = [
    { kind = "concept", points = 8 },
    { kind = "perceptron", level = "easy", points = 12 },
    { kind = "backprop", points = 23 },
]
"""
STACK = 20  # papers in one file from the scanner


def slip(text, rng):
    """The number with another sign, or with one other digit."""
    if rng.random() < 0.3 and float(text):
        return text[1:] if text.startswith("-") else f"-{text}"
    at = rng.choice([n for n, character in enumerate(text) if character.isdigit()])
    return f"{text[:at]}{(int(text[at]) + rng.integers(1, 10)) % 10}{text[at + 1 :]}"


def erring(problem, rng):
    """A known mistake or a slip that is carried on, a slip in copying, and blanks."""
    answers = problem.solve()
    numbers = [q.name for q in problem.questions if q.form == "number"]
    if isinstance(problem, Traced):
        name = rng.choice(numbers)
        if known := rng.random() < 0.6 and problem.wrong_answers(name):
            answers |= traced_answers(problem, known[0].mistake.id)
        else:
            answers |= traced_answers(problem, slips={name: slip(answers[name], rng)})
    for question in problem.questions:
        if question.choices:
            other = question.choices[rng.integers(len(question.choices))][0]
            answers[question.name] = other if rng.random() < 0.4 else problem.solve()[question.name]
        elif question.name in numbers and rng.random() < 0.02:
            answers[question.name] = slip(answers[question.name], rng)
    return {name: text for name, text in answers.items() if rng.random() > 0.02}


def compose(folder, writers, students):
    """Scan these students' papers, and give their answers and how many pages there are."""
    cv2.setNumThreads(1)
    course, truth, stack, count = open_course(folder / "issued"), {}, [], 0
    for student in students:
        n = int(student[1:])
        rng, variant = np.random.default_rng(n), course.variant(student)
        answers = truth[student] = {
            prefix + name: text
            for prefix, problem in parts_of(variant).items()
            for name, text in (erring(problem, rng) if n % 2 else problem.solve()).items()
        }
        corrected = {
            q.name: f"{STRUCK}{slip(answers[q.name], rng)}{STRUCK}{answers[q.name]}"
            for q in variant.questions
            if q.form == "number" and q.name in answers and rng.random() < 0.003
        }
        hand = Hand.draw(rng, writers[n // 2 % len(writers)])
        by_phone = rng.random() < 1 / 3
        for page in written_pages(folder / "issued/key", student, answers | corrected, rng, hand):
            count += 1
            if by_phone:
                save_scan([photographed(page, rng)], folder / f"scans/{student}-{count}.jpg")
            else:
                stack.append(scanned(page, rng))
    if stack:
        order = np.random.default_rng(0).permutation(len(stack))
        save_scan((stack[n] for n in order), folder / f"scans/stack-{students[0]}.pdf")
    return truth, count


def prepare(folder, size, writers, assignment):
    (folder / "scans").mkdir(parents=True, exist_ok=True)
    students = [f"s{n:03}" for n in range(size)]
    (folder / "roster.csv").write_text("\n".join(["student", *students]))
    (folder / "midterm.toml").write_text(MIDTERM)
    options = "--roster", "roster.csv", "--out", "issued", "--format", "pdf"
    command("issue", assignment, *options, cwd=folder)
    stacks = [students[n : n + STACK] for n in range(0, size, STACK)]
    with ProcessPoolExecutor() as pool:
        done = list(pool.map(partial(compose, folder, writers), stacks))
    answers = {student: own for truth, _ in done for student, own in truth.items()}
    pages = sum(count for _, count in done)
    (folder / "truth.json").write_text(json.dumps({"answers": answers, "pages": pages}))


def grade(folder, pages):
    shutil.rmtree(folder / "results", ignore_errors=True)
    started, before, peak = time.perf_counter(), psutil.Process().cpu_times(), 0
    words = [BIN / "backprop-kit", "grade", "issued", "scans", "--out", "results"]
    run = psutil.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(map(memory, [run, *run.children(recursive=True)])))
        time.sleep(0.5)
    assert run.returncode == 0
    seconds, after = time.perf_counter() - started, psutil.Process().cpu_times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    print(f"a page: {seconds / pages:.2f} s, {cpu / pages:.2f} s of CPU; {peak / 1e6:.0f} MB")


def looked_at(results, student, answers):
    """The outcome once a person has entered what is written in each doubtful box."""
    outcome, decisions = results.outcome(student), []
    while waiting := [r.name for r in outcome.readings if r.status == "doubtful"]:
        matter = Matter("answer", student, waiting[0])
        decisions.append(Decision(matter, answers.get(waiting[0], ""), seen=tuple(outcome.pieces)))
        outcome = results.regrade(student, Decided(tuple(decisions)))
    return outcome


def report(folder, truth):
    results, count, reasons = Reopened(folder / "results"), Counter(), Counter()
    for student, answers in truth["answers"].items():
        variant, first = results.course.variant(student), results.outcome(student)
        last = looked_at(results, student, answers)
        typed = variant.mark(answers)
        read = variant.mark({reading.name: reading.read for reading in last.readings})
        reasons.update(reading.reason for reading in first.readings if reading.reason)
        wrong = [mark.name for mark in typed.marks if not mark.full and mark.name in answers]
        count.update(
            pages=len({page.number for page in results.pages(student)}),
            boxes=len(variant.questions),
            settled=sum(reading.status == "settled" for reading in first.readings),
            entered=sum(reading.status == "confirmed" for reading in last.readings),
            wrong=len(wrong),
            passed=sum(read[name].full for name in wrong),
            low=any(o.score is not None and o.score < typed.score - 0.006 for o in (first, last)),
            high=last.score is not None and last.score > typed.score + 0.006,
            unscored=last.score is None and not typed.doubt,
        )
    print(f"pages found: {count['pages']} of {truth['pages']}")
    for label, part, whole in [
        ("boxes settled unaided", "settled", "boxes"),
        ("boxes that a person entered", "entered", "boxes"),
        ("wrong answers that passed", "passed", "wrong"),
    ]:
        print(f"{label}: {count[part]} of {count[whole]}, {count[part] / count[whole]:.2%}")
    print("students too low: {low}, too high: {high}, still to review: {unscored}".format(**count))
    for reason, times in reasons.most_common():
        print(f"{times:6} {reason}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("digits", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--assignment", default="midterm.toml")
    parser.add_argument("--tuning", action="store_true")
    given = parser.parse_args()
    if not (given.folder / "truth.json").exists():
        writers = read_writers(given.digits)[0 if given.tuning else 1 :: 2]
        prepare(given.folder, given.students, writers, given.assignment)
    truth = json.loads((given.folder / "truth.json").read_text())
    grade(given.folder, truth["pages"])
    report(given.folder, truth)


if __name__ == "__main__":
    main()

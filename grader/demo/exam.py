"""A simulated exam on paper, taken from the printer to the marker's desk."""

from collections.abc import Iterator
from pathlib import Path

from numpy.random import default_rng

from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.grading import run as grading
from backprop_kit.grader.course.grading.course import Course, open_course
from backprop_kit.grader.course.issuing.handouts import issue
from backprop_kit.grader.course.reporting import console
from backprop_kit.grader.course.roster import read_roster
from backprop_kit.grader.demo.handwriting import STRUCK, Hand
from backprop_kit.grader.demo.papers import written_pages
from backprop_kit.grader.demo.run import locale_options
from backprop_kit.grader.demo.students import traced_answers
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.files.saving import write_new
from backprop_kit.grader.scans.finding.pages import Grey
from backprop_kit.grader.scans.finding.simulated import save_scan, scanned

ASSIGNMENT = """title = "Midterm (simulated class)"

[[problems]]
kind = "concept"
points = 8

[[problems]]
kind = "backprop"
points = 23
"""
STUDENTS = ["s001", "s002", "s003", "s004", "s005"]
MISTAKES = {"s002": "updated-weights"}
CORRECTS, SLIPS, GIVES_UP = "s003", "s004", "s005"


def run(out: Path, language: str | None = None, notation: str | None = None) -> Iterator[str]:
    """Do the whole job in `out`, and tell of each step."""
    assignment, roster, scan = out / "midterm.toml", out / "class.csv", out / "scans.pdf"
    issued, results = out / "midterm", out / "midterm-results"
    yield f"A simulated class of {len(STUDENTS)}: nobody in it is real.\n"
    write_new({assignment: ASSIGNMENT, roster: "\n".join(["student", *STUDENTS, ""])})
    options = f"{locale_options(language, notation)} --roster {roster} --out {issued} --format pdf"
    yield f"$ backprop-kit issue {assignment}{options}"
    loaded = load_assignment(assignment, language, notation)
    issue(loaded, read_roster(roster), issued, secret="simulated class", on_paper=True)
    yield f"The papers to print are in {issued / 'papers.pdf'}."
    course = open_course(issued)
    if not scan.exists():
        save_scan(_scanned_papers(course, issued / "key"), scan)
    yield f"The class fills them in, and a poor scanner makes {scan}.\n"
    yield f"$ backprop-kit grade {issued} {scan} --out {results}"
    yield console.after_grading(grading.grade(course, [scan], results), results)


def _scanned_papers(course: Course, key: Path) -> Iterator[Grey]:
    rng = default_rng(0)
    for student in STUDENTS:
        for page in written_pages(key, student, _answers(course, student), rng, Hand.draw(rng)):
            yield scanned(page, rng)


def _answers(course: Course, student: str) -> dict[str, str]:
    (ticked, concepts), (traced, backprop) = parts_of(course.variant(student)).items()
    assert isinstance(backprop, Traced)
    slips = {"u2_1": f"{backprop.truth['u2_1'] + 0.03:.4f}"} if student == SLIPS else {}
    steps = traced_answers(backprop, MISTAKES.get(student, ""), slips)
    if student == CORRECTS:
        steps["e1"] = f"{STRUCK}0.5{STRUCK}{steps['e1']}"
    if student == GIVES_UP:
        steps = dict(list(steps.items())[: len(steps) // 2])
    answers = {ticked + name: key for name, key in concepts.solve().items()}
    return answers | {traced + name: text for name, text in steps.items()}

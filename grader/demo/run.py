"""A simulated class, taken from a Canvas gradebook to marks that are ready to upload."""

from collections.abc import Iterator
from pathlib import Path

from backprop_kit.grader.code.starter import notebook
from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.grading import run as grading
from backprop_kit.grader.course.grading.course import Course, open_course
from backprop_kit.grader.course.grading.jobs import Settings
from backprop_kit.grader.course.grading.overrides import HEADINGS, OVERRIDES
from backprop_kit.grader.course.issuing.handouts import issue
from backprop_kit.grader.course.parallel import protection
from backprop_kit.grader.course.reporting import console
from backprop_kit.grader.course.roster import read_roster
from backprop_kit.grader.demo.students import program, traced_answers
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.files.archives import zipped
from backprop_kit.grader.files.saving import save_csv, write_new
from backprop_kit.grader.trace.answers import write_answers

SIZE = 24
TITLE = "Backpropagation (simulated class)"
ASSIGNMENT = f"""title = "{TITLE}"

[[problems]]
kind = "backprop"
points = 23

[[problems]]
code = "code-backprop"
points = 12
"""
# What each simulated student, by number, does wrong.
MISTAKES = dict.fromkeys((2, 5, 9, 11, 14, 20, 23), "updated-weights")
MISTAKES |= {3: "slope-omitted", 12: "slope-omitted", 17: "slope-omitted", 8: "rate-omitted"}
MISTAKES |= {15: "raw-error-sent-back", 21: "sign-flipped"}
BUGS = dict.fromkeys((2, 3, 10, 17), "sum-not-mean") | {
    8: "wrong-slope",
    12: "sign-flipped",
    21: "sign-flipped",
}
LATE, RESENT, ZIPPED, NOTEBOOK, SWAPPED = 4, 6, 7, 10, 13
COPIED, PHOTO, SCANNED, ABSENT = 16, 18, 19, 24


def run(out: Path, language: str | None = None, notation: str | None = None) -> Iterator[str]:
    """Do the whole job in `out`, and tell of each step."""
    issued, results = out / "issued", out / "results"
    assignment, gradebook = out / "homework.toml", out / "gradebook.csv"
    download, options = out / "submissions.zip", locale_options(language, notation)
    yield f"A simulated class of {SIZE}: nobody in it is real.\n"
    write_new({assignment: ASSIGNMENT, gradebook: _gradebook()})
    loaded = load_assignment(assignment, language, notation)
    yield f"$ backprop-kit issue {assignment} --roster {gradebook} --out {issued}{options}"
    issue(loaded, read_roster(gradebook), issued, secret="simulated class")
    course = open_course(issued)
    write_new({download: zipped(dict(_download(course)))})
    yield f"{SIZE} different sheets are in {issued / 'handouts'}."
    yield "The class hands in an untidy Canvas zip.\n"
    command = f"$ backprop-kit grade {issued} {download} --out {results}"
    settings = Settings(unconfined=True)  # the programs are the kit's own
    yield f"{command}\n{protection(unconfined=True)}"
    yield console.counts(grading.grade(course, [download], results, settings=settings)) + "\n"
    if len((results / OVERRIDES).read_bytes().splitlines()) == 1:
        row = [_id(SCANNED), "p1", "20", "Marked from your scan (a simulated override)."]
        save_csv(results / OVERRIDES, [HEADINGS[OVERRIDES], row])
    yield f"{_id(SCANNED)} sent a scan, and gets a mark for it in {results / OVERRIDES}.\n"
    yield command
    yield console.after_grading(
        grading.grade(course, [download], results, settings=settings), results
    )


def locale_options(language: str | None, notation: str | None) -> str:
    """As they would be typed after a command."""
    locale = {"language": language, "notation": notation}
    return "".join(f" --{option} {value}" for option, value in locale.items() if value)


def _id(number: int) -> str:
    return f"s{number:03}"


def _gradebook() -> str:
    rows = [f"Student,ID,SIS User ID,Section,{TITLE} (77)", "    Points Possible,,,,35"]
    rows += [
        f"Simulated student {n},{1000 + n},{_id(n)},Simulated section," for n in range(1, SIZE + 1)
    ]
    return "\n".join(rows) + "\n"


def _download(course: Course) -> Iterator[tuple[str, str | bytes]]:
    for n in range(1, SIZE + 2):  # the last is not on the roster
        prefix = f"simulatedstudent{n}{'_LATE' if n == LATE else ''}_{1000 + n}"
        files = {} if n == ABSENT else _handed_in(n, course)
        for k, (name, content) in enumerate(files.items()):
            yield f"{prefix}_{50_000 + 10 * n + k}_{name}", content
    yield "__MACOSX/._submissions", b"\0"


def _handed_in(n: int, course: Course) -> dict[str, str | bytes]:
    variant = course.variant(_id(1 if n in (SWAPPED, SIZE + 1) else n))
    assert isinstance(variant, Traced)
    answers = write_answers(traced_answers(variant, MISTAKES.get(n, "")))
    code = program(n, BUGS.get(n, ""))
    if n == COPIED:
        code = "# All my own work\n" + program(3, BUGS[3]).replace("layers", "net")
    files: dict[str, str | bytes] = {f"{_id(n)}.txt": answers, "backprop.py": code}
    if n == RESENT:
        first = write_answers(traced_answers(variant, "sign-flipped"))
        return {"answers.txt": first, "answers-1.txt": answers.replace(".", ","), "final.py": code}
    if n == ZIPPED:
        inside = {f"homework/{name}": content for name, content in files.items()}
        return {"homework.zip": zipped(inside | {"homework/.ipynb_checkpoints/old.py": "pass"})}
    if n == NOTEBOOK:
        return {"Untitled3.ipynb": notebook("Simulated work", [("", answers), ("", code)])}
    if n in (PHOTO, SCANNED):
        return {
            "photo.jpg" if n == PHOTO else "scan.pdf": b"simulated picture",
            "backprop.py": code,
        }
    return files

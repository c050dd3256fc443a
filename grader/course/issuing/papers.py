"""An issued assignment on paper: each student's PDF, one file for the printer, the marker's key."""

from functools import partial
from pathlib import Path

from backprop_kit.grader.course.assignment import Assignment, parts_of
from backprop_kit.grader.course.issuing.sheets import preamble
from backprop_kit.grader.course.key import read_key, variant_path
from backprop_kit.grader.course.parallel import Progress
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.exercises.catalogue import load_exercise
from backprop_kit.grader.files.saving import file_name, locked, replacing, save
from backprop_kit.grader.render.binding import bind, volumes
from backprop_kit.grader.render.pdf import in_threads, sheet_pdf
from backprop_kit.grader.render.pdf_key import Meanings, key_pdf, meanings_pdf


def print_papers(
    out: Path, progress: Progress = lambda done, total: None
) -> tuple[list[Path], list[Path]]:
    """Set the variants in `out/key`, and give the files for the printer and for the marker."""
    with locked(out):
        key = read_key(out / "key")
        (out / "key" / "marking").mkdir(exist_ok=True)
        meanings: Meanings = {}
        for done, named in enumerate(
            in_threads(partial(_print, key.assignment, out), key.students), 1
        ):
            meanings = named | meanings
            progress(done, len(key.students))
        cover = meanings_pdf(key.assignment.title, meanings, key.assignment.locale)
        papers = volumes([_paper(out, student) for student in key.students], out / "papers.pdf")
        keys = volumes([_key(out, student) for student in key.students], out / "key/marking.pdf")
        for path, documents in (papers | keys).items():
            with replacing(path) as draft:
                bind([cover, *documents] if path in keys else documents, draft)
    return list(papers), list(keys)


def _print(assignment: Assignment, out: Path, student: Student) -> Meanings:
    variant = load_exercise(variant_path(out / "key", student.id))
    paper = sheet_pdf(variant, student.id, student.name, preamble(assignment, student.id))
    save(_paper(out, student), paper)
    pages, meanings = key_pdf(variant, parts_of(variant), student.id, student.name)
    save(_key(out, student), pages)
    return meanings


def _paper(out: Path, student: Student) -> Path:
    return out / "handouts" / f"{file_name(student.id)}.pdf"


def _key(out: Path, student: Student) -> Path:
    return out / "key" / "marking" / f"{file_name(student.id)}.pdf"

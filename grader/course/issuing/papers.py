"""An issued assignment on paper: each student's PDF, one file for the printer, the marker's key."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from backprop_kit.grader.course.assignment import derived, parts_of
from backprop_kit.grader.course.issuing.sheets import preamble
from backprop_kit.grader.course.key import Key, read_key, variant_path
from backprop_kit.grader.course.parallel import Progress
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.exercises.catalogue import load_exercise
from backprop_kit.grader.files.saving import figure, file_name, locked, replacing, save, save_csv
from backprop_kit.grader.render.binding import bind, volumes
from backprop_kit.grader.render.pdf import PaperSize, in_threads
from backprop_kit.grader.render.pdf_key import Meanings, key_pdf, meanings_pdf
from backprop_kit.grader.scans.printing import Printing, Printings
from backprop_kit.grader.scans.setting import set_paper

BOXES, SIZE = "boxes.csv", "paper-size.txt"  # in the key


class PrintedFiles(NamedTuple):
    papers: list[Path]  # for the printer
    keys: list[Path]  # for the marker
    changed: list[Path]  # students' own papers that are new, or not as they were


def print_papers(
    out: Path, progress: Progress = lambda done, total: None, size: PaperSize | None = None
) -> PrintedFiles:
    """Set the variants in `out/key`. Without a size, it is the last one, and at first A4."""
    with locked(out):
        key = read_key(out / "key")
        size = size or _last_size(out / "key" / SIZE)
        save(out / "key" / SIZE, size)
        (out / "key" / "marking").mkdir(exist_ok=True)
        meanings: Meanings = {}
        printings, changed = [], []
        for printing, is_new, named in in_threads(partial(_print, key, out, size), key.students):
            printings.append(printing)
            if is_new:
                changed.append(_paper(out, printing.student))
            meanings = named | meanings
            progress(len(printings), len(key.students))
        save_csv(out / "key" / BOXES, _boxes_table(printings))
        cover = meanings_pdf(key.assignment.title, meanings, key.assignment.locale, size)
        papers = volumes([_paper(out, student.id) for student in key.students], out / "papers.pdf")
        keys = volumes([_key(out, student.id) for student in key.students], out / "key/marking.pdf")
        for path, documents in (papers | keys).items():
            with replacing(path) as draft:
                bind([cover, *documents] if path in keys else documents, draft)
    return PrintedFiles(list(papers), list(keys), changed)


def _last_size(path: Path) -> PaperSize:
    return "letter" if path.exists() and path.read_bytes().strip() == b"letter" else "a4"


def _print(
    key: Key, out: Path, size: PaperSize, student: Student
) -> tuple[Printing, bool, Meanings]:
    """A student's printing, whether it is new, and the mistakes that their key names."""
    assignment, printings = key.assignment, Printings(out / "key")
    variant = assignment.illustrated(load_exercise(variant_path(out / "key", student.id)))
    above = preamble(assignment, student.id)
    secret = derived(key.secret, f"papers {assignment.name}")  # one --secret may serve a course
    printing, paper = set_paper(variant, student.id, student.name, above, size, secret)
    is_new = not printings.pdf(printing.id).exists()
    printings.add(printing, paper)  # first, so that no paper exists without it
    save(_paper(out, student.id), paper)
    pages, meanings = key_pdf(variant, parts_of(variant), student.id, student.name, size)
    save(_key(out, student.id), pages)
    return printing, is_new, meanings


def _boxes_table(printings: Iterable[Printing]) -> Iterator[list[str]]:
    yield ["student", "name", "option", "page", "x", "y", "width", "height"]
    for printing in printings:
        for box in printing.boxes:
            place = map(figure, (box.x, box.y, box.width, box.height))
            yield [printing.student, box.name, box.option, str(box.page), *place]


def _paper(out: Path, student: str) -> Path:
    return out / "handouts" / f"{file_name(student)}.pdf"


def _key(out: Path, student: str) -> Path:
    return out / "key" / "marking" / f"{file_name(student)}.pdf"

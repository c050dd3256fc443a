"""An issued assignment on paper: each student's PDF, one file for the printer, the marker's key."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from backprop_kit.grader.course.assignment import parts_of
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


def print_papers(
    out: Path, progress: Progress = lambda done, total: None, size: PaperSize | None = None
) -> tuple[list[Path], list[Path]]:
    """Set the variants in `out/key`, and give the files for the printer and for the marker."""
    with locked(out):
        key = read_key(out / "key")
        size = size or _last_size(out / "key" / SIZE)
        save(out / "key" / SIZE, size)
        (out / "key" / "marking").mkdir(exist_ok=True)
        meanings: Meanings = {}
        printings = []
        for printing, named in in_threads(partial(_print, key, out, size), key.students):
            printings.append(printing)
            meanings = named | meanings
            progress(len(printings), len(key.students))
        save_csv(out / "key" / BOXES, _boxes_table(printings))
        cover = meanings_pdf(key.assignment.title, meanings, key.assignment.locale, size)
        papers = volumes([_paper(out, student) for student in key.students], out / "papers.pdf")
        keys = volumes([_key(out, student) for student in key.students], out / "key/marking.pdf")
        for path, documents in (papers | keys).items():
            with replacing(path) as draft:
                bind([cover, *documents] if path in keys else documents, draft)
    return list(papers), list(keys)


def _last_size(path: Path) -> PaperSize:
    return "letter" if path.exists() and path.read_bytes().strip() == b"letter" else "a4"


def _print(key: Key, out: Path, size: PaperSize, student: Student) -> tuple[Printing, Meanings]:
    variant = key.assignment.illustrated(load_exercise(variant_path(out / "key", student.id)))
    above = preamble(key.assignment, student.id)
    printing, paper = set_paper(variant, student.id, student.name, above, size, key.secret)
    Printings(out / "key").add(printing, paper)  # first, so that no paper exists without it
    save(_paper(out, student), paper)
    pages, meanings = key_pdf(variant, parts_of(variant), student.id, student.name, size)
    save(_key(out, student), pages)
    return printing, meanings


def _boxes_table(printings: Iterable[Printing]) -> Iterator[list[str]]:
    yield ["student", "name", "option", "page", "x", "y", "width", "height"]
    for printing in printings:
        for box in printing.boxes:
            place = map(figure, (box.x, box.y, box.width, box.height))
            yield [printing.student, box.name, box.option, str(box.page), *place]


def _paper(out: Path, student: Student) -> Path:
    return out / "handouts" / f"{file_name(student.id)}.pdf"


def _key(out: Path, student: Student) -> Path:
    return out / "key" / "marking" / f"{file_name(student.id)}.pdf"

"""An issued assignment on paper: each student's PDF, one file for the printer, the marker's key."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from backprop_kit.grader.course.assignment import derived
from backprop_kit.grader.course.key import Key
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.files.saving import figure, file_name, replacing, save, save_csv
from backprop_kit.grader.render.binding import bind, volumes
from backprop_kit.grader.render.pdf import PaperSize
from backprop_kit.grader.render.pdf_key import Meanings, key_source, meanings_source
from backprop_kit.grader.render.typst_compiler import in_threads, is_set_from, signed, typeset
from backprop_kit.grader.scans.printing import Printing, Printings
from backprop_kit.grader.scans.setting import PaperSource, paper_source
from backprop_kit.grader.text.blocks import Block

BOXES = "boxes.csv"  # in the key


class TypstSources(NamedTuple):
    """One student's paper and marker's key, written for Typst."""

    paper: PaperSource
    key: str
    meanings: Meanings  # of the mistakes that the key names


class PrintedFiles(NamedTuple):
    papers: list[Path]  # for the printer
    keys: list[Path]  # for the marker
    changed: list[Path]  # students' own papers that are new, or not as they were


class _Printed(NamedTuple):
    printing: Printing
    has_changed: bool
    meanings: Meanings


def sources_of(
    variant: Exercise,
    handout: Sequence[Block],
    student: Student,
    preamble: Sequence[Block],
    size: PaperSize,
) -> TypstSources:
    paper = paper_source(variant, handout, student.id, student.name, preamble, size)
    key, meanings = key_source(variant, parts_of(variant), student.id, student.name, size)
    return TypstSources(paper, key, meanings)


def print_papers(
    key: Key, out: Path, size: PaperSize, sources: Iterable[TypstSources]
) -> PrintedFiles:
    """Set whatever has changed, and bind it all. `sources` has each student's, in any order."""
    (out / "key" / "marking").mkdir(exist_ok=True)
    secret = derived(key.secret, f"papers {key.assignment.name}")  # one --secret may serve a course
    done = in_threads(partial(_print, out, secret), sources)
    printed = {each.printing.student: each for each in done}
    ids = [student.id for student in key.students]
    save_csv(out / "key" / BOXES, _boxes_table(printed[id].printing for id in ids))
    meanings = {id: hint for student in ids[::-1] for id, hint in printed[student].meanings.items()}
    cover = typeset(meanings_source(key.assignment.title, meanings, key.assignment.locale, size))
    papers = volumes([_paper(out, id) for id in ids], out / "papers.pdf")
    keys = volumes([_key(out, id) for id in ids], out / "key" / "marking.pdf")
    for path, documents in (papers | keys).items():
        with replacing(path) as draft:
            bind([cover, *documents] if path in keys else documents, draft)
    changed = [_paper(out, id) for id in ids if printed[id].has_changed]
    return PrintedFiles(list(papers), list(keys), changed)


def _print(out: Path, secret: str, sources: TypstSources) -> _Printed:
    student, printings = sources.paper.student, Printings(out / "key")
    kept = printings.pdf(id := sources.paper.printing_id(secret))
    printing = printings.get(id) if kept.exists() else None
    if printing is None:
        printing, pdf = sources.paper.set(secret)
        printings.add(printing, pdf)  # first, so that no paper exists without it
    paper, pdf = _paper(out, student), kept.read_bytes()
    has_changed = not paper.exists() or paper.read_bytes() != pdf
    if has_changed:
        save(paper, pdf)
    if not is_set_from(sources.key, _key(out, student)):
        save(_key(out, student), typeset(signed(sources.key)))
    return _Printed(printing, has_changed, sources.meanings)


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

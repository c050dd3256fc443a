"""Writing each student's sheet and paper from the key, and the page that holds all the sheets."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment, derived
from backprop_kit.grader.course.issuing.class_page import (
    CLASS_PAGE,
    Sealed,
    apart_from_images,
    class_page,
    passwords,
    sealed,
)
from backprop_kit.grader.course.key import Key, variant_path
from backprop_kit.grader.course.parallel import Progress, spread
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.exercises.catalogue import load_exercise
from backprop_kit.grader.files.saving import file_name, save
from backprop_kit.grader.render.sheets import OwnSheet
from backprop_kit.grader.text.blocks import Block, Bullets, Markdown, Paragraph, questions_in
from backprop_kit.grader.text.translation import listed, say

if TYPE_CHECKING:  # only papers need Typst, which is slow to import
    from backprop_kit.grader.course.issuing.papers import PrintedFiles, TypstSources
    from backprop_kit.grader.render.pdf import PaperSize


class WrittenHandouts(NamedTuple):
    names: list[str]  # of all the answers that can be typed into a table
    printed: "PrintedFiles | None"


class _WrittenSheet(NamedTuple):
    sheet: Sealed
    names: list[str]  # of its answers
    images: dict[str, str]  # that it shows, by name
    sources: "TypstSources | None" = None


def preamble(
    assignment: Assignment, student: str = "", code_files: Sequence[str] = ()
) -> list[Block]:
    """What stands above the problems. With a student's id, the due date is their own."""
    blocks: list[Block] = []
    if assignment.instructions:
        blocks.append(Markdown(assignment.instructions, assignment.images))
    if sentences := assignment.deadline.sentences(student):
        blocks.append(Bullets(sentences, say("When it is due")))
    if code_files:
        files = listed([*code_files])
        said = say("You also need these files, for the code that you write: {files}.", files=files)
        blocks.append(Paragraph(said))
    return blocks


def write_sheets(
    key: Key,
    out: Path,
    code_files: list[str],
    size: "PaperSize | None",
    workers: int | None,
    progress: Progress,
) -> WrittenHandouts:
    """Write the pages and, if they have a size, the papers."""
    students = key.students if key.assignment.hand else []
    salt = derived(key.secret, "class page")[:32]
    password = passwords([student.id for student in students])
    jobs = [(student, password[student.id]) for student in students]
    writer = partial(_writer, key.assignment, out, code_files, salt, size)
    sheets: list[Sealed] = []
    names: dict[str, list[str]] = {}
    images: dict[str, str] = {}

    def write_each() -> "Iterator[TypstSources | None]":
        for (student, _), written in spread(writer, jobs, workers):
            if written is None:
                raise KitError(f"the process that wrote the sheet of {student.id} died; run again.")
            sheets.append(written.sheet)
            names[student.id] = written.names
            images.update(written.images)
            progress(len(sheets), len(students))
            yield written.sources

    printed = None
    if size:
        from backprop_kit.grader.course.issuing.papers import print_papers

        printed = print_papers(key, out, size, filter(None, write_each()))
    else:
        list(write_each())
    # A classmate can guess an id, so this page has the class's due date and nobody's extension.
    general = preamble(key.assignment, code_files=code_files)
    save(out / "handouts" / CLASS_PAGE, class_page(key.assignment, general, sheets, images, salt))
    asked = dict.fromkeys(name for student in students for name in names[student.id])
    return WrittenHandouts(list(asked), printed)


def _writer(
    assignment: Assignment,
    out: Path,
    code_files: list[str],
    salt: str,
    size: "PaperSize | None",
) -> Callable[[tuple[Student, str]], _WrittenSheet]:
    """A variant is read and worked out once, for its sheet and for its paper."""

    def write(job: tuple[Student, str]) -> _WrittenSheet:
        student, password = job
        variant = assignment.illustrated(load_exercise(variant_path(out / "key", student.id)))
        handout = variant.handout()
        sheet = OwnSheet.of(variant, handout, student.id)
        page = sheet.page(variant, student.name, preamble(assignment, student.id, code_files))
        name = f"{file_name(student.id)}.html"
        save(out / "handouts" / (f"own {name}" if name.lower() == CLASS_PAGE else name), page)
        names = [question.name for question in questions_in(handout) if question.form != "open"]
        bare, shown = apart_from_images(sheet)
        written = _WrittenSheet(sealed(bare, password, salt), names, shown)
        if not size:
            return written
        from backprop_kit.grader.course.issuing.papers import sources_of

        above = preamble(assignment, student.id)
        return written._replace(sources=sources_of(variant, handout, student, above, size))

    return write

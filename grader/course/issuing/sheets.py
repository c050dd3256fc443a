"""Writing each student's sheet from the key, and the page that holds them all."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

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
from backprop_kit.grader.text.blocks import Block, Bullets, Markdown, Paragraph
from backprop_kit.grader.text.translation import listed, say


class _WrittenSheet(NamedTuple):
    sheet: Sealed
    names: list[str]  # of its answers
    images: set[int]  # that it shows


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
    key: Key, out: Path, code_files: list[str], workers: int | None, progress: Progress
) -> list[str]:
    """Write the pages, and give the names of all the answers that can be typed into a table."""
    students = key.students if key.assignment.hand else []
    salt = derived(key.secret, "class page")[:32]
    password = passwords([student.id for student in students])
    jobs = [(student, password[student.id]) for student in students]
    images = [uri for problem in key.assignment.hand for uri in problem.images.values()]
    writer = partial(_writer, key.assignment, out, code_files, images, salt)
    sheets, asked, shown = [], {}, set()
    for (student, _), written in spread(writer, jobs, workers):
        if written is None:
            raise KitError(f"the process that wrote the sheet of {student.id} died; run again.")
        sheets.append(written.sheet)
        asked[student.id] = written.names
        shown |= written.images
        progress(len(sheets), len(students))
    # A classmate can guess an id, so this page has the class's due date and nobody's extension.
    general = preamble(key.assignment, code_files=code_files)
    public = {n: images[n] for n in sorted(shown)}  # the others belong to hints and solutions
    save(out / "handouts" / CLASS_PAGE, class_page(key.assignment, general, sheets, public, salt))
    return list(dict.fromkeys(name for student in students for name in asked[student.id]))


def _writer(
    assignment: Assignment, out: Path, code_files: list[str], images: list[str], salt: str
) -> Callable[[tuple[Student, str]], _WrittenSheet]:
    def write(job: tuple[Student, str]) -> _WrittenSheet:
        student, password = job
        variant = assignment.illustrated(load_exercise(variant_path(out / "key", student.id)))
        sheet = OwnSheet.of(variant, student.id)
        page = sheet.page(variant, student.name, preamble(assignment, student.id, code_files))
        name = f"{file_name(student.id)}.html"
        save(out / "handouts" / (f"own {name}" if name.lower() == CLASS_PAGE else name), page)
        names = [question.name for question in variant.questions if question.form != "open"]
        bare, shown = apart_from_images(sheet, images)
        return _WrittenSheet(sealed(bare, password, salt), names, shown)

    return write

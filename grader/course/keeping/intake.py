"""Adding a command's sources to what a results folder holds, and withdrawing files from it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.collecting.doubts import some_of
from backprop_kit.grader.course.collecting.file_names import ADDED
from backprop_kit.grader.course.collecting.lms_downloads import labels
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.grading.outcome import file_holding
from backprop_kit.grader.course.grading.overrides import OWNERS, SET_ASIDE
from backprop_kit.grader.course.issuing.empty_tables import ANSWERS, MARKS
from backprop_kit.grader.course.keeping import marks_table
from backprop_kit.grader.course.keeping.received import FOLDER, Received
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.files.archives import ListedFile, listed


def check_apart(sources: Sequence[Path], out: Path) -> None:
    """Before anything is written, which would pass for somebody's work in the next run."""
    for source in sources:
        if source.resolve() in (out.resolve(), (out / FOLDER).resolve()):
            raise KitError(f"{source} holds the results; give --out a folder of its own.")


def receive(
    course: Course,
    received: Received,
    sources: Sequence[Path],
    students: list[Student] | None,
    roster: Path | None,
) -> list[str]:
    """Each source is a later batch than those before it. Gives a line on each that has shrunk."""
    index, out, assignment = received.index, received.folder.parent, course.key.assignment
    if not (sources or index.sources or index.marks or index.inherited.students):
        raise KitError(f"{out} holds no work yet; give the submissions.")
    directory, notes = Directory(students or ()), []
    not_work = [out, *_issued_files(course), *filter(None, [roster])]
    for source in sources:
        location = str(source.resolve())
        if index.knows(location) and not source.exists():
            notes.append(f"{source} is gone; what it held still counts.")
        elif table := marks_table.read_marks(source, directory, assignment):
            index.marks = marks_table.updated(index.marks, table)
        elif gone := _add(received, source, directory, not_work):
            notes.append(f"No longer in {source}, and kept until withdrawn: {some_of(gone, 1)}.")
    return notes


def withdraw(received: Received, names: Sequence[str], owners: dict[str, str]) -> None:
    """A file, by its place on disk or its name in files.csv; or a whole source."""
    index = received.index
    for name in names:
        place = Path(name).resolve()
        if index.knows(str(place)):
            index.sources.pop(str(place), None)
            index.marks = [mark for mark in index.marks if mark.table != str(place)]
        elif (file := received.name_of(place) or name) not in index.withdrawn:
            if not file_holding(file, index.names()):
                raise KitError(
                    f"--withdraw {name}: no such file was graded here. Name a source as it was "
                    "given, or a file as files.csv does."
                )
            if (owner := owners.get(file, SET_ASIDE)) != SET_ASIDE:
                raise KitError(f"{OWNERS} gives {file} to {owner}; write {SET_ASIDE} there.")
            index.withdrawn.append(file)


def _add(received: Received, source: Path, directory: Directory, skip: list[Path]) -> list[str]:
    location = str(source.resolve())
    if _is_one_students_zip(source, directory):
        whole = ListedFile(source.name, source.stat().st_size, source.read_bytes)
        return received.add(location, True, [whole])
    with listed(source, skip) as entries:
        if not entries and not received.index.knows(location):
            raise KitError(f"{source}: there are no files in it.")
        return received.add(location, source.is_file(), entries)


def _is_one_students_zip(source: Path, directory: Directory) -> bool:
    if source.suffix.lower() != ".zip" or not source.is_file():
        return False
    if label := labels([source.name]).get(source.name):
        sender = label.sender
        return bool(directory.numbered(sender.lms, sender.number) or directory.called(sender.name))
    return bool(directory.called(ADDED.sub("", source.stem)))


def _issued_files(course: Course) -> Iterator[Path]:
    if course.folder:
        yield course.folder
        yield from (course.folder.parent / name for name in ("handouts", MARKS, ANSWERS))

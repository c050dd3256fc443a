"""Joining every batch that a results folder has been given into one submission for each student."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.course.collecting.lms_downloads import Label, labels
from backprop_kit.grader.course.collecting.submissions import Stray, Submission, collect
from backprop_kit.grader.course.grading.outcome import file_holding
from backprop_kit.grader.course.keeping.received import Index, KeptFile, Received
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.files.archives import ListedFile


class Origin(NamedTuple):
    file: KeptFile
    label: Label | None  # what an LMS put into its name


class Gathered(NamedTuple):
    submissions: list[Submission]
    strays: list[Stray]
    origins: dict[str, Origin]  # of each entry, by its path
    files: dict[str, Origin]  # all that the sources hold or held, the replaced versions last


class FileGroup(NamedTuple):
    """Files whose owners are worked out together, by their paths in their source."""

    files: dict[str, KeptFile]
    is_file: bool = False
    replaced: bool = False

    def origin(self, path: str) -> KeptFile:
        return self.files[file_holding(path, self.files)]

    def shown(self, path: str) -> str:
        """A path in the source, as files.csv calls it."""
        file = self.origin(path)
        return file.shown + path.removeprefix(file.path)

    def owners(self, chosen: Mapping[str, str]) -> dict[str, str]:
        """The instructor's choices among these files, by their paths in the source."""
        paths = {name: f.path for f in self.files.values() for name in (f.name, f.shown)}
        named = ((key, file_holding(key, paths)) for key in chosen)
        return {paths[name] + key.removeprefix(name): chosen[key] for key, name in named if name}


def gather(
    received: Received,
    students: list[Student] | None,
    answer_names: Callable[[], Collection[str]],
    chosen: Mapping[str, str],
    language: str,
) -> Gathered:
    """With no `students`, the files' names make the roster. `chosen` maps files to their owners."""
    joined = {student.id.casefold(): Submission(student) for student in students or ()}
    strays, origins = dict[str, Stray](), dict[str, Origin]()
    files = dict[str, Origin]()
    for group in _groups(received.index):
        entries = [received.entry(group.files[path]) for path in sorted(group.files)]
        known = [s.student for s in joined.values()] if group.replaced else students
        owners, labelled = group.owners(chosen), labels(group.files)
        files |= {f.shown: Origin(f, labelled.get(path)) for path, f in group.files.items()}
        found, left = collect(entries, known, answer_names, owners, language, group.is_file)
        for new in found:
            old = joined.get(new.student.id.casefold(), Submission(new.student))
            # A replaced version counts only for those of whom the file no longer holds anything.
            have = {origins[entry.path].file.name for entry in old.entries}
            fresh = [e for e in new.entries if group.origin(e.path).name not in have]
            for entry in fresh:
                file = group.origin(entry.path)
                origins[group.shown(entry.path)] = Origin(file, labelled.get(file.path))
            renamed = [replace(entry, path=group.shown(entry.path)) for entry in fresh]
            new = replace(new, entries=renamed, ignored=list(map(group.shown, new.ignored)))
            if fresh or not group.replaced:
                joined[new.student.id.casefold()] = _joined(old, new)
        for stray in () if group.replaced else left:
            strays[group.shown(stray.path)] = replace(stray, path=group.shown(stray.path))
    submissions = [replace(s, entries=_in_batches(s.entries, origins)) for s in joined.values()]
    left = list(_still_stray(strays, origins, received.index))
    return Gathered(submissions, left, origins, files)


def with_students(submissions: list[Submission], students: Iterable[Student]) -> list[Submission]:
    """With an empty submission for each of these students who has none."""
    present = {submission.student.id.casefold() for submission in submissions}
    absent: dict[str, Student] = {}
    for student in students:
        if student.id.casefold() not in present:
            absent.setdefault(student.id.casefold(), student)
    return [*submissions, *map(Submission, absent.values())]


def _groups(index: Index) -> Iterator[FileGroup]:
    """Each source as it now stands, and then the versions that were replaced, the newest first."""
    current = {file.name: file for file in index.files if not file.replaced}
    held: set[str] = set()
    for source in index.sources.values():
        files = {path: current[index.files[n].name] for path, n in source.holds.items()}
        held.update(file.name for file in files.values())
        yield FileGroup(files, source.is_file)
    replaced = defaultdict[int, dict[str, KeptFile]](dict)
    for file in index.files:
        if file.replaced and file.name in held:
            replaced[file.replaced][file.path] = file
    for batch in sorted(replaced, reverse=True):
        yield FileGroup(replaced[batch], replaced=True)


def _still_stray(
    strays: Mapping[str, Stray], origins: Mapping[str, Origin], index: Index
) -> Iterator[Stray]:
    """A file that was nobody's needs no review once it has come again under a student's name."""
    files = {file.shown: file for file in index.files}
    owned = {file.digest: file for file, _ in origins.values() if file.size}
    for path, stray in strays.items():
        file = files.get(path)
        again = owned.get(file.digest) if file and stray.signed else None
        if file and again and again.changed > file.changed:
            yield Stray(path, f"came again as {again.name}")
        elif path not in origins:
            yield stray


def _joined(old: Submission, new: Submission) -> Submission:
    """Feedback goes back under the name of the latest download from the LMS."""
    latest = new if new.entries and (new.sender or not old.sender) else old
    return replace(
        latest,
        student=old.student,
        entries=old.entries + new.entries,
        doubt=new.doubt or old.doubt,
        ignored=list(dict.fromkeys(old.ignored + new.ignored)),
    )


def _in_batches(entries: list[ListedFile], origins: Mapping[str, Origin]) -> list[ListedFile]:
    """A file that was changed keeps its place, unless other work of the student's came meanwhile.

    A table's row always keeps it, since the change may have been to another row.
    """
    batches, placed = {origins[entry.path].file.batch for entry in entries}, []
    for entry in entries:
        file = origins[entry.path].file
        overtaken = entry.path == file.shown and any(file.batch < n < file.changed for n in batches)
        placed.append(replace(entry, batch=file.changed if overtaken else file.batch))
    return placed

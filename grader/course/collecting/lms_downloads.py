"""What Canvas and Moodle say in the names of the files that they hand over."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from os.path import splitext

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.course.directory import Directory, same_name
from backprop_kit.grader.course.roster import Lms, Student
from backprop_kit.grader.files.archives import ListedFile
from backprop_kit.grader.files.tables import squashed, words

MOODLE = re.compile(r"(?:^|/)([^/]*?)_(\d+)_assignsubmission_[a-z]+")
CANVAS = re.compile(
    r"(?:^|/)(?:(?:LATE_)?anon_(?P<anonymous>[^\W_]+)|(?P<name>[^/]*?)_(?:LATE_|late_)?(?P<user>\d+))"
    r"_(?:(?P<attachment>\d+)_|(?=(?:text|link)\.html$))"
)
RESENT = re.compile(r"(?:-\d{1,2}| ?\(\d+\)){1,4}(?=\.\w+$)")


class Sender(Struct, frozen=True):
    """An account in an LMS. In Moodle it may also be a group, which has a number of its own."""

    lms: Lms
    number: str
    name: str


class Label(Struct, frozen=True):
    """An LMS's part of a file's name."""

    sender: Sender
    folder: str
    rest: str  # the student's own name for the file
    returned_as: str  # the name under which the LMS takes feedback for it, if it does
    attachment: int = 0


def labels(paths: Iterable[str]) -> dict[str, Label]:
    """The label on each path that has one."""
    found = {path: label for path in paths if (label := _label(path))}
    places = defaultdict(set)
    for label in found.values():
        places[label.sender.number].add((label.folder, label.sender.name))
    # "ann_2027_01_x" beside "bob_2027_01_x" holds a date, and "net_2_2_1.py" a shape.
    return {
        path: label
        for path, label in found.items()
        if label.sender.lms == "moodle" or len(places[label.sender.number]) == 1
    }


def owners(senders: Iterable[Sender], directory: Directory) -> dict[Sender, set[str]]:
    """The students that each account could belong to."""
    known = {sender: _by_number(sender, directory) for sender in senders}
    # A number that fits shows the roster to be this LMS's own, and then its numbers are enough.
    numbered = any(directory.numbered(sender.lms, sender.number) for sender in known)
    return {
        sender: directory.in_group(sender.name)
        or (found if numbered else _by_name(sender, directory))
        for sender, found in known.items()
    }


def is_own_account(sender: Sender, student: Student) -> bool:
    """False for a group's folder, whose number may be some other participant's."""
    if sender.lms != "moodle":
        return True
    is_group = student.group and squashed(student.group) == squashed(sender.name)
    return not is_group and _bears_name(sender, student)


def as_sent(files: list[tuple[ListedFile, Label | None]]) -> list[ListedFile]:
    """One student's files, with their own names for them and their order, where it is known.

    Canvas numbers uploads as they come, and calls a second "work.py" "work-1.py".
    """
    given = [label.rest for _, label in files if label]
    times = Counter(RESENT.sub("", name) for name in given)
    resent = {splitext(RESENT.sub("", name))[0] for name in given if RESENT.search(name)}
    entries = []
    for entry, label in files:
        name, order = entry.path, entry.order
        if label and label.sender.lms == "moodle":
            name = re.sub("^_?/?", "", label.rest)
        elif label:
            name = RESENT.sub("", label.rest)
            if label.attachment and (times[name] > 1 or splitext(name)[0] in resent):
                order = label.attachment
        entries.append(replace(entry, order=order, renamed_from=name))
    return entries


def _by_number(sender: Sender, directory: Directory) -> set[str]:
    """Moodle numbers groups and participants apart, so there the name has to fit as well."""
    found = directory.numbered(sender.lms, sender.number)
    return {id for id in found if is_own_account(sender, directory.students[id])}


def _bears_name(sender: Sender, student: Student) -> bool:
    """Older versions put the group's name in front, and all leave some punctuation out."""
    return same_name(sender.name, student.name) or squashed(student.name) in squashed(sender.name)


def _by_name(sender: Sender, directory: Directory) -> set[str]:
    named = directory.called(sender.name) or directory.mentioned(sender.name)
    if sender.lms == "moodle":  # its participant number is no user id
        return named
    numbered = directory.identified(sender.number)
    if named:
        return (named & numbered) or (named | numbered)
    names = {id: words(directory.students[id].name) for id in numbered}
    return {
        id
        for id, name in names.items()
        if not name or any(w in squashed(sender.name) for w in name)
    }


def _label(path: str) -> Label | None:
    if found := MOODLE.search(path):
        name, number = found[1], found[2]
        folder = f"{name.replace('_', ' ')}_{number}_assignsubmission_file_"
        sender = Sender("moodle", number, name)
        return Label(sender, "", path[found.end() :], f"{folder}/feedback.html")
    if found := CANVAS.search(path):
        sender = Sender("canvas", found["user"] or found["anonymous"], found["name"] or "")
        returned_as = f"{found[0].lstrip('/')}feedback.html" if found["attachment"] else ""
        folder, rest = path[: found.start()], path[found.end() :]
        return Label(sender, folder, rest, returned_as, int(found["attachment"] or 0))
    return None

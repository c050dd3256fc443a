"""What Canvas and Moodle say in the names of the files that they hand over."""

import re
from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.roster import Lms
from backprop_kit.grader.files.tables import squashed, words

MOODLE = re.compile(r"(?:^|/)([^/]*?)_(\d+)_assignsubmission_[a-z]+")
CANVAS = re.compile(
    r"(?:^|/)(?:(?:LATE_)?anon_(?P<anonymous>[^\W_]+)|(?P<name>[^/]*?)_(?:LATE_|late_)?(?P<user>\d+))"
    r"_(?:(?P<attachment>\d+)_|(?=(?:text|link)\.html$))"
)


class Sender(Struct, frozen=True):
    """One person's account in an LMS."""

    lms: Lms
    number: str
    name: str


class Label(Struct, frozen=True):
    """An LMS's part of a file's name."""

    sender: Sender
    folder: str
    rest: str  # the student's own name for the file
    returned_as: str  # the name under which the LMS takes feedback for it, if it does
    late: bool = False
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
    known = {sender: directory.numbered(sender.lms, sender.number) for sender in senders}
    if any(known.values()):  # the roster is this LMS's own, so its numbers are the whole truth
        return known
    return {sender: _by_name(sender, directory) for sender in known}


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
        return Label(
            Sender("moodle", number, name), "", path[found.end() :], f"{folder}/feedback.html"
        )
    if found := CANVAS.search(path):
        sender = Sender("canvas", found["user"] or found["anonymous"], found["name"] or "")
        returned_as = f"{found[0].lstrip('/')}feedback.html" if found["attachment"] else ""
        late = "late" in words(found[0])[len(words(sender.name)) :]
        return Label(
            sender,
            path[: found.start()],
            path[found.end() :],
            returned_as,
            late,
            int(found["attachment"] or 0),
        )
    return None

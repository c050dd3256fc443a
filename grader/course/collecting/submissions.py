"""Deciding whose each submitted file is."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from pathlib import PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.collecting.file_names import (
    by_path,
    owners_of,
    signed,
    stem,
    students_named,
)
from backprop_kit.grader.course.collecting.lms_downloads import (
    Label,
    Sender,
    as_sent,
    is_own_account,
    labels,
    owners,
)
from backprop_kit.grader.course.collecting.spreadsheets import sheet_rows
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.grading.overrides import OVERRIDES, OWNERS, SET_ASIDE
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.files.archives import BROKEN, ListedFile, is_litter, is_zip, refuse
from backprop_kit.grader.files.tables import TABLES

IGNORED = "set aside in owners.csv or at the desk"
WHOLE_CLASS = " (if it holds the whole class, give it as SUBMISSIONS)"
GROUP_WORK = " (it is a group's: give it to one member in owners.csv, and override the others)"
AUTOSAVED = re.compile(r"(?<=/)\.ipynb_checkpoints/|~$|\.bak$")
RESULTS = ("results.db", OVERRIDES, OWNERS)  # these mark a folder that `grade` wrote


class Submission(Struct, frozen=True):
    """All that one student handed in, which may be nothing."""

    student: Student
    entries: list[ListedFile] = []
    doubt: str = ""  # why work that may be theirs was not counted as theirs
    returned_as: str = ""  # the name of their feedback in a zip for the LMS
    ignored: list[str] = []  # files inside their own zips that the instructor has set aside
    sender: Sender | None = None  # their own account, if the work is from an LMS's download


class Stray(Struct, frozen=True):
    """A file that is not graded as anyone's."""

    path: str
    reason: str
    signed: str = ""  # whose it seems to be; empty for a file that is nobody's work


class Claim(Struct, frozen=True):
    entry: ListedFile
    signed: str
    students: set[str]
    label: Label | None = None
    hint: str = ""  # what else it may be, if it is not one student's


def collect(
    entries: list[ListedFile],
    students: list[Student] | None,
    answer_names: Callable[[], Collection[str]] = tuple,
    chosen: Mapping[str, str] = {},
    language: str = "en",
    zipped: bool = False,
) -> tuple[list[Submission], list[Stray]]:
    """A submission for each student, and the files left over.

    With no `students`, the files' names make the roster. `chosen` maps paths to their owners.
    """
    strays = list(_set_aside(entries, chosen))
    aside = {stray.path for stray in strays}
    entries = [entry for entry in entries if entry.path not in aside]
    labelled = labels(entry.path for entry in entries)
    if students is None and len(labelled) * 2 <= len(entries):
        labelled = {}
    unknown = "matches nobody on the roster" if students else "is not named like the others"
    if students is None:
        students = _evident([e for e in entries if e.path not in chosen], labelled, zipped)
        evident = Directory(students)
        named = dict.fromkeys(chosen[entry.path] for entry in entries if entry.path in chosen)
        students += [Student(id) for id in named if not evident.called(id)]
    directory = Directory(students)
    labelled = {
        path: label
        for path, label in labelled.items()
        if not any(map(directory.called, label.folder.split("/")))
    }
    owned, doubts = defaultdict[str, list[Claim]](list), dict[str, str]()
    for claim in _claims(entries, labelled, directory, answer_names, language):
        path, found = claim.entry.path, claim.students
        if chosen.get(path) == SET_ASIDE:  # a row of a spreadsheet
            strays.append(Stray(path, IGNORED))
        elif path in chosen:
            owned[chosen_owner(path, chosen[path], directory)].append(claim)
        elif len(found) == 1:
            owned[min(found)].append(claim)
        elif found:
            reason = f"{path} could belong to {' or '.join(sorted(found)[:10])}{claim.hint}"
            strays.append(Stray(path, reason, claim.signed))
            doubts |= dict.fromkeys(found, reason)
        else:
            strays.append(Stray(path, f"{path} {unknown}{claim.hint}", claim.signed))
    for path in sorted(filter(AUTOSAVED.search, aside - chosen.keys())):
        for id in by_path(AUTOSAVED.split(path)[0], directory) - owned.keys():
            doubts.setdefault(id, f"only a backup came: to mark {path}, list it in owners.csv")
    submissions = [
        _submission(student, owned[id], doubts.get(id, ""), chosen)
        for id, student in directory.students.items()
    ]
    return submissions, strays


def _set_aside(entries: list[ListedFile], chosen: Mapping[str, str]) -> Iterator[Stray]:
    paths = {entry.path for entry in entries}
    folders = (path.removesuffix(RESULTS[0]) for path in paths if path.endswith(f"/{RESULTS[0]}"))
    earlier = tuple(f for f in folders if all(f + name in paths for name in RESULTS))
    for path in (entry.path for entry in entries):
        if chosen.get(path) == SET_ASIDE:
            yield Stray(path, IGNORED)
        elif path not in chosen and path.startswith(earlier):
            yield Stray(path, "among the results of an earlier run")
        elif path not in chosen and is_litter(path):
            yield Stray(path, "made by a system or an editor")


def chosen_owner(path: str, owner: str, directory: Directory) -> str:
    if len(found := directory.called(owner)) != 1:
        raise KitError(
            f"owners.csv gives {path} to {owner!r}, which is not one student's id. "
            f"Write an id from the roster, or {SET_ASIDE}."
        )
    return min(found)


def _claims(
    entries: list[ListedFile],
    labelled: dict[str, Label],
    directory: Directory,
    names: Callable[[], Collection[str]],
    language: str,
) -> Iterator[Claim]:
    accounts = owners({label.sender for label in labelled.values()}, directory)
    for entry in entries:
        if label := labelled.get(entry.path):
            found = accounts[label.sender]
            is_group = bool(directory.in_group(label.sender.name))
            if len(found) != 1 and (is_group or directory.lms != label.sender.lms):
                own_word = directory.mentioned(label.rest) or signed(entry, directory)
                found = (found & own_word or found) if found else own_word
            sender = f"{label.sender.name} {label.sender.number}".strip()
            yield Claim(entry, sender, found, label, GROUP_WORK if is_group else "")
            continue
        found, suffix = owners_of(entry, directory), PurePosixPath(entry.path).suffix.lower()
        # A lone table is the class's even if its name, such as "course 101", holds an id.
        is_sheet = suffix in TABLES and (not found or len(entries) == 1) and names()
        rows = _sheet_claims(entry, directory, names(), language) if is_sheet else []
        if rows and (not found or any(row.students for row in rows)):
            yield from rows
        else:
            hint = WHOLE_CLASS if suffix == ".zip" and not found else ""
            yield Claim(entry, stem(entry.path), found or signed(entry, directory), hint=hint)


def _sheet_claims(
    sheet: ListedFile, directory: Directory, names: Collection[str], language: str
) -> list[Claim]:
    try:
        rows = sheet_rows(sheet, names, directory, language)
        fault = "it has no row of answers under a column of students and the answers' names"
    except (KitError, *BROKEN) as error:
        rows, fault = [], str(error)
    claims = [
        Claim(row.entry, [*row.signed, row.entry.path][0], _agreed(row.signed, directory))
        for row in rows
        if row.entry.size
    ]
    return claims or [Claim(sheet, stem(sheet.path), set(), hint=f", and {fault}")]


def _agreed(cells: list[str], directory: Directory) -> set[str]:
    """Whom a row's id, address and name agree on. A mistyped id may be a classmate's."""
    found = [students for text in cells if (students := directory.called(text))]
    return (set.intersection(*found) or set.union(*found)) if found else set()


def _submission(
    student: Student, claims: list[Claim], doubt: str, chosen: Mapping[str, str]
) -> Submission:
    own = [c for c in claims if c.label and is_own_account(c.label.sender, student)]
    # A file can be given to them from a classmate's account, which must not get their feedback.
    own = [c for c in own if not c.students or student.id in c.students]
    tags = [claim.label for claim in own if claim.label]
    accounts = {c.label.sender.number for c in own if c.label and c.entry.path not in chosen}
    if len(accounts) > 1:
        fault = f"the LMS accounts {' and '.join(sorted(accounts))} both match this student"
        return Submission(student, [replace(c.entry, read=partial(refuse, fault)) for c in claims])
    entries = as_sent([(claim.entry, claim.label) for claim in claims])
    returned_as = max(tags, key=lambda tag: tag.attachment).returned_as if tags else ""
    zips = tuple(f"{entry.path}/" for entry in entries if is_zip(entry.path))
    ignored = [path for path in chosen if path.startswith(zips) and chosen[path] == SET_ASIDE]
    sender = tags[0].sender if tags else None
    return Submission(student, entries, doubt, returned_as, ignored, sender)


def _evident(entries: list[ListedFile], labelled: dict[str, Label], zipped: bool) -> list[Student]:
    """The students that the files' own names show."""
    if labelled:
        senders = dict.fromkeys(labelled[e.path].sender for e in entries if e.path in labelled)
        return [Student(s.number, s.name, lms=s.lms, lms_id=s.number) for s in senders]
    return students_named(entries, zipped)

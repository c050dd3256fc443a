"""Deciding whose each submitted file is."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.collecting.attempts import DOWNLOADED_AGAIN, NUMBERED
from backprop_kit.grader.course.collecting.lateness import is_late
from backprop_kit.grader.course.collecting.lms_downloads import Label, Sender, labels, owners
from backprop_kit.grader.course.collecting.spreadsheets import sheet_rows
from backprop_kit.grader.course.directory import COMMONPLACE, Directory
from backprop_kit.grader.course.grading.overrides import OVERRIDES, OWNERS, SET_ASIDE
from backprop_kit.grader.course.roster import Student
from backprop_kit.grader.files.archives import BROKEN, ListedFile, is_litter
from backprop_kit.grader.files.tables import TABLES

IGNORED = "set aside in owners.csv"
WHOLE_CLASS = " (if it holds the whole class, give it as SUBMISSIONS)"
AUTOSAVED = re.compile(r"(?<=/)\.ipynb_checkpoints/|~$|\.bak$")
FEWEST_IN_A_WRAPPER = 6  # a lone folder with fewer things in it is one student's
SIGNATURE = re.compile(r"^#\s*student\s*[:=]\s*(.+?)\s*$", re.IGNORECASE | re.MULTILINE)
RESENT = re.compile(r"(?:-\d{1,2}| ?\(\d+\)){1,4}(?=\.\w+$)")
# What is added to a student's name for their file, and is no part of the name.
ADDED = re.compile(
    rf"(?<=.)(?:{DOWNLOADED_AGAIN.pattern}|(?=[-_ ]){NUMBERED.pattern}"
    r"|[-_ ](?-i:LATE)|\.py|\.ipynb){1,4}$",
    re.IGNORECASE,
)
RESULTS = ("results.db", OVERRIDES, OWNERS)  # these mark a folder that `grade` wrote


class Submission(Struct, frozen=True):
    """All that one student handed in, which may be nothing."""

    student: Student
    entries: list[ListedFile] = []
    late: bool = False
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
    hint: str = ""  # what else it may be, if it is nobody's


def collect(
    entries: list[ListedFile],
    students: list[Student] | None,
    answer_names: Collection[str] = (),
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
            owned[_chosen_owner(path, chosen[path], directory)].append(claim)
        elif len(found) == 1:
            owned[min(found)].append(claim)
        elif found:
            reason = f"{path} could belong to {' or '.join(sorted(found)[:10])}"
            strays.append(Stray(path, reason, claim.signed))
            doubts |= dict.fromkeys(found, reason)
        else:
            strays.append(Stray(path, f"{path} {unknown}{claim.hint}", claim.signed))
    for path in sorted(filter(AUTOSAVED.search, aside - chosen.keys())):
        for id in _by_path(AUTOSAVED.split(path)[0], directory) - owned.keys():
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


def _chosen_owner(path: str, owner: str, directory: Directory) -> str:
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
    names: Collection[str],
    language: str,
) -> Iterator[Claim]:
    accounts = owners({label.sender for label in labelled.values()}, directory)
    for entry in entries:
        if label := labelled.get(entry.path):
            found = accounts[label.sender]
            if len(found) != 1 and directory.lms != label.sender.lms:
                own_word = directory.mentioned(label.rest) or _signed(entry, directory)
                found = (found & own_word or found) if found else own_word
            yield Claim(entry, f"{label.sender.name} {label.sender.number}".strip(), found, label)
            continue
        found, suffix = _by_path(entry.path, directory), PurePosixPath(entry.path).suffix.lower()
        # A lone table is the class's even if its name, such as "course 101", holds an id.
        is_sheet = names and suffix in TABLES and (not found or len(entries) == 1)
        rows = _sheet_claims(entry, directory, names, language) if is_sheet else []
        if rows and (not found or any(row.students for row in rows)):
            yield from rows
        else:
            hint = WHOLE_CLASS if suffix == ".zip" else ""
            yield Claim(entry, _stem(entry.path), found or _signed(entry, directory), hint=hint)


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
    return claims or [Claim(sheet, _stem(sheet.path), set(), hint=f", and {fault}")]


def _by_path(path: str, directory: Directory) -> set[str]:
    parts = [*path.split("/")[:-1], PurePosixPath(path).stem]
    exact = [
        found
        for part in parts
        if (found := directory.called(part) or directory.called(ADDED.sub("", part)))
    ]
    if exact:
        return exact[0] | {
            id for found in exact[1:] for id in found if not COMMONPLACE.fullmatch(id)
        }
    return directory.mentioned("/".join(parts))


def _agreed(signed: list[str], directory: Directory) -> set[str]:
    """Whom a row's id, address and name agree on. A mistyped id may be a classmate's."""
    found = [students for text in signed if (students := directory.called(text))]
    return (set.intersection(*found) or set.union(*found)) if found else set()


def _signed(entry: ListedFile, directory: Directory) -> set[str]:
    """The student named inside an answer file that a sheet saved."""
    try:
        head = entry.read()[:2000].decode("utf-8-sig", "ignore") if entry.size < 100_000 else ""
    except (KitError, *BROKEN):
        return set()
    found = SIGNATURE.search(head)
    return directory.identified(found[1]) if found else set()


def _submission(
    student: Student, claims: list[Claim], doubt: str, chosen: Mapping[str, str]
) -> Submission:
    tags = [claim.label for claim in claims if claim.label]
    accounts = {c.label.sender for c in claims if c.label and c.entry.path not in chosen}
    if len(accounts) > 1:
        numbers = " and ".join(sorted(account.number for account in accounts))
        fault = f"the LMS accounts {numbers} both match this student"
        return Submission(student, [_withheld(claim.entry, fault) for claim in claims])
    # Canvas numbers uploads as they come, and calls a second "work.py" "work-1.py".
    names = Counter(RESENT.sub("", tag.rest) for tag in tags)
    entries = [
        replace(c.entry, order=c.label.attachment)
        if c.label and c.label.attachment and names[RESENT.sub("", c.label.rest)] > 1
        else c.entry
        for c in claims
    ]
    returned_as = max(tags, key=lambda tag: tag.attachment).returned_as if tags else ""
    zips = tuple(f"{entry.path}/" for entry in entries if entry.path.lower().endswith(".zip"))
    ignored = (
        [path for path in chosen if path.startswith(zips) and chosen[path] == SET_ASIDE]
        if zips
        else []
    )
    late = any(is_late(c.entry.path, c.label) for c in claims)
    sender = tags[0].sender if tags else None
    return Submission(student, entries, late, doubt, returned_as, ignored, sender)


def _withheld(entry: ListedFile, fault: str) -> ListedFile:
    def refuse() -> bytes:
        raise KitError(fault)

    return replace(entry, read=refuse)


def _evident(entries: list[ListedFile], labelled: dict[str, Label], zipped: bool) -> list[Student]:
    """The students that the files' own names show."""
    if labelled:
        senders = dict.fromkeys(labelled[e.path].sender for e in entries if e.path in labelled)
        return [Student(s.number, s.name, lms=s.lms, lms_id=s.number) for s in senders]
    paths = [entry.path for entry in entries]
    while len({path.split("/")[0] for path in paths}) == 1 and all("/" in path for path in paths):
        inner = [path.split("/", 1)[1] for path in paths]
        if len({_stem(path) for path in inner}) < (2 if zipped else FEWEST_IN_A_WRAPPER):
            break
        paths = inner  # one folder around everybody
    return list({_stem(path).casefold(): Student(_stem(path)) for path in paths}.values())


def _stem(path: str) -> str:
    top = path.split("/")[0] if "/" in path else PurePosixPath(path).stem
    return ADDED.sub("", top) or path

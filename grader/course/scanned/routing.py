"""Giving each scanned page to the student whom its code names, whichever file it came in."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.collecting.submissions import (
    IGNORED,
    Stray,
    chosen_owner,
)
from backprop_kit.grader.course.collecting.work import FOR_THE_EYE
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.grading.outcome import file_holding
from backprop_kit.grader.course.grading.overrides import OWNERS, SET_ASIDE
from backprop_kit.grader.course.keeping.batches import Gathered, Origin
from backprop_kit.grader.course.scanned.records import (
    FoundPage,
    ScanListing,
    StudentPage,
    StudentScans,
    picture_name,
)
from backprop_kit.grader.course.scanned.shelf import NEEDS_EXTRA, NOT_READ, Shelf, may_hold_scans
from backprop_kit.grader.files.archives import ListedFile, is_litter, is_zip
from backprop_kit.grader.scans.printing import Printing

BLANK = "it is blank"


class Arrival(NamedTuple):
    """A page that is not blank, and how it came."""

    path: str
    page: FoundPage
    printing: Printing | None
    origin: Origin
    sender: str  # the student whose file it is in, if that is known


class Routed(NamedTuple):
    gathered: Gathered  # with each scan's pages in its place
    scans: dict[str, StudentScans]
    pictures: dict[str, str]  # for each page, its picture in the results folder
    notes: list[str]
    pages_read: int = 0  # in this run


def scans_among(gathered: Gathered, chosen: Mapping[str, str]) -> dict[str, Origin]:
    """The files that count and may hold pages. A zip that is nobody's is not opened."""
    aside = {stray.path for stray in gathered.strays if not stray.signed}
    return {
        path: origin
        for path, origin in gathered.files.items()
        if may_hold_scans(origin.file) and path not in aside and chosen.get(path) != SET_ASIDE
        if path in gathered.origins or not (is_litter(path) or is_zip(path))
    }


def check_page_rows(owners: Collection[str], shelf: Shelf) -> None:
    """Refuse to let a row about one page pass to another, in a scan that was just saved over."""
    files, added = shelf.received.index.files, shelf.received.added
    named = {path.partition(", page ")[0] for path in owners if ", page " in path} & added
    for new in (file for file in files if file.name in named and not file.replaced and file.copy):
        for old in (f for f in files if (f.name, f.replaced) == (new.name, new.changed) and f.copy):
            before, now = (dict(_placed(new.name, shelf.listed(f)[0])) for f in (old, new))
            if changed := [p for p in owners if p in before and before[p] != now.get(p)]:
                raise KitError(
                    f"{OWNERS} names {changed[0]}, which is now another page. In its rows about "
                    f"the earlier scan, write '{old.shown}' for '{new.name}'. Nothing was changed."
                )


def route(gathered: Gathered, chosen: Mapping[str, str], shelf: Shelf) -> Routed:
    router = _Router(gathered, chosen, shelf)
    for path, origin in scans_among(gathered, chosen).items():  # the replaced ones come last
        for listing in shelf.listed(origin.file):
            router.take_scan(path + listing.inside, listing, origin)
    return router.finished()._replace(pages_read=shelf.pages_read)


class _Router:
    """Is shown each scan once, and then says what is whose."""

    def __init__(self, gathered: Gathered, chosen: Mapping[str, str], shelf: Shelf) -> None:
        self.gathered, self.chosen, self.out = gathered, chosen, shelf.out
        self.printing: Callable[[str], Printing | None] = cache(shelf.printings.get)
        self.submissions = {s.student.id: s for s in gathered.submissions}
        self.directory = Directory([s.student for s in gathered.submissions])
        self.senders = {
            gathered.origins[entry.path].file.name: s.student.id
            for s in gathered.submissions
            for entry in s.entries
        }
        sent = (
            gathered.origins[e.path] for s in gathered.submissions if s.sender for e in s.entries
        )
        self.downloads = {origin.file.batch for origin in sent if origin.label}
        self.scans = defaultdict[str, StudentScans](StudentScans)
        self.origins, self.pictures = dict(gathered.origins), dict[str, str]()
        self.unread = defaultdict[str, list[tuple[Arrival, str]]](list)
        self.opened: set[str] = set()  # files whose pages stand in their place
        self.held: set[tuple[str, str, int]] = set()  # by file's name, printing and page
        self.strays: list[Stray] = []
        self.misfiled: dict[str, str] = {}

    def take_scan(self, path: str, listing: ScanListing, origin: Origin) -> None:
        file, sender = origin.file, self.senders.get(origin.file.name, "")
        arrivals = []
        for place, page in _placed(path, listing):
            printing = self.printing(page.printing) if page.printing else None
            arrivals.append(Arrival(place, page, printing, origin, sender))
        coded = [a for a in arrivals if a.printing]
        if sender and not coded:  # it stays one file, for a person to look at
            self.scans[sender].unread[path] = arrivals[0].page.message if arrivals else BLANK
            return
        self.opened.add(path)
        if listing.inside:
            self.scans[sender].opened.append(path)
        if not arrivals and not file.replaced:
            self.strays.append(Stray(path, BLANK))
        keys = {a.path: (file.name, a.page.printing, a.page.number) for a in coded}
        if file.replaced:  # a scanner may save every stack under one name
            if self.held >= set(keys.values()):
                return
            arrivals = [a for a in arrivals if keys.get(a.path) not in self.held]
        self.held.update(keys.values())
        is_stack = any(a.printing and a.printing.student != sender for a in coded)
        for arrival in arrivals:
            self._take_page(arrival, "" if is_stack and not self._account(arrival) else sender)

    def finished(self) -> Routed:
        strays = [stray for stray in self.gathered.strays if stray.path not in self.opened]
        unowned = next(filter(_may_be_a_page, self.strays + strays), None)
        pages = (page for scans in self.scans.values() for page in scans.pages)
        routed = {self.origins[page.path].file.shown for page in pages}
        explained = {stray.reason for stray in self.gathered.strays if stray.path in routed}
        submissions = []
        for id, submission in self.submissions.items():
            doubt = "" if submission.doubt in explained else submission.doubt
            text = f"{unowned.path} is nobody's, and may be theirs" if unowned else ""
            if not self.scans[id].pages and (text := self.misfiled.get(id, text)):
                self.scans[id], doubt = replace(self.scans[id], unowned=text), doubt or text
            entries = [entry for entry in submission.entries if entry.path not in self.opened]
            entries += self._unread_entries(id)
            submissions.append(replace(submission, entries=entries, doubt=doubt))
        gathered = self.gathered._replace(
            submissions=submissions, strays=strays + self.strays, origins=self.origins
        )
        # An unread stack puts the whole class in review, where its own reason would be lost.
        unread = [stray.reason for stray in self.strays if stray.reason.endswith(NEEDS_EXTRA)]
        notes = [*unread[:1], *self.misfiled.values()][:3]
        return Routed(gathered, dict(self.scans), self.pictures, notes)

    def _take_page(self, arrival: Arrival, uncoded_owner: str) -> None:
        path, page, printing = arrival.path, arrival.page, arrival.printing
        self.origins[path] = arrival.origin
        if page.id:
            self.pictures[path] = picture_name(page.id)
        choice = self.chosen.get(file_holding(path, self.chosen), "")
        if choice == SET_ASIDE:
            if not (arrival.sender and path in self.submissions[arrival.sender].ignored):
                self.strays.append(Stray(path, IGNORED))
            return
        given = chosen_owner(path, choice, self.directory) if path in self.chosen else ""
        named = printing.student if printing and printing.student in self.submissions else ""
        owner = given or named or ("" if printing else uncoded_owner)
        if printing and owner != printing.student:
            reason = f"it is page {page.number} of the paper of {printing.student}"
            reason += "" if named else ", who is not in the class"
        elif printing and not page.loss:
            self._give(arrival, printing, is_vouched=bool(given))
            return
        else:
            place = f"page {page.number} of their paper: " if printing else ""
            reason = place + page.message
        if owner:
            self.unread[owner].append((arrival, reason))
        else:
            self.strays.append(Stray(path, f"{path}: {reason}", arrival.origin.file.shown))

    def _give(self, arrival: Arrival, printing: Printing, is_vouched: bool) -> None:
        path, page, scans = arrival.path, arrival.page, self.scans[printing.student]
        batch = arrival.origin.file.changed
        scans.pages.append(StudentPage(path, page.id, printing.id, page.number, batch))
        scans.printings[printing.id] = printing
        if is_vouched or arrival.sender == printing.student:
            return
        file = arrival.origin.file.shown
        if arrival.sender:
            text = f"{file} holds a page of the paper of {printing.student}"
            self.misfiled[arrival.sender] = text
        if account := self._account(arrival):
            text = f"{file} holds their paper, but was sent by {arrival.sender or account}"
            if text not in scans.disputed:
                scans.disputed.append(text)

    def _account(self, arrival: Arrival) -> str:
        """Who sent it, by the LMS's word. A scanner's name for a file can look like Canvas's."""
        label = arrival.origin.label
        if not label:
            return ""
        if arrival.sender:
            is_told = self.submissions[arrival.sender].sender is not None
        else:
            is_told = arrival.origin.file.batch in self.downloads or label.sender.lms == "moodle"
        return f"{label.sender.name} {label.sender.number}".strip() if is_told else ""

    def _unread_entries(self, student: str) -> Iterator[ListedFile]:
        """Each is a picture of theirs, unless that very page has been read from another scan."""
        scans = self.scans[student]
        for arrival, reason in self.unread[student]:
            path, page, batch = arrival.path, arrival.page, arrival.origin.file.changed
            same = (
                p for p in scans.pages if p.printing == page.printing and p.number == page.number
            )
            if better := next((p for p in same if p.batch >= batch), None):
                self.strays.append(Stray(path, f"scanned again, as {better.path}"))
                continue
            scans.unread[path] = reason
            read = (self.out / picture_name(page.id)).read_bytes if page.id else partial(bytes)
            yield ListedFile(path, 0, read, batch=batch)


def _may_be_a_page(stray: Stray) -> bool:
    return bool(stray.signed and (FOR_THE_EYE.search(stray.path) or is_zip(stray.path)))


def _placed(path: str, listing: ScanListing) -> Iterator[tuple[str, FoundPage]]:
    """The pages that are not blank, under their names in files.csv."""
    if listing.fault:
        yield path, FoundPage(loss="unreadable", message=listing.fault)
        return
    is_lone = [len(pages or ()) for pages in listing.pictures] == [1]
    for n, pages in enumerate(listing.pictures, 1):
        for k, page in enumerate(pages or [FoundPage(loss="unreadable", message=NOT_READ)], 1):
            if page.loss != "blank":
                yield path if is_lone else f"{path}, page {n}" + (f" ({k})" if k > 1 else ""), page

"""One student's scanned pages, read as if the answers had been typed."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.course.collecting.attempts import is_later
from backprop_kit.grader.course.collecting.choosing import Choice
from backprop_kit.grader.course.collecting.doubts import doubted, is_blank, some_of
from backprop_kit.grader.course.collecting.work import Work
from backprop_kit.grader.course.grading.outcome import Fate
from backprop_kit.grader.course.scanned.records import ILLEGIBLE, StudentPage, StudentScans
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.files.archives import Upload
from backprop_kit.grader.scans.reading.figures import value_of
from backprop_kit.grader.scans.reading.ink import BoxReading, Ink
from backprop_kit.grader.trace.answers import AnswerFile, write_answers
from backprop_kit.grader.trace.reading.names import plain_name

OTHER_VARIANT = "it was printed before their variant was changed"


class ScannedPaper(Struct, frozen=True):
    """The pages of a student's variant."""

    pages: list[StudentPage] = []  # the latest scans first
    places: dict[str, int] = {}  # the number of the page that each answer is on
    outdated: list[Work] = []  # pages of an earlier variant, which are only pictures
    # Once it has been read:
    readings: dict[str, BoxReading] = {}  # of the answers whose pages came
    works: dict[str, Work] = {}  # for each problem's prefix

    def scans_of(self) -> dict[str, list[str]]:
        """For each answer whose page came, the ids of the scans that show it."""
        found = defaultdict[str, set[str]](set)
        for page in self.pages:
            for name in page.names:
                found[name].add(page.id)
        return {name: sorted(ids) for name, ids in found.items()}


def paper_of(scans: StudentScans, variant: Exercise | None) -> ScannedPaper:
    paper = ScannedPaper()
    for page in sorted(scans.pages, key=lambda page: -page.batch):
        printing = scans.printings[page.printing]
        if variant and printing.variant == variant.code:
            if not paper.pages:
                paper.places.update((box.name, box.page) for box in printing.boxes)
            paper.pages.append(page)
        else:
            upload = Upload(page.path, page.id.encode(), OTHER_VARIANT, batch=page.batch)
            paper.outdated.append(Work(upload, has_picture=True))
    return paper


def read_paper(
    paper: ScannedPaper, variant: Exercise, entered: Mapping[str, str], earlier: Mapping[str, str]
) -> ScannedPaper:
    """`earlier` has what markers entered before the work changed."""
    from backprop_kit.grader.scans.reading.settling import settle  # typed answers need no NumPy

    inks = _inks(paper.pages)
    scanned = {ink.name for ink in inks}
    readings = {
        reading.name: _beside_earlier(reading, earlier.get(reading.name))
        for reading in settle(variant, inks, entered)
        if reading.name in scanned
    }
    works = {}
    for prefix in parts_of(variant):
        own = [reading for reading in readings.values() if reading.name.startswith(prefix)]
        if on := [page for page in paper.pages if page.holds(prefix)]:
            works[prefix] = _as_typed(own, on[0])
    return replace(paper, readings=readings, works=works)


def with_scan_doubts(
    choice: Choice, prefix: str, paper: ScannedPaper, entered: Collection[str], unowned: str
) -> Choice:
    """A doubt on each box that waits for a person, and on each blank whose page is missing.

    `unowned` names a page that may hold whichever problem a student with no pages lacks.
    """
    if not (paper.pages or unowned) or not _counts(paper, prefix, choice):
        return choice
    missing = {
        name: f"page {number} of their paper is missing"
        for name, number in paper.places.items()
        if name.startswith(prefix) and name not in paper.readings
    }
    if not choice.report:
        reasons = dict.fromkeys(filter(None, [*missing.values(), choice.doubt]))
        return choice._replace(doubt="; ".join(reasons))
    marks = [mark for mark in choice.report.marks if mark.name not in entered]
    if unowned and is_blank(choice.report):
        return choice._replace(report=doubted(choice.report, marks, unowned))
    readings = (paper.readings.get(mark.name) for mark in marks)
    waiting = [reading.name for reading in readings if reading and reading.status == "doubtful"]
    doubts = {m.name: missing[m.name] for m in marks if m.name in missing and m.verdict == "blank"}
    doubts |= dict.fromkeys(waiting, f"a person has to read {some_of(waiting)}")
    changed = (replace(m, doubt=doubts.get(m.name, m.doubt)) for m in choice.report.marks)
    return choice._replace(report=replace(choice.report, marks=tuple(changed)))


def readings_that_count(paper: ScannedPaper, hand: Mapping[str, Choice]) -> list[BoxReading]:
    """Nobody needs to read a box for which a later attempt has come."""
    counting = tuple(prefix for prefix in paper.works if _counts(paper, prefix, hand[prefix]))
    return [reading for name, reading in paper.readings.items() if name.startswith(counting)]


def shown_answers(paper: ScannedPaper, hand: Mapping[str, Choice]) -> dict[str, bytes]:
    """The crop of each answer that was marked as it stands on the paper."""
    marked = tuple(
        prefix
        for prefix, work in paper.works.items()
        if (choice := hand[prefix]).report and (work in choice.counted or is_blank(choice.report))
    )
    crops = (page.inked.crops.items() for page in reversed(paper.pages) if page.inked)
    return {name: crop for own in crops for name, crop in own if name.startswith(marked)}


def page_fates(paper: ScannedPaper, hand: Sequence[Choice], another: str) -> list[Fate]:
    counted = {work for choice in hand for work in choice.counted}
    is_alone = counted <= set(paper.works.values())
    first: dict[tuple[str, int], str] = {}
    fates = []
    for page in paper.pages:
        works = (w for p, w in paper.works.items() if page.holds(p))
        if (same := first.setdefault((page.printing, page.number), page.path)) != page.path:
            fates.append(Fate(page.path, "set-aside", f"the same page as {same}"))
        elif is_alone or counted.intersection(works):
            fates.append(Fate(page.path, "graded"))
        else:
            fates.append(Fate(page.path, "set-aside", another if page.names else "no boxes"))
    return fates


def _counts(paper: ScannedPaper, prefix: str, choice: Choice) -> bool:
    """False if a later attempt at this problem replaces the paper's."""
    work = paper.works.get(prefix)
    if not work or work in choice.counted or not choice.report or is_blank(choice.report):
        return True
    return not any(is_later(other.upload, work.upload) for other in choice.counted)


def _inks(pages: Sequence[StudentPage]) -> list[Ink]:
    """A later scan mends a box that was torn or faint in an earlier one. Otherwise both count."""
    inks, last = [], dict[str, int]()
    for page in pages:
        for ink in page.inked.inks if page.inked else ():
            if last.setdefault(ink.name, page.batch) == page.batch or not ink.doubt:
                inks.append(ink)
    return inks


def _beside_earlier(reading: BoxReading, entered: str | None) -> BoxReading:
    if entered is None:
        return reading
    if reading.status == "settled" and value_of(reading.read) == value_of(entered):
        return reading
    reason = f"A marker entered {entered or 'nothing'}, and the work has changed since."
    return replace(reading, status="doubtful", reason=f"{reason} {reading.reason}".strip())


def _as_typed(readings: Sequence[BoxReading], latest: StudentPage) -> Work:
    answers = {r.name: r.read or (ILLEGIBLE if r.status == "doubtful" else "") for r in readings}
    return Work(
        Upload(latest.path, batch=latest.batch),
        write_answers(answers),
        AnswerFile(list(answers.items())),
        frozenset(map(plain_name, answers)),
        frozenset(plain_name(name) for name, text in answers.items() if text),
    )

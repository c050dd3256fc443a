"""Marking one student's files. Where it is unclear what to mark, nothing is marked."""

from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.collecting.choosing import Choice, by_hand
from backprop_kit.grader.course.collecting.entered import with_entered
from backprop_kit.grader.course.collecting.pieces import pieces_of, worths_of
from backprop_kit.grader.course.collecting.unread import with_unread_files
from backprop_kit.grader.course.collecting.work import Work, read_work
from backprop_kit.grader.course.decisions.decided import Decided
from backprop_kit.grader.course.decisions.records import Decision
from backprop_kit.grader.course.grading.code_marks import CodeMarker, CodeRuns
from backprop_kit.grader.course.grading.outcome import Fate, Part
from backprop_kit.grader.course.grading.similarity import definitions
from backprop_kit.grader.course.scanned.paper import (
    ScannedPaper,
    page_fates,
    paper_of,
    read_paper,
    readings_that_count,
    shown_answers,
    with_scan_doubts,
)
from backprop_kit.grader.course.scanned.records import StudentScans
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import Paper, parts_of
from backprop_kit.grader.files.archives import Upload
from backprop_kit.grader.scans.reading.ink import BoxReading
from backprop_kit.grader.trace.reading.names import plain_name

ANOTHER = "another attempt counts"
UNDECIDED, NOT_RUN, NO_SCANS = Decided(), CodeRuns(), StudentScans()


class Marking(Struct, frozen=True):
    parts: list[Part]  # one for each problem, with the marks under their names on the sheet
    notes: tuple[str, ...]  # remarks on the answer file as a whole
    files: list[Fate]
    pieces: list[str] = []
    decided: Decided = field(default_factory=Decided)  # about this very work
    outdated: list[Decision] = []  # about work or points that have changed since
    runs: CodeRuns = field(default_factory=CodeRuns)
    readings: list[BoxReading] = []
    crops: dict[str, bytes] = {}  # of the answers that were marked from a scan


class SubmissionMarker:
    """Marks any number of students for one assignment. Close it."""

    def __init__(
        self,
        assignment: Assignment,
        secret: str,
        trusted: bool = False,
        lines: bool = False,
        sandbox: str = "",
    ) -> None:
        self.assignment = assignment
        self.code = CodeMarker(assignment, secret, trusted, lines, sandbox)
        self.close = self.code.close

    def mark(
        self,
        variant: Exercise | None,
        uploads: list[Upload],
        student: str = "",
        decided: Decided = UNDECIDED,
        runs: CodeRuns = NOT_RUN,
        scans: StudentScans = NO_SCANS,
    ) -> Marking:
        """`uploads` have had their zips opened."""
        names = set(map(plain_name, variant.names())) if variant else set()
        language, paper = self.assignment.language, paper_of(scans, variant)
        works = [read_work(file, names, language, variant) for file in uploads]
        works += paper.outdated

        pieces = pieces_of(variant, works, self.code.functions, paper.scans_of())
        worths = worths_of(self.assignment, variant)
        outdated = decided.outdated(pieces, worths)
        decided = without(decided, outdated)
        if variant and paper.pages:
            paper = read_paper(paper, variant, decided.answers, Decided(tuple(outdated)).answers)
            # Such a box is doubtful again, unless the new scan plainly bears the marker out.
            outdated = [d for d in outdated if not _is_on(paper, d)]

        hand = list(by_hand(variant, [*works, *paper.works.values()], student)) if variant else []
        code, runs = self.code.mark(works, runs)
        choices = with_unread_files(hand, code, works)
        hand, code = choices[: len(hand)], choices[len(hand) :]
        if variant and decided.standing:
            hand = _as_decided(hand, variant, decided, works)
        problems = {
            prefix: with_scan_doubts(choice, prefix, paper, decided.answers, scans.unowned)
            for prefix, choice in zip(parts_of(variant), hand, strict=True)
        }
        hand = list(problems.values())

        parts = [_hand_part(choice, variant, prefix) for prefix, choice in problems.items()]
        reports = [c.report for c in hand if c.report] if isinstance(variant, Paper) else []
        return Marking(
            [*parts, *map(_code_part, code)],
            tuple(dict.fromkeys(note for report in reports for note in report.notes)),
            _fates(works, hand + code) + page_fates(paper, hand, ANOTHER),
            [*pieces, *worths],
            decided,
            outdated,
            runs,
            readings_that_count(paper, problems),
            shown_answers(paper, problems),
        )


def _is_on(paper: ScannedPaper, decision: Decision) -> bool:
    return decision.matter.sort == "answer" and decision.matter.name in paper.readings


def without(decided: Decided, outdated: Sequence[Decision]) -> Decided:
    return replace(decided, standing=tuple(d for d in decided.standing if d not in outdated))


def _as_decided(
    hand: list[Choice], variant: Exercise, decided: Decided, works: list[Work]
) -> list[Choice]:
    """Points for one answer need its problem to have marks, even if only a photo came."""
    choices, answers = [], decided.answers
    for n, (choice, (prefix, problem)) in enumerate(
        zip(hand, parts_of(variant).items(), strict=True), 1
    ):
        names = (prefix + name for name in problem.names())
        entered = {name: answers[name] for name in names if name in answers}
        awarded = any(a.problem.startswith(f"p{n}_") and a.sets for a in decided.awards)
        if entered or (awarded and not choice.report):
            if not choice.counted:
                choice = choice._replace(counted=[work for work in works if work.has_picture])
            choice = with_entered(choice, variant, prefix, entered)
        choices.append(choice)
    return choices


def _hand_part(choice: Choice, variant: Exercise | None, prefix: str) -> Part:
    if choice.report and isinstance(variant, Paper):
        return Part(variant.part_of(choice.report, prefix))
    return Part(choice.report, doubt=choice.doubt)


def _code_part(choice: Choice) -> Part:
    if not choice.counted:
        return Part(doubt=choice.doubt)
    found, excerpt = definitions("\n".join(work.text for work in choice.counted))
    return Part(choice.report, definitions=found, excerpt=excerpt)


def _fates(works: list[Work], choices: Sequence[Choice]) -> list[Fate]:
    doubts = (choice.report.doubt if choice.report else choice.doubt for choice in choices)
    if doubt := "; ".join(dict.fromkeys(filter(None, doubts))):
        return [Fate(work.upload.path, "needs-review", doubt) for work in works]
    counted = {work for choice in choices for work in choice.counted}
    rivals = {work for choice in choices for work in choice.rivals}
    return [
        Fate(work.upload.path, "graded")
        if work in counted
        else Fate(work.upload.path, "set-aside", ANOTHER if work in rivals else work.why_unused)
        for work in works
    ]

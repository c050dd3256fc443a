"""Marking one student's files. Where it is unclear what to mark, nothing is marked."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.assignment import Assignment, derived, parts_of
from backprop_kit.grader.course.collecting.attempts import latest
from backprop_kit.grader.course.collecting.spreadsheets import ROW_PATH
from backprop_kit.grader.course.collecting.submissions import SIGNATURE
from backprop_kit.grader.course.collecting.work import FOR_THE_EYE, Work, read_work
from backprop_kit.grader.course.grading.outcome import Fate, Part
from backprop_kit.grader.course.grading.similarity import answer_prints, definitions
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.files.archives import Upload, unzipped
from backprop_kit.grader.files.saving import figure
from backprop_kit.grader.trace.answers import plain_name, sort_answers

MOST_ATTEMPTS = 5  # of unknown order, that are marked to see whether the choice matters
WESTERN = re.compile(r"(?:[a-z]+_\d+_)?[à-ÿ]_")  # a Greek letter, read in the wrong code page
NOTHING = "holds none of this assignment's answers or functions"


class Marking(Struct, frozen=True):
    parts: list[Part]  # one for each problem, with the marks under their names on the sheet
    notes: tuple[str, ...]  # the marker's remarks on the answer file as a whole
    files: list[Fate]


class Choice(NamedTuple):
    report: Report | None = None
    counted: Sequence[Work] = ()
    doubt: str = ""


class SubmissionMarker:
    """Marks any number of students for one assignment. Close it, or use it in a `with`."""

    def __init__(self, assignment: Assignment, secret: str, trusted: bool = False) -> None:
        self.assignment = assignment
        with ExitStack() as stack:
            self._checkers = [
                stack.enter_context(
                    problem.program.checking(
                        derived(secret, "probes"), assignment.locale, trusted, problem.points
                    )
                )
                for problem in assignment.code
            ]
            self.close = stack.pop_all().close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def mark(self, variant: Exercise | None, uploads: list[Upload], student: str = "") -> Marking:
        names = set(map(plain_name, variant.names())) if variant else set()
        works = [read_work(file, names, self.assignment.language) for file in unzipped(uploads)]
        sheets = _answer_files(works)
        rivals = [sheets, *(_code_files(works, code.functions) for code, _ in self._checkers)]
        choices = [_by_hand(variant, sheets) if variant else Choice()]
        choices += [
            _in_code(check, own, works)
            for (_, check), own in zip(self._checkers, rivals[1:], strict=True)
        ]
        used = {id(work) for own in rivals for work in own}
        unused = [work for work in works if id(work) not in used]
        parts = _hand_parts(variant, choices[0], works, student) if variant else []
        parts += [_code_part(choice) for choice in choices[1:]]
        parts = [
            _settled(part, points, unused)
            for part, points in zip(parts, self.assignment.points.values(), strict=True)
        ]
        in_doubt = "; ".join(dict.fromkeys(part.doubt for part in parts if part.doubt))
        counted = {id(work) for choice in choices for work in choice.counted}
        files = [_fate(work, in_doubt, id(work) in counted, id(work) in used) for work in works]
        notes = choices[0].report.notes if choices[0].report and isinstance(variant, Paper) else ()
        return Marking(parts, notes, files)


def _answer_files(works: list[Work]) -> list[Work]:
    """A program's own variable may happen to be called J or e1."""
    sheets = [work for work in works if len(work.answers) > (2 if work.is_code else 0)]
    return [work for work in sheets if work.named] or sheets or [w for w in works if w.named]


def _code_files(works: list[Work], functions: Sequence[str]) -> list[Work]:
    """The files that define most of these functions. A .txt will do if no .py or .ipynb does."""
    names = "|".join(functions)
    defined = re.compile(rf"\bdef +({names})\b|^({names}) *= *lambda\b", re.MULTILINE)
    counts = [(work, len(set(defined.findall(work.text)))) for work in works]
    counts = [(work, count) for work, count in counts if count and work.is_code] or counts
    most = max((count for _, count in counts), default=0)
    return [work for work, count in counts if count and 2 * count >= most]


def _by_hand(variant: Exercise, sheets: list[Work]) -> Choice:
    if not sheets:
        return Choice()
    answers = [pair for sheet in sheets for pair in sheet.answers]
    last = latest([sheet.upload for sheet in sheets])
    apart = sum(len(sheet.named) for sheet in sheets) == len(
        set().union(*(s.named for s in sheets))
    )
    if apart or (not last and not sort_answers(answers, variant.names()).clashes):
        return Choice(variant.mark(answers), sheets)  # parts of one answer sheet
    return _choose(sheets, lambda sheet: variant.mark(sheet.answers))


def _doubts(
    variant: Exercise, report: Report, counted: Sequence[Work], works: list[Work], student: str
) -> Iterator[str]:
    """Reasons to think that the marks lost were not lost by the student's working."""
    verdicts, sheet = Counter(mark.verdict for mark in report.marks), counted[0]
    listed = {plain_name(name) for each in counted for name, _ in each.answers}
    unlisted = [mark.name for mark in report.marks if plain_name(mark.name) not in listed]
    if unlisted and ROW_PATH.search(sheet.upload.path):  # a misspelt heading would cost everyone
        yield f"the spreadsheet has no column for {', '.join(unlisted[:5])}"
    if 2 * verdicts["unreadable"] > verdicts.total() - verdicts["blank"]:
        yield "most of its answers can't be read"
    if verdicts["unreadable"] and sheet.is_code:
        name = next(mark.name for mark in report.marks if mark.verdict == "unreadable")
        yield f"{name} can't be read, and the code around answers is not run"
    if verdicts["blank"] and (names := list(filter(WESTERN.match, listed))):
        yield f"names such as {min(names)} are garbled; save the file as UTF-8"
    pictures = [work.upload.path for work in works if FOR_THE_EYE.search(work.upload.path)]
    if verdicts["blank"] and pictures:
        yield f"{verdicts['blank']} of its answers are blank, and may be in {pictures[0]}"
    if len(counted) == 1 and 2 * len(sheet.named) < max(len(work.named) for work in works):
        yield "the latest attempt has under half of an earlier one's answers"
    if (
        sheet.variant_code not in ("", variant.code)
        and 2 * verdicts["wrong"] >= verdicts["correct"]
    ):
        signed = SIGNATURE.search(sheet.text)
        if signed and signed[1].casefold() != student.casefold():
            yield f"saved from the sheet of {signed[1][:60]}"
        yield f"saved from variant {sheet.variant_code}, but the key has {variant.code}"


def _in_code(check: Callable[[str, bytes], Report], own: list[Work], works: list[Work]) -> Choice:
    choice = _choose(own, lambda work: check(work.upload.path, work.upload.data))
    if choice.report and not choice.report.full:
        text = choice.counted[0].text
        for module in (PurePosixPath(w.upload.path) for w in works if w.is_code and w.text != text):
            if re.search(rf"^(?:from|import) +{re.escape(module.stem)}\b", text, re.MULTILINE):
                return Choice(doubt=f"the code imports {module}, and files are run one at a time")
    return choice


def _choose(attempts: list[Work], mark: Callable[[Work], Report]) -> Choice:
    """The latest attempt that is not blank; or, in unknown order, any if all score the same."""
    attempts = list({attempt.text: attempt for attempt in attempts}.values())
    marked: list[tuple[Work, Report]] = []
    blank = Choice()
    for _ in range(min(len(attempts), MOST_ATTEMPTS)):
        last = latest([attempt.upload for attempt in attempts])
        attempt = attempts.pop(next((n for n, a in enumerate(attempts) if a.upload is last), 0))
        report = mark(attempt)
        if all(each.verdict == "blank" for each in report.marks):
            blank = Choice(report, [attempt])
        elif last and not marked:
            return Choice(report, [attempt])
        else:
            marked.append((attempt, report))
    if not marked and not attempts:
        return blank
    if not attempts and len({report.score for _, report in marked}) == 1:
        return Choice(marked[0][1], [marked[0][0]])
    scores = ", ".join(f"{w.upload.path} ({figure(r.score)} of {figure(r.max)})" for w, r in marked)
    more = ", …" if attempts else ""
    return Choice(doubt=f"can't tell which attempt is the last: {scores}{more}")


def _hand_parts(variant: Exercise, choice: Choice, works: list[Work], student: str) -> list[Part]:
    parts = []
    for prefix, problem in parts_of(variant).items():
        report = choice.report
        if report and not (own := _within(report, prefix)).full:
            doubt = next(_doubts(variant, own, choice.counted, works, student), "")
            report = _doubted(own, doubt)
        if report and isinstance(variant, Paper):
            report = variant.part_of(report, prefix)
        missed = report and any(mark.verdict == "wrong" for mark in report.marks)
        written = {mark.name: mark.written for mark in report.marks} if report and missed else {}
        prints = answer_prints(problem.solve()), answer_prints(written)
        parts.append(Part(report, None, _reason(choice, report), *prints))
    return parts


def _within(report: Report, prefix: str) -> Report:
    return Report.of((mark for mark in report.marks if mark.name.startswith(prefix)), report.notes)


def _doubted(report: Report, doubt: str) -> Report:
    """With this doubt on each mark that was lost."""
    marks = (m if m.full or m.doubt else replace(m, doubt=doubt) for m in report.marks)
    return Report.of(marks, report.notes)


def _reason(choice: Choice, report: Report | None) -> str:
    """Why a person has to look at one problem, if they do."""
    if not (report and report.doubt):
        return choice.doubt
    as_it_stands = f"{figure(report.score)} of {figure(report.max)} as it stands"
    return f"{choice.counted[0].upload.path}: {report.doubt} ({as_it_stands})"


def _code_part(choice: Choice) -> Part:
    found, excerpt = definitions(choice.counted[0].text) if choice.counted else ([], "")
    return Part(
        choice.report, None, _reason(choice, choice.report), definitions=found, excerpt=excerpt
    )


def _settled(part: Part, points: float, unused: list[Work]) -> Part:
    """With its score, unless a file that could not be read may hold better work."""
    report = part.report
    suspects = [w for w in unused if w.fault or not report] if not (report and report.full) else []
    doubt = part.doubt or "; ".join(f"{w.upload.path}: {_why(w)}" for w in suspects[:3])
    score = round(points * report.score / report.max, 6) if report and not doubt else None
    return replace(part, score=score, doubt=doubt)


def _fate(work: Work, doubt: str, counted: bool, rival: bool) -> Fate:
    if doubt or counted:
        return Fate(work.upload.path, "needs-review" if doubt else "graded", doubt)
    return Fate(work.upload.path, "set-aside", "another attempt counts" if rival else _why(work))


def _why(work: Work) -> str:
    if work.fault or work.upload.fault:
        return work.fault or work.upload.fault
    if not work.upload.data.strip():
        return "the file is empty"
    return NOTHING if work.text else "not a kind of file that can be marked"

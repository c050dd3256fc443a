"""Choosing the work that counts for one problem, and marking it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.collecting import doubts
from backprop_kit.grader.course.collecting.attempts import is_later, latest, newest
from backprop_kit.grader.course.collecting.programs import SourceTree, files_by_name, programs
from backprop_kit.grader.course.collecting.work import Work
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.files.saving import figure
from backprop_kit.grader.trace.answers import sort_answers
from backprop_kit.grader.trace.reading.names import plain_name

UNKNOWN_ORDER = "can't tell which attempt is the last"
MOST_ATTEMPTS = 5  # of unknown order, that are marked to see whether the choice matters

Run = Callable[[str, bytes, Mapping[str, bytes]], Report]  # a file's name and data, and the others


class Choice(NamedTuple):
    """One problem. It has no report if nothing came for it, or if `doubt` says why not."""

    report: Report | None = None
    counted: Sequence[Work] = ()
    rivals: Sequence[Work] = ()  # every file that attempts it
    doubt: str = ""


def by_hand(variant: Exercise, works: list[Work], student: str) -> Iterator[Choice]:
    """A choice for each problem, with the marks under their names in the whole variant."""
    sheets = _answer_files(works)

    @cache
    def marked(*together: Work) -> Report:
        return variant.mark([pair for sheet in together for pair in sheet.answers])

    for prefix in parts_of(variant):
        choice = _one_problem(variant, prefix, sheets, marked) if sheets else Choice()
        if choice.report and not choice.report.full:
            choice = choice._replace(report=_with_doubts(choice, variant, prefix, student))
        yield choice


def in_code(check: Run, functions: Sequence[str], works: list[Work]) -> Choice:
    others = files_by_name(works)
    groups = programs(works, functions)
    rivals = [work for group in groups for tree in group for work in (tree.main, *tree.modules)]
    choices = [_one_program(check, group, others) for group in groups[: 2 * MOST_ATTEMPTS]]
    if doubt := next((choice.doubt for choice in choices if choice.doubt), ""):
        return Choice(rivals=rivals, doubt=doubt)
    whole = choices[0] if choices else Choice()
    for choice in choices[1:]:
        whole = _joined(whole, choice)
    return whole._replace(rivals=rivals)


def _answer_files(works: list[Work]) -> list[Work]:
    """A program's own variable may happen to be called J or e1."""
    sheets = [work for work in works if len(work.listed) > (2 if work.is_code else 0)]
    return [work for work in sheets if work.named] or sheets or [w for w in works if w.named]


def _answered(sheet: Work, prefix: str) -> set[str]:
    start = f"{plain_name(prefix)}_" if prefix else ""
    return {name for name in sheet.named if name.startswith(start)}


def _one_problem(
    variant: Exercise, prefix: str, sheets: list[Work], marked: Callable[..., Report]
) -> Choice:
    def mark(*together: Work) -> Report:
        report = marked(*together)
        return Report.of((m for m in report.marks if m.name.startswith(prefix)), report.notes)

    own = [sheet for sheet in sheets if _answered(sheet, prefix)] or sheets
    names = [name for sheet in own for name in _answered(sheet, prefix)]
    are_parts = len(names) == len(set(names))
    if not are_parts and not latest([sheet.upload for sheet in own]):
        found = sort_answers([pair for sheet in own for pair in sheet.answers], variant.names())
        are_parts = not any(name.startswith(prefix) for name in found.clashes)
    choice = Choice(mark(*own), own) if are_parts else _choose(_distinct(own), mark)
    return choice._replace(rivals=sheets)


def _with_doubts(choice: Choice, variant: Exercise, prefix: str, student: str) -> Report:
    report = choice.report
    assert report
    fullest = max(len(_answered(sheet, prefix)) for sheet in choice.rivals)
    for sheet in choice.counted:
        reasons = [
            *doubts.about_the_sheet(report, sheet, variant.code, student),
            *doubts.about_the_layout(report, sheet, prefix),
        ]
        if len(choice.counted) == 1 and 2 * len(_answered(sheet, prefix)) < fullest:
            shorter = "the latest attempt has under half of an earlier one's answers"
            reasons.append((doubts.lost(report), shorter))
        for marks, reason in reasons:
            report = doubts.doubted(report, marks, f"{sheet.upload.path}: {reason}")
    return report


def _one_program(check: Run, attempts: list[SourceTree], others: dict[str, bytes]) -> Choice:
    modules = {tree.main: tree.modules for tree in attempts}

    def identity(work: Work) -> object:  # the same file may import other modules in another folder
        return work.text, PurePosixPath(work.upload.own_path).parent if modules[work] else None

    choice = _choose(
        _distinct(modules, identity),
        lambda work: check(work.upload.own_path, work.upload.data, others),
    )
    counted = [work for main in choice.counted for work in (main, *modules[main])]
    return choice._replace(counted=counted)


def _joined(first: Choice, second: Choice) -> Choice:
    """The marks of functions that are split over two files, which do not import each other."""
    assert first.report and second.report
    one, other = first.counted[0].upload, second.counted[0].upload
    marks, disputed = [], []
    for mark, rival in zip(first.report.marks, second.report.marks, strict=True):
        marks.append(rival if mark.verdict == "blank" else mark)
        both = "blank" not in (mark.verdict, rival.verdict) and mark.score != rival.score
        if both and not is_later(one, other) and (rival.score > mark.score or is_later(other, one)):
            disputed.append(mark)
    report = Report.of(marks, dict.fromkeys(first.report.notes + second.report.notes))
    names = ", ".join(mark.name for mark in disputed)
    doubt = f"{one.path} and {other.path} both define {names}, and differ"
    return Choice(doubts.doubted(report, disputed, doubt), [*first.counted, *second.counted])


def _distinct(
    attempts: Iterable[Work], identity: Callable[[Work], object] = lambda work: work.text
) -> list[Work]:
    """Of several copies of one attempt, the latest."""
    copies: dict[object, list[Work]] = {}
    for attempt in attempts:
        copies.setdefault(identity(attempt), []).append(attempt)
    kept = {id(newest([work.upload for work in same])) for same in copies.values()}
    return [work for same in copies.values() for work in same if id(work.upload) in kept]


def _worth(report: Report) -> object:
    """What an open answer is worth is not known yet, so its text has to be the same."""
    return report.score, tuple(mark.written for mark in report.marks if mark.verdict == "open")


def _choose(attempts: list[Work], mark: Callable[[Work], Report]) -> Choice:
    """The latest attempt that is not blank; or, in unknown order, any if all score the same."""
    marked: list[tuple[Work, Report]] = []
    blank = Choice()
    for _ in range(MOST_ATTEMPTS):
        if marked:  # an earlier batch is no rival
            attempts = [a for a in attempts if a.upload.batch == marked[0][0].upload.batch]
        if not attempts:
            break
        uploads = [attempt.upload for attempt in attempts]
        last = newest(uploads)
        attempt = attempts.pop(next(n for n, upload in enumerate(uploads) if upload is last))
        if doubts.is_blank(report := mark(attempt)):
            blank = Choice(report, [attempt])
        elif latest(uploads) and not marked:
            return Choice(report, [attempt])
        else:
            marked.append((attempt, report))
    if not marked and not attempts:
        return blank
    if not attempts and len({_worth(report) for _, report in marked}) == 1:
        return Choice(marked[0][1], [marked[0][0]])
    scores = [f"{w.upload.path} ({figure(r.score)} of {figure(r.max)})" for w, r in marked]
    more = ", …" if attempts else ""
    return Choice(doubt=f"{UNKNOWN_ORDER}: {', '.join(scores)}{more}")

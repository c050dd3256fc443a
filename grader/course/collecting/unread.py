"""Files that were not marked, and the problems whose work they may hold."""

from collections.abc import Sequence

from backprop_kit.grader.course.collecting.attempts import is_later
from backprop_kit.grader.course.collecting.choosing import Choice
from backprop_kit.grader.course.collecting.doubts import blanks, doubted, is_blank, lost
from backprop_kit.grader.course.collecting.work import Work


def with_unread_files(hand: list[Choice], code: list[Choice], works: list[Work]) -> list[Choice]:
    """All the problems, with a doubt on those that such a file may answer better or later."""
    used = {work for choice in hand + code for work in choice.rivals}
    unused = [work for work in works if work not in used]
    pictures = [work for work in works if work.has_picture]
    choices = _with_pictures(hand, pictures) + code
    later = {work: _attempted_again(work, hand, code) for work in unused}
    for n, choice in enumerate(choices):
        if not choice.report:
            suspects = (unused or pictures) if n < len(hand) else unused
            choices[n] = choice._replace(doubt=choice.doubt or _listed(suspects))
            continue
        report = choice.report
        if again := [work for work in unused if n in later[work]]:
            doubt = f"{_listed(again)}, and it came after {choice.counted[0].upload.path}"
            report = doubted(report, report.marks, doubt)
        suspects = [work for work in unused if not _is_superseded(work, choice)]
        if broken := [work for work in suspects if work.fault]:
            report = doubted(report, lost(report), _listed(broken))
        # Text that names none of the answers may still hold them.
        if n < len(hand) and (unclear := [work for work in suspects if work.reading.unclear]):
            report = doubted(report, blanks(report), _listed(unclear))
        choices[n] = choice._replace(report=report)
    return choices


def _with_pictures(hand: list[Choice], pictures: list[Work]) -> list[Choice]:
    """A picture is taken to hold the problems that are blank, or else the answers that are."""
    any_blank = any(map(_is_unanswered, hand))
    choices = []
    for choice in hand:
        own = pictures if any_blank else [p for p in pictures if not _is_superseded(p, choice)]
        if choice.report and own and _is_unanswered(choice) == any_blank:
            blank = blanks(choice.report)
            doubt = f"{len(blank)} of the answers are blank, and may be in {own[0].upload.path}"
            choice = choice._replace(report=doubted(choice.report, blank, doubt))
        choices.append(choice)
    return choices


def _attempted_again(work: Work, hand: list[Choice], code: list[Choice]) -> list[int]:
    """The problems of which an unused file may be a later attempt: those with marks to gain."""
    choices = hand + code
    if work.has_picture and any(map(_is_unanswered, hand)):
        return []  # it is taken for the problem that is lacking
    if work.is_code and not all(_is_after(work, choice) for choice in choices):
        return []  # a script that came with readable work
    scope = hand if work.has_picture and hand else choices
    earlier = [(n, c.report) for n, c in enumerate(scope) if c.report and _is_after(work, c)]
    return [n for n, report in earlier if not report.full] or [n for n, _ in earlier]


def _is_unanswered(choice: Choice) -> bool:
    return not choice.report or is_blank(choice.report)


def _is_after(work: Work, choice: Choice) -> bool:
    return all(is_later(work.upload, counted.upload) for counted in choice.counted)


def _is_superseded(work: Work, choice: Choice) -> bool:
    return any(is_later(counted.upload, work.upload) for counted in choice.counted)


def _listed(works: Sequence[Work]) -> str:
    return "; ".join(f"{work.upload.path}: {work.why_unused}" for work in works[:3])

"""Reasons to think that marks were not lost by the student's working. A person then decides.

A doubt is put on the marks that it concerns, so that overriding them settles it.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.course.collecting.file_names import SIGNATURE
from backprop_kit.grader.course.collecting.spreadsheets import ROW_PATH
from backprop_kit.grader.course.collecting.work import UNTOUCHED, Work
from backprop_kit.grader.trace.reading.names import plain_name

QUOTED = 60  # characters of a student's own text
Reasons = Iterator[tuple[Sequence[Mark], str]]


def doubted(report: Report, marks: Collection[Mark], doubt: str) -> Report:
    """With this doubt on those of `marks` that have none yet."""
    names = {mark.name for mark in marks}
    return replace(
        report,
        marks=tuple(
            replace(mark, doubt=doubt) if mark.name in names and not mark.doubt else mark
            for mark in report.marks
        ),
    )


def lost(report: Report) -> list[Mark]:
    return [mark for mark in report.marks if not mark.full]


def blanks(report: Report) -> list[Mark]:
    return [mark for mark in lost(report) if mark.verdict == "blank"]


def is_blank(report: Report) -> bool:
    return all(mark.verdict == "blank" for mark in report.marks)


def about_the_sheet(report: Report, sheet: Work, code: str, student: str) -> Reasons:
    """`report` is one problem's, and `code` is that of the student's own variant."""
    verdicts = Counter(mark.verdict for mark in report.marks)
    if not sheet.named and not sheet.is_code and not sheet.reading.unclear:
        yield report.marks, UNTOUCHED
    if sheet.variant_code not in ("", code) and 2 * verdicts["wrong"] >= verdicts["correct"]:
        signed = SIGNATURE.search(sheet.text)
        if signed and signed[1].casefold() != student.casefold():
            yield lost(report), f"saved from the sheet of {signed[1][:QUOTED]}"
        yield lost(report), f"saved from variant {sheet.variant_code}, but the key has {code}"


def about_the_layout(report: Report, sheet: Work, prefix: str) -> Reasons:
    """`prefix` begins the names of this problem's answers."""
    unreadable = [mark for mark in lost(report) if mark.verdict == "unreadable"]
    if unreadable := [mark for mark in unreadable if plain_name(mark.name) in sheet.named]:
        why = ", and the code around answers is not run" if sheet.is_code else ""
        yield unreadable, f"{_names(unreadable)} can't be read{why}"
    if unsure := [mark for mark in lost(report) if plain_name(mark.name) in sheet.reading.unsure]:
        line = sheet.reading.unsure[plain_name(unsure[0].name)]
        yield unsure, f"{_names(unsure)} may have been misread, in “{line[:QUOTED]}”"
    blank = blanks(report)
    unlisted = [mark for mark in blank if plain_name(mark.name) not in sheet.listed]
    if unlisted and ROW_PATH.search(sheet.upload.path):  # a misspelt heading would cost everyone
        yield unlisted, f"the spreadsheet has no column for {_names(unlisted)}"
    for line in sheet.reading.unclear if blank else ():
        problem = re.match(r"(?i)\W*(p\d+_)", line)
        if not (prefix and problem) or problem[1].lower() == prefix:
            yield blank, f"no answer for {_names(blank)}, and “{line[:QUOTED]}” was not understood"
            break


def some_of(names: Sequence[str], most: int = 5) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if names[most:] else shown


def _names(marks: Sequence[Mark]) -> str:
    return some_of([mark.name for mark in marks])

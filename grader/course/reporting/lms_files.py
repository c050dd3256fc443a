"""What goes back to the LMS: its own table, filled in, and the feedback in a zip."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from backprop_kit.grader.course.collecting.doubts import some_of
from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.grading.store import Store
from backprop_kit.grader.course.reporting import lms_tables
from backprop_kit.grader.course.reporting.gradebook import FILE_NAMES, MarksColumn
from backprop_kit.grader.course.reporting.lms_marks import (
    UploadPlan,
    plan_upload,
    read_history,
    save_history,
)
from backprop_kit.grader.course.reporting.results import (
    FEEDBACK,
    FEEDBACK_ZIP,
    GRADES,
    Summary,
    feedback_path,
)
from backprop_kit.grader.course.roster import Roster
from backprop_kit.grader.files.archives import write_zip
from backprop_kit.grader.files.digests import digest_of
from backprop_kit.grader.files.saving import UNSAFE, figure, file_name, replacing, save_csv

MOST_NAMED = 10  # students in one sentence


class NotFilledIn(Exception):
    """Why the LMS's table can't take the marks."""


def write_for_lms(
    submissions: Sequence[Submission],
    summary: Summary,
    book: tuple[Roster, bool] | None,
    target: MarksColumn | None,
    kept: Store,
    out: Path,
) -> list[str]:
    """Fill in the LMS's table and zip the feedback. Gives a line on each of the two."""
    graded = [submission for submission in submissions if submission.student.id in summary.scores]
    lines, written = [], set()
    if book:
        path = out / FILE_NAMES[book[0].lms]
        try:
            lines.append(_fill_in(submissions, summary, *book, target, kept, path))
            written.add(path)
        except NotFilledIn as reason:
            lines.append(f"The worksheet was not filled in: {reason}")
    sentences = []
    if pages := {s.returned_as: s.student.id for s in graded if s.returned_as}:
        _zip_feedback(pages, kept, out)
        sentences.append(f"Upload {out / FEEDBACK_ZIP} as the assignment's feedback files.")
        written.add(out / FEEDBACK_ZIP)
    if pages or any(submission.sender for submission in graded):
        sentences += _without_a_page([s for s in graded if not s.returned_as], out)
        if not book:
            sentences.append("For the marks, give the LMS's table, as downloaded, as --roster.")
    if sentences:
        lines.append(" ".join(sentences))
    for stale in {out / name for name in (FEEDBACK_ZIP, *FILE_NAMES.values())} - written:
        if kept.fact(f"wrote {stale.name}"):
            stale.unlink(missing_ok=True)  # it would hold marks that have since changed
    for path in written:
        kept.note(f"wrote {path.name}", "yes")
    return lines


def _fill_in(
    submissions: Sequence[Submission],
    summary: Summary,
    roster: Roster,
    fresh: bool,
    place: MarksColumn | None,
    kept: Store,
    path: Path,
) -> str:
    """Write the table to upload, and say what the instructor must know of it."""
    if not place:
        raise NotFilledIn(f"it has no maximum grade. Use {path.with_name(GRADES)}.")
    moodle, export = roster.lms == "moodle", lms_tables.exported_cells(roster, place)
    ids = {s.student.lms_id: s.student.id for s in submissions if s.student.lms_id in export}
    shares = {n: summary.scores[id] / summary.most for n, id in ids.items() if id in summary.scores}
    # Moodle skips a grade above its maximum, where Canvas takes it as extra credit.
    capped = [ids[n] for n, share in shares.items() if moodle and round(share, 6) > 1]
    marks = {n: figure((min(s, 1) if moodle else s) * place.out_of) for n, s in shares.items()}
    history = read_history(kept, roster.lms)
    upload = plan_upload(marks, export, fresh, history, int(time.time()))
    marked_at_issue = bool(upload.replaced) and not fresh and not history
    caveats = _check_worksheet(submissions, roster, marked_at_issue) if moodle else []
    table = lms_tables.moodle_table if moodle else lms_tables.canvas_table
    save_history(kept, roster.lms, upload.history)
    save_csv(path, table(roster, place, upload))
    column = f"{'the new column' if place.new else 'the column'} {place.heading!r}"
    said = [f"Upload {path}: the marks are in {column}, out of {figure(place.out_of)}.", *caveats]
    said += _on_the_table(roster, fresh, place)
    said += _on_the_marks(upload, ids)
    if capped:
        said.append(f"Moodle takes nothing above its maximum, so that is given to {_some(capped)}.")
    if absent := len(summary.scores) - len(shares):
        said.append(f"It lacks {absent} of those graded: give a fresh export as --roster.")
    return " ".join(said)


def _check_worksheet(
    submissions: Sequence[Submission], roster: Roster, marked_at_issue: bool
) -> list[str]:
    """Refuse another assignment's worksheet. Moodle numbers participants anew in each one."""
    mend = "Download this assignment's grading worksheet, and give it as --roster."
    numbers = {s.sender.number for s in submissions if s.sender and s.sender.lms == "moodle"}
    if numbers & {student.lms_id for student in roster.students}:
        return []
    if numbers:
        raise NotFilledIn(
            f"it is another assignment's, for the download has other participant numbers. {mend}"
        )
    if marked_at_issue:
        raise NotFilledIn(
            f"it seems to be another assignment's, for it held marks at the time of issue. {mend}"
        )
    return ["No Moodle download shows that this worksheet is this assignment's: check that it is."]


def _on_the_table(roster: Roster, fresh: bool, place: MarksColumn) -> Iterator[str]:
    if place.new:
        yield "To fill an existing one, name it with --column."
    if place.guessed:
        yield (
            "That is the gradebook's only assignment, but it has another title. If it is not this "
            "one, do not upload: give a newer export as --roster, and the title as --column."
        )
    if not fresh:
        yield "If anyone has entered marks by hand, keep them: give a fresh export as --roster."
    if roster.lms == "moodle" and lms_tables.date_column(roster, place) is None:
        yield (
            "It has no dates of grading, so tick 'Allow updating records that have been modified "
            "more recently in Moodle than in the spreadsheet'."
        )


def _on_the_marks(upload: UploadPlan, ids: dict[str, str]) -> Iterator[str]:
    def whose(numbers: list[str]) -> str:
        return _some(
            [f"{ids.get(n, n)} ({upload.history[n].latest.mark or 'none'})" for n in numbers]
        )

    if upload.replaced:
        yield f"It replaces marks that the LMS already held: {whose(upload.replaced)}."
    if upload.left:
        yield (
            f"It leaves alone the marks entered in the LMS since: {whose(upload.left)}. "
            "To replace one, empty its cell in the export that you give as --roster."
        )
    if upload.taken_back:
        named = _some([ids.get(number, number) for number in upload.taken_back])
        yield f"An earlier file had a mark for {named}, who now has none: clear it in the LMS."


def _zip_feedback(pages: dict[str, str], kept: Store, out: Path) -> None:
    """`pages` gives the student for each name in the zip."""
    path, digests = out / FEEDBACK_ZIP, kept.digests()
    digest = digest_of({name: digests[id] for name, id in pages.items()})
    if path.exists() and kept.fact(FEEDBACK_ZIP) == digest:
        return
    kept.note(FEEDBACK_ZIP, "")
    kept.commit()
    files = (
        ("/".join(map(_entry_name, name.split("/"))), feedback_path(out, id).read_bytes())
        for name, id in pages.items()
    )
    with replacing(path) as draft:
        write_zip(draft, files)
    kept.note(FEEDBACK_ZIP, digest)


def _without_a_page(submissions: Sequence[Submission], out: Path) -> Iterator[str]:
    typed = [s.student.id for s in submissions if s.sender and s.sender.lms == "canvas"]
    others = [s.student.id for s in submissions if not s.sender or s.sender.lms != "canvas"]
    if typed:
        yield (
            f"Canvas takes no feedback from a zip for a text entry, so for {_some(typed)}, attach "
            f"the page from {out / FEEDBACK} to a comment in SpeedGrader."
        )
    if others:
        yield f"The zip has no page for {_some(others)}: send theirs from {out / FEEDBACK}."


def _some(students: Sequence[str]) -> str:
    return some_of(students, MOST_NAMED)


def _entry_name(part: str) -> str:
    """Safe to unpack. The LMS goes by the numbers after the name, so only the name is touched."""
    name, _, numbers = part.partition("_")
    return f"{file_name(name)}_{UNSAFE.sub('', numbers)}" if numbers else part

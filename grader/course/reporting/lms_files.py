"""What goes back to the LMS: its own table, filled in, and the feedback in a zip."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import msgpack

from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.grading.store import Store
from backprop_kit.grader.course.reporting import gradebook
from backprop_kit.grader.course.reporting.results import (
    FEEDBACK_ZIP,
    GRADES,
    Summary,
    digest_of,
    feedback_path,
)
from backprop_kit.grader.course.roster import Roster
from backprop_kit.grader.files.archives import write_zip
from backprop_kit.grader.files.saving import UNSAFE, figure, file_name, replacing, save_csv


def write_for_lms(
    submissions: Sequence[Submission],
    summary: Summary,
    book: tuple[Roster, bool] | None,
    target: gradebook.MarksColumn | None,
    kept: Store,
    out: Path,
) -> list[str]:
    """Fill in the LMS's table and zip the feedback. Gives a line on each file to upload."""
    graded = [submission for submission in submissions if submission.student.id in summary.scores]
    notes, written = [], set()
    if book and target:
        shares = {s.student.lms_id: summary.scores[s.student.id] / summary.most for s in graded}
        path = out / gradebook.FILE_NAMES[book[0].lms]
        save_csv(path, gradebook.filled(book[0], target, shares, book[1]))
        column = f"{'the new column' if target.new else 'the column'} {target.heading!r}"
        advice = " To fill an existing one, name it with --column." if target.new else ""
        notes.append(
            f"Upload {path}: the marks are in {column}, out of {figure(target.out_of)}.{advice}"
        )
        if absent := len(graded) - len(shares.keys() & {s.lms_id for s in book[0].students}):
            notes[-1] += f" It lacks {absent} of those graded: give a fresh export as --roster."
        written.add(path)
    elif book:
        notes.append(
            f"The worksheet has no maximum grade, so it was not filled in: use {out / GRADES}."
        )
    pages = {s.returned_as: s.student.id for s in graded if s.returned_as}
    if pages:
        path, digests = out / FEEDBACK_ZIP, kept.digests()
        digest = digest_of(msgpack.encode([(name, digests[id]) for name, id in pages.items()]))
        if not path.exists() or kept.fact(FEEDBACK_ZIP) != digest:
            kept.note(FEEDBACK_ZIP, "")
            files = (
                ("/".join(map(_entry_name, name.split("/"))), feedback_path(out, id).read_bytes())
                for name, id in pages.items()
            )
            with replacing(path) as draft:
                write_zip(draft, files)
            kept.note(FEEDBACK_ZIP, digest)
        notes.append(f"Upload {path} as the assignment's feedback files.")
        written.add(path)
    for stale in {out / name for name in (FEEDBACK_ZIP, *gradebook.FILE_NAMES.values())} - written:
        if kept.fact(f"wrote {stale.name}"):
            stale.unlink(missing_ok=True)  # it would hold marks that have since changed
    for path in written:
        kept.note(f"wrote {path.name}", "yes")
    return notes


def _entry_name(part: str) -> str:
    """Safe to unpack. The LMS goes by the numbers after the name, so only the name is touched."""
    name, _, numbers = part.partition("_")
    return f"{file_name(name)}_{UNSAFE.sub('', numbers)}" if numbers else part

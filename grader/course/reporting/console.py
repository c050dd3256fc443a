"""What the instructor sees in the terminal while a class is worked through, and afterwards."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import get_terminal_size
from statistics import mean
from textwrap import TextWrapper
from typing import TYPE_CHECKING

from click import style

from backprop_kit.grader.files.saving import figure

if TYPE_CHECKING:
    from backprop_kit.grader.course.parallel import Progress
    from backprop_kit.grader.course.reporting.results import Summary


@contextmanager
def progress_bar(doing: str) -> Iterator["Progress"]:
    """A bar on a terminal, and nothing in a log."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    # It has no thread of its own, because workers are forked while it shows.
    with Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True
    ) as bar:
        task, shown = bar.add_task(doing, total=None), 0.0

        def advance(done: int, total: int) -> None:
            nonlocal shown
            if time.monotonic() - shown > 0.1:
                bar.update(task, completed=done, total=total, refresh=True)
                shown = time.monotonic()

        yield advance


def counts(summary: "Summary") -> str:
    scores = summary.scores.values()
    average = f" (mean {figure(mean(scores))} of {figure(summary.most)})" if scores else ""
    return f"{len(scores)} graded{average}, {summary.review} to review, {summary.missing} missing."


def after_grading(summary: "Summary", out: Path) -> str:
    lines = [style(counts(summary), bold=True)]
    if summary.boxes or summary.pages_read:
        boxes = ", ".join(
            f"{summary.boxes.get(s, 0)} {s}" for s in ("settled", "doubtful", "confirmed")
        )
        lines.append(f"Pages read in this run: {summary.pages_read}. Scanned answers: {boxes}.")
    if summary.unchanged:
        lines.append(f"{summary.anew} marked in this run; {summary.unchanged} had not changed.")
    if summary.penalised:
        lines.append(f"{summary.late} late; {summary.penalised} lost marks by the late rule.")
    elif summary.late:
        lines.append(f"{summary.late} late; no penalty was applied.")
    if summary.unreadable:
        lines.append(
            f"{summary.unreadable} lost marks for answers that can't be read: see the report."
        )
    review = [f"{id}: {reason}" for id, reason in summary.to_review]
    if summary.review > len(review):
        review.append(f"and {summary.review - len(review)} more")
    lines += _section("To teach again", _to_teach(summary))
    lines += _section("To review", review) + _section("To check", summary.unused)
    return with_steps(lines, list(_next_steps(summary, out)))


def after_grading_a_course(summary: "Summary", lines: list[str]) -> str:
    """For an nbgrader course, where the next steps are nbgrader's."""
    return "\n".join([counts(summary), *lines, *_section("To check", summary.unused)])


def _to_teach(summary: "Summary") -> list[str]:
    mistakes = ", ".join(f"{id} ({n})" for id, n in summary.commonest)
    hardest = ", ".join(f"{step} ({share:.0%} earned it)" for step, share in summary.hardest)
    lines = {"Commonest mistakes": mistakes, "Hardest": hardest}
    return [f"{heading}: {text}." for heading, text in lines.items() if text]


def _next_steps(summary: "Summary", out: Path) -> Iterator[str]:
    noun = "flag" if summary.flags == 1 else "flags"
    flags = f", and the evidence for {summary.flags} {noun}" if summary.flags else ""
    yield f"Open {out / 'report.html'} for what to teach again{flags}."
    if summary.rescued:
        yield (
            f"grades.csv had been edited, and is kept as {summary.rescued}. "
            f"Marks last only if they are in {out / 'overrides.csv'}."
        )
    if summary.review:
        yield (
            f"Settle the {summary.review} to review: run `backprop-kit review {out}`. Or name a "
            f"file's student in {out / 'owners.csv'}, or give a mark in {out / 'overrides.csv'}, "
            "and run this again."
        )
    yield from summary.uploads
    if len(summary.uploads) < 2:  # the LMS does not get both the marks and the pages
        pages = out / "feedback"
        yield f"Record {out / 'grades.csv'}, and give each student their page from {pages}."
    yield f"Give out nothing else: {out} holds the key and everybody's work."


def with_steps(lines: list[str], steps: list[str]) -> str:
    return "\n".join(lines + _section("Next", [f"{n}. {step}" for n, step in enumerate(steps, 1)]))


def _section(heading: str, items: list[str]) -> list[str]:
    """Students name their own files, so nothing in an item may steer the terminal."""
    texts = ["".join(c if c.isprintable() else "?" for c in item) for item in items if item]
    wrap = TextWrapper(
        min(get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize,
        initial_indent="  ",
        subsequent_indent="     ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return ["", style(f"{heading}:", bold=True), *map(wrap.fill, texts)] if texts else []

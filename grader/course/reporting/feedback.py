"""A student's own page: their score, what was done to it and why, and their marked work."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from datetime import timedelta
from math import ceil

from msgspec.structs import replace

from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.deadline import DAY
from backprop_kit.grader.course.grading.outcome import Outcome, Part
from backprop_kit.grader.course.grading.overrides import DAYS_LATE, TOTAL, Override
from backprop_kit.grader.course.grading.scoring import Scored, open_problem
from backprop_kit.grader.course.scanned.records import ILLEGIBLE
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.render.html import Marked, feedback_page
from backprop_kit.grader.text.blocks import Table
from backprop_kit.grader.text.translation import Inline, say

LONG_PAPER = 3  # with so many problems, feedback opens with the score for each


def remarks_on(scored: Scored, notes: Sequence[str], late: timedelta | None) -> list[Inline]:
    """What stands above the marked work, in the order in which it changed the score."""
    outcome, applied = scored.outcome, scored.applied
    if outcome.status == "needs-review":
        return [say("Your work has not been marked yet. Your instructor will look at it.")]
    remarks: list[Inline] = [*notes]
    if outcome.status == "missing":
        remarks = [say("No work of yours was found. If you handed it in, tell your instructor.")]
    elif not any(override.sets and override.problem == TOTAL for override in applied):
        lacking = (n for n, part in enumerate(outcome.parts, 1) if part.score is None)
        remarks += [say("Nothing was handed in for problem {n}.", n=n) for n in lacking]
    told = [o for o in applied if o.comment or o.problem != DAYS_LATE]
    told = [o for o in told if not open_problem(o, _labelled(outcome))]
    remarks += [_remark(override) for override in told if override.problem != TOTAL]
    if scored.percent:
        cost = say(
            "Your work was late, which cost {share}% of its mark (points: {points}).",
            share=scored.percent,
            points=round(outcome.penalty, 2),
        )
        remarks.append((cost, " ", say("Days late: {n}.", n=ceil(late / DAY))) if late else cost)
    return remarks + [_remark(override) for override in told if override.problem == TOTAL]


def with_comments(scored: Scored) -> Outcome:
    """With what the marker said of each open answer, to stand under it."""
    parts = _labelled(scored.outcome)
    for override in scored.applied:
        label = open_problem(override, parts)
        if label and override.comment and (report := parts[label].report):
            (mark,) = report.marks
            mark = replace(mark, message=f"{mark.message} {override.comment}".strip())
            parts[label] = replace(parts[label], report=replace(report, marks=(mark,)))
    return replace(scored.outcome, parts=list(parts.values()))


def _labelled(outcome: Outcome) -> dict[str, Part]:
    return {f"p{n}": part for n, part in enumerate(outcome.parts, 1)}


def student_page(
    assignment: Assignment,
    name: str,
    variant: Exercise | None,
    outcome: Outcome,
    remarks: Sequence[Inline],
    solutions: bool,
    crops: Mapping[str, bytes],
) -> str:
    """`crops` show the handwriting, by each answer's name in the variant."""
    if outcome.score is None:
        return feedback_page(assignment.title, [], assignment.locale, name=name, remarks=remarks)
    prefixes, hand = list(parts_of(variant)), list(parts_of(variant).values())
    titles = assignment.titles(variant)
    problems, rows = [], list[tuple[Inline, ...]]()
    for n, (part, points) in enumerate(zip(outcome.parts, assignment.points.values(), strict=True)):
        earned = "–" if part.score is None else round(part.score, 2)
        rows.append((n + 1, titles[n], (earned, "\xa0/\xa0", points)))
        if part.report and part.score is not None:
            title = say("Problem {n}. {title}", n=n + 1, title=titles[n]) if len(titles) > 1 else ""
            blocks = hand[n].feedback(part.report) if n < len(hand) else ()
            report = replace(part.report, score=part.score)
            if crops and n < len(hand):
                report = _with_handwriting(report, prefixes[n], crops)
            problems.append(Marked(report, blocks, title))
    if problems and len(rows) >= LONG_PAPER:
        overview = Table(("", say("Problem"), say("Marks")), rows)
        problems.insert(0, Marked(Report.of(()), [overview]))
    return feedback_page(
        assignment.title,
        problems,
        assignment.locale,
        name=name,
        remarks=remarks,
        total=(outcome.score, assignment.total),
        solution=variant.solution() if variant and solutions else (),
    )


def _with_handwriting(report: Report, prefix: str, crops: Mapping[str, bytes]) -> Report:
    marks = []
    for mark in report.marks:
        if crop := crops.get(prefix + mark.name):
            picture = f"data:image/jpeg;base64,{b64encode(crop).decode()}"
            mark = replace(mark, handwriting=picture, written=mark.written.replace(ILLEGIBLE, ""))
        marks.append(mark)
    return replace(report, marks=tuple(marks))


def _remark(override: Override) -> Inline:
    return _change(override), " ", override.comment


def _change(override: Override) -> Inline:
    name, amount = override.problem, round(override.amount, 2)
    if override.how == "comment" or name == DAYS_LATE:
        return say("Your instructor comments:")
    if override.how in ("full", "void"):
        if name == TOTAL:
            return say("Your instructor has given you full marks.")
        return say("Your instructor has given you full marks for {name}.", name=name)
    if override.how == "set":
        if name == TOTAL:
            return say("Your instructor has set your mark to {score}.", score=amount)
        return say(
            "Your instructor has set the mark for {name} to {score}.", name=name, score=amount
        )
    change = ("+" if amount >= 0 else "−", abs(amount), "%" if override.how == "percent" else "")
    if name == TOTAL:
        return say("Your instructor has changed your mark by {change}.", change=change)
    return say(
        "Your instructor has changed the mark for {name} by {change}.", name=name, change=change
    )

"""From a student's marks to their score: the overrides, from one answer up, and the late rule."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.course.collecting.lateness import Charge
from backprop_kit.grader.course.deadline import DAY
from backprop_kit.grader.course.grading.outcome import Doubt, Outcome, Part
from backprop_kit.grader.course.grading.overrides import DAYS_LATE, OVERRIDES, TOTAL, Override
from backprop_kit.grader.files.saving import figure
from backprop_kit.grader.trace.reading.names import plain_name
from backprop_kit.grader.trace.reading.open_answers import OPEN_NAME

SOURCES = ("imported", "desk", "everyone", "own")  # each overrules those before it


class Scored(NamedTuple):
    outcome: Outcome
    applied: list[Override]  # in the order in which they took effect
    percent: float = 0  # that lateness cost


def in_points(part: Part, points: float) -> Part:
    """With its report and its score in the problem's points, and in doubt if any mark is."""
    report = part.report
    if not report:
        return replace(part, score=None)
    if abs(report.max - points) > 1e-6:
        scale = points / report.max
        marks = (replace(m, score=m.score * scale, max=m.max * scale) for m in report.marks)
        report = Report.of(marks, report.notes)
    return _with_report(part, report)


def as_it_stands(doubt: str, report: Report) -> str:
    return f"{doubt} ({figure(report.score)} of {figure(report.max)} as it stands)"


def score(
    student: str,
    marked: Sequence[Part],
    points: Mapping[str, float],
    overrides: Sequence[Override],
    charge: Charge,
    unclaimed: str = "",
    held: Sequence[Doubt] = (),
) -> Scored:
    """`unclaimed` says why work that may be the student's was not marked as theirs.

    `held` are doubts on the whole submission.
    """
    parts = dict(zip(points, marked, strict=True))
    own = any(o.sets and o.source != "everyone" and o.problem != DAYS_LATE for o in overrides)
    if not (own or unclaimed or held or any(part.report or part.doubt for part in marked)):
        outcome = Outcome(student, "missing", None, list(marked), "nothing was handed in")
        return Scored(outcome, [o for o in overrides if o.how == "comment" and _is_personal(o)])
    applied, on_total = [], []
    for override in _in_order(overrides, points):
        if override.problem == TOTAL:
            on_total.append(override)
        elif override.how == "comment" or override.problem == DAYS_LATE:
            applied.append(override)
        elif override.problem in points:
            part = parts[override.problem]
            parts[override.problem] = _rescored(part, override, points[override.problem])
            applied.append(override)
        elif override.source == "own" or marks_called(override.problem, parts):
            parts = _remarked(parts, override)
            applied.append(override)
    applied += on_total
    outcome = Outcome(student, "graded", None, list(parts.values()), late=_told(charge.late))
    is_final = any(override.sets for override in on_total)
    held = [*_on_the_whole(parts, charge, unclaimed), *held]
    if not is_final and (reason := _reason(parts, held)):
        return Scored(replace(outcome, status="needs-review", reason=reason, doubts=held), applied)
    total = sum(part.score or 0 for part in parts.values())
    percent = 0 if is_final else charge.percent or 0
    penalty = round(total * percent / 100, 6)
    total -= penalty
    for override in on_total:
        total = _changed(total, override, sum(points.values()))
    lateness = f"{outcome.late}: {percent:g}% off" if percent else ""
    reason = _explained(parts, applied, is_final, lateness)
    outcome = replace(outcome, score=round(total, 6), penalty=penalty, reason=reason)
    return Scored(outcome, applied, percent)


def open_problem(override: Override, parts: Mapping[str, Part]) -> str:
    """The problem whose open answer this marks, if any. That overrules nothing of the kit's."""
    if override.how not in ("set", "full", "comment"):
        return ""
    found = marks_called(override.problem, parts)
    label = found[0][0] if len(found) == 1 else override.problem
    return label if label in parts and _is_open(parts[label]) else ""


def _is_open(part: Part) -> bool:
    return bool(part.report and [mark.name for mark in part.report.marks] == [OPEN_NAME])


def _in_order(overrides: Sequence[Override], points: Mapping[str, float]) -> list[Override]:
    """Answers before problems; and for each, the row that sets it, percentages, and then points.

    So the order of the rows does not matter. Of several that set one score, only one counts.
    """
    ranked = sorted(overrides, key=lambda o: (o.how == "void", SOURCES.index(o.source)))
    setting = {override.problem: override for override in ranked if override.sets}
    counting = [*setting.values(), *(override for override in overrides if not override.sets)]
    return sorted(counting, key=lambda o: (o.problem in points, not o.sets, o.how != "percent"))


def _changed(score: float, override: Override, most: float) -> float:
    match override.how:
        case "set":
            return most if override.amount == round(most, 2) else override.amount
        case "full" | "void":
            return most
        case "percent":
            return score * (1 + override.amount / 100)
        case "add":
            return max(score + override.amount, 0)
    return score


def _rescored(part: Part, override: Override, most: float) -> Part:
    """Only a row that sets a score settles a doubt."""
    if part.doubt and not override.sets:
        return part
    score, report = round(_changed(part.score or 0, override, most), 6), part.report
    if report and _is_open(part):
        report = Report.of([replace(report.marks[0], score=score, doubt="")], report.notes)
    return replace(part, report=report, score=score, doubt="")


def stands_for(written: str, label: str, name: str) -> bool:
    """Whether an override's word for an answer or a function means this one, of this problem."""
    return plain_name(written) in (plain_name(name), plain_name(f"{label}_{name}"))


def marks_called(name: str, parts: Mapping[str, Part]) -> list[tuple[str, Report, Mark]]:
    return [
        (label, part.report, mark)
        for label, part in parts.items()
        if part.report
        for mark in part.report.marks
        if stands_for(name, label, mark.name)
    ]


def _remarked(parts: dict[str, Part], override: Override) -> dict[str, Part]:
    """With a new score for one answer or function, in the points that feedback shows beside it."""
    found = marks_called(override.problem, parts)
    if not found:
        return _faulted(parts, f"{override.problem} is not one of their marks")
    if len(found) > 1:
        example = f"{found[0][0]}_{override.problem}"
        return _faulted(parts, f"several problems have {override.problem}; write, say, {example}")
    label, report, mark = found[0]
    if override.how == "set" and override.amount > max(mark.max, round(mark.max, 2)):
        return _faulted(parts, f"{override.problem} is worth {figure(mark.max)}")
    new = replace(mark, score=_changed(mark.score, override, mark.max))
    new = replace(new, doubt="") if override.sets else new
    changed = Report.of((new if each is mark else each for each in report.marks), report.notes)
    return parts | {label: _with_report(parts[label], changed)}


def _with_report(part: Part, report: Report) -> Part:
    """A doubt that came from the part's marks gives way to that of the new ones."""
    from_marks = part.report and part.report.doubt and part.doubt.startswith(part.report.doubt)
    doubt = "" if from_marks else part.doubt
    if report.doubt and not doubt:
        doubt = as_it_stands(report.doubt, report)
    return replace(part, report=report, score=None if doubt else report.score, doubt=doubt)


def _faulted(parts: dict[str, Part], fault: str) -> dict[str, Part]:
    return {
        k: replace(part, score=None, doubt=f"{OVERRIDES}: {fault}") for k, part in parts.items()
    }


def _is_personal(override: Override) -> bool:
    return override.source in ("desk", "own")


def _on_the_whole(parts: Mapping[str, Part], charge: Charge, unclaimed: str) -> Iterator[Doubt]:
    if unclaimed and any(part.score is None for part in parts.values()):
        yield Doubt("", unclaimed, "unclaimed")
    if charge.percent is None:
        text = (
            "the late rule needs to know how late this was: give Moodle's worksheet as --roster, "
            f"or the days in {OVERRIDES}, under the problem '{DAYS_LATE}'"
        )
        yield Doubt("", text, "late")


def _reason(parts: Mapping[str, Part], held: Sequence[Doubt]) -> str:
    """Where there are several problems, each doubt follows the names of those that it is on."""
    problems = defaultdict[str, list[str]](list)
    for label, part in parts.items():
        if part.doubt:
            problems[part.doubt].append(label)
    reasons = []
    for text, labels in problems.items():
        is_placed = len(parts) == 1 or text.startswith((OVERRIDES, f"{labels[0]}: "))
        reasons.append(text if is_placed else f"{', '.join(labels)}: {text}")
    return "; ".join([*reasons, *(doubt.text for doubt in held if doubt.text not in problems)])


def _explained(
    parts: Mapping[str, Part], applied: Sequence[Override], is_final: bool, lateness: str
) -> str:
    reasons = []
    lacking = [label for label, part in parts.items() if part.score is None]
    if lacking and not is_final:
        reasons.append(f"nothing was handed in for {', '.join(lacking)}")
    changes = (o for o in applied if o.how != "comment" and o.problem != DAYS_LATE)
    if any(_is_personal(o) and not open_problem(o, parts) for o in changes):
        reasons.append("overridden")
    return "; ".join(filter(None, [*reasons, lateness]))


def _told(late: timedelta | None) -> str:
    if late is None:
        return "late"
    days = ceil(late / DAY)
    return {0: "", 1: "1 day late"}.get(days, f"{days} days late")

"""What keeps a student's score waiting for a person, and what a marker has let stand."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from msgspec.structs import replace

from backprop_kit.grader.course.collecting.choosing import UNKNOWN_ORDER
from backprop_kit.grader.course.collecting.doubts import some_of
from backprop_kit.grader.course.decisions.decided import Decided
from backprop_kit.grader.course.decisions.records import Decision
from backprop_kit.grader.course.grading.outcome import Doubt, DoubtSort, Part
from backprop_kit.grader.course.grading.overrides import OVERRIDES
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.scans.reading.ink import BoxReading


def borrowing_claim(label: str, lender: str) -> str:
    return f"{label}: answers fit the variant of {lender}"


def as_accepted(part: Part, label: str, decided: Decided) -> Part:
    """Without the doubts that a marker has looked into."""
    if not decided.standing:
        return part
    if not part.report:
        return replace(part, doubt="") if decided.accepts(label, part.doubt) else part
    marks = (
        replace(mark, doubt="") if mark.doubt and decided.accepts(label, mark.doubt) else mark
        for mark in part.report.marks
    )
    return replace(part, report=replace(part.report, marks=tuple(marks)))


def about_decisions(decided: Decided, outdated: Sequence[Decision]) -> Iterator[Doubt]:
    if names := [matter.name for matter in decided.clashes]:
        yield Doubt("", f"markers disagree on {_some(names)}", "clash", names)
    # A doubt that was accepted of other work simply comes back, if it still holds.
    if names := [d.matter.name for d in outdated if d.matter.sort != "doubt"]:
        text = f"the work or its worth has changed since a marker decided on {_some(names)}"
        yield Doubt("", text, "outdated", names)


def about_problems(
    parts: Mapping[str, Part],
    variant: Exercise | None,
    borrowed: Mapping[str, str],
    boxes: Collection[str],
) -> Iterator[Doubt]:
    """`boxes` are the scanned answers that wait to be confirmed."""
    problems = iter(parts_of(variant).items())
    for label, part in parts.items():
        prefix, problem = next(problems, (f"{label}_", None))
        if not part.doubt:
            continue
        if part.doubt.startswith(OVERRIDES):
            yield Doubt(label, part.doubt, "table")
        elif not part.report:
            yield Doubt(label, part.doubt, "attempts" if UNKNOWN_ORDER in part.doubt else "marks")
        else:
            claim = borrowing_claim(label, borrowed.get(label, ""))
            if part.doubt.startswith(claim):
                yield Doubt(label, claim, "borrowed")
            forms = {q.name: q.form for q in problem.questions} if problem else {}
            alike = defaultdict[tuple[str, DoubtSort], list[str]](list)
            for mark in part.report.marks:
                name = prefix + mark.name
                if mark.doubt and forms.get(mark.name) == "open":
                    alike[mark.doubt, "open"].append(name)
                elif mark.doubt:
                    alike[mark.doubt, "box" if name in boxes else "marks"].append(name)
            yield from (Doubt(label, text, sort, names) for (text, sort), names in alike.items())


def as_decided(readings: Sequence[BoxReading], doubts: Sequence[Doubt]) -> list[BoxReading]:
    """A box waits no longer once a person has given points in place of reading it."""
    waiting = {name for doubt in doubts for name in doubt.names}
    is_stuck = any(doubt.sort in ("attempts", "table") for doubt in doubts)
    return [
        BoxReading(reading.name, "", "confirmed")
        if reading.status == "doubtful" and reading.name not in waiting and not is_stuck
        else reading
        for reading in readings
    ]


def _some(names: Sequence[str]) -> str:
    return some_of([name or "the total" for name in names])

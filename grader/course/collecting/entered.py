"""Answers that a marker has entered, which count in place of any that the kit read."""

from collections.abc import Mapping

from msgspec.structs import replace

from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.course.collecting.choosing import Choice
from backprop_kit.grader.course.collecting.doubts import doubted
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.trace.reading.names import plain_name


def with_entered(
    choice: Choice, variant: Exercise, prefix: str, entered: Mapping[str, str]
) -> Choice:
    """One problem, marked again. Each doubt stays on the answers that nobody has entered."""
    replaced = set(map(plain_name, entered))
    read = [pair for work in choice.counted for pair in work.answers]
    answers = [*(pair for pair in read if plain_name(pair[0]) not in replaced), *entered.items()]
    whole = variant.mark(answers)
    marks = [mark for mark in whole.marks if mark.name.startswith(prefix)]
    before = {mark.name: mark for mark in choice.report.marks} if choice.report else {}
    # What the marking itself doubted, such as a slip, has just been weighed afresh.
    own_doubts = {mark.doubt for mark in variant.mark(read or answers).marks}

    def with_doubt(mark: Mark) -> Mark:
        old = before.get(mark.name)
        if mark.name in entered or mark.doubt or not old or (mark.full and not old.full):
            return mark
        return mark if old.doubt in own_doubts else replace(mark, doubt=old.doubt)

    report = Report.of(map(with_doubt, marks), whole.notes)
    if choice.doubt:
        report = doubted(report, [m for m in marks if m.name not in entered], choice.doubt)
    return choice._replace(report=report, doubt="")

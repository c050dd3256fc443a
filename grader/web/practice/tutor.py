"""What the tutor answers at each step: the marks so far, the hints asked for, and the diagram."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.core.report import Mark, Report, Verdict
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.render.html import page
from backprop_kit.grader.render.picture import drawn
from backprop_kit.grader.text.blocks import TOGETHER, Block, Computation, Network, Plot, Question
from backprop_kit.grader.text.translation import Inline, Locale, say
from backprop_kit.grader.text.verdicts import VERDICTS
from backprop_kit.grader.trace.marking import UNREADABLE
from backprop_kit.grader.web.practice.calculator import worked_out
from backprop_kit.grader.web.practice.diagram import filled
from backprop_kit.grader.web.practice.hints import hints_for
from backprop_kit.grader.web.practice.mending import outdated

MAX_ANSWER = 1000  # characters
MAX_CHANGES = 20

Typed = Annotated[str, Meta(max_length=MAX_ANSWER)]


class Attempt(Struct, frozen=True, forbid_unknown_fields=True):
    """All the answers so far, the step in hand, and how many of its hints have been opened."""

    step: str
    answers: dict[str, Typed] = {}
    hints: Annotated[int, Meta(ge=0, le=20)] = 0
    # The latest answers to be replaced, each with its step's name, the oldest first.
    changes: Annotated[list[tuple[str, Typed]], Meta(max_length=MAX_CHANGES)] = []


class Note(Struct, frozen=True):
    """What stands under a box."""

    verdict: Verdict
    full: bool
    mistakes: tuple[str, ...]  # only those that were surely made
    text: str
    stumble: bool  # whether it counts against the skill


class Advice(Struct, frozen=True):
    notes: dict[str, Note]
    advice: str  # HTML
    offer: str  # the next hint's button, if there is one
    verdict_spoken: str
    hint_spoken: str
    diagram: str  # SVG
    progress: str
    finished: bool


def reply(exercise: Exercise, work: Attempt) -> Advice:
    questions, locale = {q.name: q for q in exercise.questions}, exercise.locale
    if strays := {work.step, *work.answers, *dict(work.changes)} - questions.keys():
        raise KitError(f"this problem has no step called {min(strays)[:40]!r}")
    answers, question = worked_out(exercise, work.answers), questions[work.step]
    report = exercise.mark(answers)
    resting = outdated(exercise, answers, report, work.changes)
    old_steps = {name: _short_name(exercise, questions[step]) for name, step in resting.items()}
    marks = {
        mark.name: _reworded(mark, old_steps.get(mark.name), locale)
        for mark in report.marks
        if mark.verdict != "blank"
    }
    mark = marks.get(work.step)
    if question.topic == TOGETHER:  # a design is wrong if any of its units is
        design = (own for name, own in marks.items() if questions[name].topic == TOGETHER)
        mark = next((own for own in design if not own.full), mark)
    hints = hints_for(exercise, question, answers, marks)
    opened, unopened = hints[: work.hints], [] if mark and mark.full else hints[work.hints :]
    label = say("Your design") if question.topic == TOGETHER else question.label
    spoken = (label, ": ", _verdict(mark, question), ". ", mark.message) if mark else ""
    right = sum(mark.full for mark in marks.values())
    return Advice(
        {n: _note(mark, questions[n], old_steps.get(n), locale) for n, mark in marks.items()},
        page(
            "practice/advice.html",
            locale,
            mark=mark,
            question=question,
            pictures=_pictures(exercise, report) if question.topic == TOGETHER else [],
            hints=[block for hint in opened for block in hint.blocks],
        ).strip(),
        locale.text(unopened[0].offer) if unopened else "",
        locale.text(spoken),
        locale.text(opened[-1].spoken) if opened else "",
        _diagram(exercise, question, report, marks),
        locale.text(say("{right} of {all} right", right=right, all=len(questions))),
        report.full,
    )


def _short_name(exercise: Exercise, question: Question) -> Inline:
    """A step's symbol, since its label may be a whole sentence."""
    step = exercise.graph.steps.get(question.name) if isinstance(exercise, Traced) else None
    return step.symbol if step else question.label


def _reworded(mark: Mark, old_step: Inline | None, locale: Locale) -> Mark:
    """The mark with what only practice can tell the student."""
    if old_step is not None:
        message = say(
            "This was worked from the old value of {step}, which you have changed since. Work it "
            "again with the new one.",
            step=old_step,
        )
        return replace(mark, mistakes=(), message=locale.text(message))
    if mark.verdict == "unreadable" and mark.message == locale.text(UNREADABLE):
        message = say(
            "This cannot be read or worked out. Write a number, such as -0.0406, or a calculation, "
            "such as 0.35*0.1 + 0.9*0.8 or sigmoid(0.755)."
        )
        return replace(mark, message=locale.text(message))
    return mark


def _verdict(mark: Mark, question: Question) -> Inline:
    word = VERDICTS[mark.verdict][1]
    if not mark.read or question.choices or question.topic == TOGETHER:
        return word
    return word, ", ", say("read as {value}", value=mark.read)


def _note(mark: Mark, question: Question, old_step: Inline | None, locale: Locale) -> Note:
    said = _verdict(mark, question)
    if old_step is not None:
        said = say("uses the old {step}", step=old_step)
    elif question.topic == TOGETHER and (reading := read_number(mark.written)):
        said = say("read as {value}", value=reading.value)  # the tutor gives a design's verdict
    elif mark.verdict == "correct" and question.form == "number":
        said = say("read as {value}", value=mark.read)  # a tick needs no word beside it
    text = locale.text((VERDICTS[mark.verdict][0], " ", said))
    is_sure = len(mark.mistakes) == 1 or mark.mistakes_are == "all-of"
    stumble = not mark.full and mark.verdict != "unreadable" and old_step is None
    return Note(mark.verdict, mark.full, mark.mistakes if is_sure else (), text, stumble)


def _pictures(exercise: Exercise, report: Report) -> list[Block]:
    sheet = exercise.sheet()
    return [b for b in exercise.feedback(report) if isinstance(b, Plot) and b not in sheet]


def _diagram(
    exercise: Exercise, question: Question, report: Report, marks: Mapping[str, Mark]
) -> str:
    for block in exercise.sheet():
        if isinstance(block, Network):
            return drawn(filled(block, exercise, question, marks), exercise.locale).svg
        if isinstance(block, Computation):
            own = next(b for b in exercise.feedback(report) if isinstance(b, Computation))
            return drawn(own, exercise.locale).svg
    return ""

"""What the tutor answers at each step: the marks so far, the hints asked for, and the diagram."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.formula import Formula, Number
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.core.report import Mark, Report, Verdict
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.render.diagram import network_svg
from backprop_kit.grader.render.html import page
from backprop_kit.grader.text.blocks import Block, Formulas, Network, Paragraph, Plot, Question
from backprop_kit.grader.text.translation import Inline, Locale, Phrase, listed, say
from backprop_kit.grader.text.verdicts import VERDICTS
from backprop_kit.grader.web.practice.diagram import TOGETHER, filled

MAX_ANSWER = 1000  # characters

Hint = tuple[Phrase, list[Block]]  # what its button says, and what it shows


class Attempt(Struct, frozen=True, forbid_unknown_fields=True):
    """All the answers so far, the step in hand, and how many of its hints have been opened."""

    step: str
    answers: dict[str, Annotated[str, Meta(max_length=MAX_ANSWER)]] = {}
    hints: Annotated[int, Meta(ge=0, le=20)] = 0


class Note(Struct, frozen=True):
    """What stands under a box."""

    verdict: Verdict
    full: bool
    mistakes: tuple[str, ...]
    text: str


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
    if strays := {work.step, *work.answers} - questions.keys():
        raise KitError(f"this problem has no step called {min(strays)[:40]!r}")
    report, question = exercise.mark(work.answers), questions[work.step]
    marks = {mark.name: mark for mark in report.marks if mark.verdict != "blank"}
    mark = marks.get(work.step)
    if question.topic == TOGETHER:  # a design is wrong if any of its units is
        design = (own for name, own in marks.items() if questions[name].topic == TOGETHER)
        mark = next((own for own in design if not own.full), mark)
    hints = _hints(exercise, question, work.answers, marks)
    opened = [block for _, blocks in hints[: work.hints] for block in blocks]
    offers = [] if mark and mark.full else [offer for offer, _ in hints[work.hints :]]
    label = say("Your design") if question.topic == TOGETHER else question.label
    spoken = (label, ": ", _verdict(mark, question), ". ", mark.message) if mark else ""
    right = sum(mark.full for mark in marks.values())
    return Advice(
        {name: _note(mark, questions[name], locale) for name, mark in marks.items()},
        page(
            "practice/advice.html",
            locale,
            mark=mark,
            pictures=_pictures(exercise, report) if question.topic == TOGETHER else [],
            hints=opened,
        ).strip(),
        locale.text(offers[0]) if offers else "",
        locale.text(spoken),
        locale.text(_aloud(opened[-1])) if opened else "",
        _diagram(exercise, question, marks),
        locale.text(say("{right} of {all} right", right=right, all=len(questions))),
        report.full,
    )


def _verdict(mark: Mark, question: Question) -> Inline:
    word = VERDICTS[mark.verdict][1]
    if not mark.read or question.form == "choice" or question.topic == TOGETHER:
        return word
    return word, ", ", say("read as {value}", value=mark.read)


def _note(mark: Mark, question: Question, locale: Locale) -> Note:
    said = _verdict(mark, question)
    # The tutor gives a design's verdict, and a tick needs no word beside it.
    brief = question.topic == TOGETHER or mark.verdict == "correct"
    if brief and question.form == "number" and (reading := read_number(mark.written)):
        said = say("read as {value}", value=reading.value)
    text = locale.text((VERDICTS[mark.verdict][0], " ", said))
    return Note(mark.verdict, mark.full, mark.mistakes, text)


def _hints(
    exercise: Exercise, question: Question, answers: Mapping[str, str], marks: Mapping[str, Mark]
) -> list[Hint]:
    """Ever plainer help, ending with the answer."""
    hints = exercise.hints(question.name, answers)
    offers = [say("Give me a hint"), *(say("Another hint") for _ in hints)]
    two_formulas = len(hints) == 2 and all(isinstance(hint, Formula) for hint in hints)
    if question.form == "number" and two_formulas:
        offers = [say("Show the formula"), say("Put in my numbers")]
    shown: list[list[Block]] = [
        [Formulas([hint]) if isinstance(hint, Formula) else Paragraph(hint)] for hint in hints
    ]
    answer = say("Show the answer"), _answer(exercise, question, marks)
    return [*zip(offers, shown, strict=False), answer]


def _answer(exercise: Exercise, question: Question, marks: Mapping[str, Mark]) -> list[Block]:
    if question.topic == TOGETHER:
        return exercise.solution()[2:]  # its heading and its method have been given as the hint
    text = exercise.solve()[question.name]
    answer: Inline = dict(question.choices).get(text, text)
    if question.form == "number" and (reading := read_number(text)):
        answer = Number(reading.value, reading.decimals)
    said: list[Inline] = [say("The answer: {answer}", answer=answer)]
    names = list(exercise.names())
    earlier = [marks[name] for name in names[: names.index(question.name)] if name in marks]
    if question.place and any(mark.verdict == "wrong" for mark in earlier):
        said.append(say("An earlier step of yours is wrong, so your numbers may lead elsewhere."))
    return [Paragraph(listed(said, " — "))]


def _aloud(block: Block) -> Inline:
    if isinstance(block, Formulas):
        return listed(list(block.lines))
    return block.text if isinstance(block, Paragraph) else say("One of many solutions")


def _pictures(exercise: Exercise, report: Report) -> list[Block]:
    sheet = exercise.sheet()
    return [b for b in exercise.feedback(report) if isinstance(b, Plot) and b not in sheet]


def _diagram(exercise: Exercise, question: Question, marks: Mapping[str, Mark]) -> str:
    for block in exercise.sheet():
        if isinstance(block, Network):
            return str(network_svg(filled(block, exercise, question, marks), exercise.locale))
    return ""

"""Splitting a problem into groups of questions that each ask for one answer and stand alone."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.core.formula import Formula, Number
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.hooks.quiz.pools import Pool
from backprop_kit.grader.hooks.quiz.tolerances import Accepted, targets
from backprop_kit.grader.text.blocks import (
    Block,
    Boxes,
    Heading,
    Paragraph,
    Question,
    Table,
    questions_in,
)
from backprop_kit.grader.text.translation import Inline, say

STEPS = 5  # the most questions that one problem becomes
KEPT_DECIMALS = 4  # Canvas rounds what a student types to so many


class CanvasItem(NamedTuple):
    exercise: Exercise
    question: Question
    blocks: list[Block]
    right: str
    scoring: Accepted | None  # None for a choice


class Group(NamedTuple):
    """A student is given `picks` of the items."""

    title: str
    picks: int
    points: float  # for each
    items: list[CanvasItem]


def groups_of(pool: Pool, size: int) -> list[Group]:
    title = f"{pool.number}. {pool.title}"
    if pool.variants[0].independent_questions():
        return [_one_group(title, pool)]
    steps = min(STEPS, *(len(variant.questions) for variant in pool.variants))
    # The working that an item shows would answer an earlier one, unless they share no variant.
    apart = len(pool.variants) >= steps
    return [
        Group(
            f"{title} ({n + 1}/{steps})",
            1,
            pool.points / steps,
            [
                _item(variant, _chosen(variant, n, steps), apart)
                for variant in (pool.variants[n::steps] if apart else pool.variants)[:size]
            ],
        )
        for n in range(steps)
    ]


def _one_group(title: str, pool: Pool) -> Group:
    """All the variants' questions together, so that no student meets one twice."""
    items = {
        question.unnumbered: CanvasItem(
            one, question, [Paragraph(question.unnumbered)], one.solve()[question.name], None
        )
        for variant in pool.variants
        for one in variant.independent_questions()
        for question in one.questions
    }
    picks = min(len(pool.variants[0].questions), len(items))
    return Group(title, picks, pool.points / picks, list(items.values()))


def _in_working_order(exercise: Exercise) -> list[Question]:
    questions = {question.name: question for question in exercise.questions}
    return [questions[name] for name in exercise.names() if name in questions]


def _chosen(exercise: Exercise, n: int, steps: int) -> Question:
    """Of the n-th stretch of the working, the step at which the most can go wrong."""
    questions = _in_working_order(exercise)
    stretch = questions[n * len(questions) // steps : (n + 1) * len(questions) // steps]
    return max(
        stretch,
        key=lambda q: len({wrong.text for wrong in exercise.wrong_answers(q.name)}),
    )


def _item(exercise: Exercise, question: Question, with_working: bool) -> CanvasItem:
    answers, questions = exercise.solve(), _in_working_order(exercise)
    right = answers[question.name]
    earlier = questions[: questions.index(question)] if with_working else []
    # A choice is shown only to the number that follows from it, such as a faulty step's value.
    shown = {
        q.name: _answer(q, answers[q.name])
        for q in earlier
        if not q.choices or (q is earlier[-1] and not question.choices)
    }
    blocks = list(_so_far(exercise.sheet(), shown, question))
    blocks.append(Heading(say("Your question")))
    if question.if_alone and not with_working:
        blocks.append(Paragraph(question.if_alone))
    blocks.append(Paragraph(_asking(question, any(not q.choices for q in earlier))))
    if question.choices:
        return CanvasItem(exercise, question, blocks, right, None)
    scoring = targets(exercise)[question.name]
    if (shift := scoring.decimals - KEPT_DECIMALS) > 0:
        scoring = Accepted(scoring.value.scaleb(shift), scoring.tolerance.scaleb(shift))
        scaled = say(
            "This box keeps only four decimals, so enter your answer multiplied by {factor}.",
            factor=10**shift,
        )
        blocks.append(Paragraph(scaled))
    return CanvasItem(exercise, question, blocks, right, scoring)


def _asking(question: Question, with_working: bool) -> Inline:
    ask = question.label
    if isinstance(ask, Formula):
        ask = say("Give only {quantity}, which is marked ? above.", quantity=ask)
    return (say("The values filled in above are right."), " ", ask) if with_working else ask


def _answer(question: Question, typed: str) -> Inline:
    if question.choices:
        return dict(question.choices)[typed]
    is_code = len(typed) > 1 and typed.isdigit()  # a class, such as 011, keeps its zeros
    return typed if is_code else Number(float(typed), len(typed.partition(".")[2]))


def _so_far(sheet: list[Block], shown: Mapping[str, Inline], asked: Question) -> Iterator[Block]:
    """The sheet as far as the question, with what is shown written into its boxes."""
    written = {**shown, asked.name: "?"}
    last = max(n for n, b in enumerate(sheet) if any(q.name in written for q in questions_in([b])))
    for block in sheet[: last + 1]:
        if isinstance(block, Boxes):
            for q in block.questions:
                if isinstance(q.label, Formula) and q.name in written:
                    yield Paragraph((q.label, " = ", written[q.name]))
                elif q.name in shown:
                    yield Paragraph((q.label, " ", shown[q.name]))
        elif isinstance(block, Table):
            rows = [
                [written.get(c.name, "") if isinstance(c, Question) else c for c in row]
                for row in block.rows
            ]
            yield replace(block, rows=rows)
        else:
            yield block

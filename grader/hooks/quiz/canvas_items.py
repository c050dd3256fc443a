"""Splitting a problem into groups of questions that each ask for one answer and stand alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.formula import Formula, Number
from backprop_kit.grader.course.reporting.questions import questions_of
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.open import Open
from backprop_kit.grader.hooks.quiz.canvas_limits import (
    LONGEST_QUESTION,
    ever_fewer,
    fits,
    steps_behind,
)
from backprop_kit.grader.hooks.quiz.html import ALL_THAT_APPLY, HOW_TO_TYPE
from backprop_kit.grader.hooks.quiz.pools import Pool
from backprop_kit.grader.hooks.quiz.tolerances import Accepted, targets
from backprop_kit.grader.text.blocks import (
    Block,
    Boxes,
    Heading,
    Markdown,
    Paragraph,
    Question,
    Table,
    questions_in,
)
from backprop_kit.grader.text.translation import Inline, listed, say

STEPS = 5  # the most questions that one problem becomes
KEPT_DECIMALS = 4  # Canvas rounds what a student types to so many
# Where a point parts thousands, Canvas drops a number's point and its comma too, so that only a
# whole number is read rightly.
WHOLE_NUMBERS_ONLY = {"el"}


class CanvasItem(NamedTuple):
    exercise: Exercise
    question: Question
    blocks: list[Block]
    right: str
    scoring: Accepted | None  # None if it is no number


class Group(NamedTuple):
    """A student is given `picks` of the items."""

    title: str
    picks: int
    points: float  # for each
    items: list[CanvasItem]


def canvas_obstacle(exercise: Exercise) -> str:
    """Canvas takes off as much for a wrong option as it gives for a right one."""
    for question in (q for q in exercise.questions if q.unnumbered):
        right = exercise.right_options(question.name)
        wording = exercise.locale.text(question.unnumbered)[:40]
        if question.form == "choice" and len(right) > 1:
            return f"Canvas would accept only one option of “{wording}”; keep one right"
        if question.form == "several" and 2 * len(right) > len(question.choices):
            return (
                f"Canvas would give marks for choosing every option of “{wording}”; give it "
                "at least as many wrong options as right ones"
            )
    return ""


def groups_of(pool: Pool, size: int) -> list[Group]:
    title = f"{pool.number}. {pool.title}"
    if isinstance(essay := pool.variants[0], Open):
        item = CanvasItem(essay, essay.questions[0], [Markdown(essay.text, essay.images)], "", None)
        return [Group(title, 1, pool.points, [_first_that_fits([item], title)])]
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
                _first_that_fits(_versions(variant, _stretch(variant, n, steps), apart), title)
                for variant in (pool.variants[n::steps] if apart else pool.variants)[:size]
            ],
        )
        for n in range(steps)
    ]


def _one_group(title: str, pool: Pool) -> Group:
    """All the variants' questions together, so that no student meets one twice."""
    items = {
        questions_of(one)[question.name]: _first_that_fits([_alone(one, question)], title)
        for variant in pool.variants
        for one in variant.independent_questions()
        for question in one.questions
    }
    picks = min(len(pool.variants[0].questions), len(items))
    return Group(title, picks, pool.points / picks, list(items.values()))


def _alone(exercise: Exercise, question: Question) -> CanvasItem:
    right = exercise.solve()[question.name]
    asked = (
        [question.unnumbered, ALL_THAT_APPLY]
        if question.form == "several"
        else [question.unnumbered]
    )
    return CanvasItem(exercise, question, [Paragraph(text) for text in asked], right, None)


def _first_that_fits(versions: Iterable[CanvasItem], title: str) -> CanvasItem:
    for item in versions:
        if fits(item.blocks, item.exercise.locale, LONGEST_QUESTION):
            return item
    raise KitError(
        f"problem {title}: even with no working shown, it is too long for a Canvas question, which "
        f"holds {LONGEST_QUESTION:,} characters. Make the problem smaller, or export to moodle."
    )


def _in_working_order(exercise: Exercise) -> list[Question]:
    questions = {question.name: question for question in exercise.questions}
    return [questions[name] for name in exercise.names() if name in questions]


def _stretch(exercise: Exercise, n: int, steps: int) -> list[Question]:
    """The n-th of so many equal stretches of the working."""
    questions = _in_working_order(exercise)
    return questions[n * len(questions) // steps : (n + 1) * len(questions) // steps]


def _versions(
    exercise: Exercise, stretch: list[Question], with_working: bool
) -> Iterator[CanvasItem]:
    """Ever shorter items on one stretch of the working.

    The best asks for the step at which the most can go wrong, and shows every value before it.
    The step that comes first on the sheet needs the least of the sheet to be shown.
    """
    questions = _in_working_order(exercise)
    best = max(stretch, key=lambda q: len({w.text for w in exercise.wrong_answers(q.name)}))
    for question in best, min(stretch, key=exercise.questions.index):
        earlier = questions[: questions.index(question)] if with_working else []
        yield _item(exercise, question, earlier)
        behind = set(steps_behind(exercise, question.name))
        if needed := [q for q in earlier if q.name in behind]:
            yield from (_item(exercise, question, last) for last in ever_fewer(needed))


def _item(exercise: Exercise, question: Question, earlier: Sequence[Question]) -> CanvasItem:
    """An item that gives the right answers to the `earlier` questions."""
    answers = exercise.solve()
    right = answers[question.name]
    # A choice is shown only to the number that follows from it, such as a faulty step's value.
    shown = {
        q.name: as_shown(q, answers[q.name])
        for q in earlier
        if not q.choices or (q is earlier[-1] and not question.choices)
    }
    blocks = list(_so_far(exercise.sheet(), shown, question))
    blocks.append(Heading(say("Your question")))
    if question.if_alone and not earlier:
        blocks.append(Paragraph(question.if_alone))
    blocks.append(Paragraph(_asking(question, any(not q.choices for q in earlier))))
    if question.choices:
        return CanvasItem(exercise, question, blocks, right, None)
    scoring, how = _entry(exercise, question)
    return CanvasItem(exercise, question, [*blocks, Paragraph(how)], right, scoring)


def _entry(exercise: Exercise, question: Question) -> tuple[Accepted, Inline]:
    """The entries that score, and how to type one so that Canvas reads it as it was meant."""
    accepted = targets(exercise)
    scoring = accepted[question.name]
    if exercise.language in WHOLE_NUMBERS_ONLY:
        # One factor for a whole skill, or it would tell how many decimals an exact answer has.
        alike = [q.name for q in exercise.questions if q.topic == question.topic and not q.choices]
        shift = max(accepted[name].decimals for name in alike)
        how = say(
            "Multiply your answer by {factor}, and type it as a whole number, with no point or "
            "comma. For {example}, type {typed}.",
            factor=10**shift,
            example=Number(-25 / 10**shift, shift),
            typed="-25",
        )
        return scoring.scaled(shift), how if shift else say("Type a whole number.")
    if (shift := scoring.decimals - KEPT_DECIMALS) > 0:
        how = say(
            "This box keeps only four decimals, so enter your answer multiplied by {factor}.",
            factor=10**shift,
        )
        return scoring.scaled(shift), (how, " ", HOW_TO_TYPE)
    return scoring, HOW_TO_TYPE


def _asking(question: Question, with_working: bool) -> Inline:
    ask = question.label
    if isinstance(ask, Formula):
        ask = say("Give only {quantity}, which is marked ? above.", quantity=ask)
    return (say("The values filled in above are right."), " ", ask) if with_working else ask


def as_shown(question: Question, typed: str) -> Inline:
    """An answer as a page writes it."""
    if question.form != "number":
        return listed(question.options(typed), "; ")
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

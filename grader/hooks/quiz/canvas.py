"""A QTI 1.2 package for Canvas: one quiz, whose groups each draw from a pool of items."""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from msgspec import json

from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.files.archives import zipped
from backprop_kit.grader.files.saving import write_new
from backprop_kit.grader.hooks.quiz.canvas_items import (
    STEPS,
    CanvasItem,
    as_shown,
    canvas_obstacle,
    groups_of,
)
from backprop_kit.grader.hooks.quiz.canvas_limits import (
    FOLDER,
    comment_that_fits,
    solution_that_fits,
)
from backprop_kit.grader.hooks.quiz.html import QuizText
from backprop_kit.grader.hooks.quiz.pools import draw_quiz, file_at
from backprop_kit.grader.render.environment import fill, legal
from backprop_kit.grader.text.blocks import Markdown

VARIANTS = 10
_TYPES = {
    "number": "numerical_question",
    "choice": "multiple_choice_question",
    "several": "multiple_answers_question",
    "open": "essay_question",
}


class CanvasOption(NamedTuple):
    html: str
    right: bool
    feedback: str


class QtiItem(NamedTuple):
    """An item as the template takes it. A number has a range, and a choice has options."""

    title: str
    type: str
    html: str
    solution: str
    range: list[str]
    options: list[CanvasOption]


def export_canvas(
    assignment: Assignment, out: Path, count: int = VARIANTS, seed: str = ""
) -> list[str]:
    """Write the zip, and give the lines to print. `count` is the size of each group."""
    pools, remarks = draw_quiz(assignment, "Canvas", count * STEPS, seed, canvas_obstacle)
    groups = [group for pool in pools for group in groups_of(pool, count)]
    text = QuizText(assignment.locale, FOLDER)
    written = [(group, [_written(item, text) for item in group.items]) for group in groups]
    # Canvas takes a second import with the same identifiers for a new version of the first.
    ident = "q" + sha256(json.encode([items for _, items in written])).hexdigest()[:16]
    instructions = (
        text.blocks([Markdown(assignment.instructions, assignment.images)])
        if assignment.instructions
        else ""
    )
    points = sum(pool.points for pool in pools)
    values = {"ident": ident, "title": assignment.title, "points": points}
    files = {
        "imsmanifest.xml": fill("lms/canvas-manifest.xml", **values, pictures=text.files),
        f"{ident}/assessment_meta.xml": fill("lms/canvas-quiz.xml", **values, text=instructions),
        f"{ident}/{ident}.xml": fill("lms/canvas-items.xml", **values, groups=written),
    }
    pictures = {f"images/{name}": data for name, data in text.files.items()}
    path = file_at(out, f"{assignment.name}-canvas.zip")
    write_new({path: zipped({name: legal(xml) for name, xml in files.items()} | pictures)})
    return [
        f"Wrote {path}. It holds the answers, so keep it from students.",
        "Import it under Settings, Import Course Content, QTI .zip file. The quiz's groups:",
        *(
            f"  {g.title}: {g.picks} of {len(g.items)}, at {round(g.points, 2):g} points each"
            for g in groups
        ),
        *remarks,
    ]


def _written(item: CanvasItem, text: QuizText) -> QtiItem:
    exercise, question, locale = item.exercise, item.question, item.exercise.locale
    # No wrong number is written: Canvas would import it as one more right answer.
    hints = {
        wrong.text: comment_that_fits(wrong.mistake.hint, locale)
        for wrong in (exercise.wrong_answers(question.name) if question.choices else ())
    }
    options = [
        CanvasOption(text.line(option), key in item.right.split(","), text.line(hints.get(key, "")))
        for key, option in question.choices
    ]
    ends = (
        [item.scoring.value + s * item.scoring.tolerance for s in (-1, 1)] if item.scoring else []
    )
    title = f"{locale.text(exercise.heading)} {exercise.code} {question.name}"
    limits = [f"{end:f}" for end in ends]
    solution = solution_that_fits(exercise, question.name, as_shown(question, item.right))
    asked, solved = text.blocks(item.blocks), text.blocks(solution)
    return QtiItem(title, _TYPES[question.form], asked, solved, limits, options)

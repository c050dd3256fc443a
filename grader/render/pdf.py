"""PDF: Jinja2 writes Typst from the blocks that the HTML pages show, and Typst sets it."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Literal

from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.render.environment import environment, fill, remembering
from backprop_kit.grader.render.pdf_layout import box_width, is_long, laid_out, option_columns
from backprop_kit.grader.render.picture import drawn
from backprop_kit.grader.render.picture.typst import picture_typst
from backprop_kit.grader.render.prose.typst import content, markdown_typst
from backprop_kit.grader.render.typst_compiler import NEXT, typeset
from backprop_kit.grader.render.typst_script import quoted, sides
from backprop_kit.grader.text.blocks import Block
from backprop_kit.grader.text.translation import Inline, Locale, listed, say

PaperSize = Literal["a4", "letter"]

_SIZES = {"a4": "a4", "letter": "us-letter"}


@cache
def _tools(locale: Locale) -> dict[str, object]:
    """What every template may call."""
    tools: dict[str, object] = {
        "NEXT": NEXT,
        "language": locale.language,
        "say": say,
        "show": remembering(partial(content, locale=locale)),
        "plain": locale.text,
        "quoted": quoted,
        "markdown": markdown_typst,
        "sides": partial(sides, locale=locale),
        "picture": lambda block: picture_typst(drawn(block, locale)),
        "laid_out": partial(laid_out, locale=locale),
        "option_columns": partial(option_columns, locale=locale),
        "is_long": partial(is_long, locale=locale),
        "box_width": box_width,
    }
    return tools | {"parts": environment().get_template("pdf/blocks.typ").make_module(tools)}


def typst_source(template: str, locale: Locale, size: PaperSize, /, **values: object) -> str:
    return fill(f"pdf/{template}", **_tools(locale), size=_SIZES[size], **values)


def booklet(
    template: str,
    exercise: Exercise,
    size: PaperSize,
    kicker: Inline,
    sitter: tuple[str, str] | None,
    **values: object,
) -> str:
    """The source of a document about one variant. `sitter` is a student's name and id."""
    variant = say("Variant {code}", code=exercise.code)
    foot: list[Inline] = [*filter(None, sitter or [exercise.heading]), variant]
    parts = parts_of(exercise).values()
    return typst_source(
        template,
        exercise.locale,
        size,
        title=exercise.heading,
        kicker=kicker,
        byline=variant,
        foot=listed(foot, "  ·  "),
        sitter=sitter,
        digits=max(part.digits or 0 for part in parts),
        **values,
    )


def sheet_pdf(
    exercise: Exercise,
    student: str = "",
    name: str = "",
    preamble: Sequence[Block] = (),
    size: PaperSize = "a4",
) -> bytes:
    """A sheet to practise on, with no codes for a scanner."""
    kicker, blocks = say("Exercise sheet"), [*preamble, *exercise.handout()]
    return typeset(booklet("booklet.typ", exercise, size, kicker, (name, student), blocks=blocks))


def solution_pdf(exercise: Exercise, size: PaperSize = "a4") -> bytes:
    kicker, blocks = say("Worked solution"), exercise.worked_solution()
    return typeset(booklet("booklet.typ", exercise, size, kicker, None, blocks=blocks))

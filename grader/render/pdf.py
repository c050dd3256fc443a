"""PDF: Jinja2 writes Typst from the blocks that the HTML pages show, and Typst sets it."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Literal

from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.render.environment import environment, fill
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
    localised: dict[str, Callable[..., object]] = {"show": content, "sides": sides, "drawn": drawn}
    localised |= {"laid_out": laid_out, "option_columns": option_columns, "is_long": is_long}
    tools: dict[str, object] = {
        name: partial(tool, locale=locale) for name, tool in localised.items()
    }
    tools |= {"language": locale.language, "say": say, "plain": locale.text, "quoted": quoted}
    tools |= {"markdown": markdown_typst, "box_width": box_width}
    tools |= {"picture": picture_typst, "NEXT": NEXT}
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
    parts = exercise.parts.values() if isinstance(exercise, Paper) else [exercise]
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

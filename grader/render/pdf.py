"""PDF: Jinja2 writes Typst from the blocks that the HTML pages show, and Typst sets it."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.resources import files
from typing import TypeVar

import typst

from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.render.environment import environment, fill
from backprop_kit.grader.render.pdf_layout import laid_out, option_columns
from backprop_kit.grader.render.picture import drawn
from backprop_kit.grader.render.typst_markdown import markdown_typst
from backprop_kit.grader.render.typst_script import content, quoted, sides
from backprop_kit.grader.text.blocks import Block
from backprop_kit.grader.text.translation import Inline, Locale, listed, say

Job = TypeVar("Job")
Done = TypeVar("Done")

_THREADS = 3  # more would only wait for the part that is done in Python
_thread = threading.local()


@cache
def _tools(locale: Locale) -> dict[str, object]:
    """What every template may call."""
    localised: dict[str, Callable[..., object]] = {"show": content, "sides": sides, "drawn": drawn}
    localised |= {"laid_out": laid_out, "option_columns": option_columns}
    tools: dict[str, object] = {
        name: partial(tool, locale=locale) for name, tool in localised.items()
    }
    tools |= {"language": locale.language, "say": say, "plain": locale.text, "quoted": quoted}
    tools["markdown"] = markdown_typst
    return tools | {"parts": environment().get_template("pdf/blocks.typ").make_module(tools)}


@cache
def _fonts() -> typst.Fonts:
    """Typst's own, and the system's for names in other scripts."""
    return typst.Fonts()


def typeset(template: str, locale: Locale, /, **values: object) -> bytes:
    if not hasattr(_thread, "compiler"):
        root = str(files("backprop_kit.templates") / "pdf")
        _thread.compiler = typst.Compiler(root=root, font_paths=_fonts())
    source = fill(f"pdf/{template}", **_tools(locale), **values)
    # All that `eval` makes has one place in the source, so Typst recognises a paragraph that the
    # last paper had too, and does not set it again. That halves the time.
    main = f'#eval({quoted(source)}, mode: "markup")'
    pdf: bytes = _thread.compiler.compile(main.encode(), pdf_tags=False)
    return pdf


def in_threads(work: Callable[[Job], Done], jobs: Iterable[Job]) -> Iterator[Done]:
    """Results in order. Typst frees the GIL, and its own threads would not survive a fork."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        yield from pool.map(work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def _booklet(
    exercise: Exercise,
    kicker: Inline,
    blocks: Sequence[Block],
    sitter: tuple[str, str] | None = None,
) -> bytes:
    variant = say("Variant {code}", code=exercise.code)
    foot: list[Inline] = [*filter(None, sitter or [exercise.heading]), variant]
    return typeset(
        "booklet.typ",
        exercise.locale,
        title=exercise.heading,
        kicker=kicker,
        byline=variant,
        foot=listed(foot, "  ·  "),
        sitter=sitter,
        blocks=blocks,
    )


def sheet_pdf(
    exercise: Exercise, student: str = "", name: str = "", preamble: Sequence[Block] = ()
) -> bytes:
    """The paper, with the student and the variant code on every page."""
    return _booklet(
        exercise, say("Exercise sheet"), [*preamble, *exercise.handout()], (name, student)
    )


def solution_pdf(exercise: Exercise) -> bytes:
    return _booklet(exercise, say("Worked solution"), exercise.worked_solution())

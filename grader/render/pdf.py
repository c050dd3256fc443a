"""PDF: Jinja2 writes Typst from the blocks that the HTML pages show, and Typst sets it."""

import json
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import typst

from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.render.environment import environment, fill
from backprop_kit.grader.render.pdf_layout import box_width, is_long, laid_out, option_columns
from backprop_kit.grader.render.picture import drawn
from backprop_kit.grader.render.prose.typst import content, markdown_typst
from backprop_kit.grader.render.typst_script import quoted, sides
from backprop_kit.grader.text.blocks import Block
from backprop_kit.grader.text.translation import Inline, Locale, listed, say

Job = TypeVar("Job")
Done = TypeVar("Done")
PaperSize = Literal["a4", "letter"]

_THREADS = 3  # more would only wait for the part that is done in Python
_SIZES = {"a4": "a4", "letter": "us-letter"}
_thread = threading.local()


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
    return tools | {"parts": environment().get_template("pdf/blocks.typ").make_module(tools)}


@cache
def _fonts() -> typst.Fonts:
    """Typst's own, and the system's for names in other scripts."""
    return typst.Fonts()


def typst_source(template: str, locale: Locale, size: PaperSize, /, **values: object) -> str:
    source = fill(f"pdf/{template}", **_tools(locale), size=_SIZES[size], **values)
    # All that `eval` makes has one place in the source, so Typst recognises a paragraph that the
    # last paper had too, and does not set it again. That halves the time.
    return f'#eval({quoted(source)}, mode: "markup")'


class _Press:
    """A Typst compiler. It can be asked about a document only if that is a file in its root."""

    def __init__(self) -> None:
        root = Path(tempfile.mkdtemp(prefix="backprop-kit-"))
        weakref.finalize(self, shutil.rmtree, root, ignore_errors=True)
        style = files("backprop_kit.templates") / "pdf" / "style.typ"
        (root / style.name).write_bytes(style.read_bytes())
        self.main = root / "main.typ"
        self.main.touch()
        self.compiler = typst.Compiler(self.main, root=root, font_paths=_fonts())


def _compiler(source: str) -> typst.Compiler:
    """Each thread keeps its own, since a new one would set everything afresh."""
    if not hasattr(_thread, "press"):
        _thread.press = _Press()
    press: _Press = _thread.press
    press.main.write_bytes(source.encode())
    return press.compiler


def typeset(source: str) -> bytes:
    return cast(bytes, _compiler(source).compile(pdf_tags=False))


def evaluated(source: str, expression: str) -> Any:
    """What a Typst expression gives once the document is set."""
    return json.loads(_compiler(source).eval(expression))


def in_threads(work: Callable[[Job], Done], jobs: Iterable[Job]) -> Iterator[Done]:
    """Results in order. Typst frees the GIL, and its own threads would not survive a fork."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        yield from pool.map(work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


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

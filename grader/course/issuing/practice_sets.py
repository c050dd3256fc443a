"""Writing practice problems and mock papers to a folder."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import without_images
from backprop_kit.grader.course.deadline import Deadline
from backprop_kit.grader.course.issuing.revision import open_revision
from backprop_kit.grader.course.issuing.sheets import preamble
from backprop_kit.grader.course.problems import built_in
from backprop_kit.grader.exercises.catalogue import KINDS, draw, parse_options, to_toml
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.records import choose
from backprop_kit.grader.files.saving import replacing, write_new
from backprop_kit.grader.render.html import solution_page
from backprop_kit.grader.render.sheets import sheet_page
from backprop_kit.grader.text.blocks import Block

if TYPE_CHECKING:
    from backprop_kit.grader.render.pdf import PaperSize

Page = Callable[[Exercise], str | bytes]


class Supply(NamedTuple):
    """Where the variants come from."""

    name: str
    variant: Callable[[int], Exercise]
    preamble: Sequence[Block] = ()
    remarks: Sequence[str] = ()


def generate_variants(
    source: str,
    seeds: Iterable[int],
    options: Mapping[str, Any],
    out: Path,
    form: str = "html",
    size: "PaperSize" = "a4",
    tell: Callable[[str], None] = lambda remark: None,
) -> list[Path]:
    """For each seed, an exercise file, its sheet and its worked solution; in PDF, also as a set.

    `source` is a kind, a question's file or an assignment.
    """
    supply = _supply(source, options)
    for remark in supply.remarks:
        tell(remark)
    write = partial(_write, supply, out, form)
    if form == "html":
        page = partial(sheet_page, preamble=supply.preamble)
        return [path for seed in seeds for path in write(page, solution_page, seed)]
    from backprop_kit.grader.render.pdf import sheet_pdf, solution_pdf
    from backprop_kit.grader.render.typst_compiler import in_threads

    sheet = partial(sheet_pdf, preamble=supply.preamble, size=size)
    written = list(in_threads(partial(write, sheet, partial(solution_pdf, size=size)), seeds))
    return [path for paths in written for path in paths] + _practice_set(written)


def _supply(source: str, options: Mapping[str, Any]) -> Supply:
    try:
        name = choose(source, [*KINDS, *built_in()], "kind or assignment")
    except ValueError as error:
        if not Path(source).exists():
            raise KitError(f"{error}, or give a custom question's or assignment's file") from None
        name = ""
    if name in KINDS:
        return Supply(name, partial(draw, name, options=parse_options(name, options)))
    if others := sorted(options.keys() - {"language", "notation"}):
        raise KitError(f"{source} has its own options; leave {others[0]} out, or set it there")
    revision = open_revision(source, **options).checked()
    return Supply(
        revision.assignment.name,
        lambda seed: revision.paper(f"mock {seed}"),
        preamble(replace(revision.assignment, deadline=Deadline())),
        revision.remarks,
    )


def _write(
    supply: Supply, out: Path, form: str, sheet: Page, solution: Page, seed: int
) -> list[Path]:
    exercise, stem = supply.variant(seed), f"{supply.name}-{seed}"
    files = {
        out / f"{stem}.toml": to_toml(without_images(exercise)),
        out / f"{stem}-sheet.{form}": sheet(exercise),
        out / f"{stem}-solution.{form}": solution(exercise),
    }
    write_new(files)
    return list(files)


def _practice_set(written: list[list[Path]]) -> list[Path]:
    """All the sheets and then, as at the back of a book, all the solutions."""
    from backprop_kit.grader.render.binding import bind, volumes

    if len(written) < 2:
        return []
    files, sheets, solutions = map(list, zip(*written, strict=True))
    name = files[0].with_name(f"{files[0].stem}-set-of-{len(files)}.pdf")
    bound = volumes(sheets + solutions, name)
    for path, documents in bound.items():
        if not path.exists():  # one that does was made of these same files, or is the user's
            with replacing(path) as draft:
                bind(documents, draft)
    return list(bound)

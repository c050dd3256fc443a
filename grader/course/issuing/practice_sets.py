"""Writing practice problems to a folder."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from backprop_kit.grader.exercises.catalogue import draw, parse_options, to_toml
from backprop_kit.grader.exercises.exercise import Exercise, Options
from backprop_kit.grader.files.saving import replacing, write_new

Page = Callable[[Exercise], str | bytes]


def generate_variants(
    kind: str, seeds: Iterable[int], options: Mapping[str, Any], out: Path, form: str = "html"
) -> list[Path]:
    """For each seed, an exercise file, its sheet and its worked solution; in PDF, also as a set."""
    write = partial(_write, kind, parse_options(kind, options), out, form)
    if form == "html":
        from backprop_kit.grader.render.html import solution_page
        from backprop_kit.grader.render.sheets import sheet_page

        return [path for seed in seeds for path in write(sheet_page, solution_page, seed)]
    from backprop_kit.grader.render.pdf import in_threads, sheet_pdf, solution_pdf

    written = list(in_threads(partial(write, sheet_pdf, solution_pdf), seeds))
    return [path for paths in written for path in paths] + _practice_set(written)


def _write(
    kind: str, options: Options, out: Path, form: str, sheet: Page, solution: Page, seed: int
) -> list[Path]:
    exercise = draw(kind, seed, options)
    stem = f"{exercise.kind}-{seed}"
    files = {
        out / f"{stem}.toml": to_toml(exercise),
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

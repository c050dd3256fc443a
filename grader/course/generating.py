"""Writing practice problems to a folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from backprop_kit.grader.core.files import write_new
from backprop_kit.grader.exercises.catalogue import draw, parse_options, to_toml
from backprop_kit.grader.render.html import sheet_page, solution_page


def generate_variants(
    kind: str, seeds: Iterable[int], options: Mapping[str, Any], out: Path, form: str = "html"
) -> list[Path]:
    """For each seed, an exercise file, its sheet and its worked solution."""
    chosen = parse_options(kind, options)
    written: list[Path] = []
    for seed in seeds:
        exercise = draw(kind, seed, chosen)
        stem = f"{exercise.kind}-{seed}"
        files = {
            out / f"{stem}.toml": to_toml(exercise),
            out / f"{stem}-sheet.html": sheet_page(exercise),
            out / f"{stem}-solution.html": solution_page(exercise),
        }
        write_new(files)
        written += files
    return written

"""`backprop-kit generate`."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import click

from backprop_kit.grader.cli import shared

MAX_COUNT = 100_000


@click.command()
@click.argument("source", metavar="KIND|QUESTION.toml|ASSIGNMENT")
@click.option("--seed", type=int, help="The first variant's seed; random by default.")
@click.option("--count", type=click.IntRange(1, MAX_COUNT), default=1, help="How many variants.")
@click.option("--format", "form", type=click.Choice(["html", "pdf"], False), default="html")
@click.option("--paper", type=click.Choice(["a4", "letter"], False), default="a4", help="For PDF.")
@click.option("--out", type=Path, default=Path(), help="The folder to write to.")
@click.option("--level", metavar="easy|normal|hard")
@shared.language
@shared.notation
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Any other option of the kind, such as shape=3-4-2 or convention.order=layerwise.",
)
def generate(
    source: str,
    seed: int | None,
    count: int,
    form: str,
    paper: Literal["a4", "letter"],
    out: Path,
    settings: tuple[str, ...],
    **common: str | None,
) -> None:
    """Write practice problems or mock papers, each with its worked solution.

    A mock paper has an assignment's problems with other numbers. What is the same for everybody is
    drawn afresh or left out. Give the folder that `issue` wrote to rule out a chance repeat too.
    """
    from random import randrange

    from backprop_kit.grader.course.issuing.practice_sets import generate_variants

    first = randrange(10**6) if seed is None else seed
    options = _options([*(f"{key}={value}" for key, value in common.items() if value), *settings])
    seeds, tell = range(first, first + count), partial(click.echo, err=True)
    written = generate_variants(source, seeds, options, out, form, paper, tell)
    click.echo("\n".join(map(str, written)) if count <= 3 else f"Wrote {count} variants to {out}")


def _options(settings: Iterable[str]) -> dict[str, Any]:
    """Values are TOML, but text needs no quotes and a list of words no brackets."""
    import tomllib

    options: dict[str, Any] = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        table, _, leaf = key.replace("-", "_").rpartition(".")
        target = options.setdefault(table, {}) if table else options
        if not equals or not isinstance(target, dict):
            raise click.BadParameter(f"cannot set {setting!r}; write KEY=VALUE", param_hint="--set")
        try:
            target[leaf] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            words = text.strip("[]").split(",")
            target[leaf] = words if text[:1] == "[" or (len(words) > 1 and text[0] > "9") else text
    return options

"""`backprop-kit demo`."""

from pathlib import Path

import click

from backprop_kit.grader.cli import shared


@click.command()
@click.option("--out", type=Path, default=Path("backprop-kit-demo"), show_default=True)
@shared.language
@shared.notation
def demo(out: Path, **locale: str | None) -> None:
    """Issue, grade and report on a small simulated class."""
    from backprop_kit.grader.demo.run import run

    for text in run(out, **locale):
        click.echo(text)

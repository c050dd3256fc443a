"""`backprop-kit demo`."""

from pathlib import Path

import click


@click.command()
@click.option("--out", type=Path, default=Path("backprop-kit-demo"), show_default=True)
def demo(out: Path) -> None:
    """Issue, grade and report on a small simulated class."""
    from backprop_kit.grader.course.demo import run

    for text in run(out):
        click.echo(text)

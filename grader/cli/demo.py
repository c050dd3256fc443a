"""`backprop-kit demo`."""

from pathlib import Path

import click


@click.command()
@click.option("--out", type=Path, default=Path("backprop-kit-demo"), show_default=True)
@click.option("--language", metavar="en|el|ru", help="Of the sheets and the feedback.")
@click.option("--notation", metavar="slides|note|nielsen", help="Of the sheets and the feedback.")
def demo(out: Path, **voice: str | None) -> None:
    """Issue, grade and report on a small simulated class."""
    from backprop_kit.grader.course.demo import run

    for text in run(out, **voice):
        click.echo(text)

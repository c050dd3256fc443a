"""`backprop-kit demo`."""

from importlib.util import find_spec
from pathlib import Path

import click

from backprop_kit.grader.cli import shared
from backprop_kit.grader.core.errors import KitError


@click.command()
@click.option("--out", type=Path, default=Path("backprop-kit-demo"), show_default=True)
@click.option("--scans", is_flag=True, help="Simulate a handwritten exam, and grade its scans.")
@shared.language
@shared.notation
def demo(out: Path, scans: bool, **locale: str | None) -> None:
    """Issue, grade and report on a small simulated class."""
    if not scans:
        from backprop_kit.grader.demo.run import run
    elif find_spec("rapidocr"):
        from backprop_kit.grader.demo.exam import run
    else:
        raise KitError('--scans needs its extra; in the kit\'s clone, run pip install ".[scans]"')

    for text in run(out, **locale):
        click.echo(text)
    if not scans:
        click.echo("\nTo try a handwritten exam with no printer: backprop-kit demo --scans")

"""`backprop-kit solve`."""

from pathlib import Path

import click


@click.command()
@click.argument("exercise", type=Path)
def solve(exercise: Path) -> None:
    """Print a right answer file for an exercise."""
    from backprop_kit.grader.exercises.catalogue import load_exercise
    from backprop_kit.grader.trace.answers import write_answers

    click.echo(write_answers(load_exercise(exercise).solve()), nl=False)

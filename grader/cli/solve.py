"""`backprop-kit solve`."""

from pathlib import Path

import click


@click.command()
@click.argument("exercise", type=Path)
def solve(exercise: Path) -> None:
    """Print a right answer file for an exercise.

    A question that draws its givens is solved for a sample, against which `check` marks this file.
    """
    from backprop_kit.grader.exercises.catalogue import parse_exercise, sample_of, to_table
    from backprop_kit.grader.files.records import read_toml
    from backprop_kit.grader.trace.answers import write_answers

    table = read_toml(exercise)
    if sample := sample_of(table, str(exercise)):
        click.echo("# Sample of the question, with these givens:")
        for name, given in to_table(sample)["givens"].items():
            click.echo(f"#   {name}: {given['vector'] if isinstance(given, dict) else given}")
    solved = sample or parse_exercise(table, str(exercise))
    click.echo(write_answers(solved.solve()), nl=False)

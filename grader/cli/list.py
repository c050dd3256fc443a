"""`backprop-kit list`."""

import click


@click.command("list")
def catalogue() -> None:
    """Show the exercise kinds and the built-in assignments."""
    from backprop_kit.grader.course.assignment import built_in, load_assignment
    from backprop_kit.grader.exercises.catalogue import KINDS, kind_called
    from backprop_kit.grader.text.translation import Locale

    click.echo("Exercise kinds, for generate and for assignment files:")
    for kind in KINDS:
        click.echo(f"  {kind:18}{Locale().text(kind_called(kind).name)}")
    click.echo("\nAssignments, for issue, grade, export and check:")
    for name in built_in():
        click.echo(f"  {name:18}{load_assignment(name).title}")

"""`backprop-kit new`."""

from pathlib import Path

import click


@click.command()
@click.argument("solution", type=Path)
@click.option("--out", type=Path, help="The folder to make; by default, one named like SOLUTION.")
def new(solution: Path, out: Path | None) -> None:
    """Make a code assignment from your solution, a script or a notebook."""
    from backprop_kit.grader.course.new_assignment import new_assignment
    from backprop_kit.grader.files.saving import write_new

    folder = out or Path(solution.stem)
    files, graded, left_out = new_assignment(solution)
    write_new({folder / name: text for name, text in files.items()})
    click.echo(f"Wrote {', '.join(files)} in {folder}.")
    if graded:
        click.echo(f"Graded: {', '.join(graded)}.")
    if left_out:
        click.echo(f"Not graded until you call and yield them in probes.py: {', '.join(left_out)}.")
    if "random" in files["solution.py"]:
        click.echo("Random starts are marked on their spread: say in handout.md which you want.")
    click.echo("Students get signatures and docstrings, and what you mark with a comment # given.")
    click.echo(
        f"The arguments in probes.py are guesses. Read them, then: backprop-kit verify {folder}"
    )

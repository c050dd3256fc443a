"""`backprop-kit list`."""

import click


@click.command("list")
def catalogue() -> None:
    """Show the exercise kinds, the topics and the built-in assignments."""
    from backprop_kit.grader.course.assignment import load_assignment
    from backprop_kit.grader.course.problems import built_in, topics
    from backprop_kit.grader.exercises.catalogue import KINDS, kind_called
    from backprop_kit.grader.text.translation import Locale

    def show(heading: str, titles: dict[str, str]) -> None:
        click.echo(heading)
        for name, title in titles.items():
            click.echo(f"  {name:23}{title}")

    own, files, text = ("custom", "open"), topics(), Locale().text
    kinds = {kind: text(kind_called(kind).name) for kind in KINDS}
    show("Exercise kinds, for generate and for assignment files:", kinds)
    kinds = {kind: text(kind_called(kind, among=own).about) for kind in own}
    show("\nKinds of question that you write:", kinds)
    titles = {name: load_assignment(name).title for name in built_in()}
    show(
        '\nTopics, which serve as assignments and as problems (exercise = "weight-decay"):',
        {name: titles.pop(name) for name in files},
    )
    click.echo(f"Their files, to copy from, are in {built_in()['exam'].parents[1].resolve()}")
    show("\nAssignments, for issue, grade, export and check:", titles)

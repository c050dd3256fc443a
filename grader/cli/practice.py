"""`backprop-kit practice`."""

import click

from backprop_kit.grader.cli import shared


@click.command()
@click.argument("source", metavar="[QUESTION.toml|ASSIGNMENT]", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8642,
    show_default=True,
    help="0 takes any free port. Browsers remember progress for each port.",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and open nothing.")
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on; 0.0.0.0 serves a class, without the teacher's checker.",
)
@click.option("--hosted", is_flag=True, help="Leave out the checker, as behind a reverse proxy.")
@shared.language
@shared.notation
def practice(
    source: str | None,
    port: int,
    no_browser: bool,
    host: str,
    hosted: bool,
    language: str | None,
    notation: str | None,
) -> None:
    """Practise in the browser, with each step marked as you go.

    With an assignment, its own problems are drilled, with other numbers than were issued.
    """
    from backprop_kit.grader.course.issuing.revision import open_revision
    from backprop_kit.grader.web.practice.serving import serve

    if not source and (language or notation):
        raise click.UsageError("without an assignment, choose language and notation on the page")
    revision = open_revision(source, language, notation) if source else None
    serve(host, port, hosted, not no_browser, click.echo, revision)

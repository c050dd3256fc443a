"""`backprop-kit review`."""

from pathlib import Path

import click


@click.command()
@click.argument("results", type=Path)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8643,
    show_default=True,
    help="0 takes any free port.",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and open nothing.")
@click.option(
    "--marker",
    envvar=["USER", "USERNAME"],
    default="marker",
    metavar="NAME",
    help="Who is deciding, for other markers to see; your login name by default.",
)
def review(results: Path, port: int, no_browser: bool, marker: str) -> None:
    """Settle all that needs a person, in the browser.

    RESULTS is the folder that `grade` wrote. Its files keep up with your decisions.
    """
    from backprop_kit.grader.web.review.serving import serve

    serve(results, port, marker, not no_browser, click.echo)

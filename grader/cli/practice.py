"""`backprop-kit practice`."""

import click


@click.command()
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
def practice(port: int, no_browser: bool, host: str, hosted: bool) -> None:
    """Practise in the browser, with each step marked as you go."""
    from backprop_kit.grader.web.practice.serving import serve

    serve(host, port, hosted, not no_browser, click.echo)

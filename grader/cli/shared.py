"""Options that several commands share."""

import click

language = click.option("--language", metavar="en|el|ru", help="Of the sheets and the feedback.")
notation = click.option(
    "--notation", metavar="slides|note|nielsen", help="The letters that formulas are written in."
)
workers = click.option(
    "--workers", type=click.IntRange(1), help="Processes to use; one for each core by default."
)
sandbox = click.option(
    "--sandbox",
    type=click.Choice(["native", "wasm"], False),
    callback=lambda context, option, value: value or "",
    help="What confines code: Linux's kernel, or WebAssembly. By default, the first that works.",
)
lines = click.option(
    "--lines/--no-lines", default=True, help="Search code that loses marks for its faulty lines."
)

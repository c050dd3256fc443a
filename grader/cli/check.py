"""`backprop-kit check`."""

from pathlib import Path
from typing import Any

import click

from backprop_kit.grader.cli import shared


@click.command()
@click.argument("target", metavar="EXERCISE|ASSIGNMENT")
@click.argument("file", type=Path)
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--html", type=Path, help="Also write a feedback page to this new file.")
@click.option("--language", type=click.Choice(["en", "el", "ru"], False))
@shared.lines
@shared.sandbox
@click.pass_context
def check(
    context: click.Context,
    target: str,
    file: Path,
    as_json: bool,
    html: Path | None,
    language: Any,
    lines: bool,
    sandbox: str,
) -> None:
    """Mark answers or code, and say which mistakes were made.

    Exits with 0 on full marks, 1 on less, and 2 if the work could not be marked.
    """
    import msgspec

    from backprop_kit.grader.course.checking import check_work
    from backprop_kit.grader.render.terminal import report_text

    report, title, locale, exercise = check_work(
        target, file, language, lines=lines, sandbox=sandbox
    )
    if exercise is None:
        from backprop_kit.grader.code.sandbox.choosing import protection

        click.echo(protection(sandbox, trusted=True), err=True)
    if html:
        from backprop_kit.grader.files.saving import write_new
        from backprop_kit.grader.render.html import Marked, feedback_page

        problem = Marked(report, exercise.feedback(report) if exercise else ())
        write_new({html: feedback_page(title, [problem], locale)})
    click.echo(msgspec.json.encode(report).decode() if as_json else report_text(report, locale))
    if exercise is None and report.doubt:
        context.exit(2)
    context.exit(0 if report.full else 1)

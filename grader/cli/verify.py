"""`backprop-kit verify`."""

from collections.abc import Iterable
from itertools import chain

import click

from backprop_kit.grader.course.findings import Finding


@click.command()
@click.argument("assignment", required=False)
@click.option(
    "--variants",
    type=click.IntRange(1, 100_000),
    default=50,
    show_default=True,
    help="How many variants of each problem, or random networks, to try.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Try other variants or networks.")
def verify(assignment: str | None, variants: int, seed: int) -> None:
    """Prove the formulas, or stress-test an assignment.

    Exits with 1 if anything fails.
    """
    if assignment is None:
        from backprop_kit.grader.course.proofs import proofs
        from backprop_kit.grader.course.witnesses import hear_witnesses

        findings: Iterable[Finding] = chain(proofs(), hear_witnesses(variants, seed))
    else:
        from backprop_kit.grader.course.stress import verify_assignment

        findings = verify_assignment(assignment, variants, seed)
    failed = False
    for finding in findings:
        click.echo(finding)
        failed |= bool(finding.faults)
    click.echo("Verification FAILED." if failed else "All checks passed.")
    raise SystemExit(int(failed))

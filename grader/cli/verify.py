"""`backprop-kit verify`."""

import os

import click

MOST_WORKERS = 4  # more would only wait for the longest part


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
    from backprop_kit.grader.course import workers
    from backprop_kit.grader.verify.run import findings

    os.environ.setdefault("SYMPY_CACHE_SIZE", "100000")  # the proofs outgrow its usual 1,000
    failed = False
    with workers.local(min(workers.cores(), MOST_WORKERS)) as pool:
        for finding in findings(assignment, variants, seed, pool.executor.map):
            click.echo(finding)
            failed |= bool(finding.faults)
    click.echo("Verification FAILED." if failed else "All checks passed.")
    raise SystemExit(int(failed))

"""What `verify` runs."""

from collections.abc import Iterator
from pathlib import Path

from backprop_kit.grader.verify.findings import Finding


def findings(assignment: str | Path | None, variants: int, seed: int) -> Iterator[Finding]:
    """On an assignment or, with none, on the formulas; only these need SymPy."""
    if assignment is None:
        from backprop_kit.grader.verify.numeric import hear_witnesses
        from backprop_kit.grader.verify.symbolic import proofs

        yield from proofs()
        yield from hear_witnesses(variants, seed)
    else:
        from backprop_kit.grader.verify.trial import verify_assignment

        yield from verify_assignment(str(assignment), variants, seed)

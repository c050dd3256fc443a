"""What `verify` runs."""

from collections.abc import Iterator
from pathlib import Path

from backprop_kit.grader.verify.findings import Finding


def findings(assignment: str | Path | None, variants: int, seed: int) -> Iterator[Finding]:
    """On an assignment or, with none, on the formulas and the built-in topics."""
    if assignment is None:
        from backprop_kit.grader.course.assignment import load_assignment
        from backprop_kit.grader.course.problems import topics
        from backprop_kit.grader.verify.numeric import hear_witnesses
        from backprop_kit.grader.verify.symbolic import proofs
        from backprop_kit.grader.verify.trial import derivatives_of

        yield from proofs()
        yield from hear_witnesses(variants, seed)
        for name in topics():
            yield from derivatives_of(load_assignment(name), 0, name, seed)
    else:
        from backprop_kit.grader.verify.trial import verify_assignment

        yield from verify_assignment(str(assignment), variants, seed)

"""What `verify` runs."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from backprop_kit.grader.verify.findings import Finding, tallied


def findings(
    assignment: str | Path | None, variants: int, seed: int, spread: Callable[..., Any] = map
) -> Iterator[Finding]:
    """On an assignment or, with none, on the formulas and the built-in topics.

    `spread` works as `map` does, and may share the parts of the latter among processes.
    """
    if assignment is None:
        from backprop_kit.grader.verify import numeric, symbolic

        comparing = partial(numeric.compare_with_numpy, variants, seed)  # the longest goes first
        parts = [comparing, *symbolic.parts(), partial(_prove_topics, seed)]
        compared, *proofs, topics = spread(_finished, parts)
        yield from tallied(chain(*proofs), symbolic.TITLES)
        yield from compared + topics
    else:
        from backprop_kit.grader.verify.trial import verify_assignment

        yield from verify_assignment(str(assignment), variants, seed)


def _finished(part: Callable[[], Iterable[object]]) -> list[object]:
    return list(part())


def _prove_topics(seed: int) -> Iterator[Finding]:
    from backprop_kit.grader.course.assignment import load_assignment
    from backprop_kit.grader.course.problems import topics
    from backprop_kit.grader.verify.trial import derivatives_of

    for name in topics():
        yield from derivatives_of(load_assignment(name), 0, name, seed)

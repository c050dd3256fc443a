"""Say how wrong results stand to the right ones, where no mistake is certain."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.comparing import Expected, Result, as_array, fit, leaves
from backprop_kit.grader.code.evidence import name_of_part
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.messages import Path
from backprop_kit.grader.text.translation import Inline, say

TOLERANCE = 1e-4
FEWEST = 3  # numbers that have to agree, since any one number is some multiple of another
_NAMED_FACTORS = {-1: "sign-flipped", 2: "factor-two", 0.5: "factor-two"}


class WrongPart(NamedTuple):
    path: Path
    theirs: Any  # an array, or None if it is none
    right: Any

    @property
    def factor(self) -> float:
        """The number of which it is the right part's multiple, or NaN."""
        if (theirs := fit(self.theirs, self.right)) is None or not self.right.any():
            return np.nan
        factor = float(np.vdot(theirs, self.right) / np.vdot(self.right, self.right))
        return factor if _close(theirs, factor * self.right) else np.nan

    @property
    def is_transposed(self) -> bool:
        return self.right.ndim == 2 and _close(self.theirs, self.right.T)

    @property
    def is_spread(self) -> bool:
        """Whether a flat array met a column, which leaves the right numbers on a diagonal."""
        shape = np.shape(self.theirs)
        if len(shape) < 2 or shape[-1] != shape[-2] or np.size(self.theirs) <= self.right.size:
            return False
        return _close(np.diagonal(self.theirs, 0, -2, -1).squeeze(), self.right.squeeze())


def _close(one: Any, other: Any) -> bool:
    if np.shape(one) != np.shape(other):
        return False
    return bool(np.abs(one - other).max() <= TOLERANCE * np.abs(other).max())


def _wrong_parts(
    task: Task, results: Sequence[Result], probes: Collection[int]
) -> Iterator[WrongPart]:
    for n in probes:
        for path, theirs, right in task.expected[n].wrong_parts(results[n]):
            yield WrongPart(path, as_array(theirs), np.asarray(right))


def _reversed(value: Any) -> Any:
    """With its outermost lists of arrays turned round, which have an item for each layer."""
    if isinstance(value, list):
        return value if any(map(np.isscalar, value)) else value[::-1]
    if isinstance(value, dict):
        return {key: _reversed(item) for key, item in value.items()}
    return tuple(map(_reversed, value)) if isinstance(value, tuple) else value


class Measurement:
    """The wrong parts of one function's results, on the probes that it fails."""

    def __init__(self, task: Task, results: Sequence[Result], probes: Collection[int]) -> None:
        self.task = task
        turned = (Expected(_reversed(task.as_solved(n)), task.probes[n]) for n in probes)
        self._is_reversed = bool(probes) and not any(
            wrong.differences(results[n]) for n, wrong in zip(probes, turned, strict=True)
        )
        found = (
            []
            if any(results[n].failure for n in probes)
            else [*_wrong_parts(task, results, probes)]
        )
        # Labels and counts are simple multiples of each other by chance.
        telling = all(
            p.theirs is not None and p.right.dtype.kind == "f" and p.right.size for p in found
        )
        self.parts = found if telling and any((p.right % 1).any() for p in found) else []

    def mistake(self) -> str:
        """The mistake that the wrong parts show by themselves, with no model, if there is one."""
        if self.parts and all(map(self._is_argument, {part.path for part in self.parts})):
            return "mutates-input"
        if self._is_reversed:
            return "layers-reversed"
        first = [part for part in self.parts if part.path == self.parts[0].path]
        if sum(part.right.size for part in first) >= FEWEST and all(p.is_spread for p in first):
            return "broadcast"
        if sum(part.right.size for part in self.parts) >= FEWEST:
            whole = all(np.array_equal(p.theirs, np.trunc(p.right)) for p in self.parts)
            if whole and any(p.theirs.any() for p in self.parts):
                return "integer-dtype"
            for factor, id in _NAMED_FACTORS.items():
                if all(abs(part.factor - factor) < TOLERANCE for part in self.parts):
                    return id
        return ""

    def _is_argument(self, path: Path) -> bool:
        """Whether the scenario yields an argument there after each call, to see that it is kept."""
        for probe, right in zip(self.task.probes, self.task.expected, strict=True):
            kept = dict(leaves(right.value)).get(path)
            given = (as_array(part) for part in (*probe.args, *dict(leaves(probe.args)).values()))
            if kept is None or not any(
                np.array_equal(kept, array) for array in given if array is not None
            ):
                return False
        return bool(self.task.scenario)

    def sentence(self, pattern_counts: Collection[int]) -> Inline:
        """What holds for some part, on every probe on which that is wrong."""
        for path in dict.fromkeys(part.path for part in self.parts):
            same = [part for part in self.parts if part.path == path]
            said = _describe(name_of_part(self.task, path), same, pattern_counts)
            if said and sum(part.right.size for part in same) >= FEWEST:
                return said
        return ""


def _describe(name: Inline, same: Sequence[WrongPart], counts: Collection[int]) -> Inline:
    if all(part.is_transposed for part in same):
        return say("{part} is the transpose of what it should be.", part=name)
    factors = np.array([part.factor for part in same])
    if np.isnan(factors).any():
        return ""
    if not factors.any():
        return say("{part} is 0 throughout.", part=name)
    if _are_among(factors, counts):
        count = round(factors[0])
        return say(
            "{part} is {count} times too large where there are {count} patterns.",
            part=name,
            count=count,
        )
    if _are_among(1 / factors, counts):
        count = round(1 / factors[0])
        return say(
            "{part} is {count} times too small where there are {count} patterns.",
            part=name,
            count=count,
        )
    if _close(factors, np.full(len(factors), factors[0])):
        return say(
            "{part} is {factor} times the right value.",
            part=name,
            factor=float(f"{factors[0]:.4g}"),
        )
    if all(part.right.size > 1 for part in same):
        return say("{part} is right but for a factor, which differs from call to call.", part=name)
    return ""


def _are_among(factors: Any, counts: Collection[int]) -> bool:
    """Whether each is one of the counts. One factor for all is no count, if there are several."""
    varies = len(set(factors.round())) > 1 or len(counts) == 1
    return varies and all(any(_close(factor, count) for count in counts) for factor in factors)

"""Points belong to skills: each has a weight, and shares its points equally among its answers."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Annotated

from msgspec import Meta

from backprop_kit.grader.text.translation import Inline, listed, say

Weights = dict[str, Annotated[float, Meta(gt=0)]]  # by skill; only their ratios matter


def shared_out(points: float, skills: Mapping[str, str], weights: Weights) -> dict[str, float]:
    """What each answer is worth, given its skill. A misspelt name has none, and counts least."""
    counts = Counter(skills.values())
    weight = {skill: weights.get(skill, min(weights.values())) for skill in counts}
    unit = points / sum(weight.values())
    return {name: unit * weight[skill] / counts[skill] for name, skill in skills.items()}


def scheme(
    worths: Mapping[str, list[float]], titles: Mapping[str, Inline], untold: Collection[str]
) -> Inline:
    """What each skill is worth, and each of its answers unless their number has to stay untold."""
    entries: list[Inline] = []
    for skill, each in worths.items():
        entry: Inline = titles[skill], ": ", round(sum(each), 2)
        if skill in untold:
            entry = entry, " ", say("(shared equally)")
        elif len(each) > 1:
            entry = entry, " ", say("({points} each)", points=round(each[0], 2))
        entries.append(entry)
    return say("Points. {skills}.", skills=listed(entries, "; "))

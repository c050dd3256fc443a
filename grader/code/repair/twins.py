"""Pairs of edits that undo one slip which was made in two places."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

from backprop_kit.grader.code.repair.routines import CodeLine, Edit, Place

NEAR = 4  # lines, within which one slip is often made twice


def twins(edits: Iterable[Edit], cost: Callable[[Edit], float]) -> list[tuple[Edit, Edit]]:
    """The likeliest first."""
    alike: dict[object, list[Edit]] = defaultdict(list)
    for edit in edits:
        if len(edit.changes) == 1 and edit.cost < 1.25:
            alike[_difference(*edit.changes[0])].append(edit)
    pairs = (pair for group in alike.values() for pair in combinations(group[:40], 2))
    found = [(a, b) for a, b in pairs if _are_twins(a.changes[0][0], b.changes[0][0])]
    return sorted(found, key=lambda pair: cost(pair[0]) + cost(pair[1]))


def are_near(one: CodeLine, other: CodeLine) -> bool:
    return one.cell == other.cell and abs(one.number - other.number) <= NEAR


def _difference(place: Place, text: str) -> tuple[frozenset[object], frozenset[object]]:
    """The tokens that an edit takes out, and those that it puts in."""
    texts = place.source, place.spelt(text)
    old, new = (Counter(re.findall(r"\w+|[^\w\s()]", each)) for each in texts)
    return frozenset((old - new).items()), frozenset((new - old).items())


def _holders(place: Place) -> Iterator[Place]:
    """The statement that it stands in, or the item of a tuple, list or dict."""
    while place.above and not isinstance(place.node, ast.stmt):
        if isinstance(place.owner, ast.Tuple | ast.List | ast.Dict):
            yield place
        place = place.above
    yield place


def _are_twins(one: Place, other: Place) -> bool:
    """Whether they do the same job in two formulas."""
    if one in _holders(other) or other in _holders(one):
        return False
    apart = next(_holders(one)) is not next(_holders(other))
    is_repeated = one.source == other.source and not isinstance(one.node, ast.Constant)
    same_job = one.field == other.field and type(one.owner) is type(other.owner)
    is_beside = apart and same_job and are_near(one.line, other.line)
    return one is not other and (is_repeated or is_beside)

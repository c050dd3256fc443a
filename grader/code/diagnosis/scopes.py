"""Choose the like quantities that one wrong line may spoil together, and the rows to try there."""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from backprop_kit.grader.code.diagnosis.clashes import clash_in
from backprop_kit.grader.code.diagnosis.mistakes.rows import Change, Row
from backprop_kit.grader.code.diagnosis.recognition.operations import Quantity, close
from backprop_kit.grader.code.diagnosis.spoiling import LACKING, QuantityView, SpoiltTogether

# How many quantities of one sort and build a row is tried on, to see whether it changes anything.
MOST_MATRICES, MOST_VECTORS = 2, 8


class Sort(NamedTuple):
    """What a line of code can tell quantities of one role apart by."""

    place: Hashable
    line: Hashable  # the place, but for a function's formula, which all its layers may share
    f: str
    bias: bool
    lone: bool
    hidden: bool


# A scope holds the quantities that agree in these. The narrow ones are tried last.
_WIDE = ["", "bias", "hidden", "lone", "line"]
_NARROW = ["place", "f", "hidden bias", "hidden f"]


def _sort(q: Quantity) -> Sort:
    place = q.value.operation.place, q.value.position
    return Sort(place, None if q.f else place, q.f, q.bias, not q.value.array.ndim, q.hidden)


def _scopes(sorts: Sequence[Sort]) -> Iterator[tuple[bool, Sequence[Sort]]]:
    seen = set()
    for fields in (*_WIDE, *_NARROW):
        groups = defaultdict(list)
        for sort in sorts:
            groups[tuple(getattr(sort, field) for field in fields.split())].append(sort)
        for group in (group for group in map(tuple, groups.values()) if group not in seen):
            seen.add(group)
            yield fields in _NARROW, group


def _samples(alike: Sequence[Quantity]) -> list[QuantityView]:
    """A few of each build: what raises on most arrays may give numbers on a square or a column."""
    builds: dict[Hashable, list[Quantity]] = defaultdict(list)
    for q in alike:
        shape = q.value.array.shape
        builds[tuple(n == 1 for n in shape), len(set(shape))].append(q)
    chosen = []
    for build in builds.values():
        most = MOST_MATRICES if build[0].value.array.ndim > 1 else MOST_VECTORS
        # A tie may be a single one of many tests.
        may_tie = build[0].role in ("test", "output") or "at" in build[0].parts
        chosen += build if may_tie or len(build) <= most else random.Random(0).sample(build, most)
    return [QuantityView(q, lambda value: value.array) for q in chosen]


def _effect(change: Change, views: Sequence[QuantityView]) -> Hashable | None:
    """What a change makes of the right values; None if it changes none."""
    effect: list[Hashable] = []
    for n, view in enumerate(views):
        try:
            wrong = np.asarray(change(view), float)
        except LACKING:
            continue
        except ValueError as error:
            if clash_in(str(error)):
                effect.append((n, str(error)))
            continue
        if view.role == "parameter" or not close(wrong, view.value):
            effect.append((n, wrong.shape, wrong.astype(np.float32).tobytes()))
    return tuple(effect) or None


def telling_rows(
    rows: Sequence[Row], quantities: Sequence[Quantity], shows: Callable[[Quantity], bool]
) -> Iterator[tuple[bool, str, Change, SpoiltTogether]]:
    """Whether a scope is narrow, a row and its quantities, unless that changes nothing new.

    That is judged by the quantities that `shows` picks.
    """
    sorts: dict[Sort, list[Quantity]] = defaultdict(list)
    for q in quantities:
        sorts[_sort(q)].append(q)
    views = {sort: _samples([*filter(shows, alike)]) for sort, alike in sorts.items()}
    with np.errstate(all="ignore"):
        effects = [{sort: _effect(change, views[sort]) for sort in sorts} for _, change in rows]
    seen = set()
    for narrow, scope in _scopes(list(sorts)):
        chosen = SpoiltTogether([q for sort in scope for q in sorts[sort]])
        for (id, change), effect in zip(rows, effects, strict=True):
            whole = id, *((sort, effect[sort]) for sort in scope if effect[sort])
            if len(whole) > 1 and whole not in seen:
                seen.add(whole)
                yield narrow, id, change, chosen

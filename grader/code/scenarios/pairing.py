"""Find which of a student's arrays stands for each of the solution's, in a cache of any design."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product

import numpy as np

from backprop_kit.grader.code.comparing import fit
from backprop_kit.grader.code.messages import Path
from backprop_kit.grader.code.probes import Array
from backprop_kit.grader.code.scenarios.replay import Compared, Pairing
from backprop_kit.grader.code.scenarios.tracing import Arrays, distance, same

SAME = 1e-6  # the relative distance within which two arrays are one
MOST_PAIRINGS = 24

Options = dict[tuple[str, Path], list[Path | None]]


def is_flat(array: Array) -> bool:
    return array.size > 1 and bool((array == array.flat[0]).all())


def options(compared: Sequence[Compared], ours: Arrays, theirs: Arrays) -> Options:
    """For each array that the solution makes, the student's that it may be, likeliest first.

    A cache may be of any design, so arrays are paired by shape and nearness. What the solution
    yielded (`ours`) is paired only with what the student did. A list ends with None unless it is
    settled.
    """
    yielded = {array.tobytes() for array in ours.values()}
    shown = {(name, p) for name, made, _ in compared for p in made if made[p].tobytes() in yielded}
    held = {(name, path) for name, made, twin in compared for path in made if path in twin.after}
    ranked: Options = {}
    for key, near in _distances(compared, yielded, {a.tobytes() for a in theirs.values()}).items():
        order: list[Path | None] = [
            *sorted(near, key=lambda p: (near[p] > SAME, p != key[1], near[p]))
        ]
        if not order and key in held:  # it has another shape
            order = [key[1]]
        settled = min(near.values(), default=1) <= SAME or (key in shown and key[1] in order)
        ranked[key] = order[:1] if settled else [*order, None]
    for name, made, twin in compared:
        paired = {other for (owner, _), paths in ranked.items() if owner == name for other in paths}
        unpaired = (array for path, array in twin.made.items() if path not in paired)
        if not all(_is_taken_from(array, twin.before) for array in unpaired):
            # Where the solution keeps its input, the student may keep something made from it.
            for key in {(name, path) for path in made} - held - shown:
                if ranked[key][-1]:
                    ranked[key].append(None)
    return ranked


def _distances(
    compared: Sequence[Compared], ours: set[bytes], theirs: set[bytes]
) -> dict[tuple[str, Path], dict[Path, float]]:
    """How far each array of the solution is from those that have its shape in every call."""
    distances: dict[tuple[str, Path], dict[Path, float]] = {}
    for name, made, twin in compared:
        for path, array in made.items():
            if (name, path) not in distances:
                is_shown = array.tobytes() in ours
                distances[name, path] = {
                    other: 0
                    for other, found in twin.after.items()
                    if not is_shown or found.tobytes() in theirs
                }
            distances[name, path] = {
                other: so_far + distance(array, found)
                for other, so_far in distances[name, path].items()
                if (found := twin.after.get(other)) is not None and fit(found, array) is not None
                if other == path or same(array, found) or not is_flat(found)
            }
    return distances


def _is_taken_from(array: Array, given: Arrays) -> bool:
    return not array.ndim or any(np.isin(array, other).all() for other in given.values())


def pairings(ranked: Options) -> Iterator[Pairing]:
    """The likeliest pairing, then those that differ from it in one array, and in two."""
    best = {key: paths[0] for key, paths in ranked.items()}
    open_ = [key for key, paths in ranked.items() if paths[1:]]
    every = (
        best | dict(zip(keys, chosen, strict=True))
        for count in range(3)
        for keys in combinations(open_, count)
        for chosen in product(*(ranked[key][1:] for key in keys))
    )
    return islice(every, MOST_PAIRINGS)

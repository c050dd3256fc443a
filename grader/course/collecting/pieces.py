"""A student's work in pieces, by which a marker's decision is tied to what they looked at.

A piece has an id, which changes with anything in it, and the names of the marks that it bears on.
"""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import groupby

from msgspec import msgpack

from backprop_kit.grader.course.assignment import parts_of
from backprop_kit.grader.course.collecting.work import Work
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.trace.answers import plain_name

Pieces = dict[str, list[str]]


def piece_id(*contents: object) -> str:
    return hashlib.sha256(msgpack.encode(contents)).hexdigest()[:12]


def pieces_of(
    variant: Exercise | None,
    works: Sequence[Work],
    functions: Sequence[Sequence[str]],
    on_paper: Mapping[str, Sequence[str]],
) -> Pieces:
    """One for each problem's typed answers, one for the code, and one for what was not read.

    `functions` are those of each code problem. `on_paper` has the pieces that were scanned, whose
    boxes a person has read there, whatever other pictures come.
    """
    works = sorted(works, key=lambda work: work.upload.batch)
    problems, boxed = parts_of(variant), {name for names in on_paper.values() for name in names}
    pieces = {id: list(names) for id, names in on_paper.items()}
    elsewhere = []
    for n, (prefix, problem) in enumerate(problems.items(), 1):
        names = [prefix + name for name in problem.names()]
        attempts = filter(None, (_answers_in(work, prefix) for work in works))
        different = [answers for answers, _ in groupby(attempts)]
        pieces[piece_id(n, problem.code, different)] = names
        elsewhere += [f"p{n}_", *(name for name in names if name not in boxed)]
    in_code = [
        f"p{n}_{name}" for n, names in enumerate(functions, len(problems) + 1) for name in names
    ]
    if in_code:
        pieces[piece_id("code", sorted({w.text for w in works if w.is_code}))] = in_code
    unread = [w.upload for w in works if w.has_picture or w.fault or not (w.named or w.is_code)]
    pieces[piece_id("unread", sorted({piece_id(u.data) for u in unread}))] = elsewhere + in_code
    return pieces


def _answers_in(work: Work, prefix: str) -> list[tuple[str, str]]:
    start = f"{plain_name(prefix)}_" if prefix else ""
    return [(name, text) for name, text in work.answers if plain_name(name).startswith(start)]

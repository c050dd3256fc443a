"""A student's work in pieces, by which a marker's decision is tied to what they looked at.

A piece has an id, which changes with anything in it, and the names of the marks that it bears on.
What a problem is worth is no part of the work, and ties only the points that a marker gave.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby

from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.collecting.work import Work
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.files.digests import digest_of
from backprop_kit.grader.trace.reading.names import plain_name

Pieces = dict[str, list[str]]


def piece_id(*contents: object) -> str:
    return digest_of(*contents)[:12]


def pieces_of(
    variant: Exercise | None,
    works: Sequence[Work],
    functions: Sequence[Sequence[str]],
    scans: Mapping[str, Sequence[str]],
) -> Pieces:
    """One for each page, each problem's typed answers, the code, and all that was not read.

    `functions` are those of each code problem, and `scans` show each answer whose page came.
    """
    works = sorted(works, key=lambda work: work.upload.batch)
    problems, pieces, in_pictures = parts_of(variant), Pieces(), []
    issued = variant.code if variant else ""  # it stays when the key is mended
    for name, ids in scans.items():
        pieces.setdefault(piece_id(ids), []).append(name)
    for n, (prefix, problem) in enumerate(problems.items(), 1):
        names = [prefix + name for name in problem.names()]
        attempts = filter(None, (_answers_in(work, prefix) for work in works))
        pieces[piece_id(n, issued, [answers for answers, _ in groupby(attempts)])] = names
        asked = [prefix + name for name in problem.asked(())]
        if unscanned := [name for name in asked if name not in scans]:
            pieces[piece_id(n, unscanned)] = unscanned  # so that a withdrawn page is noticed
        # A box says what it says, whatever other pictures come; but an essay may go on in one.
        essays = {prefix + q.name for q in problem.questions if q.form == "open"} if scans else ()
        in_pictures += [f"p{n}_", *(name for name in names if name not in scans or name in essays)]
    in_code = [
        f"p{n}_{name}" for n, names in enumerate(functions, len(problems) + 1) for name in names
    ]
    if in_code:
        pieces[piece_id("code", sorted({w.text for w in works if w.is_code}))] = in_code
    unread = [w.upload for w in works if w.has_picture or w.fault or not (w.named or w.is_code)]
    pieces[piece_id("unread", sorted({piece_id(u.data) for u in unread}))] = in_pictures + in_code
    return pieces


def worths_of(assignment: Assignment, variant: Exercise | None) -> dict[str, str]:
    """An id for what each problem is worth, and how that is shared out, with its label."""
    problems = iter(parts_of(variant).values())
    worths = {}
    for label, points in assignment.points.items():
        problem = next(problems, None)
        worths[piece_id(label, points, problem.weights if problem else None)] = label
    return worths


def _answers_in(work: Work, prefix: str) -> list[tuple[str, str]]:
    start = f"{plain_name(prefix)}_" if prefix else ""
    return [(name, text) for name, text in work.answers if plain_name(name).startswith(start)]

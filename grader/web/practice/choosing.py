"""Choosing the next problem, so that it exercises what has troubled a student."""

from collections.abc import Collection, Iterable
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.web.practice.link import SEEDS, Link, problem_at
from backprop_kit.grader.web.practice.syllabus import SYLLABUS, Syllabus

ANY = "any"
CANDIDATES = 8


class Trouble(NamedTuple):
    kind: str
    topic: str
    mistake: str = ""


def read_troubles(texts: Iterable[str], syllabus: Syllabus = SYLLABUS) -> list[Trouble]:
    """Each is `kind/topic` or `kind/topic/mistake`. Skills that are not taught are passed over."""
    found = (Trouble(*text.split("/", 2)) for text in texts if "/" in text)
    chapters = syllabus.chapters
    return [t for t in found if t.kind in chapters and t.topic in chapters[t.kind].skills]


def exercised(link: Link, troubles: Collection[Trouble], syllabus: Syllabus) -> set[Trouble]:
    """The troubles that this problem gives a chance to repeat."""
    exercise = problem_at(link, syllabus)
    return {
        trouble
        for question in exercise.questions
        for trouble in troubles
        if (trouble.kind, trouble.topic) == (link.kind, question.topic)
        if not trouble.mistake
        or trouble.mistake in (wrong.mistake.id for wrong in exercise.wrong_answers(question.name))
    }


def next_link(
    rng: Random,
    wish: Link,
    troubles: list[Trouble],
    mastered: Collection[str],
    syllabus: Syllabus = SYLLABUS,
) -> Link:
    """A fresh problem like `wish`. With any kind, the most troubled are the likeliest."""
    if wish.kind != ANY:
        return _best(rng, wish, troubles, syllabus)
    if troubles:
        link = _best(rng, replace(wish, kind=rng.choice(troubles).kind), troubles, syllabus)
        if exercised(link, troubles, syllabus):  # this level may have no such step
            return link
    unmastered = [
        kind
        for kind, chapter in syllabus.chapters.items()
        if any(f"{kind}/{topic}" not in mastered for topic in chapter.skills)
    ]
    kind = rng.choice(unmastered or list(syllabus.chapters))
    return _best(rng, replace(wish, kind=kind), (), syllabus)


def _best(rng: Random, wish: Link, troubles: Collection[Trouble], syllabus: Syllabus) -> Link:
    """Of a few variants, the one that exercises the most."""
    wanted = {trouble for trouble in troubles if trouble.kind == wish.kind}
    met: dict[Link, int] = {}
    for _ in range(CANDIDATES):
        link = replace(wish, seed=rng.randrange(SEEDS))
        met[link] = len(exercised(link, wanted, syllabus))
        if met[link] == len(wanted):
            break
    return max(met, key=met.__getitem__)

"""The pages that a student sees."""

from itertools import takewhile

from backprop_kit.grader.render.html import page
from backprop_kit.grader.text.blocks import (
    Block,
    Bullets,
    Heading,
    Network,
    Plot,
    Table,
    questions_in,
)
from backprop_kit.grader.text.translation import LANGUAGES, Inline, Language, Locale, say
from backprop_kit.grader.web.practice.diagram import TOGETHER
from backprop_kit.grader.web.practice.link import Link, problem_at
from backprop_kit.grader.web.practice.syllabus import SYLLABUS
from backprop_kit.grader.web.practice.tutor import MAX_ANSWER

LEVELS = {"easy": say("Easy"), "normal": say("Normal"), "hard": say("Hard")}
NOTATIONS = {
    "slides": say("Standard: weights are indexed to, from"),
    "note": say("Reversed: weights are indexed from, to"),
    "nielsen": say("As in Nielsen's book"),
}


def home_page(language: Language, offers_checker: bool) -> str:
    return page(
        "practice/home.html",
        Locale(language),
        title=say("Neural networks, by hand"),
        languages={code: (name, f"?language={code}") for code, name in LANGUAGES.items()},
        syllabus=SYLLABUS,
        levels=LEVELS,
        notations=NOTATIONS,
        offers_checker=offers_checker,
    )


def problem_page(link: Link) -> str:
    exercise = problem_at(link)
    givens, steps = _split(exercise.sheet())
    script = {
        "key": link.key,
        "kind": link.kind,
        "longest": MAX_ANSWER,
        "steps": [
            {
                "name": q.name,
                "topic": q.topic,
                "together": q.topic == TOGETHER,
                "place": "_".join(map(str, q.place)),
                "uses": ["_".join(map(str, place)) for place in q.uses],
            }
            for q in exercise.questions
        ],
    }
    return page(
        "practice/problem.html",
        exercise.locale,
        title=exercise.heading,
        languages={
            code: (name, f"?{link.query(language=code)}") for code, name in LANGUAGES.items()
        },
        link=link,
        levels=LEVELS,
        chapter=SYLLABUS[exercise.kind],
        givens=givens,
        steps=steps,
        script=script,
    )


def _split(sheet: list[Block]) -> tuple[list[Block], list[Block]]:
    """The givens, to be kept in sight, and the steps to be worked."""
    opening = list(takewhile(_is_given, sheet))
    later = [n for n, block in enumerate(sheet) if isinstance(block, Network)][:1]
    if later and later[0] > len(opening):
        run = takewhile(lambda b: isinstance(b, Network | Bullets | Table), sheet[later[0] :])
        start, end = later[0], later[0] + len(list(takewhile(_is_given, run)))
    else:
        # The conventions close the givens; without them, the last picture or table does.
        panels = [n for n, b in enumerate(opening, 1) if isinstance(b, Bullets) and b.title]
        shown = [n for n, b in enumerate(opening, 1) if isinstance(b, Network | Plot | Table)]
        start, end = 0, max(panels or shown, default=0)
    return sheet[start:end], sheet[:start] + sheet[end:]


def _is_given(block: Block) -> bool:
    return not isinstance(block, Heading) and not any(questions_in([block]))


def refusal_page(language: Language, status: int, reason: Inline, detail: str = "") -> str:
    return page(
        "practice/refusal.html",
        Locale(language),
        title=reason,
        languages={},
        status=status,
        detail=detail,
    )

"""The pages that a student sees."""

from functools import cache
from itertools import takewhile

from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.mistakes.titles import TITLES
from backprop_kit.grader.render.html import page
from backprop_kit.grader.text.blocks import (
    TOGETHER,
    Block,
    Bullets,
    Computation,
    Formulas,
    Network,
    Paragraph,
    Plot,
    Question,
    Table,
    is_given,
)
from backprop_kit.grader.text.translation import LANGUAGES, Inline, Language, Locale, say
from backprop_kit.grader.web.practice.link import Link, problem_at
from backprop_kit.grader.web.practice.syllabus import Syllabus
from backprop_kit.grader.web.practice.tutor import MAX_ANSWER, MAX_CHANGES

LEVELS = {"easy": say("Easy"), "normal": say("Normal"), "hard": say("Hard")}
NOTATIONS = {
    "slides": say("Standard: weights are indexed to, from"),
    "note": say("Reversed: weights are indexed from, to"),
    "nielsen": say("As in Nielsen's book"),
}
_SET_APART = (Network, Computation, Plot, Table, Formulas)


def home_page(syllabus: Syllabus, language: Language, offers_checker: bool) -> str:
    revision = syllabus.revision
    return page(
        "practice/home.html",
        Locale(language),
        title=revision.assignment.title if revision else say("Neural networks, by hand"),
        languages={code: (name, f"?language={code}") for code, name in LANGUAGES.items()},
        chapters=syllabus.chapters,
        names={kind: chapter.name(language) for kind, chapter in syllabus.chapters.items()},
        has_levels=not revision,
        levels=LEVELS,
        notations=NOTATIONS,
        offers_checker=offers_checker,
        titles=_titles(language),
    )


def problem_page(syllabus: Syllabus, link: Link) -> str:
    exercise = problem_at(link, syllabus)
    givens, steps = _split(exercise.sheet())
    script = {
        "key": link.key,
        "kind": link.kind,
        "longest": MAX_ANSWER,
        "mostChanges": MAX_CHANGES,
        "steps": [
            {
                "name": q.name,
                "topic": q.topic,
                "together": q.topic == TOGETHER,
                "open": q.form == "open",
                "place": "_".join(map(str, q.place)),
                "uses": ["_".join(map(str, place)) for place in q.uses],
                "mistakes": _possible_mistakes(exercise, q),
            }
            for q in exercise.questions
        ],
    }
    topics = {question.topic for question in exercise.questions}
    return page(
        "practice/problem.html",
        exercise.locale,
        title=exercise.heading,
        languages=_languages(link),
        link=link,
        level=LEVELS[link.level] if syllabus.chapter(link.kind).has_levels else "",
        skills={topic: skill for topic, skill in exercise.skills.items() if topic in topics},
        forms={question.form for question in exercise.questions},
        characters=_room_needed(exercise),
        givens=givens,
        steps=steps,
        script=script,
        titles=_titles(link.language),
    )


def solution_page(syllabus: Syllabus, link: Link) -> str:
    exercise = problem_at(link, syllabus)
    return page(
        "practice/solution.html",
        exercise.locale,
        title=exercise.heading,
        languages=_languages(link),
        link=link,
        blocks=exercise.worked_solution(),
    )


def _languages(link: Link) -> dict[str, tuple[str, str]]:
    return {code: (name, f"?{link.query(language=code)}") for code, name in LANGUAGES.items()}


@cache
def _titles(language: Language) -> dict[str, str]:
    return {id: Locale(language).text(title) for id, title in TITLES.items()}


def _room_needed(exercise: Exercise) -> int:
    """The characters that a box has to show: the longest answer's, with a minus."""
    key = exercise.solve()
    numbers = [key[question.name] for question in exercise.questions if question.form == "number"]
    return 1 + max((len(number.lstrip("-")) for number in numbers), default=0)


def _possible_mistakes(exercise: Exercise, question: Question) -> list[str]:
    """Those of a choice, or of what hangs on one, would tell which option is right."""
    if question.choices or question.if_alone:
        return []
    return sorted({wrong.mistake.id for wrong in exercise.wrong_answers(question.name)})


def _split(sheet: list[Block]) -> tuple[list[Block], list[Block]]:
    """The givens, to be kept in sight, and the steps to be worked."""
    opening = list(takewhile(is_given, sheet))
    later = [n for n, block in enumerate(sheet) if isinstance(block, Network)][:1]
    if later and later[0] > len(opening):
        start, run = later[0], list(takewhile(is_given, sheet[later[0] :]))
        end = start + max(n for n, b in enumerate(run, 1) if not isinstance(b, Paragraph))
    else:
        # The conventions close the givens; without them, the last picture, table or formula does.
        panels = [n for n, b in enumerate(opening, 1) if isinstance(b, Bullets) and b.title]
        shown = [n for n, b in enumerate(opening, 1) if isinstance(b, _SET_APART)]
        start, end = 0, max(panels or shown, default=0)
    return sheet[start:end], sheet[:start] + sheet[end:]


def refusal_page(language: Language, status: int, reason: Inline, detail: str = "") -> str:
    return page(
        "practice/refusal.html",
        Locale(language),
        title=reason,
        languages={},
        status=status,
        detail=detail,
    )

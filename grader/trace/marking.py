"""Marking a trace: each answer is judged, then the whole sheet decides on names and on credit."""

from collections.abc import Mapping
from functools import lru_cache

from backprop_kit.grader.core.formula import Values
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.mistakes.mistake import Mistake, explain
from backprop_kit.grader.text.translation import Inline, Locale, say
from backprop_kit.grader.trace.diagnosis import likeliest_mistakes, slip_of_the_pen
from backprop_kit.grader.trace.follow_through import unearned
from backprop_kit.grader.trace.graph import Graph
from backprop_kit.grader.trace.judging import Judge, Judged
from backprop_kit.grader.trace.spans import FEWEST_DIGITS

ROUNDED_SCORE = 0.5

UNREADABLE = say(
    "This cannot be read as a number. Write one number, such as -0.0406, -0,0406, -4.06e-2 or 3/4."
)
CARRIED = say("Rightly worked from your own earlier value, so it costs no further marks.")
NO_WORK = say(
    "After your earlier wrong value, this answer shows no working, and your other steps do not "
    "show enough of this skill either. Mend the first wrong step."
)
# Doubts, which only the person who marks gets to see.
EMPTIED = (
    "One error, first made at {}, left nothing to work out in {} later answers: they follow from "
    "it, but show no skill."
)
MANY_ROUTES = "After several wrong answers, {} has too many honest values to rule out chance."


def mark_trace(
    graph: Graph,
    truth: Values,
    written: Mapping[str, str],
    digits: int | None,
    locale: Locale,
    published: bool = False,
    tells_formulas: bool = True,
) -> list[Mark]:
    """A mark for each written answer, in working order. `truth` is what `Graph.work` gives.

    No mark is at stake in a `published` example, so there all that follows is carried.
    """
    readings = {name: r for name, text in written.items() if (r := read_number(text))}
    judge = Judge(graph, truth, readings, digits, published)
    answers = {answer.step.name: answer for answer in judge.answers()}
    wrong = [answer for answer in answers.values() if answer.verdict == "wrong"]
    named = likeliest_mistakes(wrong)
    astray = any(answer.verdict in ("wrong", "rounded") for answer in answers.values())
    emptied = unearned(judge, list(answers.values()), named) if astray and not published else set()
    # Where one honest error has emptied a whole skill, nobody knows whether the student has it.
    one_slip = len(wrong) == 1 and slip_of_the_pen(wrong[0]) is not None
    # A slip keeps its later points until a person has looked. A zero may as well be a dodge.
    withheld = set() if one_slip and wrong[0].figure.value else emptied
    doubts = {name: MANY_ROUTES.format(name) for name, answer in answers.items() if answer.unsure}
    if emptied and (one_slip or _one_habit(named)):
        doubts |= dict.fromkeys(emptied, EMPTIED.format(wrong[0].step.name, len(emptied)))

    def mark(name: str) -> Mark:
        if name not in answers:
            return Mark(name, "unreadable", message=locale.text(UNREADABLE), written=written[name])
        answer, mistakes = answers[name], named.get(name, ())
        verdict = "wrong" if name in withheld else answer.verdict
        halved = verdict == "rounded" and readings[name].decimals >= FEWEST_DIGITS
        message = NO_WORK if name in withheld else _message(answer, mistakes)
        # The formula of a step with no parents is the answer itself.
        if tells_formulas and answer.verdict == "wrong" and answer.step.parents and not mistakes:
            message = message, " ", _check_the_arithmetic(graph, name, judge.answered, locale)
        return Mark(
            name,
            verdict,
            tuple(mistake.id for mistake in mistakes),
            1 if verdict in ("correct", "carried") else ROUNDED_SCORE if halved else 0,
            message=locale.text(message),
            written=written[name],
            read=locale.text(readings[name].value),
            doubt=doubts.get(name, ""),
        )

    return [mark(name) for name in sorted(written, key=graph.order.__getitem__)]


def _message(answer: Judged, mistakes: tuple[Mistake, ...]) -> Inline:
    if answer.verdict == "rounded":
        return say(
            "Right as far as it goes, but the sheet asks for {digits} decimals.",
            digits=answer.figure.digits,
        )
    if answer.verdict != "wrong":
        return CARRIED if answer.verdict == "carried" else ""
    if mistakes:
        return explain(mistakes)
    if not answer.figure.value and any(span.gap(0) < 0.5 for span in answer.rights):
        return say("This value may be small, but it is not 0, and later steps depend on it.")
    return slip_of_the_pen(answer) or say(
        "This does not follow from your earlier values, and no common mistake explains it."
    )


@lru_cache(maxsize=2**10)  # a class shares its graph, and mostly answers the same steps
def _check_the_arithmetic(graph: Graph, name: str, written: frozenset[str], locale: Locale) -> str:
    formula = graph.working(name, written)
    return locale.text(say("Check the arithmetic in {formula}.", formula=formula))


def _one_habit(named: Mapping[str, tuple[Mistake, ...]]) -> bool:
    """Whether one wrong rule explains every wrong answer. Leaving values as they were is none."""
    everywhere = set.intersection(*map(set, named.values())) if named else set()
    return bool(everywhere) and not any(mistake.unchanged for mistake in everywhere)

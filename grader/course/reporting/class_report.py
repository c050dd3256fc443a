"""The page that tells an instructor how the class did, and what to teach again."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from statistics import mean, median
from typing import NamedTuple

from backprop_kit.grader.course.grading.flags import Flag
from backprop_kit.grader.course.reporting.tally import Earned, Made, ProblemTally, Tally
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.network.exercise import Networked
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.files.saving import figure, file_name
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.grader.render.html import page
from backprop_kit.grader.text.blocks import Network, Place
from backprop_kit.grader.text.translation import Inline, Locale

BINS = 10
MOST_LISTED = 300  # in any list but that of the students
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_RIGHT_TO_LEFT_WORDS = re.compile(f"[{_RIGHT_TO_LEFT}]+(?:[ \u200c\u200d-][{_RIGHT_TO_LEFT}]+)*")
_DIRECTION_CONTROLS = re.compile("[\u200f\u202a-\u202e\u2066-\u2069]")


class SubjectRow(NamedTuple):
    name: Inline
    label: Inline  # a step's symbol
    is_box: bool
    earned: Earned


class ProblemSection(NamedTuple):
    tally: ProblemTally
    title: Inline
    mean: float
    points: float
    networks: list[Network]
    rows: list[SubjectRow]


def report_page(
    tally: Tally, flags: Sequence[Flag], variant_of: Callable[[str], Exercise | None]
) -> str:
    assignment, scores = tally.assignment, list(tally.scores.values())
    most = assignment.total
    bins = Counter(min(int(round(BINS * score / most, 6)), BINS - 1) for score in scores)

    variant = cache(variant_of)

    def exercise(problem: ProblemTally, student: str) -> Exercise | None:
        """A student's own variant of a problem by hand."""
        by_hand = problem.index < len(assignment.hand)
        parts = list(parts_of(variant(student)).values()) if by_hand else []
        return parts[problem.index] if parts else None

    def hint(problem: ProblemTally, made: Made) -> Inline:
        own = None if made.question else exercise(problem, made.example[0])
        return _hint(made, own, assignment.locale)

    titles = assignment.titles(variant(min(tally.scores)) if scores else None)
    sections = [
        _section(problem, title, points, exercise(problem, min(problem.scores)))
        for problem, title, points in zip(
            tally.problems, titles, assignment.points.values(), strict=True
        )
        if problem.scores
    ]
    return page(
        "course/report.html",
        Locale("en", assignment.notation),
        title=assignment.title,
        tally=tally,
        most=figure(most),
        mean=figure(mean(scores)) if scores else "–",
        median=figure(median(scores)) if scores else "–",
        bins=[bins[n] for n in range(BINS)],
        edges=[figure(most * n / BINS) for n in range(BINS + 1)],
        above=sum(score > most for score in scores),
        mistakes=[(problem, made, hint(problem, made)) for problem, made in tally.mistakes()],
        sections=sections,
        flags=flags,
        limit=MOST_LISTED,
        figure=figure,
        isolated=_isolated,
        file_name=file_name,
    )


def _hint(made: Made, exercise: Exercise | None, locale: Locale) -> Inline:
    """What the feedback said of a mistake. One id has other words in another kind, or in code."""
    _, mark = made.example
    known = exercise.wrong_answers(mark.name) if exercise and mark.name in exercise.names() else []
    hints = [wrong.mistake.hint for wrong in known if wrong.mistake.id == made.id]
    if made.id in HINTS:
        hints.append(HINTS[made.id])
    return next((hint for hint in hints if locale.text(hint) in mark.message), mark.message)


def _section(
    problem: ProblemTally, title: Inline, points: float, sample: Exercise | None
) -> ProblemSection:
    symbols = {q.name: q.label for q in sample.questions} if isinstance(sample, Networked) else {}
    rows = [
        SubjectRow(problem.shown(subject), symbols.get(subject.box, ""), bool(subject.box), earned)
        for subject, earned in problem.earned.items()
    ]
    if not isinstance(sample, Traced):  # there is no order of working to keep
        rows.sort(key=lambda row: row.earned.share if not row.is_box else 0)
    # One diagram can stand only for a class that had networks of one shape.
    alike = len({earned.students for earned in problem.earned.values()}) == 1
    networks = _networks(sample, problem) if isinstance(sample, Networked) and alike else []
    return ProblemSection(problem, title, mean(problem.scores.values()), points, networks, rows)


def _networks(sample: Networked, problem: ProblemTally) -> list[Network]:
    """The share of right answers at each neuron and weight, going forward and going back."""
    questions = {question.name: question for question in sample.questions}
    passes = defaultdict[str, dict[Place, list[float]]](lambda: defaultdict(list))
    for subject, earned in problem.earned.items():
        if (question := questions.get(subject.box)) and question.place:
            passes[_caption(sample, question.topic)][question.place].append(earned.share)
    return [
        Network(
            sample.plan,
            {place: f"{mean(shares):.0%}" for place, shares in places.items()},
            # A step that half the class lost is as bad as it need look.
            shades={place: max(2 * mean(shares) - 1, 0) for place, shares in places.items()},
            caption=f"{caption}: the share of the class that earned each mark",
        )
        for caption, places in passes.items()
    ]


def _caption(sample: Networked, topic: str) -> str:
    if sample.learning not in ("backprop", "none"):
        return "Outputs and new weights"
    return "Recall" if "recall" in topic or sample.learning == "none" else "Deltas and new weights"


def _isolated(text: str) -> str:
    """Text whose right-to-left words can't draw the ids and numbers beside them out of order."""
    return _RIGHT_TO_LEFT_WORDS.sub("\u2068\\g<0>\u2069", _DIRECTION_CONTROLS.sub("", text))

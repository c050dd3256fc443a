"""The page that tells an instructor how the class did, and what to teach again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from operator import itemgetter
from statistics import mean, median
from typing import NamedTuple

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment, parts_of
from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.grading.flags import Flag
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.network.exercise import Networked
from backprop_kit.grader.files.saving import figure
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.grader.render.html import page
from backprop_kit.grader.text.blocks import Network, Place, Question
from backprop_kit.grader.text.translation import Inline, Locale

BINS = 10
HARD, HARDEST = 0.8, 5  # steps that a smaller share earned are named, up to this many
MOST_LISTED = 300  # a longer list is cut short on the page; grades.csv has it all


class StepTally(NamedTuple):
    name: str
    label: Inline
    correct: int
    carried: int  # earned the mark, from a wrong value of their own
    students: int

    @property
    def share(self) -> float:
        return (self.correct + self.carried) / self.students


class Problem(NamedTuple):
    label: str
    title: Inline
    average: str
    share: float
    networks: list[Network]
    steps: list[StepTally]


class Tally:
    """Is shown each outcome once, and keeps only counts and ids."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.scores: dict[str, float] = {}
        self.names: dict[str, str] = {}
        self.missing: list[str] = []
        self.late: list[str] = []
        self.unreadable = 0  # graded students who lost marks for an answer that can't be read
        self.review: list[tuple[str, str, str]] = []  # id, name and reason
        self.notable: list[tuple[str, str, str]] = []  # graded, but worth a look
        self.mistakes = defaultdict[str, dict[str, None]](dict)
        self.said: dict[str, str] = {}  # what one student was told of each mistake
        self.places = defaultdict[str, Counter[str]](Counter)  # the steps where each was made
        self.earned: list[list[float]] = [[] for _ in assignment.points]
        self.steps = [defaultdict[str, Counter[str]](Counter) for _ in assignment.points]

    def see(self, submission: Submission, outcome: Outcome) -> None:
        student, name = outcome.student, submission.student.name
        self.names[student] = name
        if submission.late:
            self.late.append(student)
        if outcome.status == "missing":
            self.missing.append(student)
        elif outcome.score is None:
            self.review.append((student, name, outcome.reason))
        else:
            self.scores[student] = outcome.score
            unreadable = self._count(outcome)
            verdicts = {m.verdict for p in outcome.parts if p.report for m in p.report.marks}
            self.unreadable += bool(unreadable)
            remarks = [
                outcome.reason,
                outcome.comment,
                "nothing is answered; is it the right file?" if verdicts == {"blank"} else "",
                unreadable and f"unreadable: {', '.join(unreadable[:6])}",
            ]
            if remark := "; ".join(text for text in remarks if text):
                self.notable.append((student, name, remark))

    def _count(self, outcome: Outcome) -> list[str]:
        """Count a graded student's marks, and give the names of those that could not be read."""
        unreadable = []
        for n, part in enumerate(outcome.parts):
            if part.score is None or not part.report:
                continue
            self.earned[n].append(part.score)
            for mark in part.report.marks:
                earned = "carried" if mark.verdict == "carried" else "correct"
                self.steps[n][mark.name][earned if mark.full else "lost"] += 1
                if mark.verdict == "unreadable":
                    unreadable.append(self._called(n, mark.name))
                for id in mark.mistakes:
                    self.places[id][self._called(n, mark.name)] += 1
                if len(mark.mistakes) == 1:
                    self.said.setdefault(mark.mistakes[0], mark.message)
            for id in part.mistakes():
                self.mistakes[id][outcome.student] = None
        return unreadable

    def hardest(self) -> list[tuple[str, float]]:
        """The steps that fewest earned, of those that most of the class were asked."""
        shares = [
            (self._called(n, name), 1 - count["lost"] / count.total())
            for n, steps in enumerate(self.steps)
            for name, count in steps.items()
            if 2 * count.total() > len(self.earned[n])
        ]
        return sorted((step for step in shares if step[1] < HARD), key=itemgetter(1))[:HARDEST]

    def commonest(self) -> list[tuple[str, list[str]]]:
        """Each mistake, with the students who made it."""
        made = ((id, list(who)) for id, who in self.mistakes.items())
        return sorted(made, key=lambda item: (-len(item[1]), item[0]))

    def _called(self, problem: int, step: str) -> str:
        return f"p{problem + 1} {step}" if len(self.steps) > 1 else step


def report_page(
    tally: Tally, flags: Sequence[Flag], variant_of: Callable[[str], Exercise | None]
) -> str:
    assignment, scores = tally.assignment, list(tally.scores.values())
    most = sum(assignment.points.values())
    bins = Counter(min(int(round(BINS * score / most, 6)), BINS - 1) for score in scores)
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
        mistakes=[
            (id, HINTS.get(id) or tally.said.get(id, ""), who) for id, who in tally.commonest()
        ],
        problems=_problems(tally, variant_of),
        flags=flags,
        limit=MOST_LISTED,
    )


def _problems(tally: Tally, variant_of: Callable[[str], Exercise | None]) -> list[Problem]:
    assignment = tally.assignment
    try:
        variant = variant_of(min(tally.scores)) if tally.scores else None
    except (OSError, KitError):
        variant = None
    samples, titles = list(parts_of(variant).values()), assignment.titles(variant)
    problems = []
    for n, (label, points) in enumerate(assignment.points.items()):
        if not tally.earned[n]:
            continue
        sample = samples[n] if n < len(samples) else None
        # Only a network's symbols mean the same step on every variant.
        questions = {q.name: q for q in sample.questions} if isinstance(sample, Networked) else {}
        steps = [
            StepTally(
                name,
                questions[name].label if name in questions else "",
                c["correct"],
                c["carried"],
                c.total(),
            )
            for name, c in tally.steps[n].items()
        ]
        networks = _networks(sample, questions, steps) if isinstance(sample, Networked) else []
        average = f"{figure(mean(tally.earned[n]))} / {figure(points)}"
        problems.append(
            Problem(label, titles[n], average, mean(tally.earned[n]) / points, networks, steps)
        )
    return problems


def _networks(
    sample: Networked, questions: dict[str, Question], steps: list[StepTally]
) -> list[Network]:
    """The share of right answers at each neuron and weight, going forward and going back."""
    passes = defaultdict[str, dict[Place, list[float]]](lambda: defaultdict(list))
    for step in steps:
        if (question := questions.get(step.name)) and question.place:
            forward = "recall" in question.topic or sample.learning == "none"
            caption = "Recall" if forward else "Deltas and new weights"
            caption = (
                caption if sample.learning in ("backprop", "none") else "Outputs and new weights"
            )
            passes[caption][question.place].append(step.share)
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

"""Counting a class's marks and mistakes, like with like."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from operator import itemgetter
from textwrap import shorten
from typing import NamedTuple

from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.collecting.submissions import Submission
from backprop_kit.grader.course.grading.outcome import Outcome, Part, Status
from backprop_kit.grader.course.reporting.questions import Asked
from backprop_kit.grader.exercises.catalogue import kind_called
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.text.translation import Inline, Locale, Prose

HARD, HARDEST = 0.8, 5  # what a smaller share earned is named, up to this many
NEARLY_ALL = 0.9  # a share of fewer of the class than this says how many they are
FEWEST_ASKED = 5  # to call a question hard that most of the class were not asked


class StudentRow(NamedTuple):
    name: str
    status: Status
    score: float | None
    parts: list[float | None]
    late: str
    penalty: float
    links: dict[str, str]


class Subject(NamedTuple):
    """What is counted as one: a step or a function, a question by its wording, or else a skill."""

    box: str = ""
    skill: str = ""
    wording: str = ""
    answer: str = ""


@dataclass
class Earned:
    """Each student who was asked counts once, whatever their boxes were worth."""

    students: int = 0
    correct: float = 0
    carried: float = 0  # earned the mark, from a wrong value of their own

    @property
    def share(self) -> float:
        return (self.correct + self.carried) / self.students

    def add(self, marks: list[Mark]) -> None:
        self.students += 1
        worth = sum(mark.max for mark in marks)
        for mark in marks:
            if mark.full and mark.verdict == "carried":
                self.carried += mark.max / worth
            elif mark.full:
                self.correct += mark.max / worth
            elif mark.verdict == "open":
                self.correct += mark.score / worth


@dataclass
class Made:
    """One mistake in one problem, or in one question that has its own wording."""

    id: str
    question: Subject | None
    example: tuple[str, Mark]  # a student, and their mark with the fewest other mistakes
    surely: set[str] = field(default_factory=set)
    perhaps: set[str] = field(default_factory=set)  # another mistake would give their answer too
    places: Counter[Subject] = field(default_factory=Counter)


class ProblemTally:
    """Counts the graded students who handed one problem in."""

    def __init__(self, assignment: Assignment, index: int) -> None:
        self.index, self.label = index, list(assignment.points)[index]
        self.prefix = f"{self.label} " if len(assignment.points) > 1 else ""
        hand = assignment.hand[index] if index < len(assignment.hand) else None
        kind = kind_called(hand.kind, among=(hand.kind,)) if hand else Exercise
        self._skills = kind.skills
        # Whether a box's name stands for the same step of the same working on every sheet.
        self._by_box = not hand or bool(hand.fixed) or issubclass(kind, Traced)
        self.scores: dict[str, float] = {}
        self.blank = 0
        self.earned = defaultdict[Subject, Earned](Earned)
        self.mistakes: dict[tuple[str, Subject | None, str], Made] = {}

    def see(self, student: str, part: Part) -> None:
        if part.score is None:
            return
        self.scores[student] = part.score
        marks = part.report.marks if part.report else ()
        if {mark.verdict for mark in marks} == {"blank"}:
            self.blank += 1
        sure = {id for mark in marks if _is_sure(mark) for id in mark.mistakes}
        by_subject = defaultdict(list)
        for mark in marks:
            subject = self._subject(mark.name, part.questions.get(mark.name, Asked()))
            if mark.max:
                by_subject[subject].append(mark)
            # A candidate that the student surely made elsewhere is taken to explain this answer.
            for id in [id for id in mark.mistakes if id in sure] or mark.mistakes:
                made = self._made(id, subject, student, mark)
                (made.surely if id in sure else made.perhaps).add(student)
                made.places[subject] += 1
        for subject, own in by_subject.items():
            self.earned[subject].add(own)

    def called(self, subject: Subject, longest: int = 10_000) -> str:
        if subject.wording:
            twice = any(s.wording == subject.wording and s != subject for s in self.earned)
            text = f"{subject.wording} ({subject.answer})" if twice else subject.wording
            return f"“{shorten(text, longest, placeholder='…')}”"
        skill = Locale().text(self._skills.get(subject.skill, subject.skill))
        if not subject.box:
            return skill or "all its questions"
        elsewhere = any(s.box == subject.box and s != subject for s in self.earned)
        return f"{subject.box} ({skill})" if elsewhere and skill else subject.box

    def shown(self, subject: Subject) -> Inline:
        """A wording is Markdown, with maths."""
        return Prose(self.called(subject)) if subject.wording else self.called(subject)

    def _subject(self, box: str, asked: Asked) -> Subject:
        if asked.wording:
            return Subject(wording=asked.wording, answer=asked.answer)
        return Subject(box if self._by_box else "", asked.skill)

    def _made(self, id: str, subject: Subject, student: str, mark: Mark) -> Made:
        # Each wrong option of a worded question has its own hint, even if they share an id.
        key = (id, subject, mark.message) if subject.wording else (id, None, "")
        made = self.mistakes.setdefault(key, Made(id, key[1], (student, mark)))
        if len(mark.mistakes) < len(made.example[1].mistakes):
            made.example = student, mark
        return made


class Tally:
    """Is shown each outcome once, and keeps only counts and a row for each student."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.problems = [ProblemTally(assignment, n) for n in range(len(assignment.points))]
        self.students: dict[str, StudentRow] = {}
        self.scores: dict[str, float] = {}
        self.missing: list[str] = []
        self.late: list[str] = []
        self.unreadable = 0  # graded students who lost marks for an answer that can't be read
        self.review: list[tuple[str, str, str]] = []  # id, name and reason
        self.notable: list[tuple[str, str, str]] = []  # graded, but worth a look

    def see(self, submission: Submission, outcome: Outcome) -> None:
        student, name = outcome.student, submission.student.name
        parts = [part.score for part in outcome.parts]
        self.students[student] = StudentRow(
            name, outcome.status, outcome.score, parts, outcome.late, outcome.penalty, outcome.links
        )
        if outcome.late:
            self.late.append(student)
        if outcome.status == "missing":
            self.missing.append(student)
        elif outcome.score is None:
            self.review.append((student, name, outcome.reason))
        else:
            self.scores[student] = outcome.score
            for problem, part in zip(self.problems, outcome.parts, strict=True):
                problem.see(student, part)
            self._remark_on(outcome, name)

    def hardest(self, longest: int = 60) -> list[tuple[str, float]]:
        """What fewest earned, with the share of those asked. A wording is cut to `longest`."""
        shares = []
        for problem in self.problems:
            for subject, earned in problem.earned.items():
                is_most = 2 * earned.students > len(problem.scores)
                if (is_most or earned.students >= FEWEST_ASKED) and earned.share < HARD:
                    name = problem.prefix + problem.called(subject, longest)
                    if earned.students < NEARLY_ALL * len(self.scores):
                        name += f" among {earned.students} students"
                    shares.append((name, earned.share))
        return sorted(shares, key=itemgetter(1))[:HARDEST]

    def mistakes(self) -> list[tuple[ProblemTally, Made]]:
        """The commonest first. A student who only perhaps made one counts for half."""
        found = [(problem, made) for problem in self.problems for made in problem.mistakes.values()]
        return sorted(found, key=lambda f: (-len(f[1].surely) - len(f[1].perhaps) / 2, f[1].id))

    def commonest(self) -> list[tuple[str, list[str]]]:
        """Each mistake that anyone surely made, with those who did."""
        found = []
        for problem, made in self.mistakes():
            where = f" at {problem.called(made.question, 60)}" if made.question else ""
            if made.surely:
                found.append((problem.prefix + made.id + where, sorted(made.surely)))
        return sorted(found, key=lambda item: -len(item[1]))

    def _remark_on(self, outcome: Outcome, name: str) -> None:
        marks = [
            (problem.prefix, mark)
            for problem, part in zip(self.problems, outcome.parts, strict=True)
            for mark in (part.report.marks if part.report else ())
        ]
        remarks = [outcome.reason, outcome.comment]
        if {mark.verdict for _, mark in marks} == {"blank"}:
            remarks.append("nothing is answered; is it the right file?")
        if unreadable := [prefix + m.name for prefix, m in marks if m.verdict == "unreadable"]:
            self.unreadable += 1
            remarks.append(f"unreadable: {', '.join(unreadable[:6])}")
        if any(remarks):
            self.notable.append((outcome.student, name, "; ".join(filter(None, remarks))))


def _is_sure(mark: Mark) -> bool:
    return len(mark.mistakes) == 1 or mark.mistakes_are == "all-of"

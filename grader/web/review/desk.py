"""A results folder as it stands at this moment, with every decision taken in."""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.decisions.decided import decided_about
from backprop_kit.grader.course.decisions.journal import Journal
from backprop_kit.grader.course.decisions.records import Action, Matter
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.course.grading.overrides import OVERRIDES, OWNERS
from backprop_kit.grader.course.reopened import Reopened
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.web.review.updater import Updater


class Desk:
    """Making one asks for the results to be brought up to date, and closing it waits for that."""

    def __init__(self, out: Path, marker: str) -> None:
        self.out, self.marker = out, marker
        self.id = sha256(bytes(out.resolve())).hexdigest()[:16]
        self.results, self.journal = Reopened(out), Journal(out)
        self._tables = self._table_times()
        self._outcomes: dict[str, Outcome] = {}
        self._variants: dict[str, Exercise | None] = {}
        self.updater = Updater(out)
        # The students whose stored outcome is behind, until the updater has met that request.
        self._behind = dict.fromkeys(self.journal.students(), self.updater.ask(at_once=True))

    @property
    def assignment(self) -> Assignment:
        return self.results.course.key.assignment

    @property
    def language(self) -> str:
        return self.assignment.language

    def close(self) -> None:
        with suppress(KitError):  # which the next run will report
            self.notice_changes()
        self.updater.close()

    def outcome(self, student: str) -> Outcome:
        if student not in self._outcomes:
            self._outcomes[student] = (
                self.results.regrade(student, decided_about(self.journal, student))
                if student in self._behind
                else self.results.outcome(student)
            )
        return self._outcomes[student]

    def outcomes(self) -> list[Outcome]:
        return list(map(self.outcome, self.results.students))

    def variant(self, student: str) -> Exercise | None:
        if student not in self._variants:
            self._variants[student] = self.results.course.sound_variant(student)
        return self._variants[student]

    def known(self, matter: Matter) -> list[str]:
        """What a page that shows this matter lets its marker replace."""
        return [action.id for action, _ in self.journal.latest(matter)]

    def versions(self, path: str) -> list[str]:
        """What a decision on a file's owner has seen. An old results folder kept no copy."""
        try:
            return [self.results.version(path)]
        except KitError:
            return []

    def clashes(self) -> list[Matter]:
        students = ["", *self.results.students]
        matters = (matter for student in students for matter in self.journal.matters(student))
        return list(filter(self.journal.clashes, matters))

    def add(self, action: Action) -> None:
        self._take_in(self.journal.add(action))

    def notice_changes(self) -> None:
        """Those made elsewhere: at another desk, by copying decisions in, or in the tables."""
        if matters := self.journal.refresh():
            self._take_in(matters)
        if (times := self._table_times()) != self._tables:
            self._tables = times
            self.updater.ask(at_once=True)

    def reopen(self) -> None:
        """Take in any grading run that has ended since."""
        self.updater.is_busy()
        if self.results.is_stale():
            key, self.results = self.results.course.key, Reopened(self.out)
            self._behind = {id: n for id, n in self._behind.items() if n > self.updater.done}
            self._outcomes.clear()
            if self.results.course.key != key:
                self._variants.clear()

    def check_student(self, student: str) -> str:
        if student not in self.results.students:
            raise KitError(f"No student has the id {student[:60]}.")
        return student

    def _take_in(self, matters: Iterable[Matter]) -> None:
        # Only a whole run can move a file, and the marker is waiting to see it moved.
        request = self.updater.ask(at_once=any(matter.sort == "owner" for matter in matters))
        for matter in matters:
            self._behind[matter.student] = request
            self._outcomes.pop(matter.student, None)

    def _table_times(self) -> list[int]:
        tables = (self.out / name for name in (OVERRIDES, OWNERS))
        return [path.stat().st_mtime_ns for path in tables if path.exists()]

"""What the journal comes to, in the form that grading needs."""

import re
from collections.abc import Collection, Mapping

from msgspec import Struct

from backprop_kit.grader.course.decisions.journal import Journal
from backprop_kit.grader.course.decisions.records import Decision, Matter, doubt_name
from backprop_kit.grader.course.grading.overrides import Override


class Decided(Struct, frozen=True):
    """All that markers decided about one student."""

    standing: tuple[Decision, ...] = ()
    clashes: tuple[Matter, ...] = ()  # on which markers disagree, so that nothing stands

    @property
    def answers(self) -> dict[str, str]:
        """What was entered or confirmed, by the answer's name in the variant."""
        return {d.matter.name: d.value or "" for d in self._about("answer")}

    @property
    def awards(self) -> list[Override]:
        """Points, a comment or both, as a row of overrides.csv would give them."""
        return [
            Override(d.matter.name, "set", float(d.value), d.comment, "desk")
            if d.value
            else Override(d.matter.name, "comment", 0, d.comment, "desk")
            for d in self._about("points")
        ]

    def accepts(self, problem: str, doubt: str) -> bool:
        """Whether a marker has looked into this doubt, and let the marks stand."""
        return any(d.matter.name == doubt_name(problem, doubt) for d in self._about("doubt"))

    def outdated(
        self, pieces: Mapping[str, Collection[str]], worths: Mapping[str, str]
    ) -> list[Decision]:
        """The decisions that were taken before a piece of work, or a worth, that bears on them.

        `pieces` has the answers that each holds, or none if it may hold any, as a file may.
        `worths` has the problem that each is of.
        """

        def is_outdated(decision: Decision) -> bool:
            matter, seen = decision.matter, decision.seen
            new_work = (names for piece, names in pieces.items() if piece not in seen)
            reweighed = (problem for worth, problem in worths.items() if worth not in seen)
            return any(_bears_on(matter, names) for names in new_work) or any(
                _gives_points_in(matter, problem) for problem in reweighed
            )

        return [
            d for d in self.standing if (d.value or d.matter.sort == "answer") and is_outdated(d)
        ]

    def _about(self, sort: str) -> list[Decision]:
        return [decision for decision in self.standing if decision.matter.sort == sort]


def decided_about(journal: Journal, student: str) -> Decided:
    matters = journal.matters(student)
    standing = filter(None, map(journal.standing, matters))
    return Decided(tuple(standing), tuple(filter(journal.clashes, matters)))


def decided_flags(journal: Journal) -> dict[str, Decision]:
    """By `flag_name`."""
    standing = decided_about(journal, "").standing
    return {d.matter.name: d for d in standing if d.matter.sort == "flag"}


def _bears_on(matter: Matter, names: Collection[str]) -> bool:
    about = matter.name.partition(":")[0].casefold()
    if not names or about in ("", "late"):
        return True
    full = [_with_problem(name.casefold()) for name in names]
    return any(name == _with_problem(about) or name.startswith(f"{about}_") for name in full)


def _gives_points_in(matter: Matter, problem: str) -> bool:
    """For the problem, for a part of it or for the total."""
    about = matter.name.casefold()
    return matter.sort == "points" and (about in ("", problem) or about.startswith(f"{problem}_"))


def _with_problem(name: str) -> str:
    """The answers of an assignment with one problem by hand have no prefix."""
    return name if re.match(r"p\d+_", name) else f"p1_{name}"

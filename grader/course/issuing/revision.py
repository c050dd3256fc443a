"""Revising for an assignment: problems like its own, and never one that was issued.

- An issued variant's seed is a hexadecimal digest of the secret. The seeds here begin with the
  word "revision", and no secret is ever read, so the two cannot meet.
- What is the same for everybody is the issued paper itself, so it is drawn afresh or left out.
- Where there are few variants, two seeds can still give the same one. Given the folder that
  `issue` wrote, every problem in its key is passed over.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment, load_assignment
from backprop_kit.grader.course.issuing.variants import digest_of
from backprop_kit.grader.course.key import RECORD, key_folder, read_key
from backprop_kit.grader.course.problems import HandProblem
from backprop_kit.grader.exercises.catalogue import parse_exercise
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.network.exercise import Networked
from backprop_kit.grader.files.records import lower_keys, read_toml
from backprop_kit.grader.text.translation import Language, say

ATTEMPTS = 100  # to find a variant that was not issued
SAMPLES = 30  # to find that a problem has a second variant


class Revision(Struct, frozen=True):
    """An assignment, with what may be shown of it. Problems keep their indices in `hand`."""

    assignment: Assignment
    left_out: dict[int, str] = {}  # and why
    issued: frozenset[str] = frozenset()  # the digests of the problems in its key

    @property
    def kept(self) -> list[int]:
        return [n for n in range(len(self.assignment.hand)) if n not in self.left_out]

    @property
    def remarks(self) -> list[str]:
        hand, code = self.assignment.hand, self.assignment.code
        reasons = [(n, hand[n].kind, reason) for n, reason in sorted(self.left_out.items())]
        reasons += [
            (n, problem.program.name, "it is in code, which `check` marks")
            for n, problem in enumerate(code, len(hand))
        ]
        return [f"Left out problem {n + 1} ({name}): {reason}." for n, name, reason in reasons]

    def problem(self, index: int, seed: str, language: Language | None = None) -> Exercise:
        """The same variant in any language."""
        issued = self.issued if self.assignment.hand[index].fixed is None else ()
        # The empty seed is the last resort: `open_revision` has seen that it gives a variant.
        for start, attempt in product((seed, ""), range(ATTEMPTS)):
            full_seed = f"revision {start} {index} {attempt}"
            exercise = self.assignment.from_seed(index, full_seed)
            if not issued or digest_of(exercise) not in issued:
                break
        else:
            raise KitError("its few variants have all been issued")
        if language in (None, self.assignment.language):
            return exercise
        hand = list(map(_translatable, self.assignment.hand))
        return replace(self.assignment, language=language, hand=hand).from_seed(index, full_seed)

    def paper(self, seed: str) -> Exercise:
        """A mock paper, or the one problem that there is."""
        assignment, problems = self.assignment, [self.problem(index, seed) for index in self.kept]
        if len(assignment.hand) > 1:
            title = assignment.locale.text(say("{title} (mock paper)", title=assignment.title))
            assignment = replace(assignment, title=title)
        paper = assignment.paper(problems)
        assert paper
        return paper

    def with_open_problems(self, shown: bool) -> Self:
        """Their words and model answers tell nothing new to someone who holds the file."""
        hand = enumerate(self.assignment.hand)
        opens = {n: "it is open, and the same for everybody" for n, p in hand if p.kind == "open"}
        others = {n: reason for n, reason in self.left_out.items() if n not in opens}
        return replace(self, left_out=others if shown else others | opens)

    def checked(self) -> Self:
        if not self.kept:
            name = self.assignment.name
            raise KitError(" ".join([f"{name}: nothing in it can be revised.", *self.remarks]))
        return self


def open_revision(
    source: str | Path, language: str | None = None, notation: str | None = None
) -> Revision:
    """`source` is an assignment, one question's file, or a folder that `issue` wrote."""
    path = Path(source)
    in_key = path.is_file() and (path.parent / RECORD).is_file()
    if folder := key_folder(path.parent if in_key else path):
        if language or notation:
            raise KitError(f"{source} was issued with its language and notation; leave them out")
        key = read_key(folder)
        assignment, issued = key.assignment, frozenset().union(*key.variants.values())
    else:
        assignment, issued = load_assignment(source, language, notation), frozenset()
        if path.is_file() and "kind" in read_toml(path):
            return Revision(assignment)  # the question that was named, as it stands
    fresh = replace(assignment, hand=[_afresh(problem) for problem in assignment.hand])
    revision = Revision(fresh, issued=issued)
    return replace(revision, left_out=dict(_obstacles(revision)))


def _translatable(problem: HandProblem) -> HandProblem:
    """Without its title, if that is only its question's own in one of several languages."""
    titles = lower_keys(problem.options.get("question", {})).get("title")
    is_own = isinstance(titles, dict) and problem.title in titles.values()
    return replace(problem, title="") if is_own else problem


def _afresh(problem: HandProblem) -> HandProblem:
    """The problem with drawn parts in place of the instructor's own, where there can be any."""
    if problem.fixed is not None:
        exercise = parse_exercise(problem.fixed, "exercise")
        if isinstance(exercise, Networked):
            title, usual = problem.title or exercise.title, dict(exercise.usual_weights)
            return HandProblem(problem.kind, problem.points, title, exercise.like(), None, usual)
    elif problem.options.get("questions") and problem.options.get("topics"):
        own = ("questions", "count", "ask")
        return replace(problem, options={k: v for k, v in problem.options.items() if k not in own})
    return problem


def _obstacles(revision: Revision) -> Iterator[tuple[int, str]]:
    for index, problem in enumerate(revision.assignment.hand):
        if problem.options.get("questions"):
            yield index, "its questions are the very ones that are set"
            continue
        try:
            if problem.fixed is not None or not _varies(revision.assignment, index):
                yield index, "it is the same for everybody"
            elif revision.problem(index, "").hides_own_formulas and revision.issued:
                yield index, "its solution would show the formulas that the issued sheets hide"
        except KitError as error:
            yield index, str(error).rpartition(f"problem p{index + 1}: ")[2]


def _varies(assignment: Assignment, index: int) -> bool:
    digests = (digest_of(assignment.from_seed(index, f"revision {n}")) for n in range(SAMPLES))
    first = next(digests)
    return any(digest != first for digest in digests)

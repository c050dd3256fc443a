"""Between a course's key and nbgrader's folders: whose variant, which files, each cell's score."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.assignment import parts_of
from backprop_kit.grader.course.collecting.work import read_work
from backprop_kit.grader.course.grading.flags import Comparison
from backprop_kit.grader.course.grading.outcome import Outcome, Part
from backprop_kit.grader.course.grading.run import Course
from backprop_kit.grader.course.grading.similarity import answer_prints
from backprop_kit.grader.course.grading.student import StudentGrader, StudentJob, Terms
from backprop_kit.grader.course.key import RECORD, read_key, variant_path
from backprop_kit.grader.exercises.catalogue import to_toml
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.archives import ListedFile, Upload, fetch, is_litter, listed
from backprop_kit.grader.files.notebooks import CellJson
from backprop_kit.grader.files.saving import figure, save
from backprop_kit.grader.hooks import release
from backprop_kit.grader.hooks.nbgrader.cells import Mended, mended, read_cells, to_mark
from backprop_kit.grader.hooks.nbgrader.config import KEYS
from backprop_kit.grader.hooks.nbgrader.source import cell_id
from backprop_kit.grader.hooks.notebook import SESSION, sheet_html
from backprop_kit.grader.hooks.shares import functions_of, shares
from backprop_kit.grader.render.html import fragment
from backprop_kit.grader.text.blocks import Paragraph
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.answers import plain_name

TIMESTAMP = "timestamp.txt"


class CellScore(NamedTuple):
    """What one test cell gets."""

    share: float | None  # of its points; None leaves it to the instructor
    html: str


class Keyed:
    """One assignment of a course. `master` is its notebook's graded and locked cells, by id."""

    def __init__(
        self, root: Path, name: str, master: Mapping[str, CellJson], given: Collection[str]
    ) -> None:
        self.folder = root / KEYS / name
        if not (self.folder / RECORD).is_file():
            raise KitError(
                f"{self.folder} is missing. `backprop-kit export --to nbgrader` writes it: restore "
                "it from your copy or, if you renamed the assignment, rename that folder too."
            )
        self.key = read_key(self.folder)
        self.assignment, self.course = self.key.assignment, Course(self.key, self.folder)
        self.master, self._given = master, {*given, TIMESTAMP, release.FILE_NAME}
        self._functions = functions_of(self.assignment)
        self._known: dict[str, Outcome] = {}

    def issue(self, student: str) -> None:
        """Keep the student's variant as givens, so that a later version marks it the same."""
        path = variant_path(self.folder, student)
        if self.assignment.hand and not path.exists():
            save(path, to_toml(self._drawn(student)))

    def _drawn(self, student: str) -> Exercise:
        variant = self.assignment.variant(self._seed, release.plain_id(student))
        assert variant
        return variant

    @cached_property
    def _seed(self) -> str:
        seed = release.variant_seed(self.key)
        if release.witness(self.assignment, seed) != self.key.variants[release.WITNESS]:
            raise KitError(
                f"This version of the kit draws other numbers than the one that wrote {self.folder}"
                f"; grade with the version that {release.FILE_NAME} names."
            )
        return seed

    def entries(self, student: str, folder: Path) -> list[ListedFile]:
        """What the student handed in for the kit to mark, under whatever names."""
        with listed(folder) as entries:
            return [
                replace(entry, read=partial(self._prepared, student, entry))
                for entry in entries
                if entry.path not in self._given and not is_litter(entry.path)
            ]

    def mended(self, data: bytes) -> Mended | None:
        found = read_cells(data, self.assignment.language)
        return mended(found, self.master) if found else None

    def _prepared(self, student: str, entry: ListedFile) -> bytes:
        data = entry.read()
        if not (notebook := ".ipynb" in entry.path.lower() and self.mended(data)):
            return data
        other = self._other(student, notebook)
        return to_mark(notebook.cells, other.code if other else "")

    def _other(self, student: str, notebook: Mended) -> Exercise | None:
        """The variant that the notebook shows, if that is not the student's own."""
        own = release.plain_id(notebook.shown_to) in ("", release.plain_id(student))
        return self._drawn(notebook.shown_to) if self.assignment.varies and not own else None

    def mistaken(self, outcome: Outcome, notebook: Mended) -> str:
        """Evidence that the work was done on the sheet of another id."""
        if not (other := self._other(outcome.student, notebook)):
            return ""
        names = set(map(plain_name, other.names()))
        work = read_work(Upload(SESSION, to_mark(notebook.cells)), names, other.language)
        there = other.mark(work.answers)
        here = sum(part.report.score for part in self._by_hand(outcome) if part.report)
        return (
            f"the notebook shows the variant of {notebook.shown_to}, on which the answers earn "
            f"{figure(there.score)} of {figure(there.max)}, against {figure(here)} on their own"
        ) * (there.score > here + 1e-6)

    def swaps(self, outcomes: Sequence[Outcome], students: Collection[str]) -> dict[str, str]:
        """Those whose answers fit the variant of one of these students, with the evidence."""
        comparison = Comparison(replace(self.assignment, code=[]))
        for outcome in outcomes if self.assignment.varies else ():
            self._known[outcome.student] = replace(outcome, parts=self._by_hand(outcome))
            comparison.see(self._known[outcome.student])
        flags = comparison.flags(list(students), self._outcome, self.course.variant)
        return {flag.students[0]: f"{flag.problem}: {flag.claim}" for flag in flags}

    def _by_hand(self, outcome: Outcome) -> list[Part]:
        return outcome.parts[: len(self.assignment.hand)]

    def _outcome(self, student: str) -> Outcome:
        if student not in self._known:
            self.issue(student)
            problems = parts_of(self.course.variant(student)).values()
            parts = [Part(key_prints=answer_prints(problem.solve())) for problem in problems]
            self._known[student] = Outcome(student, "missing", None, parts)
        return self._known[student]

    def assessor(self, trusted: bool) -> StudentGrader:
        return StudentGrader(Terms(self.assignment, self.key.secret, trusted=trusted))

    def job(self, student: str, folder: Path) -> StudentJob:
        self.issue(student)
        path = variant_path(self.folder, student)
        variant = path.read_text(encoding="utf-8") if self.assignment.hand else ""
        return StudentJob(student, "", fetch(self.entries(student, folder)), variant)

    def results(self, outcome: Outcome, remark: str = "") -> dict[str, CellScore]:
        """Each test cell's score, with the diagnosis on the student's own variant."""
        return dict(self._results(outcome, remark))

    def _results(self, outcome: Outcome, remark: str) -> Iterator[tuple[str, CellScore]]:
        locale, variant = self.assignment.locale, self.course.variant(outcome.student)
        problems = list(parts_of(variant).items())
        earned = shares(outcome, list(self.assignment.points.values()), self._functions)
        for n, part in enumerate(outcome.parts):
            prefix, problem = problems[n] if n < len(problems) else ("", None)
            for name, share in earned[n].items():
                notes: list[Inline] = [remark] * bool(remark and problem)
                if share is None:
                    waiting = say(
                        "Your work has not been marked yet. Your instructor will look at it."
                    )
                    notes = [waiting, *(notes or [part.doubt or outcome.reason])]
                elif not part.report:
                    notes.append(say("Nothing was handed in for problem {n}.", n=n + 1))
                head = [Paragraph(note) for note in notes]
                if share is None or not part.report:
                    sheet = release.named(problem.sheet(), prefix) if problem else []
                    html = sheet_html([*head, *sheet], locale)
                elif problem:
                    marks = [replace(mark, name=prefix + mark.name) for mark in part.report.marks]
                    blocks = [*head, *release.named(problem.feedback(part.report), prefix)]
                    html = fragment(blocks, locale, Report.of(marks, part.report.notes))
                else:
                    mark = part.report[name]
                    first = mark is next((m for m in part.report.marks if not m.full), None)
                    scale = self.assignment.code[n - len(problems)].points / part.report.max
                    mark = replace(mark, score=mark.score * scale, max=mark.max * scale)
                    html = fragment((), locale, Report.of([mark], part.report.notes * first))
                yield cell_id(n + 1, name), CellScore(share, str(html))

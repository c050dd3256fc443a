"""What there is to practise: the kinds and the topics, or else one assignment's problems."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.issuing.revision import Revision, open_revision
from backprop_kit.grader.course.problems import topics
from backprop_kit.grader.exercises.catalogue import KINDS, draw, kind_called
from backprop_kit.grader.exercises.exercise import Exercise, Level
from backprop_kit.grader.files.records import choose
from backprop_kit.grader.text.notation import Preset
from backprop_kit.grader.text.translation import Inline, Language, Phrase

SAMPLES = 4  # of a problem, to see which skills it has


@dataclass(frozen=True)
class KindChapter:
    """A kind, at any level and in any notation."""

    kind: str
    has_levels = True

    def draw(self, seed: int, level: Level, notation: Preset, language: Language) -> Exercise:
        # The prefix keeps these draws apart from those of `generate --seed N` and of `issue`.
        options = {"level": level, "language": language, "notation": notation}
        return draw(self.kind, f"practice {seed}", options)

    def name(self, language: Language) -> Inline:
        return kind_called(self.kind).name

    @property
    def about(self) -> Inline:
        return kind_called(self.kind).about

    @property
    def skills(self) -> Mapping[str, Phrase]:
        return kind_called(self.kind).skills


@dataclass(frozen=True, eq=False)
class ProblemChapter:
    """One problem of an assignment, which fixes its level and its notation."""

    revision: Revision
    index: int
    has_levels = False

    def draw(self, seed: int, level: Level, notation: Preset, language: Language) -> Exercise:
        return self.revision.problem(self.index, f"practice {seed}", language)

    def name(self, language: Language) -> Inline:
        return self.revision.problem(self.index, "", language).heading

    @property
    def about(self) -> Inline:
        return self._samples[0].about if self._samples[0].kind in KINDS else ""

    @cached_property
    def skills(self) -> Mapping[str, Phrase]:
        marked = {q.topic for s in self._samples for q in s.questions if q.form != "open"}
        return {topic: name for topic, name in self._samples[0].skills.items() if topic in marked}

    @cached_property
    def _samples(self) -> list[Exercise]:
        return [self.revision.problem(self.index, f"sample {n}") for n in range(SAMPLES)]


Chapter = KindChapter | ProblemChapter


@dataclass(frozen=True, eq=False)
class Syllabus:
    revision: Revision | None = None  # of the assignment that is practised, if there is one

    @cached_property
    def chapters(self) -> dict[str, Chapter]:
        """By the names that links and the record of skills give them."""
        if self.revision:
            return _problems(self.revision)
        chapters: dict[str, Chapter] = {kind: KindChapter(kind) for kind in KINDS}
        for path in topics().values():
            chapters |= _problems(open_revision(path))
        return chapters

    def chapter(self, name: str) -> Chapter:
        try:
            return self.chapters[choose(name, self.chapters, "kind")]
        except ValueError as error:
            raise KitError(str(error)) from None


def _problems(revision: Revision) -> dict[str, Chapter]:
    name, is_alone = revision.assignment.name, len(revision.assignment.hand) == 1
    return {
        name if is_alone else f"{name}-{index + 1}": ProblemChapter(revision, index)
        for index in revision.kept
    }


SYLLABUS = Syllabus()

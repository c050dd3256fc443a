"""What every kind of exercise can do."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from itertools import takewhile
from random import Random
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from msgspec import Meta, Struct, convert, json, to_builtins
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.exercises.points import Weights, scheme, shared_out
from backprop_kit.grader.files.records import choose
from backprop_kit.grader.mistakes.mistake import WrongAnswer
from backprop_kit.grader.text.blocks import (
    Block,
    Paragraph,
    Question,
    is_given,
    questions_in,
)
from backprop_kit.grader.text.notation import Notation, Preset
from backprop_kit.grader.text.translation import Inline, Language, Locale, Phrase, listed, say
from backprop_kit.grader.trace.answers import Answers, Sorted, sort_answers
from backprop_kit.grader.trace.screening import Screening

Level = Literal["easy", "normal", "hard"]
Digits = Annotated[int, Meta(ge=1, le=12)]

MAX_DRAWS = 2000


class Options(Struct, frozen=True, kw_only=True):
    """How to draw a variant. Each kind adds its own; None leaves the choice to the level."""

    level: Level = "normal"
    language: Language = "en"
    notation: Preset | Notation = "slides"
    digits: Digits | None = None
    ask: str | tuple[str, ...] | None = None  # answers' names or skills, in place of the usual ones
    weights: Weights | Literal["equal"] | None = None  # in place of the kind's usual ones


class Unrounded(NamedTuple):
    value: float
    decimals: int  # that it is to be given to
    wrong_values: Callable[[], list[float]]  # all that mistakes give, however near to the value


class Exercise(Struct, frozen=True, kw_only=True, omit_defaults=True, dict=True):
    """The fields are the keys of the exercise file: givens, never a seed."""

    kind: ClassVar[str]
    name: ClassVar[Phrase]
    about: ClassVar[Inline] = ""  # a line for the list of what there is to practise
    skills: ClassVar[Mapping[str, Phrase]] = {}  # the titles of its questions' topics
    finer_skills: ClassVar[Mapping[str, Phrase]] = {}  # parts of topics that have their own weight
    usual_weights: ClassVar[Mapping[str, float]] = {}  # if there are none, each answer counts once
    untold_skills: ClassVar[Collection[str]] = ()  # to say which answers are theirs would help
    options: ClassVar[type[Options]] = Options

    title: str = ""
    language: Language = "en"
    notation: Preset | Notation = "slides"
    points: Annotated[float, Meta(gt=0)] | None = None  # by default, one for each answer
    digits: Digits | None = None
    ask: tuple[str, ...] | None = None
    weights: Weights | None = None  # without them, each answer counts once
    issued_code: str = ""  # the code on its sheet, if its points or its title have changed since
    images: dict[str, str] = {}  # of an instructor's own text: data URIs, by their names in it

    @classmethod
    def draw(cls, rng: Random, options: Any) -> Self:
        """A screened variant. The catalogue fills in its language, notation and `ask`."""
        raise NotImplementedError

    @classmethod
    def weights_with(
        cls, stated: Weights | Literal["equal"] | None, usual: Mapping[str, float] = {}
    ) -> Weights | None:
        """The usual weights, with those that an instructor has stated in their place."""
        if stated == "equal":
            return None
        known = usual or cls.usual_weights
        if stated and not known:
            raise ValueError(f"weights: in {cls.kind} each answer counts once; leave the key out")
        chosen = {choose(skill, known, "weights"): w for skill, w in (stated or {}).items()}
        return {**known, **chosen} or None

    def sheet(self) -> list[Block]:
        """The problem, with a box for each answer and none of the answers."""
        raise NotImplementedError

    def solution(self) -> list[Block]:
        """The working alone; a page sets it under the problem."""
        raise NotImplementedError

    def solve(self) -> dict[str, str]:
        """A right answer to each question."""
        raise NotImplementedError

    def right_options(self, name: str) -> list[str]:
        """The keys of all of a question's right options, of which a choice needs only one."""
        return self.solve()[name].split(",")

    def judge(self, written: Mapping[str, str]) -> list[Mark]:
        """A mark out of 1 for each of these answers, which have proper names and are not blank."""
        raise NotImplementedError

    def worked_solution(self) -> list[Block]:
        """The problem, as far as its first box, and then the working."""
        problem = takewhile(is_given, self.sheet())
        return [*problem, *self.solution()]

    def feedback(self, report: Report) -> list[Block]:
        """The blocks whose boxes a page fills with the student's marked answers."""
        return self.sheet()

    def wrong_answers(self, name: str) -> list[WrongAnswer]:
        """The known wrong answers to a question, the commonest first."""
        return []

    def hints(self, name: str, written: Mapping[str, str]) -> list[Inline]:
        """Ever plainer help with a question, short of its answer."""
        return []

    def allowance(self, name: str) -> float:
        """How far honest rounding can move a numeric answer, for markers without follow-through."""
        return 0.0

    def unrounded(self, name: str) -> Unrounded:
        """What lies behind an answer that has an allowance."""
        raise NotImplementedError

    def rounds(self) -> bool:
        """Whether `digits` changes any answer."""
        return False

    def quiz_obstacle(self) -> str:
        """Why a quiz, which holds each answer against a fixed value, cannot ask this; or ""."""
        return ""

    @property
    def hides_own_formulas(self) -> bool:
        """Whether it has formulas that are on neither the sheet nor a textbook's page."""
        return False

    def independent_questions(self) -> list[Self]:
        """An exercise for each question, if they can be asked in any order and any choice."""
        return []

    def screening(self) -> Screening:
        """Which mistakes this variant reveals, hides and confuses."""
        shown = {wrong.mistake.id for q in self.questions for wrong in self.wrong_answers(q.name)}
        return Screening(shown, set(), set(), set())

    def names(self) -> Collection[str]:
        """Every name that an answer may have, in working order."""
        return [question.name for question in self.questions]

    def skill_of(self, name: str) -> str:
        """The skill whose weight an answer shares."""
        return next((question.topic for question in self.questions if question.name == name), "")

    def marking_terms(self) -> list[Inline]:
        """What a sheet tells of how it is marked, beside the points."""
        return []

    def check(self) -> None:
        """Raise ValueError, with the key and the mend, if the file's parts don't fit together."""

    @cached_property
    def locale(self) -> Locale:
        return Locale(self.language, self.notation)

    @cached_property
    def code(self) -> str:
        """A short fingerprint of the givens, by which a sheet is matched to its key."""
        if self.issued_code:
            return self.issued_code
        # Converting makes 1 and 1.0 one number, and defaults the very objects that are left out.
        givens = convert(to_builtins(replace(self, weights=None, images={})), type(self))
        return sha256(json.encode(givens, order="deterministic")).hexdigest()[:6].upper()

    @property
    def heading(self) -> Inline:
        return self.title or self.name

    @cached_property
    def questions(self) -> list[Question]:
        return list(questions_in(self.sheet()))

    def checked(self) -> Self:
        """This exercise, found sound, with the names in `ask` in their proper spelling."""
        self.check()
        if (
            self.weights is not None
            and (weights := self.weights_with(self.weights)) != self.weights
        ):
            return replace(self, weights=weights).checked()
        if self.ask is None:
            return self
        if not self.ask:
            raise ValueError("ask: the list is empty; name a quantity, or leave the key out")
        found = sort_answers([(name, "?") for name in self.ask], self.names())
        for stray in found.strays:
            choose(stray, self.names(), "ask")
        return replace(self, ask=tuple(name for name in self.names() if name in found.written))

    def asked(self, given: Collection[str]) -> Sequence[str]:
        return self.ask or [name for name in self.names() if name in given]

    def asking(self, wanted: Sequence[str]) -> Self:
        """This exercise with only these answers, or the answers of these skills, on its sheet."""
        skills: dict[str, list[str]] = {skill: [] for skill in self.skills}
        for question in self.questions:
            for skill in {question.topic, self.skill_of(question.name)}:
                skills.setdefault(skill, []).append(question.name)
        names = [name for word in wanted for name in skills.get(word.strip().lower(), [word])]
        if wanted and not names:
            raise ValueError(f"ask: this variant has no {wanted[0]} to ask; change its options")
        exercise = replace(self, ask=tuple(names)).checked()
        if {question.name for question in exercise.questions} != set(exercise.ask or ()):
            raise ValueError(f"ask: the answers of this {self.kind} go together; leave the key out")
        return exercise

    def worths(self, names: Sequence[str] = ()) -> dict[str, float]:
        """What each answer is worth when these are marked; by default, those on the sheet."""
        names = names or self.asked(()) or [question.name for question in self.questions]
        points = self.points or len(names)
        if self.weights is None:
            return dict.fromkeys(names, points / len(names))
        return shared_out(points, {name: self.skill_of(name) for name in names}, self.weights)

    def handout(self) -> list[Block]:
        """The sheet as it is given out to be marked: after the task, it says what is worth what."""
        task, *rest = self.sheet()
        return [task, Paragraph(self.marking_scheme()), *rest]

    def marking_scheme(self) -> Inline:
        return listed([self.points_told(), *self.marking_terms()], " ")

    def points_told(self) -> Inline:
        worths = self.worths()
        if self.weights is None:
            return say("Points for each answer: {points}.", points=round(max(worths.values()), 2))
        by_skill: dict[str, list[float]] = {}
        for name, worth in worths.items():
            by_skill.setdefault(self.skill_of(name), []).append(worth)
        return scheme(by_skill, {**self.skills, **self.finer_skills}, self.untold_skills)

    def mark(self, answers: Answers) -> Report:
        """Mark answers, given as a mapping or as pairs of name and text."""
        found = sort_answers(answers, self.names())
        asked = self.asked(found.written.keys() | found.clashes.keys())
        if not asked:
            example = self.questions[0].name
            raise KitError(f"no answers to mark; write one on each line, as in {example} = 0.5")
        # Only what is marked is followed through: an unmarked step could excuse any answer.
        written = {name: found.written[name] for name in asked if name in found.written}
        judged = {mark.name: mark for mark in self.judge(written) if mark.name not in found.clashes}
        marks = [judged.get(name) or self._unanswered(name, found) for name in asked]
        notes = {stray: self._stray(stray, near) for stray, near in found.strays.items()}
        if not self.asked(()):  # with no blank mark to show for it, a misspelling would pass unseen
            misspelt = [s for s, near in found.strays.items() if near and near not in asked]
            marks += [Mark(stray, "unreadable", message=notes.pop(stray)) for stray in misspelt]
        worths = self.worths([mark.name for mark in marks])
        marks = [replace(m, score=m.score * worths[m.name], max=worths[m.name]) for m in marks]
        return Report.of(marks, notes.values())

    def _unanswered(self, name: str, found: Sorted) -> Mark:
        if name in found.clashes:
            values = listed([text[:40] for text in found.clashes[name][:5]], "; ")
            message = say(
                "{name} is given more than once, with different values: {values}. Keep one.",
                name=name,
                values=values,
            )
            return Mark(name, "unreadable", message=self.locale.text(message))
        for stray, near in found.strays.items():
            if near == name:
                return Mark(name, "blank", message=self._stray(stray, near))
        return Mark(name, "blank", message=self.locale.text(say("Not answered.")))

    def _stray(self, stray: str, near: str) -> str:
        if near:
            text = say(
                "There is no answer called {name}. Did you mean {near}?", name=stray, near=near
            )
        else:
            text = say("There is no answer called {name}, so it was not marked.", name=stray)
        return self.locale.text(text)

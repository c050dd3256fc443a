"""`find-the-mistake`: a worked trace with one planted mistake."""

from collections.abc import Mapping
from functools import cached_property
from itertools import takewhile
from random import Random
from typing import Self

from msgspec.structs import replace

from backprop_kit.grader.core.numbers import read_number, spell
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.exercises.backprop import Backprop, BackpropOptions
from backprop_kit.grader.exercises.choices import mark_choice, read_choice, wrong_choices
from backprop_kit.grader.exercises.exercise import MAX_DRAWS, Exercise, Unrounded
from backprop_kit.grader.mistakes.mistake import Mistake, WrongAnswer
from backprop_kit.grader.mistakes.wrong_rules import unscreened
from backprop_kit.grader.text.blocks import (
    Block,
    Boxes,
    Formulas,
    Heading,
    Paragraph,
    Question,
    Table,
)
from backprop_kit.grader.text.translation import Inline, listed, say
from backprop_kit.grader.trace.judging import Judge, Judged
from backprop_kit.grader.trace.screening import wrong_values

# The least that the planted value is out by, in units of its last digit.
GAPS = {"easy": 200, "normal": 5, "hard": 5}
TOO_EARLY = Mistake(
    "right-step-blamed",
    say("This step is right. Work each step from the figures before it, and go further."),
)
TOO_LATE = Mistake(
    "symptom-not-cause",
    say("This step follows rightly from the figures before it. The mistake comes earlier."),
)


class FindTheMistake(Exercise, frozen=True, kw_only=True):
    kind = "find-the-mistake"
    name = say("Find the mistake")
    about = say("Read someone else's trace, and find where it goes wrong.")
    skills = {"spot": say("Finding the step"), "mend": say("Mending it")}
    usual_weights = {"spot": 50, "mend": 50}
    options = BackpropOptions

    trace: Backprop
    figures: dict[str, float]  # the faulty working that the sheet shows

    @cached_property
    def _trace(self) -> Backprop:
        localised = replace(self.trace, language=self.language, notation=self.notation)
        return replace(localised, ask=tuple(self.figures))

    @cached_property
    def _shown(self) -> dict[str, str]:
        """The figures in working order."""
        names = [name for name in self._trace.names() if name in self.figures]
        return {name: spell(self.figures[name], self.trace.digits) for name in names}

    @cached_property
    def _first_wrong(self) -> Judged:
        trace = self._trace
        readings = {name: r for name, text in self._shown.items() if (r := read_number(text))}
        for answer in Judge(trace.graph, trace.truth, readings, trace.digits).answers():
            if answer.verdict == "wrong":
                return answer
        raise ValueError("figures: all of them are right; change one")

    @property
    def _planted(self) -> str:
        return self._first_wrong.step.name

    def _marked_with(self, text: str) -> Mark:
        """The mark for this value at the first wrong step."""
        name = self._planted
        before = dict(takewhile(lambda figure: figure[0] != name, self._shown.items()))
        return self._trace.judge(before | {name: text})[-1]

    def check(self) -> None:
        self.trace.check()
        if strays := [name for name in self.figures if name not in self.trace.names()]:
            raise ValueError(f"figures: {strays[0]} is no step of the trace; use names like u1_1")
        assert self._planted

    @classmethod
    def draw(cls, rng: Random, options: BackpropOptions) -> Self:
        trace = Backprop.draw(rng, options)
        least = GAPS[options.level] * 10.0**-trace.decimals
        passed_over = unscreened(options.named_mistakes())
        places: dict[str, list[tuple[str, float]]] = {}
        for name in trace.wanted:
            for working, value in wrong_values(trace.graph, trace.truth, name, trace.wanted):
                gap = abs(value - trace.truth[name])
                if least <= gap <= 2 and working.mistake.id not in passed_over:
                    places.setdefault(working.mistake.id, []).append((name, value))
        for _ in range(MAX_DRAWS if places else 0):
            mistake = rng.choice(list(places))
            planted, value = rng.choice(places[mistake])
            values = dict(trace.givens)
            try:
                for name, step in trace.graph.steps.items():
                    result = value if name == planted else step.rule.value(values)
                    values[name] = round(result, trace.decimals) if name in trace.wanted else result
                figures = {name: values[name] for name in trace.wanted}
                exercise = cls(trace=replace(trace, ask=None), figures=figures)
                found = exercise._first_wrong
                fits = {each.id for each in found.fits} - passed_over
                if found.step.name == planted and fits == {mistake}:
                    return exercise
            except (ArithmeticError, ValueError):
                continue  # the planted value cannot be worked on from, or does not show
        raise ValueError("no mistake shows clearly; raise digits")

    def sheet(self) -> list[Block]:
        trace, steps = self._trace, self._trace.graph.steps
        tables = [
            Table(
                [step.symbol for step in part],
                [[trace.shown(step.name, self.figures[step.name]) for step in part]],
                "" if n else title,
            )
            for title, phase in trace.phases(self._shown)
            for n in range(0, len(phase), 7)
            for part in [phase[n : n + 7]]
        ]
        choices = [(name, steps[name].symbol) for name in self._shown]
        task = say(
            "A student was set the problem below. They made one mistake, and then went on from it "
            "without another. Find it."
        )
        questions = [
            Question(
                "step", say("Which is the first wrong step?"), "choice", choices, topic="spot"
            ),
            Question(
                "value",
                say("What is the right value of that step?"),
                topic="mend",
                if_alone=say("Find the first wrong step."),
            ),
        ]
        figures = Paragraph(say("These are the student's figures."))
        return [Paragraph(task), *trace.problem(), figures, *tables, Boxes(questions)]

    def solve(self) -> dict[str, str]:
        name = self._planted
        return {"step": name, "value": self._trace.solve()[name]}

    def solution(self) -> list[Block]:
        name = self._planted
        symbol = self._trace.graph.steps[name].symbol
        hint = self._marked_with(self._shown[name]).message
        return [
            Heading(say("The first wrong step is {step}", step=symbol)),
            Formulas([self._trace.worked(name)]),
            Paragraph(say("To its author one would say: {hint}", hint=hint)),
        ]

    def _wrong_steps(self) -> dict[str, Mistake]:
        names = list(self._shown)
        at = names.index(self._planted)
        return dict.fromkeys(names[:at], TOO_EARLY) | dict.fromkeys(names[at + 1 :], TOO_LATE)

    def _has_found_the_step(self, written: Mapping[str, str]) -> bool:
        chosen = read_choice(self.questions[0], written.get("step", ""), self.locale)
        return chosen == self._planted

    def judge(self, written: Mapping[str, str]) -> list[Mark]:
        name, choice, marks = self._planted, self.questions[0], []
        if "step" in written:
            marks.append(
                mark_choice(choice, written["step"], self.locale, name, self._wrong_steps())
            )
        if "value" in written:
            mark = replace(self._marked_with(written["value"]), name="value")
            found = self._has_found_the_step(written)
            if mark.verdict == "wrong" and not found:  # the usual hint would give the step away
                message = say("This is not the right value of the first wrong step.")
                mark = replace(mark, mistakes=(), message=self.locale.text(message))
            marks.append(mark)
        return marks

    def wrong_answers(self, name: str) -> list[WrongAnswer]:
        if name == "step":
            return wrong_choices(self._wrong_steps())
        return self._trace.wrong_answers(self._planted)

    def hints(self, name: str, written: Mapping[str, str]) -> list[Inline]:
        if name == "value":
            if self._has_found_the_step(written):
                return self._trace.hints(self._planted, self._shown)
            return [  # its formula would give the step away
                say("Find the first wrong step."),
                say("Work that step again from the figures before it, which are right."),
            ]
        titles = next(titles for titles, steps in self._parts() if self._planted in steps)
        return [say("Look closely at this part: {part}", part=listed(titles))]

    def _parts(self) -> list[tuple[list[Inline], list[str]]]:
        """The phases' titles and steps. To name a phase of one step would be to name the step."""
        parts: list[tuple[list[Inline], list[str]]] = []
        for title, steps in self._trace.phases(self._shown):
            if not parts or len(steps) > 1:
                parts.append(([], []))
            parts[-1][0].append(title)
            parts[-1][1].extend(step.name for step in steps)
        return parts

    def allowance(self, name: str) -> float:
        return self._trace.allowance(self._planted) if name == "value" else 0.0

    def unrounded(self, name: str) -> Unrounded:
        step = self._trace.unrounded(self._planted)
        shown = self.figures[self._planted]
        return step._replace(wrong_values=lambda: [*step.wrong_values(), shown])

    def quiz_obstacle(self) -> str:
        if self.trace.digits:
            return ""
        return "its trace does not say how many decimals to give; set trace.digits"

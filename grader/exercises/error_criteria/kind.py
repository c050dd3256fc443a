"""`error-criteria`: errors over a set of patterns, the stop rule, and reading outputs reliably."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from random import Random
from typing import Annotated, Any, Literal, Self

from msgspec import Meta
from msgspec.structs import replace

from backprop_kit.grader.core.formula import Symbol, equation, vector
from backprop_kit.grader.core.numbers import exactly
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.exercises.choices import YES_OR_NO, mark_choice, read_choice
from backprop_kit.grader.exercises.error_criteria import classes, drawing, steps
from backprop_kit.grader.exercises.error_criteria import sheet as texts
from backprop_kit.grader.exercises.error_criteria.steps import Criterion, Readout, of_output
from backprop_kit.grader.exercises.exercise import Options
from backprop_kit.grader.exercises.network.exercise import Numbers
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.mistakes.mistake import WrongAnswer
from backprop_kit.grader.text.blocks import Block, Formulas, Paragraph
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.graph import Graph
from backprop_kit.grader.trace.screening import Screening

Positive = Annotated[float, Meta(gt=0)]
_DRAWS = 50


class CriteriaOptions(Options, frozen=True, kw_only=True):
    patterns: Annotated[int, Meta(ge=2, le=12)] = 4
    outputs: Annotated[int, Meta(ge=1, le=6)] = 3
    reading: Literal["sign", "winner", "ordinal", "none"] | None = None
    criterion: Criterion | None = None
    epsilon: Positive | None = None
    formulas: bool = True


class ErrorCriteria(Traced, frozen=True, kw_only=True):
    kind = "error-criteria"
    name = say("Error criteria")
    about = say("Measure the error, read the outputs, and decide when to stop.")
    skills = {
        "errors": say("Measuring the error"),
        "stop": say("When to stop"),
        "reading": say("Reading the outputs"),
        "reliability": say("Reliability"),
        "modified-error": say("The modified error"),
    }
    usual_weights = {"errors": 60, "stop": 5, "reading": 8, "reliability": 7, "modified-error": 20}
    options = CriteriaOptions

    y: tuple[float | Numbers, ...]  # a row for each pattern; with one output, a number will do
    d: tuple[float | Numbers, ...]
    criterion: Criterion = "mse"
    target: Positive | None = None  # training stops below it
    reading: Readout | None = None
    epsilon: Positive | None = None
    formulas: bool = True  # whether the sheet prints those of the two criteria

    @cached_property
    def patterns(self) -> dict[int, tuple[Numbers, Numbers]]:
        """The outputs and the targets of each pattern, by its number."""
        if len(self.d) != len(self.y):
            raise ValueError(f"d: give a row of targets for each of the {len(self.y)} rows of y")
        ys, ds = ([r if isinstance(r, tuple) else (r,) for r in rows] for rows in (self.y, self.d))
        return dict(enumerate(zip(ys, ds, strict=True), 1))

    @property
    def outputs(self) -> int:
        return len(self.patterns[1][0])

    @cached_property
    def graph(self) -> Graph:
        targets = [d for _, d in self.patterns.values()]
        return Graph.of(
            [
                *steps.error_steps(len(targets), self.outputs),
                *([steps.stop_step(self.criterion)] if self.target else ()),
                *(steps.reading_steps(self.reading, targets) if self.reading else ()),
            ]
        )

    @cached_property
    def givens(self) -> dict[str, Any]:
        givens = {"target": self.target or 0, "epsilon": self.epsilon or 0}
        for p, pattern in self.patterns.items():
            for stem, row in zip("yd", pattern, strict=True):
                givens |= {of_output(stem, p, i).name: v for i, v in enumerate(row, 1)}
        return {name: exactly(value) for name, value in givens.items()}

    @cached_property
    def _classes(self) -> dict[str, tuple[Numbers, Numbers]]:
        """The questions that ask for a class. Nothing follows from one, so they are not steps."""
        return {f"t{p}_class": pattern for p, pattern in self.patterns.items() if self.reading}

    def check(self) -> None:
        drawing.check_sizes(self.patterns if self.y else {})
        if (self.reading is None) != (self.epsilon is None):
            raise ValueError(
                'give reading and epsilon together, as in reading = "sign", epsilon = 0.5'
            )
        if self.reading and self.epsilon:
            drawing.check_reading(self.reading, self.outputs, self.epsilon)
            for p, (y, d) in self.patterns.items():
                drawing.check_pattern(self.reading, p, y, d)

    @classmethod
    def draw(cls, rng: Random, options: CriteriaOptions) -> Self:
        usual = {"easy": "none", "normal": rng.choice(["sign", "winner"]), "hard": "ordinal"}
        chosen: Any = options.reading or usual[options.level]
        reading: Readout | None = None if chosen == "none" else chosen
        outputs = options.outputs
        if reading:
            drawing.check_reading(reading, outputs, options.epsilon or 0)
        if options.digits == 1:
            raise ValueError("digits: squares of tenths need 2 decimals; raise it")
        for _ in range(_DRAWS):
            usual_epsilons = [0.2, 0.3] if reading == "ordinal" else [0.3, 0.4, 0.5, 0.6]
            epsilon = options.epsilon or rng.choice(usual_epsilons)
            y, d = drawing.draw_patterns(rng, reading, options.patterns, outputs, epsilon)
            criterion: Criterion = options.criterion or ("mse" if rng.random() < 0.5 else "sae")
            exercise = cls(
                digits=options.digits or 4,
                y=y,
                d=d,
                criterion=criterion,
                reading=reading,
                epsilon=epsilon if reading else None,
                formulas=options.formulas,
            )
            error = float(exercise.truth[criterion])
            target = round(error + rng.choice([-1, 1]) * max(error * rng.uniform(0.1, 0.3), 0.1), 1)
            exercise = replace(exercise, target=target)
            if (
                target > 0
                and exercise.truth.get("modified", 1)
                and not exercise.screening().unclear()
            ):
                return replace(exercise, ask=tuple(exercise.listed))
        raise ValueError("no variant is fair; raise epsilon, digits, outputs or patterns")

    def names(self) -> Collection[str]:
        names = []
        for name in self.graph.steps:
            pattern, _, stem = name.partition("_")
            if stem == "margin1":
                names.append(f"{pattern}_class")
            names.append(name)
        return names

    def usual_steps(self) -> list[str]:
        return [name for name in self.names() if "margin" not in name]

    @cached_property
    def listed(self) -> list[str]:
        """The steps and the classes that the sheet asks for."""
        return list(self.ask or self.usual_steps())

    def skill_of(self, name: str) -> str:
        known = name in self.graph.steps or name in self._classes
        return texts.question(name, self.graph).topic if known else ""

    def _definitions(self, is_error: bool, formulas: bool) -> list[Block]:
        if self.reading and self.epsilon and not is_error:
            return texts.reading(self.reading, self.epsilon)
        return texts.errors(self.criterion, self.target, formulas)

    def _blocks(self, names: Collection[str]) -> Iterator[Block]:
        yield from texts.problem(self.patterns, self.digits)
        for is_error, part in groupby(names, texts.is_error):
            yield from self._definitions(is_error, self.formulas)
            yield from texts.boxes(list(part), self.patterns, self.graph)

    def sheet(self) -> list[Block]:
        return list(self._blocks(self.listed))

    def feedback(self, report: Report) -> list[Block]:
        known = self.names()
        return list(self._blocks([mark.name for mark in report.marks if mark.name in known]))

    def worked_solution(self) -> list[Block]:
        return [*texts.problem(self.patterns, self.digits), *self.solution()]

    def solution(self) -> list[Block]:
        shown = {*self.workings(), *self.listed}
        blocks: list[Block] = []
        for is_error, names in groupby(filter(shown.__contains__, self.names()), texts.is_error):
            blocks += self._definitions(is_error, formulas=True)
            blocks += map(self._working, names)
        return blocks

    def _working(self, name: str) -> Block:
        question = texts.question(name, self.graph)
        if name in self._classes:
            y, code = self._y(name), self._right(name)
            return Paragraph(say("{outputs} reads as the class {code}.", outputs=y, code=code))
        if question.form == "choice":
            test = self._comparison(name)
            answer = dict(YES_OR_NO)[self._right(name)]
            return Paragraph((question.label, " ", test, ": ", answer, "."))
        return Formulas([self.worked(name)])

    def _y(self, name: str) -> Inline:
        """The outputs whose class is asked for."""
        return equation(Symbol("y", "y", turn=name[1:-6]), vector(self._classes[name][0]))

    def _comparison(self, name: str) -> Inline:
        """What a yes or a no rests on."""
        value, bound = steps.compared(self.graph.steps[name].rule)
        gap = value.value(self.truth) - bound.value(self.truth)
        left = equation(value, self.shown(getattr(value, "name", ""), value.value(self.truth)))
        right = equation(self.shown("", bound.value(self.truth)), bound)
        return equation(left, right, relation="<" if gap < 0 else "≥")

    def typed(self, name: str, value: Any) -> str:
        if self.graph.steps[name].discrete:
            return "yes" if value else "no"
        return super().typed(name, value)

    def _right(self, name: str) -> str:
        if self.reading and name in self._classes:
            return classes.class_of(self.reading, self._classes[name][0])
        return self.typed(name, self.truth[name])

    def solve(self) -> dict[str, str]:
        return {name: self._right(name) for name in self.listed}

    def wrong_answers(self, name: str) -> list[WrongAnswer]:
        if self.reading and name in self._classes:
            return [
                WrongAnswer(*wrong)
                for wrong in classes.wrong_classes(self.reading, *self._classes[name])
            ]
        return super().wrong_answers(name)

    def hints(self, name: str, written: Mapping[str, str]) -> list[Inline]:
        if self.reading and name in self._classes:
            look = say("Read the outputs {outputs}, and not the targets.", outputs=self._y(name))
            return [(look, " ", classes.CLASSES[self.reading])]
        if self.graph.steps[name].discrete:
            value, bound = steps.compared(self.graph.steps[name].rule)
            return [say("Compare {value} with {bound}.", value=value, bound=bound)]
        return super().hints(name, written)

    def screening(self) -> Screening:
        found = super().screening()
        asked = [name for name in self.listed if name in self._classes]
        found.shown.update(wrong.mistake.id for name in asked for wrong in self.wrong_answers(name))
        return found

    def judge(self, written: Mapping[str, str]) -> list[Mark]:
        marks, numbers, choices = {}, {}, {}
        for name, text in written.items():
            question = texts.question(name, self.graph)
            if self.reading and name in self._classes:
                y, d = self._classes[name]
                marks[name] = classes.mark_class(name, text, self.reading, y, d, self.locale)
            elif not question.choices:
                numbers[name] = text
            elif key := read_choice(question, text, self.locale):
                choices[name], numbers[name] = key, str(int(key == "yes"))
            else:
                marks[name] = mark_choice(question, text, self.locale, "", {})
        for mark in super().judge(numbers):
            name, message = mark.name, mark.message
            if name in choices and mark.verdict == "wrong" and not mark.mistakes:
                message = self.locale.text(self.hints(name, written)[0])
            read = choices.get(name, mark.read)
            marks[name] = replace(mark, written=written[name], read=read, message=message)
        return [marks[name] for name in self.names() if name in marks]

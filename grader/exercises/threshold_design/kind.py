"""`threshold-design`: find weights for a Boolean function or a region. Any that work are right."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from random import Random
from typing import Annotated, Literal, Self

from msgspec import Meta, field

from backprop_kit.grader.core.convention import Activation, Convention
from backprop_kit.grader.core.formula import Symbol, equation, vector
from backprop_kit.grader.core.numbers import read_number, spell
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.core.site import Plan, Site
from backprop_kit.grader.exercises import plane
from backprop_kit.grader.exercises.choices import mark_choice, wrong_choices
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.network import sheet as parts
from backprop_kit.grader.exercises.network.drawing import NetworkOptions
from backprop_kit.grader.exercises.threshold_design import pictures, separability
from backprop_kit.grader.exercises.threshold_design.blame import faulty_units
from backprop_kit.grader.exercises.threshold_design.drawing import (
    FORMS,
    DesignForm,
    draw_region,
    draw_tables,
)
from backprop_kit.grader.exercises.threshold_design.goal import Goal, Inputs
from backprop_kit.grader.exercises.threshold_design.step_networks import (
    Net,
    for_region,
    for_table,
    output,
    rows_of,
)
from backprop_kit.grader.mistakes.mistake import WrongAnswer, explain
from backprop_kit.grader.text import blocks as b
from backprop_kit.grader.text.translation import Inline, listed, say
from backprop_kit.grader.trace.marking import UNREADABLE

Corners = Annotated[tuple[b.Point, ...], Meta(min_length=3, max_length=8)]


class DesignOptions(NetworkOptions, frozen=True, kw_only=True):
    form: DesignForm | None = None


class ThresholdDesign(Exercise, frozen=True, kw_only=True):
    kind = "threshold-design"
    name = say("Design a threshold network")
    about = say("Find weights for a Boolean function or a region of the plane.")
    skills = {"separable": say("Linear separability"), b.TOGETHER: say("Choosing weights")}
    finer_skills = {"first-layer": say("First layer"), "later-layers": say("Later layers")}
    usual_weights = {"first-layer": 70, "later-layers": 30, "separable": 100}
    options = DesignOptions

    form: DesignForm
    tables: Annotated[tuple[tuple[Literal[0, 1], ...], ...], Meta(max_length=8)] = ()
    region: Annotated[tuple[Corners, ...], Meta(max_length=4)] = ()  # its convex pieces
    convention: Convention = field(default_factory=Convention)

    def check(self) -> None:
        if self.form in ("boolean", "separable"):
            if {len(table) for table in self.tables} not in ({4}, {8}, {16}):
                raise ValueError(
                    "tables: list each function's 4, 8 or 16 outputs, as [[0, 1, 1, 0]]"
                )
            if self.form == "boolean" and len(self.tables) > 1:
                raise ValueError('tables: give one function, or use form = "separable"')
        elif not self.region or not all(map(plane.is_convex, self.region)):
            raise ValueError("region: list convex pieces, each with its corners in order")

    @classmethod
    def draw(cls, rng: Random, options: DesignOptions) -> Self:
        form = options.form or rng.choice(FORMS[options.level])
        convention = options.chosen_convention()
        if form in ("boolean", "separable"):
            return cls(
                form=form, tables=draw_tables(rng, form, options.level), convention=convention
            )
        return cls(form=form, region=draw_region(rng, form, options.level), convention=convention)

    @cached_property
    def _goal(self) -> Goal:
        tie = self.convention.step_at_zero
        if self.form == "boolean":
            return Goal(for_table(self.tables[0]), tie, rows_of(self.tables[0]), (-0.5, 1.5))
        reach = [v for piece in self.region for corner in piece for v in corner]
        return Goal(for_region(self.region), tie, view=(min(reach) - 1, max(reach) + 2))

    @cached_property
    def _plan(self) -> Plan:
        model = self._goal.model
        sizes = (len(model[0][0]) - 1, *map(len, model))
        step: Activation = "step"
        return Plan(sizes, (step,) * len(model), (True,) * len(model), self.convention, "none")

    def _sites(self, l: int, i: int) -> list[Site]:
        return [Site(self._plan, l, i, j) for j in self._plan.sources(l)]

    def _units(self) -> Iterator[list[list[Site]]]:
        for l in range(1, self._plan.depth + 1):
            yield [self._sites(l, i) for i in self._plan.neurons(l)]

    def _sign(self, s: Site) -> int:
        return 1 if s.j else self.convention.bias_input

    def _net(self, written: Mapping[str, str]) -> Net:
        """The design as written, with 0 for each weight that was left out."""

        def weight(s: Site) -> Fraction:
            reading = read_number(written.get(s.new_w.name, ""))
            return self._sign(s) * reading.value if reading else Fraction()

        return [[tuple(map(weight, unit)) for unit in layer] for layer in self._units()]

    def solve(self) -> dict[str, str]:
        if self.form == "separable":
            return {n: right for n, (right, _) in separability.keys(self.tables).items()}
        return {
            s.new_w.name: spell(
                self._sign(s) * self._goal.model[s.l - 1][int(s.i) - 1][int(s.j) - 1]
            )
            for s in parts.weights_of(self._plan)
        }

    def asked(self, given: Collection[str]) -> Sequence[str]:
        whole_design = self.form != "separable"
        return list(self.names()) if whole_design else super().asked(given)

    def marking_terms(self) -> list[Inline]:
        if self.form == "separable":
            return []
        return [say("If the design fails, each unit that does its job still earns its points.")]

    def skill_of(self, name: str) -> str:
        if self.form == "separable":
            return "separable"
        return "first-layer" if name.startswith("w1_") else "later-layers"

    def judge(self, written: Mapping[str, str]) -> list[Mark]:
        if self.form == "separable":
            keys = separability.keys(self.tables)
            asked = [q for q in self.questions if q.name in written]
            return [mark_choice(q, written[q.name], self.locale, *keys[q.name]) for q in asked]
        if not written:
            return []
        if bad := [name for name, text in written.items() if not read_number(text)]:
            waiting = say("The design cannot be tested until {name} can be read.", name=bad[0])
            return [
                Mark(
                    n,
                    "unreadable",
                    message=self.locale.text(UNREADABLE if n in bad else waiting),
                    written=t,
                )
                for n, t in written.items()
            ]
        net = self._net(written)
        point = self._goal.counterexample(net)
        faulty = faulty_units(self._goal, net) if point else set()
        ids, message = self._fault_told(net, point, faulty) if point else ((), "")
        marks = []
        for s in parts.weights_of(self._plan):
            name, typed = s.new_w.name, written.get(s.new_w.name, "")
            if (s.l, s.i) in faulty:
                marks.append(Mark(name, "wrong", ids, 0, 1, message, typed, typed))
            else:
                marks.append(Mark(name, "correct", score=1, written=typed, read=typed))
        return marks

    def _fault_told(
        self, net: Net, point: Inputs, faulty: Collection[tuple[int, int]]
    ) -> tuple[tuple[str, ...], str]:
        """The ids of the mistakes, and what to tell the student."""
        mistakes = tuple(self._goal.diagnose(net))
        told: list[Inline] = [
            say(
                "At {point} your network gives {got}, but it should give {wanted}.",
                point=equation(Symbol("x"), vector(point)),
                got=output(net, point, self.convention.step_at_zero),
                wanted=output(self._goal.model, point),
            )
        ]
        if len(faulty) < sum(self._plan.sizes[1:]):
            units = listed([Site(self._plan, l, i).a for l, i in sorted(faulty)])
            told.append(
                say("Mend the weights of {units}. The other units do their job.", units=units)
            )
        if mistakes:
            told.append(explain(mistakes))
        return tuple(mistake.id for mistake in mistakes), self.locale.text(listed(told, " "))

    def _tables(self, values: Mapping[str, str] | None = None) -> Iterator[b.Block]:
        def cell(s: Site) -> Inline | b.Question:
            name, place = s.new_w.name, (s.l, int(s.i), int(s.j))
            if values and (reading := read_number(values[name])):
                return reading.value
            return b.Question(name, s.first_w, place=place, topic=b.TOGETHER)

        for l, layer in enumerate(self._units(), 1):
            head = [Symbol("i"), *(s.at(i="i").first_w for s in layer[0])]
            rows = [[i, *map(cell, unit)] for i, unit in enumerate(layer, 1)]
            yield b.Table(head, rows, parts.layer_title(self._plan, l, self.locale))

    def sheet(self) -> list[b.Block]:
        if self.form == "separable":
            return separability.sheet(self.tables)
        terms = parts.network_terms(self._plan)
        terms.append(say("Any weights that work are right. An empty box counts as 0."))
        if self.form == "boolean":
            task = say("Find weights with which this network of step units computes the function.")
            shown = [separability.truth_table(self.tables)]
        else:
            task = say(
                "Find weights with which this network of step units gives 1 in the shaded region, "
                "and 0 everywhere outside it."
            )
            terms.append(
                say("Points on a border may go either way. Give exact values: 1/3, not 0.33.")
            )
            shown = [pictures.of_region(self._goal, self.region)]
        conventions = b.Bullets(terms, say("Conventions"))
        return [b.Paragraph(task), *shown, b.Network(self._plan), conventions, *self._tables()]

    def feedback(self, report: Report) -> list[b.Block]:
        if self.form == "separable" or all(mark.verdict != "wrong" for mark in report.marks):
            return self.sheet()
        caption = say("Your network gives 1 where this is shaded. It is wrong at the cross.")
        net = self._net({mark.name: mark.written for mark in report.marks})
        places = {question.name: question.place[:2] for question in self.questions}
        faulty = {places[mark.name] for mark in report.marks if mark.verdict == "wrong"}
        flagged = b.Network(self._plan, flagged=sorted(faulty))
        sheet = [flagged if isinstance(block, b.Network) else block for block in self.sheet()]
        return [*sheet, *pictures.of_design(self._goal, self.region, net, caption)]

    def _method(self) -> Inline:
        if self.form != "boolean":
            return say(
                "Give each side a unit that fires on the inner side of its line. A unit that needs "
                "all the sides of a convex piece to fire is an AND; one that needs any piece is "
                "an OR."
            )
        if self._plan.depth == 1:
            return say("One line or plane parts the rows with output 1 from those with output 0.")
        return say(
            "No single line or plane will do. Let each hidden unit fire for just one row with the "
            "rarer output, and let the last unit see whether any of them fires."
        )

    def solution(self) -> list[b.Block]:
        if self.form == "separable":
            return separability.solution(self.tables)
        caption = say("This network gives 1 where it is shaded.")
        picture = pictures.of_design(self._goal, self.region, self._goal.model, caption)
        heading = b.Heading(say("One of many solutions"))
        return [heading, b.Paragraph(self._method()), *self._tables(self.solve()), *picture]

    def hints(self, name: str, written: Mapping[str, str]) -> list[Inline]:
        return [separability.HINT if self.form == "separable" else self._method()]

    def wrong_answers(self, name: str) -> list[WrongAnswer]:
        """For the last bias: what its likely wrong values do to the solution."""
        if self.form == "separable":
            return wrong_choices(separability.keys(self.tables)[name][1])
        right = self.solve()
        bias = Fraction(right[name])
        wrong_biases = (-bias, bias + 1, bias - 1, bias + Fraction(1, 2), bias - Fraction(1, 2))
        return [
            WrongAnswer(mistake, text)
            for text in map(spell, wrong_biases if name == list(right)[-1] else ())
            if self._goal.fails_at(net := self._net(right | {name: text})) is not None
            if (self._plan.depth, 1) in faulty_units(self._goal, net)
            for mistake in self._goal.diagnose(net)
        ]

    def quiz_obstacle(self) -> str:
        if self.form == "separable":
            return ""
        return (
            "any weights that work are right, and a quiz cannot test them; "
            'only form = "separable" can be exported'
        )

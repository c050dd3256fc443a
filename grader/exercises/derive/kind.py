"""`derive`: the student types a formula, and any equivalent form is right."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from random import Random
from typing import Annotated, Literal, Self, get_args

from msgspec import Meta, field
from msgspec.structs import replace

from backprop_kit.grader.core import rules
from backprop_kit.grader.core.convention import Activation, Convention
from backprop_kit.grader.core.formula import Formula, call, equation
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.core.site import Plan, Site
from backprop_kit.grader.exercises.derive import derivations
from backprop_kit.grader.exercises.derive import sheet as derive_sheet
from backprop_kit.grader.exercises.derive.derivations import A, Derivation, Squashing, U
from backprop_kit.grader.exercises.derive.marking import mark_formula
from backprop_kit.grader.exercises.exercise import Exercise, Level
from backprop_kit.grader.exercises.network import sheet as parts
from backprop_kit.grader.exercises.network.drawing import ShapeOptions
from backprop_kit.grader.mistakes.mistake import WrongAnswer
from backprop_kit.grader.text.blocks import Block, Boxes, Formulas, Heading, Paragraph, Question
from backprop_kit.grader.text.formula_reader import typed
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.graph import Step
from backprop_kit.grader.trace.screening import Screening

Topic = Literal["slope", "identity", "output-delta", "hidden-delta", "gradient"]
Factor = Annotated[int, Meta(ge=1, le=max(derivations.FACTORS))]
MAX_LAYERS, MAX_NEURONS = 4, 6
CURVES = ("slope", "tanh", "sigmoid")  # the questions that need no network
SHAPES: dict[Level, list[str]] = {
    "easy": ["2-1", "3-1", "4-1", "2-2-1", "2-3-1", "3-2-1", "3-3-1"],
    "normal": ["2-2-2", "3-2-2", "2-3-2"],
    "hard": ["2-2-2-1", "2-2-2-2", "2-2-3"],
}


class DeriveOptions(ShapeOptions, frozen=True, kw_only=True):
    topics: Topic | tuple[Topic, ...] | None = None
    function: Squashing | None = None


class Derive(Exercise, frozen=True, kw_only=True):
    kind = "derive"
    name = say("Deriving the formulas")
    about = say("Get slopes, deltas and gradients from the chain rule.")
    skills = {
        "activation": say("Activation functions"),
        "output-delta": say("Output delta"),
        "hidden-delta": say("Hidden deltas"),
        "output-weights": say("Gradients of output weights"),
        "hidden-weights": say("Gradients of hidden weights"),
    }
    usual_weights = {
        "activation": 20,
        "output-delta": 20,
        "hidden-delta": 30,
        "output-weights": 30,
        "hidden-weights": 30,
    }
    options = DeriveOptions

    function: Squashing = "sigmoid"  # `slope` is that of a = scale · function(gain · u)
    gain: Factor = 1
    scale: Factor = 1
    shape: tuple[int, ...] = ()
    activations: tuple[Activation, ...] = ()
    biases: bool = False
    convention: Convention = field(default_factory=Convention)

    @cached_property
    def plan(self) -> Plan:
        depth = len(self.shape) - 1
        usual: tuple[Activation, ...] = ("sigmoid",)
        activations = self.activations or usual * depth
        return Plan(self.shape, activations, (self.biases,) * depth, self.convention)

    @cached_property
    def steps(self) -> dict[str, Step]:
        return derivations.quantities(self.plan) if self.shape else {}

    def check(self) -> None:
        if not self.shape and not self.activations:
            return
        if not 2 <= len(self.shape) <= MAX_LAYERS + 1 or not all(
            0 < n <= MAX_NEURONS for n in self.shape
        ):
            raise ValueError(
                f"shape: give the inputs and 1 to {MAX_LAYERS} layers of 1 to {MAX_NEURONS} "
                "neurons, as in [2, 2, 1]"
            )
        *hidden, output = self.plan.activations
        if len(hidden) != len(self.shape) - 2:
            raise ValueError(f"activations: give one for each of the {len(self.shape) - 1} layers")
        smooth = {"sigmoid", "tanh", "bipolar-sigmoid", "linear"}
        if not smooth >= set(hidden) or output not in smooth | {"softmax"}:
            raise ValueError(
                "activations: use sigmoid, tanh, bipolar-sigmoid or linear, or an output softmax"
            )
        if output == "softmax" and self.shape[-1] == 1:
            raise ValueError("shape: a softmax over one output is always 1; give it two or more")
        if self.convention.loss == "cross-entropy" and output not in ("sigmoid", "softmax"):
            raise ValueError("convention.loss: cross-entropy needs a sigmoid or softmax output")
        if self.convention.order == "layerwise":
            raise ValueError("convention.order: layerwise deltas are no derivatives; leave it out")

    @classmethod
    def draw(cls, rng: Random, options: DeriveOptions) -> Self:
        easy, hard = options.level == "easy", options.level == "hard"
        topics = (options.topics,) if isinstance(options.topics, str) else options.topics
        if topics == ():
            raise ValueError("topics: the list is empty; name a topic, or leave the key out")
        squashing: tuple[Squashing, ...] = get_args(Squashing)
        exercise = cls(
            function=options.function or rng.choice(squashing),
            gain=1 if easy else rng.choice([2, 3, 4] if hard else [1, 1, 2, 3]),
            scale=rng.choice([2, 3, 5]) if hard else 1,
        )
        curves = {"slope": "slope", "identity": rng.choice(squashing) if hard else "tanh"}
        if not topics or set(topics) - curves.keys():
            exercise = exercise._with_network(rng, options, "hidden-delta" in (topics or ()))
        pools = {topic: [name] for topic, name in curves.items()}
        for name, step in exercise.steps.items():
            s = parts.site_of(step)
            if step.role == "delta":
                pools.setdefault(step.skill, []).append(name)
            elif s.l == (exercise.plan.depth if easy else 1):
                pools.setdefault("gradient", []).append(name)
        if topics and "hidden-delta" in topics and "hidden-delta" not in pools:
            raise ValueError("shape: hidden-delta needs a hidden layer; add one, or drop the topic")
        usual = ["slope", "output-delta", "gradient"] if easy else list(pools)
        return replace(exercise, ask=tuple(rng.choice(pools[t]) for t in topics or usual)).checked()

    def _with_network(self, rng: Random, options: DeriveOptions, deep: bool) -> Self:
        hard, convention = options.level == "hard", options.chosen_convention()
        shape = rng.choice([s for s in SHAPES[options.level] if s.count("-") > deep])
        fs: list[Activation] = [rng.choice(["sigmoid", "tanh"]) for _ in range(3)]
        if convention.loss == "cross-entropy":
            fs[-1] = "sigmoid"
        elif hard and "loss" not in map(str.lower, options.convention):
            convention = replace(convention, loss=rng.choice(["half-sse", "sse", "mse"]))
        sizes, activations = options.network(shape, fs, 1)
        biases = hard if options.biases is None else options.biases
        # The order of the update is a course-wide setting that has no bearing on a derivative.
        convention = replace(convention, order="simultaneous")
        return replace(
            self, shape=sizes, activations=activations, biases=biases, convention=convention
        ).checked()

    def names(self) -> Collection[str]:
        return [*CURVES, *self.steps]

    @cached_property
    def wanted(self) -> list[str]:
        if self.ask or not self.shape:
            return list(self.ask or CURVES[:2])
        first = [Site(self.plan, l).delta.name for l in range(self.plan.depth, 0, -1)]
        return [*first, Site(self.plan, 1).grad.name]

    def derivation(self, name: str) -> Derivation:
        if name == "slope":
            return derivations.slope(self.function, self.gain, self.scale)
        if name in CURVES:
            return derivations.identity(name, self.gain)
        return derivations.in_network(self.steps[name])

    def _subject(self, name: str) -> Formula:
        if name == "slope":
            return derive_sheet.applied(f"{self.locale.letters.f}′", self.locale.letters)
        return self.derivation(name).subject

    def _task(self, name: str) -> Inline:
        if name == "slope":
            f = derive_sheet.applied(self.locale.letters.f, self.locale.letters)
            neuron = equation(A, f, derivations.scaled(self.function, self.gain, self.scale))
            return say(
                "A neuron gives {neuron}. Find its slope, in terms of {a} or {u}.", neuron=neuron
            )
        if name == "tanh":
            return say("Write {tanh} in terms of the sigmoid alone.", tanh=self._subject(name))
        return say("Write {sigmoid} in terms of tanh alone.", sigmoid=self._subject(name))

    def _blocks(self, names: Collection[str]) -> Iterator[Block]:
        yield Paragraph(
            say(
                "Write each answer as a formula, such as 2x^2 - exp(-x)/3 or sigmoid(3x)(1 + x). "
                "Any equivalent form is right. Write constants exactly, as 2/3 and not 0.67."
            )
        )
        if curves := [name for name in names if name in CURVES]:
            sigma = equation(call("sigmoid", U), rules.sigmoid(U))
            yield Heading(say("Activation functions"))
            yield Paragraph(say("The sigmoid is {sigma}.", sigma=sigma))
        for name in curves:
            yield Paragraph(self._task(name))
            yield Boxes([Question(name, self._subject(name), "formula", topic="activation")])
        if steps := [self.steps[name] for name in names if name in self.steps]:
            yield Heading(say("Deltas and gradients"))
            yield from derive_sheet.network_problem(self.plan, self.locale.letters)
            yield Paragraph(
                say(
                    "Derive each quantity, and write every slope out. You may use the deltas of "
                    "later layers, but not those of the quantity's own layer."
                )
            )
        for step in steps:
            yield Boxes([replace(parts.question(step), form="formula")])

    def sheet(self) -> list[Block]:
        return list(self._blocks(self.wanted))

    def feedback(self, report: Report) -> list[Block]:
        return list(self._blocks([mark.name for mark in report.marks]))

    def _working(self, name: str) -> list[Formula]:
        found, letters = self.derivation(name), self.locale.letters
        if name in CURVES:
            return [equation(self._subject(name), *found.steps, found.right)]
        step = self.steps[name]
        result = equation(found.subject, found.right)
        return [
            derive_sheet.chain_rule(step, letters),
            *derive_sheet.factors(step, letters),
            result,
        ]

    def solution(self) -> list[Block]:
        return [
            block
            for n, name in enumerate(self.wanted, 1)
            for block in (Heading((f"{n}. ", self._subject(name))), Formulas(self._working(name)))
        ]

    def worked_solution(self) -> list[Block]:
        return [
            *(block for block in self.sheet() if not isinstance(block, Boxes)),
            *self.solution(),
        ]

    def solve(self) -> dict[str, str]:
        return {name: typed(self.derivation(name).right) for name in self.wanted}

    def hints(self, name: str, written: Mapping[str, str]) -> list[Inline]:
        if name == "slope":
            return [
                say("Write the function with exp, and use the quotient rule and the chain rule.")
            ]
        if name in CURVES:
            return [equation(self._subject(name), step) for step in self.derivation(name).steps]
        return list(self._working(name)[:2])

    def wrong_answers(self, name: str) -> list[WrongAnswer]:
        return list(self.derivation(name).wrong_answers)

    def quiz_obstacle(self) -> str:
        return "its answers are formulas, and a quiz cannot tell that two are equal"

    def screening(self) -> Screening:
        """Formulas hide nothing in rounding, but two mistakes may come to the same one."""
        alike: dict[str, set[str]] = {}
        for found in map(self.derivation, self.wanted):
            for wrong in found.wrong_rules:
                ids = {mistake.id for mistake in found.mistakes(list(found.values(wrong.rule)))}
                alike[wrong.mistake.id] = alike.get(wrong.mistake.id, ids) & ids
        twins = {(id, other) for id in alike for other in alike[id] if other != id}
        return Screening(set(alike), set(), set(), twins)

    def judge(self, written: Mapping[str, str]) -> list[Mark]:
        marks, letters = [], self.locale.letters
        own: dict[str, Formula] = {}
        for name in filter(written.__contains__, self.names()):
            if name in CURVES:
                names, carried = derive_sheet.curve_names(letters), []
            else:
                names = derive_sheet.network_names(self.plan, letters)
                carried = derivations.built_on(own, self.steps[name])
            found = self.derivation(name)
            mark, formula = mark_formula(name, written[name], found, names, carried, self.locale)
            marks.append(mark)
            if formula:
                own[name] = formula
        return marks

"""`backprop`: a step of backpropagation, traced as on the slides."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from random import Random
from typing import Annotated, Self

from msgspec import Meta
from msgspec.structs import replace

from backprop_kit.grader.core import rules
from backprop_kit.grader.core.convention import THRESHOLDS, Activation
from backprop_kit.grader.core.formula import Formula, Symbol, equation
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.core.site import MOMENTUM, RATE, Plan, Site
from backprop_kit.grader.exercises.exercise import MAX_DRAWS, Level
from backprop_kit.grader.exercises.network import sheet as parts
from backprop_kit.grader.exercises.network.drawing import (
    ShapeOptions,
    draw_inputs,
    draw_layers,
    draw_targets,
    with_history,
)
from backprop_kit.grader.exercises.network.exercise import Networked
from backprop_kit.grader.files.records import choose
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.text.blocks import Block, Bullets, Formulas, Heading, Paragraph
from backprop_kit.grader.text.notation import Glyph
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.graph import Step
from backprop_kit.grader.trace.screening import MARGIN

LEVELS: dict[Level, tuple[str, tuple[Activation, ...]]] = {
    "easy": ("2-2-1", ("sigmoid", "sigmoid")),
    "normal": ("2-2-1", ("sigmoid", "sigmoid")),
    "hard": ("2-2-2", ("tanh", "sigmoid")),
}
PHASES = {
    "recall": say("Recall"),
    "output-delta": say("Output delta"),
    "output-weights": say("New output weights"),
    "hidden-delta": say("Hidden deltas"),
    "hidden-weights": say("New hidden weights"),
    "second-recall": say("Second recall, with the new weights"),
}
_LEAST_DELTA = 130  # in units of the last digit
_SCREENED_STEPS = 60_000  # bounds the redraws of a large network


class BackpropOptions(ShapeOptions, frozen=True, kw_only=True):
    rate: Annotated[float, Meta(gt=0)] | None = None
    momentum: Annotated[float, Meta(ge=0, lt=1)] = 0
    patterns: Annotated[int, Meta(ge=1)] = 1
    second_recall: bool | None = None
    targets: tuple[str, ...] | None = None  # the mistakes that must show; all of them by default

    def named_mistakes(self) -> set[str]:
        return {choose(id, MISTAKES, "targets") for id in self.targets or ()}


class Backprop(Networked, frozen=True, kw_only=True):
    kind = "backprop"
    name = say("Backpropagation")
    about = say("Trace a whole step: recall, deltas and new weights.")
    skills = PHASES
    usual_weights = {
        "recall": 20,
        "output-delta": 20,
        "output-weights": 10,
        "hidden-delta": 30,
        "hidden-weights": 15,
        "second-recall": 5,
    }
    options = BackpropOptions
    learning = "backprop"

    def check_network(self) -> None:
        for l, f in enumerate(self.plan.activations, 1):
            if f in THRESHOLDS:
                raise ValueError(
                    f"layers[{l}].activation: {f} has no useful derivative; use sigmoid or tanh, "
                    'or kind = "perceptron"'
                )
        if self.convention.loss == "cross-entropy":
            if (f := self.plan.activations[-1]) not in ("sigmoid", "softmax"):
                raise ValueError("convention.loss: cross-entropy needs a sigmoid or softmax output")
            if f == "softmax" and any(abs(sum(d) - 1) > 1e-9 for _, d in self.patterns):
                raise ValueError("d: with softmax and cross-entropy, make the targets sum to 1")

    def usual_steps(self, second_recall: bool | None = None) -> list[str]:
        again = not self.plan.turns if second_recall is None else second_recall
        return [
            name
            for name, step in self.graph.steps.items()
            if _is_usual(step) and (again or not parts.site_of(step).again)
        ]

    @classmethod
    def draw(cls, rng: Random, options: BackpropOptions) -> Self:
        sizes, activations = options.network(*LEVELS[options.level], options.patterns)
        biased = options.level == "hard" if options.biases is None else options.biases
        plan = Plan(sizes, activations, (biased,) * len(activations), options.chosen_convention())
        again = False if options.level == "easy" else None
        again = again if options.second_recall is None else options.second_recall
        first = cls._candidate(rng, options, plan, 1).checked()
        ask = tuple(first.usual_steps(again))
        named = options.named_mistakes()
        targets = set(MISTAKES) if options.targets is None else named
        trouble: Counter[str] = Counter()
        for _ in range(max(min(MAX_DRAWS, _SCREENED_STEPS // len(ask)), 30)):
            exercise = cls._candidate(rng, options, plan, rng.choice([0.6, 0.7, 0.8, 0.9]))
            # A smaller rate is tried where the first one overshoots.
            for rate in [] if options.rate else [0.4, 0.3, 0.2, 0.1, 0.05, 0.02]:
                if exercise._improves():
                    break
                exercise = replace(exercise, rate=rate)
            if exercise._is_promising(ask, all_mistakes=options.targets is None):
                exercise = replace(exercise, ask=ask)
                if not (unclear := exercise.screening().unclear(named) & targets):
                    return exercise
                trouble.update(sorted(unclear))
        hidden = trouble.most_common(1)[0][0] if trouble else "the updates"
        raise ValueError(
            f"no variant shows {hidden} at {first.digits} decimals; raise digits or rate, use "
            "a smaller shape, or list fewer mistakes in targets"
        )

    @classmethod
    def _candidate(cls, rng: Random, options: BackpropOptions, plan: Plan, rate: float) -> Self:
        positive = options.level == "easy"
        xs = draw_inputs(rng, plan.sizes[0], options.patterns, positive)
        layers, ys = draw_layers(rng, plan, xs, positive)
        ds = [draw_targets(rng, plan, y) for y in ys]
        table = options.patterns > 1
        return cls(
            digits=options.digits or _digits_needed(plan, options),
            rate=options.rate or rate,
            momentum=options.momentum,
            x=tuple(xs) if table else xs[0],
            d=tuple(ds) if table else ds[0],
            convention=plan.convention,
            layers=tuple(
                with_history(rng, layer, plan) if options.momentum else layer for layer in layers
            ),
            formulas=options.formulas,
        )

    def _improves(self) -> bool:
        sites = [Site(self.plan, 1, turn=0 if self.plan.batched else turn) for turn in self.turns]
        return all(self.truth[s.at(again=True).J.name] < self.truth[s.J.name] for s in sites)

    def _is_promising(self, ask: tuple[str, ...], all_mistakes: bool) -> bool:
        """Quick tests that spare the screening: one slope passes for another in a small delta."""
        if not all_mistakes:
            return self.is_hard_to_guess(ask, 2)
        deltas = [abs(self.truth[name]) for name in ask if self.graph.steps[name].role == "delta"]
        large = sorted(deltas)[len(deltas) // 4] * 10**self.decimals >= _LEAST_DELTA
        return large and self.is_hard_to_guess(ask, 2 * MARGIN)

    def phases(self, names: Iterable[str]) -> Iterator[tuple[Inline, list[Step]]]:
        def phase(step: Step) -> tuple[int, str, int]:
            deep = step.skill.startswith("hidden") and self.plan.depth > 2
            return step.turn, step.skill, parts.site_of(step).l if deep else 0

        steps = (self.graph.steps[name] for name in names)
        for n, ((turn, topic, l), group) in enumerate(groupby(steps, phase), 1):
            title: Inline = PHASES[topic]
            if l:
                title = say(
                    "{phase}, layer {n}", phase=title, n=l + self.locale.letters.input_layer
                )
            if turn:
                title = say("{phase}, pattern {n}", phase=title, n=turn)
            yield (f"{n}. ", title), list(group)

    def problem(self, report: Report | None = None) -> list[Block]:
        """The network, the patterns and the conventions."""
        shape = "-".join(map(str, self.plan.sizes))
        rate = equation(RATE, self.rate)
        if not self.plan.turns:
            task = say(
                "Trace one step of backpropagation through this {shape} network, for the pattern "
                "{pattern} and the learning rate {rate}.",
                shape=shape,
                pattern=parts.pattern_text(self, 0),
                rate=rate,
            )
        else:
            task = say(
                "Train this {shape} network by backpropagation on the patterns below, with the "
                "learning rate {rate}.",
                shape=shape,
                rate=rate,
            )
        patterns = [parts.turn_table(self, (), self.plan.neurons(-1))] if self.plan.turns else []
        terms = [*parts.network_terms(self.plan), *self._terms(), *self.precision()]
        return [
            Paragraph(task),
            parts.diagram(self, report),
            *parts.weight_tables(self),
            *patterns,
            Bullets(terms, say("Conventions")),
        ]

    def _terms(self) -> Iterator[Inline]:
        convention, s = self.convention, Site(self.plan, self.plan.depth, "i", turn=self.turns[0])
        loss = say("The loss of a pattern is {loss}.", loss=parts.general("J", s))
        yield loss, " ", say("The error is {error}.", error=parts.general("e", s))
        letters = self.locale.letters
        derivative = Glyph(f"∂{letters.J}") / Glyph(f"∂{letters.u}")
        definition = equation(Symbol("delta"), rules.signed(s, -derivative))
        yield say("A neuron's delta is {definition}.", definition=definition)
        if self.plan.depth > 1 and convention.order == "layerwise":
            yield say(
                "Update each layer's weights first, and then send its deltas back through the "
                "new weights."
            )
        elif self.plan.depth > 1:
            yield say("Deltas go back through the weights as they were before the update.")
        if self.plan.batched:
            total = equation(Symbol("J"), rules.loss(s.at(turn=0)))
            yield say("Batch training: update once, on the gradient of {total}.", total=total)
        elif self.plan.turns:
            yield say("Online training: update the weights after each pattern.")
        if self.momentum:
            yield say("The momentum is {value}.", value=equation(MOMENTUM, self.momentum))
        yield say("A raised + marks a value after the update.")

    def _trace(self, names: Iterable[str], formulas: bool) -> Iterator[Block]:
        printed: set[Formula] = set()
        for title, steps in self.phases(names):
            yield Heading(title)
            lines = [line for line in parts.general_rules(steps) if line not in printed]
            printed.update(lines)
            if lines and formulas:
                yield Formulas(lines)
            yield parts.boxes(steps)

    def sheet(self) -> list[Block]:
        return [*self.problem(), *self._trace(self.wanted, self.formulas)]

    def feedback(self, report: Report) -> list[Block]:
        return [*self.problem(report), *self._trace(self.marked_steps(report), formulas=False)]

    def solution(self) -> list[Block]:
        blocks: list[Block] = []
        for title, steps in self.phases(self.workings()):
            blocks += Heading(title), Formulas([self.worked(step.name) for step in steps])
        return [*blocks, Paragraph(say("Values are shown rounded, but were carried in full."))]


def _is_usual(step: Step) -> bool:
    """The slides' steps, less any that would only be copied from the one before."""
    s = parts.site_of(step)
    if step.role == "u":
        return s.f not in ("linear", "relu")
    if step.role == "e":
        return s.convention.loss != "cross-entropy" and (s.again or s.f not in ("linear", "relu"))
    if step.role == "J":
        return s.convention.loss == "cross-entropy" and bool(s.turn or not s.plan.batched)
    if step.role == "grad":
        return s.plan.batched and not s.turn and bool(s.j or s.convention.train_bias)
    if step.role == "new_w":
        return bool(s.j or s.convention.train_bias)
    return step.role in ("a", "delta")


def _digits_needed(plan: Plan, options: BackpropOptions) -> int:
    """Deltas shrink with each layer, and a mistake has more places to hide in a larger trace."""
    large = sum(plan.sizes[1:]) > 3 or options.patterns > 1 or "softmax" in plan.activations
    slow = max(round(-math.log10(options.rate or 1) + 0.25), 0)
    return min(4 + large + slow + max(plan.depth - 2, 0) + (max(plan.sizes) > 6), 12)

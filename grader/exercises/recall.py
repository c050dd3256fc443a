"""`recall`: a forward pass, for one pattern or as a truth table."""

from collections.abc import Iterable, Iterator
from itertools import groupby, product
from random import Random
from typing import Self

from backprop_kit.grader.core.convention import THRESHOLDS, Activation
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.core.site import Plan
from backprop_kit.grader.exercises.exercise import MAX_DRAWS, Level
from backprop_kit.grader.exercises.network import sheet as parts
from backprop_kit.grader.exercises.network.drawing import (
    ShapeOptions,
    draw_inputs,
    draw_layers,
    recall_layer,
)
from backprop_kit.grader.exercises.network.exercise import Layer, Networked, Numbers, check_size
from backprop_kit.grader.text.blocks import Block, Bullets, Formulas, Heading, Paragraph
from backprop_kit.grader.text.translation import say

LEVELS: dict[Level, tuple[str, tuple[Activation, ...]]] = {
    "easy": ("2-2-1", ("step", "step")),
    "normal": ("3-3-1", ("tanh", "sigmoid")),
    "hard": ("3-3-2-3", ("relu", "tanh", "softmax")),
}
MOST_TABLE_INPUTS = 4


class RecallOptions(ShapeOptions, frozen=True, kw_only=True):
    truth_table: bool | None = None  # by default, when every unit is a threshold


class Recall(Networked, frozen=True, kw_only=True):
    kind = "recall"
    name = say("Recall")
    about = say("Carry an input forward through the layers.")
    skills = {"recall": say("Recall")}
    finer_skills = {"net-input": say("Net inputs"), "activation": say("Activations")}
    usual_weights = {"net-input": 65, "activation": 35}
    options = RecallOptions
    learning = "none"

    def usual_steps(self) -> list[str]:
        steps = self.graph.steps.items()
        return [n for n, step in steps if step.role == "a" or parts.site_of(step).f != "linear"]

    def skill_of(self, name: str) -> str:
        if not (step := self.graph.steps.get(name)):
            return ""
        # A linear unit's activation is its net input, which is not asked for by itself.
        summed = step.role == "u" or parts.site_of(step).f == "linear"
        return "net-input" if summed else "activation"

    @classmethod
    def draw(cls, rng: Random, options: RecallOptions) -> Self:
        shape, usual = LEVELS[options.level]
        sizes, activations = options.network(
            shape, ("step",) * 2 if options.truth_table else usual, 1
        )
        thresholds = all(f in THRESHOLDS for f in activations)
        fits = thresholds and 2 <= sizes[0] <= MOST_TABLE_INPUTS
        table = fits if options.truth_table is None else options.truth_table
        if table and not fits:
            raise ValueError(
                f"truth_table: use step or sign activations and 2 to {MOST_TABLE_INPUTS} inputs"
            )
        biased = (options.biases is not False,) * len(activations)
        plan = Plan(sizes, activations, biased, options.chosen_convention(), "none")
        rows: list[Numbers] = list(product((0, 1), repeat=sizes[0])) if table else []
        check_size(sizes, len(rows), "shape")
        for _ in range(MAX_DRAWS // 10):
            xs = rows or draw_inputs(rng, sizes[0], 1)
            exercise = cls(
                digits=None if thresholds else options.digits or 4,
                x=tuple(xs) if table else xs[0],
                convention=plan.convention,
                layers=tuple(_logic(rng, plan, xs)) if table else draw_layers(rng, plan, xs)[0],
                formulas=options.formulas,
            )
            if exercise._is_telling() if table else not exercise.screening().unclear():
                return exercise
        raise ValueError("no variant is fair; raise digits, turn biases on, or change shape")

    def _is_telling(self) -> bool:
        """Every unit fires for some rows only, and no two of a small network are alike."""
        columns = [
            tuple(self.truth[f"t{turn}_a{l}_{i}"] > 0 for turn in self.turns)
            for l in range(1, self.plan.depth + 1)
            for i in self.plan.neurons(l)
        ]
        distinct = len(set(columns)) >= min(len(columns), 3)
        return distinct and all(len(set(column)) == 2 for column in columns)

    def _page(self, names: Iterable[str], report: Report | None = None) -> list[Block]:
        if self.plan.turns:
            task = say("Pass each pattern through this network, and fill in the table.")
        else:
            pattern = parts.pattern_text(self, 0)
            task = say("Pass the pattern {pattern} through this network.", pattern=pattern)
        terms = [*parts.network_terms(self.plan), *self.precision()]
        blocks: list[Block] = [Paragraph(task), parts.diagram(self, report)]
        blocks += *parts.weight_tables(self), Bullets(terms, say("Conventions"))
        steps = [self.graph.steps[name] for name in names]
        formulas = self.formulas and not report
        if self.plan.turns:
            if formulas:
                blocks.append(Formulas(parts.general_rules(steps)))
            return [*blocks, parts.turn_table(self, [step.name for step in steps], [])]
        for l, group in groupby(steps, lambda step: parts.site_of(step).l):
            layer = list(group)
            blocks.append(Heading(parts.layer_title(self.plan, l, self.locale)))
            if formulas:
                blocks.append(Formulas(parts.general_rules(layer)))
            blocks.append(parts.boxes(layer))
        return blocks

    def sheet(self) -> list[Block]:
        return self._page(self.wanted)

    def feedback(self, report: Report) -> list[Block]:
        return self._page(self.marked_steps(report), report)

    def solution(self) -> list[Block]:
        return parts.worked_by_turn(self)


def _logic(rng: Random, plan: Plan, xs: list[Numbers]) -> Iterator[Layer]:
    """Layers of threshold units that each cut between two of their patterns, as in XOR's."""
    for l, f in enumerate(plan.activations, 1):
        weights = [tuple(rng.choices([-2, -1, 1, 2], k=plan.sizes[l - 1])) for _ in plan.neurons(l)]
        sums = [{sum(w * a for w, a in zip(row, x, strict=True)) for x in xs} for row in weights]
        cuts = [rng.choice(sorted(levels)[:-1] or [0]) + 0.5 for levels in sums]
        sign = -plan.convention.bias_input
        bias = tuple(sign * cut for cut in cuts) if plan.biased[l - 1] else None
        yield (layer := Layer(f, tuple(weights), bias))
        xs = [recall_layer(layer, x, plan.convention) for x in xs]

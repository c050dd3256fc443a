"""`perceptron`: Rosenblatt's training table, in exact arithmetic."""

from random import Random
from typing import Literal, Self

from backprop_kit.grader.core.convention import THRESHOLDS
from backprop_kit.grader.core.site import Site
from backprop_kit.grader.exercises.exercise import MAX_DRAWS, Level
from backprop_kit.grader.exercises.network.exercise import Layer, Numbers
from backprop_kit.grader.exercises.network.training_table import (
    TableOptions,
    TrainingTable,
    draw_points,
)
from backprop_kit.grader.text.translation import say

# Rows, outputs, and the values of an input.
LEVELS: dict[Level, tuple[int, int, tuple[float, ...]]] = {
    "easy": (4, 1, (0, 1)),
    "normal": (6, 1, (-2, -1, 0, 1, 2, 3)),
    "hard": (6, 2, (-2, -1, 0, 1, 2, 3)),
}


class PerceptronOptions(TableOptions, frozen=True, kw_only=True):
    activation: Literal["step", "sign"] | None = None


class Perceptron(TrainingTable, frozen=True, kw_only=True):
    kind = "perceptron"
    name = say("The perceptron")
    about = say("Train a threshold neuron, one pattern at a time.")
    options = PerceptronOptions
    learning = "perceptron"
    rule_name = say("Rosenblatt's rule")
    activations = THRESHOLDS

    def check_network(self) -> None:
        super().check_network()
        labels = (0, 1) if self.layers[0].activation == "step" else (-1, 1)
        if any(target not in labels for _, d in self.patterns for target in d):
            raise ValueError("d: use the targets 0 and 1 with step, and -1 and 1 with sign")
        if self.convention.rule == "mistake" and 0 in labels:
            raise ValueError('convention.rule: "mistake" needs targets ±1; use the activation sign')

    def usual_steps(self) -> list[str]:
        unused = "e" if self.convention.rule == "mistake" else ""
        return [name for name in super().usual_steps() if self.graph.steps[name].role != unused]

    @classmethod
    def draw(cls, rng: Random, options: PerceptronOptions) -> Self:
        convention = options.chosen_convention()
        rows, outputs, values = LEVELS[options.level]
        rows, outputs = options.rows or rows, options.outputs or outputs
        signed = options.level == "hard" or convention.rule == "mistake"
        activation = options.activation or ("sign" if signed else "step")
        low = 0 if activation == "step" else -1
        for attempt in range(MAX_DRAWS):
            rate = options.rate or rng.choice([0.1, 0.2, 0.3, 0.4, 0.5])
            points = draw_points(rng, options.inputs, values, 4 + (rows > 8))
            columns = [_separable_labels(rng, points, low) for _ in range(outputs)]
            # Weights on the rate's grid make a net input of exactly 0 likely.
            grid = [round(n * rate, 10) for n in range(-3, 4)]
            weights = tuple(tuple(rng.choices(grid, k=options.inputs)) for _ in range(outputs))
            exercise = cls(
                rate=rate,
                x=tuple(points[n % len(points)] for n in range(rows)),
                d=tuple(tuple(column[n % len(points)] for column in columns) for n in range(rows)),
                convention=convention,
                layers=(Layer(activation, weights, tuple(rng.choices(grid, k=outputs))),),
                formulas=options.formulas,
            )
            if not attempt:
                exercise.check()
            if exercise._is_instructive():
                return exercise
        raise ValueError("no variant has both a tie and enough updates; raise rows")

    def _is_instructive(self) -> bool:
        """A tie, and errors of both signs for each output, among patterns that need no update."""
        sites = [[Site(self.plan, 1, i, turn=t) for t in self.turns] for i in self.plan.neurons(1)]
        if all(self.truth[s.u.name] for output in sites for s in output):
            return False
        errors = [{self.truth[s.e.name] for s in output} for output in sites]
        if not all(len(signs) > 1 for signs in errors) or len(set.union(*errors)) < 3:
            return False
        wanted = {"tie-rule", "label-coding", "sign-flipped", "bias-omitted"}
        wanted |= {"batch-update"} if not self.plan.batched else set()
        return wanted <= self.screening().shown


def _separable_labels(rng: Random, points: list[Numbers], low: int) -> list[float]:
    """Labels of both kinds that some line separates."""
    direction = [rng.gauss(0, 1) for _ in points[0]]
    heights = [sum(w * x for w, x in zip(direction, point, strict=True)) for point in points]
    cut = rng.choice(sorted(heights)[1:])
    return [1 if height >= cut else low for height in heights]

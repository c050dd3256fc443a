"""`adaline`: the training table of the LMS rule."""

from random import Random
from typing import Self

from backprop_kit.grader.exercises.exercise import MAX_DRAWS, Level
from backprop_kit.grader.exercises.network.drawing import TENTHS, signed
from backprop_kit.grader.exercises.network.exercise import Layer
from backprop_kit.grader.exercises.network.training_table import (
    TableOptions,
    TrainingTable,
    draw_points,
)
from backprop_kit.grader.text.translation import say

# Rows, outputs, and the values of an input.
LEVELS: dict[Level, tuple[int, int, tuple[float, ...]]] = {
    "easy": (3, 1, (-1, 1, 2)),
    "normal": (4, 1, (-1.5, -1, -0.5, 0.5, 1.5, 2)),
    "hard": (4, 2, (-1.5, -1.2, -0.8, -0.4, 0.6, 0.9, 1.4)),
}


class Adaline(TrainingTable, frozen=True, kw_only=True):
    kind = "adaline"
    name = say("ADALINE")
    about = say("Train a linear neuron on its squared error.")
    options = TableOptions
    learning = "adaline"
    rule_name = say("the LMS rule")
    activations = ("linear",)

    def usual_steps(self) -> list[str]:
        return [n for n in super().usual_steps() if self.graph.steps[n].role != "u"]

    @classmethod
    def draw(cls, rng: Random, options: TableOptions) -> Self:
        rows, outputs, values = LEVELS[options.level]
        rows, outputs = options.rows or rows, options.outputs or outputs
        convention = options.chosen_convention()
        for _ in range(MAX_DRAWS // 10):
            points = draw_points(rng, options.inputs, values, rows)
            starts = [signed(rng, TENTHS, options.inputs + 1) for _ in range(outputs)]
            layer = Layer("linear", tuple(w[1:] for w in starts), tuple(w[0] for w in starts))
            labels = [tuple(rng.choices([-1, 1], k=outputs)) for _ in points]
            exercise = cls(
                digits=options.digits or 4,
                rate=options.rate or rng.choice([0.1, 0.15, 0.2] if options.inputs < 4 else [0.05]),
                x=tuple(points[n % len(points)] for n in range(rows)),
                d=tuple(labels[n % len(points)] for n in range(rows)),
                convention=convention,
                layers=(layer,),
                formulas=options.formulas,
            ).checked()
            stays_small = all(abs(exercise.truth[name]) < 5 for name in exercise.wanted)
            takes_work = len(set(labels)) > 1 and exercise.is_hard_to_guess(exercise.wanted, 4)
            if stays_small and takes_work and not exercise.screening().unclear():
                return exercise
        raise ValueError("no variant is fair and stays small; raise digits, or lower rate or rows")

"""Drawing networks with friendly numbers."""

from collections.abc import Sequence
from random import Random
from typing import Any

from msgspec import field
from msgspec.structs import replace

from backprop_kit.grader.core.convention import Activation, Convention
from backprop_kit.grader.core.site import Plan
from backprop_kit.grader.exercises.exercise import Options
from backprop_kit.grader.exercises.network.exercise import Layer, Numbers, check_size
from backprop_kit.grader.files.records import to_record
from backprop_kit.grader.trace.network import layer_givens, network_graph, pattern_givens

TENTHS = [n / 10 for n in range(2, 10)]
# The net inputs at which a unit is neither saturated nor, for ReLU, dead.
_RESPONSIVE: dict[str, tuple[float, float]] = {"tanh": (-1.3, 1.3), "relu": (0.15, 2)}
_ROW_DRAWS = 50


class NetworkOptions(Options, frozen=True, kw_only=True):
    convention: dict[str, Any] = field(default_factory=dict)

    def chosen_convention(self) -> Convention:
        """The note and Nielsen's book define δ with the gradient's sign."""
        usual = {"delta": "gradient"} if self.notation in ("note", "nielsen") else {}
        return to_record(usual | self.convention, Convention, "convention")


class ShapeOptions(NetworkOptions, frozen=True, kw_only=True):
    shape: str | tuple[int, ...] | None = None  # "2-2-1", or [2, 2, 1]
    activations: Activation | tuple[Activation, ...] | None = None  # for all layers, or for each
    biases: bool | None = None
    formulas: bool = True  # whether the sheet prints them

    def network(
        self, shape: str, activations: Sequence[Activation], patterns: int
    ) -> tuple[tuple[int, ...], tuple[Activation, ...]]:
        """The sizes and activations asked for, or else the level's."""
        chosen = self.shape or shape
        parts = chosen.split("-") if isinstance(chosen, str) else map(str, chosen)
        try:
            sizes = tuple(map(int, parts))
        except ValueError:
            raise ValueError('shape: write the layers\' sizes, as in "2-2-1"') from None
        check_size(sizes, patterns, "shape")
        depth = len(sizes) - 1
        if self.activations is None:
            hidden = [activations[min(l, len(activations) - 2)] for l in range(depth - 1)]
            last = "sigmoid" if activations[-1] == "softmax" and sizes[-1] == 1 else activations[-1]
            return sizes, (*hidden, last)
        each = (
            (self.activations,) * depth if isinstance(self.activations, str) else self.activations
        )
        if len(each) != depth:
            raise ValueError(f"activations: give one, or one for each of the {depth} layers")
        return sizes, each


def signed(rng: Random, sizes: Sequence[float], count: int, positive: bool = False) -> Numbers:
    """Numbers of different sizes while those last, so that none can be taken for another."""
    chosen = rng.sample(sizes, count) if count <= len(sizes) else rng.choices(sizes, k=count)
    return tuple(size if positive or rng.random() < 0.6 else -size for size in chosen)


def draw_inputs(rng: Random, inputs: int, patterns: int, positive: bool = False) -> list[Numbers]:
    twentieths = [n / 20 for n in range(6, 20) if n != 10]
    return [signed(rng, twentieths, inputs, positive) for _ in range(patterns)]


def draw_layers(
    rng: Random, plan: Plan, xs: Sequence[Numbers], positive: bool = False
) -> tuple[tuple[Layer, ...], Sequence[Numbers]]:
    """Layers whose units respond to these inputs, and the outputs that they give."""
    layers = []
    sign = plan.convention.bias_input
    for l, (f, biased) in enumerate(zip(plan.activations, plan.biased, strict=True), 1):
        low, high = _RESPONSIVE.get(f, (-2, 2))
        rows: list[Numbers] = []
        for _ in plan.neurons(l):
            used = {abs(w) for row in rows for w in row}
            fresh = [w for w in TENTHS if w not in used]
            width = plan.sizes[l - 1] + biased
            for _ in range(_ROW_DRAWS):
                row = signed(rng, fresh if len(fresh) >= width else TENTHS, width, positive)
                us = [sum(w * a for w, a in zip(row, (*x, sign), strict=False)) for x in xs]
                if all(low <= u <= high and abs(u) >= 0.15 for u in us):
                    break
            rows.append(row)
        bias = tuple(row[-1] for row in rows) if biased else None
        layers.append(Layer(f, tuple(row[: plan.sizes[l - 1]] for row in rows), bias))
        xs = [recall_layer(layers[-1], x, plan.convention) for x in xs]
    return tuple(layers), xs


def recall_layer(layer: Layer, x: Numbers, convention: Convention) -> Numbers:
    sizes = (len(x), len(layer.weights))
    plan = Plan(sizes, (layer.activation,), (layer.bias is not None,), convention, "none")
    givens = pattern_givens(x, ()) | layer_givens(1, layer.weights, layer.bias)
    values = network_graph(plan).work(givens)
    return tuple(values[f"a1_{i}"] for i in plan.neurons(1))


def draw_targets(rng: Random, plan: Plan, y: Numbers) -> Numbers:
    """Targets far enough from the outputs to give deltas of some size."""
    f = plan.activations[-1]
    if f == "softmax":
        hot = rng.choice([i for i, output in enumerate(y) if output < 0.6] or [0])
        return tuple(float(i == hot) for i in range(len(y)))
    if plan.convention.loss == "cross-entropy":
        return tuple(float(rng.random() > output) for output in y)
    ranges = {"sigmoid": (0, 10), "tanh": (-9, 9), "bipolar-sigmoid": (-9, 9), "relu": (1, 30)}
    low, high = ranges.get(f, (-30, 30))
    tenths = [n / 10 for n in range(low, high + 1) if n != 5]
    targets: list[float] = []
    for output in y:
        far = [d for d in tenths if 0.3 <= abs(d - output) <= 1] or tenths
        targets.append(rng.choice([d for d in far if d not in targets] or far))
    return tuple(targets)


def with_history(rng: Random, layer: Layer, plan: Plan) -> Layer:
    hundredths = [n / 100 for n in range(1, 7)]
    trained = layer.bias if plan.convention.train_bias else None
    return replace(
        layer,
        last_change=tuple(signed(rng, hundredths, len(row)) for row in layer.weights),
        last_bias_change=trained and signed(rng, hundredths, len(trained)),
    )

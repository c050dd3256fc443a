"""An exercise on a given network: the keys of its file, and the checks on them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct, field, to_builtins

from backprop_kit.grader.core.convention import THRESHOLDS, Activation, Convention
from backprop_kit.grader.core.numbers import exactly
from backprop_kit.grader.core.site import Plan
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.trace.graph import Graph
from backprop_kit.grader.trace.network import layer_givens, network_graph, pattern_givens

Numbers = tuple[float, ...]
Patterns = tuple[float | Numbers, ...]  # one pattern, or a table with a row for each
MAX_LAYERS, MAX_NEURONS, MAX_PATTERNS = 12, 64, 500
MAX_WEIGHTS = 10_000  # counted once for each pattern


class Layer(Struct, frozen=True, omit_defaults=True):
    activation: Activation
    weights: tuple[Numbers, ...]
    bias: Numbers | None = None
    # The changes made by the update before this one, which momentum carries on; 0 by default.
    last_change: tuple[Numbers, ...] | None = None
    last_bias_change: Numbers | None = None


def check_size(sizes: Sequence[int], patterns: int, key: str) -> None:
    weights = sum(n * (m + 1) for n, m in zip(sizes[1:], sizes, strict=False))
    if not 2 <= len(sizes) <= MAX_LAYERS + 1 or not all(0 < n <= MAX_NEURONS for n in sizes):
        raise ValueError(f"{key}: give 1 to {MAX_LAYERS} layers of 1 to {MAX_NEURONS} neurons")
    if patterns > MAX_PATTERNS or weights * patterns > MAX_WEIGHTS:
        raise ValueError(
            f"{key}: too large; keep to {MAX_PATTERNS} patterns, and weights times patterns "
            f"to {MAX_WEIGHTS}"
        )


class Networked(Traced, frozen=True, kw_only=True):
    learning: ClassVar[Literal["backprop", "perceptron", "adaline", "none"]]

    rate: Annotated[float, Meta(gt=0)] | None = None
    momentum: Annotated[float, Meta(ge=0, lt=1)] = 0
    x: Patterns
    d: float | Patterns = ()
    convention: Convention = field(default_factory=Convention)
    layers: tuple[Layer, ...]
    formulas: bool = True  # whether the sheet prints them

    @property
    def is_table(self) -> bool:
        return any(isinstance(row, tuple) for row in self.x)

    @cached_property
    def patterns(self) -> list[tuple[Numbers, Numbers]]:
        """Each presentation's inputs and targets."""
        targets: Any = self.d if isinstance(self.d, tuple) else (self.d,)
        xs: Any = self.x if self.is_table else [self.x]
        if not self.is_table or not targets:
            targets = [targets] * len(xs)
        if len(targets) != len(xs):
            raise ValueError(f"d: give a row of targets for each of the {len(xs)} rows of x")
        return [(_row(x, "x"), _row(d, "d")) for x, d in zip(xs, targets, strict=True)]

    @cached_property
    def plan(self) -> Plan:
        return Plan(
            (len(self.patterns[0][0]), *(len(layer.weights) for layer in self.layers)),
            tuple(layer.activation for layer in self.layers),
            tuple(layer.bias is not None for layer in self.layers),
            self.convention,
            self.learning,
            len(self.patterns) * self.is_table,
            bool(self.momentum),
        )

    @property
    def turns(self) -> list[int]:
        return self.plan.presentations

    @cached_property
    def graph(self) -> Graph:
        return network_graph(self.plan)

    @cached_property
    def givens(self) -> dict[str, Any]:
        givens = {"rate": self.rate or 0, "momentum": self.momentum}
        for turn, (x, d) in zip(self.turns, self.patterns, strict=True):
            givens |= pattern_givens(x, d, turn)
        for l, layer in enumerate(self.layers, 1):
            weights = layer_givens(l, layer.weights, layer.bias)
            givens |= weights
            if self.momentum:
                givens |= {name.replace("_w", "_dw"): 0 for name in weights}
                givens |= layer_givens(l, layer.last_change or (), layer.last_bias_change, "dw")
        # In floats 0.1 + 0.2 − 0.3 > 0, which would put a threshold on the wrong side.
        number = exactly if any(f in THRESHOLDS for f in self.plan.activations) else float
        return {name: number(value) for name, value in givens.items()}

    def like(self) -> dict[str, Any]:
        """The options that draw this exercise with other numbers."""
        plan = self.plan
        described = {
            "convention": to_builtins(self.convention),
            "shape": list(plan.sizes),
            "inputs": plan.sizes[0],
            "outputs": plan.sizes[-1],
            "activations": list(plan.activations),
            "activation": plan.activations[0],
            "biases": any(plan.biased),
            "patterns": len(self.patterns),
            "rows": len(self.patterns),
            "momentum": self.momentum,
            "formulas": self.formulas,
            "ask": list(self.ask or self.wanted),
        }
        return {key: v for key, v in described.items() if key in self.options.__struct_fields__}

    def check(self) -> None:
        if not self.x:
            raise ValueError("x: the list is empty; give the inputs, as in x = [0.35, 0.9]")
        sizes = self.plan.sizes
        check_size(sizes, len(self.patterns), "layers")
        for x, d in self.patterns:
            _check_length(x, sizes[0], "x", "in every row")
            if self.learning != "none":
                _check_length(d, sizes[-1], "d", "for each pattern, one for each output")
        for l, layer in enumerate(self.layers, 1):
            inputs = "entry of x" if l == 1 else "neuron of the layer before"
            for key in ("weights", "last_change", "bias", "last_bias_change"):
                if (values := getattr(layer, key)) is not None:
                    where = f"layers[{l}].{key}"
                    _check_length(values, sizes[l], where, "here, one for each neuron")
                    for row in values if isinstance(values[0], tuple) else ():
                        _check_length(row, sizes[l - 1], where, f"in a row, one for each {inputs}")
        if self.learning != "none" and self.rate is None:
            raise ValueError("rate is missing; add a line such as rate = 0.5")
        self.check_network()
        super().check()

    def check_network(self) -> None:
        """Raise ValueError if the kind cannot be worked on this network."""


def _row(values: Any, key: str) -> Numbers:
    row = values if isinstance(values, tuple) else (values,)
    if any(isinstance(value, tuple) for value in row):
        raise ValueError(f"{key}: give a plain list, or make both x and d lists of rows")
    return row


def _check_length(values: Sequence[object], wanted: int, key: str, why: str) -> None:
    if len(values) != wanted:
        raise ValueError(
            f"{key}: has {len(values)}; give {wanted} {why} (write decimals with a point)"
        )

"""What has been learnt of the network in a solution. Arrays are known again by their numbers."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from backprop_kit.grader.code.diagnosis.recognition.activations import SMOOTH
from backprop_kit.grader.code.diagnosis.recognition.operations import (
    Operation,
    Quantity,
    Value,
    close,
    key_of,
)

# How far a neuron's work has come: a sum of weighted inputs, that with its bias, or an error.
Stage = Literal["sum", "net input", "backward"]


@dataclass(eq=False)
class ForwardPass:
    """One pass forward through a matrix of weights."""

    x: Value
    W: Value
    columns: bool  # whether `x` has a pattern in each column
    output: Value | None = None  # its activation, or else its net input
    sources: Any = field(default_factory=lambda: np.s_[:])  # whose weights are meant

    @property
    def patterns(self) -> int:
        return 1 if self.x.array.ndim < 2 else int(self.x.array.shape[self.columns])


@dataclass
class CallSoFar:
    """What holds only until the present call of the solution ends."""

    layer: ForwardPass | None = None  # the latest
    output: Value | None = None  # the latest activation, or what was held against a target
    inputs: int | None = None  # of the latest neuron
    moved: int = 0  # weights, since the last bias
    patterns: int | None = None
    outputs: int | None = None  # for each pattern
    threshold: Quantity | None = None  # the latest output of one
    output_delta: Value | None = None
    slopes: list[dict[str, Any]] = field(default_factory=list)  # since the last pass forward
    backs: dict[Hashable, Quantity] = field(default_factory=dict)  # by their weights
    updates: list[Operation] = field(default_factory=list)
    # For each update, and for the key of its result: the key of that parameter at the start.
    origins: dict[Hashable, Hashable] = field(default_factory=dict)

    def origin_of(self, value: Value) -> Hashable | None:
        """None unless it is a parameter that this call has updated."""
        if value.source and value.source in self.origins and value.source.result.key == value.key:
            return self.origins[value.source]
        # Simple numbers are equal by chance, unless they were seen to be worked out.
        is_simple = close(value.array, value.array.round(3))
        return self.origins.get(value.key) if value.source or not is_simple else None


class SeenNetwork:
    def __init__(self, activations: Mapping[Operation, Quantity]) -> None:
        self.activations = activations
        self.activation_of: dict[Hashable, Value] = {}
        self.net_input_of: dict[Hashable, Value] = {}
        self._learn(activations)
        # A slope may be kept from the forward pass, or worked out by a function that was given.
        smooth = (q for q in activations.values() if q.f in SMOOTH)
        self.with_slope = {key_of(SMOOTH[q.f].slope(q.value.array)): q for q in smooth}
        self.quantities: list[Quantity] = []
        self.with_weights: dict[Hashable, ForwardPass] = {}
        self.with_input: dict[Hashable, ForwardPass] = {}
        self.weights: set[Hashable] = set()
        self.biases: set[Hashable] = set()
        self.outputs: set[Hashable] = set()  # and their targets
        self.deltas: set[Hashable] = set()
        self.stages: dict[Operation | None, Stage] = {}
        self.slopes: dict[Operation | None, dict[str, Any]] = {}
        self.paths: set[Operation | None] = set()
        self.call = CallSoFar()

    def _learn(self, operations: Iterable[Operation]) -> None:
        for q in (self.activations[op] for op in operations if op in self.activations):
            self.activation_of[q.parts["u"].key] = q.value
            self.net_input_of[q.value.key] = q.parts["u"]

    def begin(self, call: Iterable[Operation]) -> None:
        """Where other calls have the same numbers, they now stand for this call's values."""
        self.call = CallSoFar()
        self._learn(call)

    def add(self, role: str, value: Value, **parts: Any) -> Quantity:
        known = {name: part for name, part in parts.items() if part is not None}
        self.quantities.append(Quantity(role, value, known))
        return self.quantities[-1]

    def slope_in(self, delta: Value) -> dict[str, Any] | None:
        """The parts of the slope that a delta has as a factor."""
        near = [delta, *delta.source.operands] if delta.source else []
        return next((self.slopes[v.source] for v in near if v.source in self.slopes), None)

    def is_parameter(self, value: Value) -> bool:
        return value.key in self.weights or value.key in self.biases

    def is_forward(self, value: Value) -> bool:
        return self.stages.get(value.source) in ("sum", "net input")

    def is_backward(self, value: Value) -> bool:
        return self.stages.get(value.source) == "backward"

    def reach(self, net_input: Value) -> None:
        """This is the latest layer's net input, unless more is added to it."""
        if self.call.layer:
            self.call.layer.output = self.activation_of.get(net_input.key, net_input)

    @property
    def has_columns(self) -> bool:
        """Whether each pattern is a column."""
        seen = (layer for layer in self.with_input.values() if layer.output)
        return any(layer.columns and layer.x.array.ndim == 2 for layer in seen)

    @property
    def takes_means(self) -> bool:
        return any(quantity.role == "mean" for quantity in self.quantities)

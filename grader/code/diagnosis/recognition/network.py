"""What has been learnt of the network in a solution. Arrays are known again by their numbers."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from backprop_kit.grader.code.diagnosis.recognition.activations import SMOOTH
from backprop_kit.grader.code.diagnosis.recognition.operations import (
    Operation,
    Quantity,
    Value,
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


@dataclass
class CallSoFar:
    """What holds only until the present call of the solution ends."""

    layer: ForwardPass | None = None  # the latest
    activation: Value | None = None
    inputs: int | None = None  # of the latest neuron
    moved: int = 0  # weights, since the last bias
    patterns: int | None = None
    output_delta: Value | None = None
    output_slope: dict[str, Any] | None = None
    backs: dict[Hashable, Quantity] = field(default_factory=dict)  # by their weights
    first: dict[Hashable, Any] = field(default_factory=dict)  # each moved parameter, at the start


class SeenNetwork:
    def __init__(self, activations: Mapping[Operation, Quantity]) -> None:
        self.activations = activations
        self.activation_of = {q.parts["u"].key: q.value for q in activations.values()}
        self.net_input_of = {q.value.key: q.parts["u"] for q in activations.values()}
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

    def add(self, role: str, value: Value, **parts: Any) -> Quantity:
        self.quantities.append(Quantity(role, value, parts))
        return self.quantities[-1]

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

"""Tell a network's three matrix products apart: forward, back, and the gradient of the weights."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from backprop_kit.grader.code.diagnosis.recognition.network import ForwardPass, SeenNetwork
from backprop_kit.grader.code.diagnosis.recognition.operations import (
    Operation,
    Value,
    close,
    key_of,
)


def constant_edge(x: Any) -> tuple[int, int] | None:
    """The axis and the end at which an input is ±1 in every pattern, to stand for the bias."""
    for axis, end in ((axis, end) for axis in range(x.ndim) for end in (0, -1)):
        edge = x.take(end, axis)
        if x.shape[axis] > 1 and abs(edge.flat[0]) == 1 and not np.ptp(edge):
            return axis, end
    return None


def find_unseen_layers(net: SeenNetwork, call: Sequence[Operation]) -> None:
    """A backward pass with no forward one: its delta is in two products and in the bias's sum."""
    for total in (op for op in call if op.kind in ("sum", "mean") and op.result.array.ndim):
        delta = total.operands[0]
        patterns = delta.array.size // total.result.array.size
        products = (op for op in call if op.kind == "matmul")
        others = [v.partner for op in products for v in op.operands[:2] if v.key == delta.key]
        if delta.source or any(v.key in net.weights or v.key in net.with_input for v in others):
            continue
        for x, W in permutations(others, 2):
            if _paired_length(x.operation) == patterns != _paired_length(W.operation):
                layer = ForwardPass(x, W, len(x.array) != patterns)
                net.with_weights[W.key] = net.with_input[x.key] = layer


def _paired_length(product: Operation) -> int:
    return int(np.atleast_1d(product.operands[0].array).shape[-1])


def look_at_product(net: SeenNetwork, op: Operation) -> None:
    if op.kind == "matmul" and op not in net.stages and _goes_forward(net, op):
        _forward(net, op)
        return
    net.stages[op] = "backward"
    for W in op.operands[:2]:
        if W.key in net.with_weights and W.partner.key not in net.with_input:
            _back(net, W)
            return
    _gradient(net, op)


def _added_to(op: Operation) -> list[Value]:
    return [use.partner for use in op.users if use.operation.kind in ("add", "sub")]


def _goes_forward(net: SeenNetwork, op: Operation) -> bool:
    later = [use.operation for use in op.users]
    if any(o.kind == "compare" or o.result.key in net.activation_of for o in (op, *later)):
        return True
    biases = (b for b in _added_to(op) if b.is_kept and b.is_vector and b.array.any())
    if not op.result.array.ndim or any(b.key not in net.weights for b in biases):
        return True
    # A linear layer with no bias is known only by its operands.
    operands = op.operands[:2]
    weighted = any(value.key in net.weights for value in operands)
    fed = any(value.key in net.with_input for value in operands)
    if weighted or fed:
        return weighted and (fed or any(value.source in net.activations for value in operands))
    return op.result.array.ndim < 2 or any(_is_plainly_input(net, value) for value in operands)


def _is_plainly_input(net: SeenNetwork, value: Value) -> bool:
    return value.key in net.net_input_of or bool(constant_edge(value.array))


def _input_of(net: SeenNetwork, op: Operation) -> Value:
    """Which operand holds the patterns, by the first sign that tells them apart."""
    left, right = op.operands[:2]
    biases = [b.array for b in _added_to(op)]
    signs = {v: (_is_plainly_input(net, v), v.key not in net.weights) for v in (left, right)}
    if signs[left] != signs[right]:
        return max(signs, key=signs.__getitem__)
    if left.array.ndim != right.array.ndim:  # one neuron and many patterns, or the reverse
        vector, matrix = sorted((left, right), key=lambda value: value.array.ndim)
        return matrix if any(b.size == 1 for b in biases) else vector
    # A bias is spread along the patterns.
    as_column = [(len(left.array), 1), *([()] if len(left.array) == 1 else [])]
    columns = left.array.ndim == 2 and any(b.shape in as_column for b in biases)
    return right if columns else left


def _forward(net: SeenNetwork, op: Operation) -> None:
    x = _input_of(net, op)
    W, call = x.partner, net.call
    call.layer = net.with_weights[W.key] = net.with_input[x.key] = ForwardPass(
        x, W, bool(x.position)
    )
    call.inputs, call.output_delta, call.slopes = _paired_length(op), None, []
    net.reach(op.result)
    net.weights.add(W.key)
    if not op.result.array.ndim:  # of two vectors, either may be the weights
        net.weights.add(x.key)
    net.stages[op] = "sum"
    edge = constant_edge(x.array)
    u_before = net.net_input_of.get(x.key)
    net.add("forward", op.result, W=W, x=x, side=W.position, edge=edge, u_before=u_before)
    if edge and W.array.ndim == 2:  # the bias's weights may be left out on the way back
        sources = np.s_[:-1] if edge[1] else np.s_[1:]
        if (rest := (W.array if W.position else W.array.T)[sources]).size:
            net.with_weights[key_of(rest)] = replace(call.layer, sources=sources)


def _back(net: SeenNetwork, W: Value) -> None:
    delta, layer, call = W.partner, net.with_weights[W.key], net.call
    call.output_delta = call.output_delta or delta
    slope = net.slope_in(delta)
    back = net.add("back", W.operation.result, W=W, delta=delta, side=W.position, slope=slope)
    back.parts |= {"x": layer.x, "columns": layer.columns, "sources": layer.sources}
    back.parts["output_delta"] = call.output_delta
    call.backs[layer.W.key] = back


def _gradient(net: SeenNetwork, op: Operation) -> None:
    call = net.call
    x = max(op.operands[:2], key=lambda v: (v.key in net.with_input, not net.is_backward(v)))
    delta = x.partner
    net.deltas.add(delta.key)
    call.output_delta = call.output_delta or delta
    outer = op.result.array.size == x.array.size * delta.array.size
    call.patterns = 1 if outer else _paired_length(op)
    gradient = net.add("gradient", op.result, x=x, delta=delta, side=x.position, P=call.patterns)
    gradient.parts["output_delta"] = call.output_delta
    if layer := net.with_input.get(x.key):
        turned = x.array.ndim == 2 and not close(x.array, layer.x.array)
        gradient.parts |= {"turned": turned, "columns": layer.columns, "a": layer.output}
        gradient.parts |= {"W": layer.W, "W_turned": x.position == layer.W.position}
        if x.key in net.net_input_of:
            gradient.parts["u_before"] = net.net_input_of[x.key]

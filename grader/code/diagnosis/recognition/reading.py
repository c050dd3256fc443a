"""Go through the operations of a solution, and find the quantities of a network among them."""

import math
from collections.abc import Sequence
from itertools import groupby

from backprop_kit.grader.code.diagnosis.recognition import activations, updates
from backprop_kit.grader.code.diagnosis.recognition.network import CallSoFar, SeenNetwork
from backprop_kit.grader.code.diagnosis.recognition.operations import (
    Operation,
    Quantity,
    Value,
    key_of,
)
from backprop_kit.grader.code.diagnosis.recognition.products import (
    constant_edge,
    find_unseen_layers,
    look_at_product,
)


def read_network(operations: Sequence[Operation]) -> SeenNetwork:
    net = SeenNetwork(activations.find_activations(operations))
    net.quantities += activations.find_thresholds(operations, net.activations)
    for _, of_one_call in groupby(operations, lambda operation: operation.call):
        net.call = CallSoFar()
        call, first = list(of_one_call), len(net.quantities)
        find_unseen_layers(net, call)
        for operation in call:
            _look_at(net, operation)
        _count_patterns(net.quantities[first:])
    net.quantities += updates.find_decay(operations, net.weights | net.biases)
    _find_hidden_layers(net)
    return net


def _look_at(net: SeenNetwork, op: Operation) -> None:
    if any(map(net.is_backward, op.operands)):
        net.stages[op] = "backward"
    is_outer = op.kind == "mul" and all(v.array.size < op.result.array.size for v in op.operands)
    if op in net.activations:
        net.quantities.append(net.activations[op])
        net.call.activation = op.result
    elif slope := activations.slope_at(op):
        _slope(net, slope)
    elif op.kind == "matmul" or is_outer:
        look_at_product(net, op)
    elif op.kind in ("add", "sub"):
        _sum_of_two(net, op)
    elif op.kind in ("sum", "mean"):
        _total(net, op)
    elif op.kind in ("mul", "div"):
        _scaling(net, op)
    if net.stages.get(op) in ("sum", "net input"):
        known = (v for v in op.operands if v.comes_from("add", "sub") or not v.is_round)
        for value in (value for value in known if value.key in net.call.first):
            moved = net.add("parameter", value, first=net.call.first[value.key])
            moved.bias = op.kind in ("add", "sub")


def _slope(net: SeenNetwork, slope: Quantity) -> None:
    op = slope.value.operation
    net.quantities.append(slope)
    net.stages[op], net.slopes[op] = "backward", {"f": slope.f, **slope.parts}
    slope.parts["output"] = net.call.output_slope = net.call.output_slope or net.slopes[op]


def _sum_of_two(net: SeenNetwork, op: Operation) -> None:
    """A step towards a net input, an update, or an error."""
    left, right = op.operands
    stages = [net.stages.get(value.source) for value in op.operands]
    summing = "sum" in stages and "backward" not in stages
    other = right if stages[0] == "sum" else left
    plain = not any(value.sort == "literal" or updates.is_scaled(value) for value in op.operands)
    if op.kind == "add" and right.source in net.paths:
        net.add("paths", op.result, terms=[right])
    elif (
        summing and op.kind == "add" and (other.source in net.stages or other.comes_from("branch"))
    ):
        net.stages[op] = "net input" if "net input" in stages else "sum"
    elif summing and _is_bias(net, other):
        net.stages[op] = "net input"
        net.biases.add(other.key)
        net.reach(op.result)
        u = net.add("u", op.result, b=other, total=other.partner, inputs=net.call.inputs)
        u.parts["activated"] = op.result.key in net.activation_of
    elif old := updates.moved_at(op, net.weights | net.biases):
        _update(net, old)
    elif op.kind == "sub" and plain and left.array.shape == right.array.shape:
        net.stages[op] = "backward"
        net.outputs |= {left.key, right.key}
        net.add("e", op.result, left=left, right=right)
        for value, stage in zip(op.operands, stages, strict=True):
            if stage in ("sum", "net input"):
                net.add("linear output", value)


def _is_bias(net: SeenNetwork, value: Value) -> bool:
    op = value.operation
    is_weight = value.key in net.weights and not value.is_round
    if is_weight or not value.is_kept or not value.is_vector:
        return False
    if op.kind == "add":
        return True
    # What is subtracted may be a threshold, or else a target.
    tested = any(use.operation.kind in ("compare", "choose") for use in op.users)
    spread = value.array.size < op.result.array.size
    activated = op.result.key in net.activation_of
    return value.position == 1 and (tested or spread or activated or not op.users)


def _is_moved_bias(net: SeenNetwork, old: Value) -> bool:
    """A vector or a lone number is one, unless it or its change was seen to multiply an input."""
    if old.is_round:
        return sum(v.sort != "setting" for v in updates.multiplied(old.partner)) < 2
    return old.key in net.biases or (old.key not in net.weights and old.is_vector)


def _update(net: SeenNetwork, old: Value) -> None:
    new, call = old.operation.result, net.call
    net.stages.pop(old.operation, None)
    bias = _is_moved_bias(net, old)
    (net.biases if bias else net.weights).update((old.key, new.key))
    call.first[new.key] = call.first.get(old.key, old.array)
    layer = net.with_weights.get(old.key)
    parts = {"P": call.patterns, "a": call.activation, "inputs": call.moved or call.inputs}
    call.moved = 0 if bias else call.moved + old.array.size
    parts["folded"] = bool(layer and constant_edge(layer.x.array))
    for quantity in updates.describe_update(old, net.weights | net.biases, parts):
        quantity.bias = bias
        net.quantities.append(quantity)
    if back := call.backs.get(old.key):
        back.parts["change"] = float((new.array - old.array).sum())


def _total(net: SeenNetwork, op: Operation) -> None:
    """A weighted sum, the paths back, the gradient of a bias, or else a loss."""
    terms, later = op.operands[0], [use.operation for use in op.users]
    if net.stages.get(terms.source) == "sum" and terms.comes_from("mul"):
        net.stages[op], net.call.inputs = "sum", terms.array.size
    elif terms.source in net.paths:
        net.add("paths", op.result, terms=terms)
    elif terms.array.ndim and not any(user in net.activations for user in later):
        count = terms.array.size // op.result.array.size
        uses = terms.source.users if terms.source else []
        of_deltas = terms.key in net.deltas or any(v.operation.kind == "matmul" for v in uses)
        is_last = not any(user.kind in ("sum", "mean") for user in later)
        if terms.array.ndim == 2 and (of_deltas or (is_last and op.result.array.ndim)):
            net.add("gradient", op.result, terms=terms, P=count).bias = True
        else:
            net.add("total", op.result, lengths=terms.array.shape)
        if op.kind == "mean":
            _mean(net, op, count, terms.array.shape)


def _scaling(net: SeenNetwork, op: Operation) -> None:
    left, right = op.operands
    counts = [int(v.array) for v in right.factors() if v.sort == "count"]
    if op.kind == "div" and counts and left.sort != "count":
        shapes = (v.array.shape for v in op.behind(4) if v.array.ndim)
        _mean(net, op, math.prod(counts), next(shapes, ()))
    if any(v.sort == "literal" and abs(v.array) in (0.5, 2) for v in op.operands):
        net.add("half", op.result)
    if op.kind != "mul" or left.array.shape != right.array.shape:
        return
    for value in op.operands:
        if not value.source and (activation := net.with_slope.get(value.key)):
            _slope(net, Quantity("slope", value, {"a": activation.value}, activation.f))
    if op in net.stages and left.array.ndim:
        net.add("elementwise", op.result, left=left, right=right)
    elif op in net.stages:  # one path back, in a loop over the next layer
        for w in (v for v in op.operands if v.key in net.weights and not v.source):
            if not updates.is_scaled(op.result):
                net.paths.add(op)
                net.add("path", op.result, w=w, delta=w.partner)
    elif _may_be_weighted_input(op):
        net.stages[op] = "sum"
        net.weights |= {left.key, right.key}


def _may_be_weighted_input(op: Operation) -> bool:
    plain = all(v.sort in ("data", "count") and not v.comes_from("mul") for v in op.operands)
    return plain and op.result.array.ndim < 2 and any(v.is_kept for v in op.operands)


def _mean(net: SeenNetwork, op: Operation, count: int, shape: tuple[int, ...]) -> None:
    net.call.patterns = count
    net.add("mean", op.result, count=count, shape=shape, sizes=op.sizes)


def _count_patterns(of_one_call: Sequence[Quantity]) -> None:
    """Tell each total by what its call divides, if it takes a mean."""
    count = next((q.parts["count"] for q in of_one_call if q.role == "mean"), None)
    for quantity in of_one_call:
        if quantity.role == "total":
            quantity.parts["P"] = count


def _find_hidden_layers(net: SeenNetwork) -> None:
    last = {q.value.operation.call: q for q in net.quantities if q.role == "a"}.values()
    for q in net.quantities:
        if q.role == "a":
            q.hidden = q.value.key not in net.outputs and q not in last
        elif q.role == "slope":
            u = q.parts.get("u")
            a = activations.SMOOTH[q.f].of(u.array) if u else q.parts["a"].array
            q.hidden = key_of(a) not in net.outputs
        elif q.role == "gradient":
            source = (q.parts.get("delta") or q.parts["terms"]).source
            behind = source.behind(3) if source else []
            q.hidden = any(net.is_backward(v) and v.comes_from("matmul") for v in behind)

"""Go through the operations of a solution, and find the quantities of a network among them."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import groupby

from backprop_kit.grader.code.diagnosis.recognition import activations, updates
from backprop_kit.grader.code.diagnosis.recognition.deltas import add_slope, find_deltas, find_spare
from backprop_kit.grader.code.diagnosis.recognition.errors import look_at_difference
from backprop_kit.grader.code.diagnosis.recognition.network import SeenNetwork
from backprop_kit.grader.code.diagnosis.recognition.operations import (
    Operation,
    Quantity,
    Value,
    close,
)
from backprop_kit.grader.code.diagnosis.recognition.products import (
    constant_edge,
    find_unseen_layers,
    look_at_product,
)


def read_network(operations: Sequence[Operation]) -> SeenNetwork:
    net = SeenNetwork(activations.find_activations(operations))
    net.quantities += activations.find_thresholds(operations, net.activations)
    thresholds = {q.value.operation: q for q in net.quantities if q.role == "output"}
    for _, of_one_call in groupby(operations, lambda operation: operation.call):
        call, first = list(of_one_call), len(net.quantities)
        net.begin(call)
        find_unseen_layers(net, call)
        for operation in call:
            net.call.threshold = thresholds.get(operation, net.call.threshold)
            _look_at(net, operation)
        _find_parameters(net, call)
        find_deltas(net, net.quantities[first:])
        _count_patterns(net.quantities[first:])
    net.quantities += updates.find_decay(operations, net.weights | net.biases)
    _agree_on_biases(net.quantities)
    _find_hidden_layers(net)
    find_spare(net.quantities)
    return net


def _look_at(net: SeenNetwork, op: Operation) -> None:
    if any(map(net.is_backward, op.operands)):
        net.stages[op] = "backward"
    is_outer = op.kind == "mul" and all(v.array.size < op.result.array.size for v in op.operands)
    if op in net.activations:
        net.quantities.append(net.activations[op])
        net.call.output = op.result
    elif slope := activations.slope_at(op):
        add_slope(net, slope)
    elif op.kind == "matmul" or is_outer:
        look_at_product(net, op)
    elif op.kind in ("add", "sub"):
        _sum_of_two(net, op)
    elif op.kind in ("sum", "mean"):
        _total(net, op)
    elif op.kind in ("mul", "div"):
        _scaling(net, op)


def _find_parameters(net: SeenNetwork, call: Sequence[Operation]) -> None:
    """The uses of weights and biases, at the places where an epoch is still updating them."""
    if not net.call.updates:
        return
    last_update = {op.epoch: op.index for op in net.call.updates}
    weighing = (o for o in call if o.kind == "matmul" or net.stages.get(o) in ("sum", "net input"))
    uses = [value for op in weighing for value in op.operands if value.is_kept]
    origins = {value: net.call.origin_of(value) for value in uses}

    def slot(value: Value) -> Hashable:
        return value.operation.place, value.position, value.operation.functions

    early = (v for v in uses if v.operation.index < last_update.get(v.operation.epoch, 0))
    slots = {slot(value) for value in early if origins[value]}
    for value in (value for value in uses if slot(value) in slots):
        parameter = net.add("parameter", value, origin=origins[value] or value.key)
        parameter.bias = value.operation.kind in ("add", "sub")


def _sum_of_two(net: SeenNetwork, op: Operation) -> None:
    """A step towards a net input, an update, or an error."""
    left, right = op.operands
    stages = [net.stages.get(value.source) for value in op.operands]
    summing = "sum" in stages and "backward" not in stages
    other = right if stages[0] == "sum" else left
    plain = not any(value.sort == "literal" or updates.is_scaled(value) for value in op.operands)
    if op.kind == "add" and right.source in net.paths:
        net.add("paths", op.result, term=right)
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
    elif not any(map(net.is_forward, op.operands)) and (
        old := updates.moved_at(op, net.weights | net.biases)
    ):
        _update(net, old)
    elif op.kind == "sub" and plain and left.array.shape == right.array.shape:
        look_at_difference(net, op)
    elif op.kind == "add" and _adds_up(op):
        net.add("sum over patterns", op.result, term=right)


def _adds_up(op: Operation) -> bool:
    """Whether it is a turn of a running total, to which a loop adds."""
    earlier, later = op.operands[0].source, (use.operation for use in op.users if not use.position)
    is_count = op.operands[1].sort in ("literal", "count")
    return not is_count and any(other and other.place == op.place for other in (earlier, *later))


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
    call.updates.append(old.operation)
    call.origins[new.key] = call.origins[old.operation] = call.origin_of(old) or old.key
    layer = net.with_weights.get(old.key)
    parts = {"P": call.patterns, "a": call.output, "inputs": call.moved or call.inputs}
    call.moved = 0 if bias else call.moved + old.array.size
    parts["folded"] = bool(layer and constant_edge(layer.x.array))
    for quantity in updates.describe_update(old, net.weights | net.biases, parts):
        quantity.bias = bias
        net.quantities.append(quantity)
    if back := call.backs.get(old.key):
        change = float((new.array - old.array).sum())
        net.add(
            "back before an update", back.value, change=change, **back.parts
        ).hidden = back.hidden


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
            is_mean, sums = (
                op.kind == "mean",
                terms.array.sum(0) / (count if op.kind == "mean" else 1),
            )
            axis = 0 if close(sums.ravel(), op.result.array.ravel()) else 1
            net.add(
                "gradient", op.result, terms=terms, P=count, axis=axis, is_mean=is_mean
            ).bias = True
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
            add_slope(net, Quantity("slope", value, {"a": activation.value}, activation.f))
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
    net.add("mean", op.result, count=count, shape=shape, sizes=op.sizes, outputs=net.call.outputs)


def _count_patterns(of_one_call: Sequence[Quantity]) -> None:
    """Tell each total by what its call divides, if it takes a mean."""
    count = next((q.parts["count"] for q in of_one_call if q.role == "mean"), None)
    for quantity in of_one_call:
        if quantity.role == "total":
            quantity.parts |= {"P": count, "mean_taken": bool(count)}


def _agree_on_biases(quantities: Sequence[Quantity]) -> None:
    """Weights that are 0 or simple may look like a bias, but not in most turns of their line."""
    alike = defaultdict(list)
    for q in (q for q in quantities if q.value.operation.result.array.ndim):
        alike[q.role, q.value.operation.place, q.value.operation.result.array.ndim].append(q)
    for group in alike.values():
        share = sum(q.bias for q in group) / len(group)
        for q in group if abs(share - 0.5) > 0.2 else ():
            q.bias = share > 0.5


def _find_hidden_layers(net: SeenNetwork) -> None:
    last = {*{q.value.operation.call: q for q in net.quantities if q.role == "a"}.values()}
    for q in net.quantities:
        if q.role == "a":
            is_output = q.value.key in net.outputs or q in last
            q.hidden = q.value.key in net.with_input or not is_output
        elif q.role == "u":
            q.hidden = net.activation_of.get(q.value.key, q.value).key in net.with_input
        elif q.role == "slope":
            q.hidden = q.parts["key"] not in net.outputs
        elif q.role in ("gradient", "elementwise"):
            source = (q.parts.get("delta") or q.parts.get("terms") or q.value).source
            behind = source.behind(3) if source else []
            q.hidden = any(net.is_backward(v) and v.comes_from("matmul") for v in behind)

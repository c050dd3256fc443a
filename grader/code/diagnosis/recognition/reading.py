"""Go through the operations of a solution, and find the quantities of a network among them."""

import math
from collections.abc import Sequence
from itertools import groupby

from backprop_kit.grader.code.diagnosis.recognition import activations, updates
from backprop_kit.grader.code.diagnosis.recognition.deltas import add_slope, find_deltas, find_spare
from backprop_kit.grader.code.diagnosis.recognition.errors import look_at_difference
from backprop_kit.grader.code.diagnosis.recognition.layers import (
    agree_on_biases,
    find_hidden_layers,
)
from backprop_kit.grader.code.diagnosis.recognition.network import SeenNetwork
from backprop_kit.grader.code.diagnosis.recognition.operations import (
    Operation,
    Quantity,
    Value,
    close,
)
from backprop_kit.grader.code.diagnosis.recognition.parameters import (
    find_parameters,
    look_at_update,
)
from backprop_kit.grader.code.diagnosis.recognition.products import (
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
        find_parameters(net, call)
        find_deltas(net, net.quantities[first:])
        _count_patterns(net.quantities[first:])
    net.quantities = [q for q in net.quantities if not _is_stop_rule(net, q)]
    net.quantities += updates.find_decay(operations, net.is_parameter)
    agree_on_biases(net.quantities)
    find_hidden_layers(net, operations)
    find_spare(net.quantities)
    return net


def _is_stop_rule(net: SeenNetwork, q: Quantity) -> bool:
    """A test of an error, and of no net input."""
    op = q.value.operation
    return op.kind == "compare" and any(map(net.is_backward, op.operands))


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


def _sum_of_two(net: SeenNetwork, op: Operation) -> None:
    """A step towards a net input, an update, or an error."""
    left, right = op.operands
    stages = [net.stages.get(value.source) for value in op.operands]
    summing = "sum" in stages and "backward" not in stages
    is_forward = any(map(net.is_forward, op.operands))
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
    elif not is_forward and (old := updates.moved_at(op, net.is_parameter)):
        look_at_update(net, old)
    elif op.kind == "sub" and plain and left.array.shape == right.array.shape:
        look_at_difference(net, op)
    elif op.kind == "add" and right.sort == "data" and (count := _turns_of_total(op)) > 1:
        net.add("sum over patterns", op.result, term=right, count=count)


def _turns_of_total(op: Operation) -> int:
    """How many terms a loop adds to the running total of which this is one turn."""
    first = op
    while (earlier := first.operands[0].source) and earlier.place == op.place:
        first = earlier
    turns = [first]
    for turn in turns:
        turns += [v.operation for v in turn.users if v.operation.place == op.place][:1]
    return len(turns)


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
            _bias_gradient(net, op, count)
        else:
            net.add("total", op.result, lengths=terms.array.shape)
        if op.kind == "mean":
            _mean(net, op, count, terms.array.shape)


def _bias_gradient(net: SeenNetwork, op: Operation, count: int) -> None:
    terms, share = op.operands[0], 1 / count if op.kind == "mean" else 1
    axis = 0 if close(share * terms.array.sum(0), op.result.array.ravel()) else 1
    net.add("gradient", op.result, terms=terms, P=count, axis=axis, share=share).bias = True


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
                slope = net.slope_in(w.partner)
                net.call.backs[w.key] = net.add(
                    "path", op.result, w=w, delta=w.partner, slope=slope
                )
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

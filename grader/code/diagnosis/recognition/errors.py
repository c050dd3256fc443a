"""Recognise errors, the losses that are made of them, and the differences of two losses."""

import numpy as np

from backprop_kit.grader.code.diagnosis.recognition.network import SeenNetwork
from backprop_kit.grader.code.diagnosis.recognition.operations import Operation, Value
from backprop_kit.grader.code.diagnosis.recognition.updates import settings_in


def look_at_difference(net: SeenNetwork, op: Operation) -> None:
    if step := _step_after(op):
        above, below = (_outputs_before(net, value) for value in op.operands)
        net.add("difference", op.result, step=float(step.array), above=above, below=below)
    else:
        _error(net, op)


def _step_after(op: Operation) -> Value | None:
    """The setting by which a numerical gradient divides a difference."""
    for use in (use for use in op.users if use.operation.kind == "div" and not use.position):
        return next(iter(settings_in(use.partner)), None) or _step_after(use.operation)
    return None


def _outputs_before(net: SeenNetwork, loss: Value) -> Value | None:
    last = loss.source.index if loss.source else 0
    earlier = (q for q in reversed(net.quantities) if q.value.operation.index < last)
    return next((q.value for q in earlier if q.role in ("a", "u")), None)


def _error(net: SeenNetwork, op: Operation) -> None:
    (left, right), call = op.operands, net.call
    net.stages[op] = "backward"
    net.outputs |= {left.key, right.key}
    error = net.add("e", op.result, left=left, right=right)
    squares = [use.operation for use in op.users if use.is_squared]
    error.parts["goes_back"] = not squares
    for square in dict.fromkeys(squares):
        net.add("square", square.result, e=op.result)
    for value in op.operands:
        if net.is_forward(value):
            net.add("linear output", value)
    if not (y := _output_among(net, op)):
        return
    target = y.partner
    error.parts |= {"target": target, "sign": 1 if y is right else -1}
    error.parts["has_labels"] = set(target.array.flat) <= {0, 1}
    if y.key in net.net_input_of:
        error.parts["u"] = net.net_input_of[y.key]
    elif call.threshold:
        error.parts |= call.threshold.parts
    call.output = y
    if call.layer:
        error.parts["P"] = P = call.layer.patterns
        call.outputs = int(np.size(y.array)) // P
        net.add("target", target, P=P, columns=call.layer.columns)


def _output_among(net: SeenNetwork, op: Operation) -> Value | None:
    """The operand that the network gave, if it is known which."""
    worked = [value for value in op.operands if value.source]
    recalled = [v for v in op.operands if v.source in net.activations or net.is_forward(v)]
    known = [value for value in op.operands if value.key in net.net_input_of]
    found = next((values for values in (recalled, worked, known) if len(values) == 1), None)
    return found[0] if found else op.operands[1] if net.call.threshold else None

"""Recognise slopes and deltas on the way back."""

from collections.abc import Sequence

from backprop_kit.grader.code.diagnosis.recognition.activations import CURVES
from backprop_kit.grader.code.diagnosis.recognition.network import SeenNetwork
from backprop_kit.grader.code.diagnosis.recognition.operations import Quantity, close, key_of


def add_slope(net: SeenNetwork, slope: Quantity) -> None:
    op, parts, earlier = slope.value.operation, slope.parts, net.call.slopes
    curve = CURVES[slope.f]
    if "a" in parts and parts["a"].source in net.activations:
        parts["u"] = net.activations[parts["a"].source].parts["u"]
    a = parts["a"].array if "a" in parts else curve.of(parts["u"].array)
    net.quantities.append(slope)
    net.stages[op], net.slopes[op] = "backward", {"f": slope.f, **parts}
    earlier.append(net.slopes[op])
    parts |= {
        "own": net.slopes[op],
        "output": earlier[0],
        "after": earlier[-2:][0],
        "key": key_of(a),
    }
    parts["alone"] = close(slope.value.array, curve.slope(a))


def find_spare(quantities: Sequence[Quantity]) -> None:
    """A loop may send the delta back from the first layer too, although nothing needs it there."""
    backs = {q: q.value.operation for q in quantities if q.role == "back"}
    needed = {(op.place, op.functions) for op in backs.values() if op.users}
    for back, op in backs.items():
        back.spare = not op.users and (op.place, op.functions) in needed


def find_deltas(net: SeenNetwork, of_one_call: Sequence[Quantity]) -> None:
    """A slope's product with something, and where else than on the way back that is used."""
    sending = {q.value.operation for q in of_one_call if q.role in ("back", "path")}
    output_delta = None
    for slope in (q for q in of_one_call if q.role == "slope"):
        own = slope.value.operation
        uses = own.users if slope.parts["alone"] and slope.value is own.result else [slope.value]
        is_first = slope.parts["output"] is net.slopes[own]
        for op in (use.operation for use in uses if use.operation.kind == "mul"):
            if is_first or slope.parts["key"] in net.outputs:
                output_delta = op.result
            else:
                net.add("delta", op.result, output_delta=output_delta)
            parts = {"slope": net.slopes[own], "output_delta": output_delta}
            for use in (use for use in op.users if use.operation not in sending):
                turned = use.array.ndim == 2 and not close(use.array, op.result.array)
                net.add("delta in use", use, turned=turned, **parts)

"""Tell which quantities belong to a hidden layer, and which to a bias."""

from collections import defaultdict
from collections.abc import Sequence

from backprop_kit.grader.code.diagnosis.recognition.network import SeenNetwork
from backprop_kit.grader.code.diagnosis.recognition.operations import Operation, Quantity, Value


def find_hidden_layers(net: SeenNetwork, operations: Sequence[Operation]) -> None:
    last = {*{q.value.operation.call: q for q in net.quantities if q.role == "a"}.values()}
    after_a_way_back = _after_a_way_back(net, operations)
    for q in net.quantities:
        if q.role == "a":
            is_lone = not q.value.array.ndim and not q.value.operation.users
            is_output = q.value.key in net.outputs or q in last or is_lone
            q.hidden = _feeds_a_layer(net, q.value) or not is_output
        elif q.role == "u":
            q.hidden = _feeds_a_layer(net, net.activation_of.get(q.value.key, q.value))
        elif q.role == "slope":
            q.hidden = q.parts["key"] not in net.outputs
        else:
            q.hidden = q.value.operation in after_a_way_back


def _feeds_a_layer(net: SeenNetwork, value: Value) -> bool:
    weighted = (net.stages.get(use.operation) == "sum" for use in value.operation.users)
    return value.key in net.with_input or (not value.array.ndim and any(weighted))


def _after_a_way_back(net: SeenNetwork, operations: Sequence[Operation]) -> set[Operation]:
    """The operations that work on a delta which has been sent back, as far as the next update."""
    sending = {q.value.operation for q in net.quantities if q.role in ("back", "path")}
    found: set[Operation] = set()
    for op in operations:
        if any(
            net.is_backward(v) and (v.source in sending or v.source in found) for v in op.operands
        ):
            found.add(op)
    return found


def agree_on_biases(quantities: Sequence[Quantity]) -> None:
    """Weights that are 0 or simple may look like a bias, but not in most turns of their line."""
    alike = defaultdict(list)
    for q in (q for q in quantities if q.value.operation.result.array.ndim):
        alike[q.role, q.value.operation.place, q.value.operation.result.array.ndim].append(q)
    for group in alike.values():
        share = sum(q.bias for q in group) / len(group)
        for q in group if abs(share - 0.5) > 0.2 else ():
            q.bias = share > 0.5

"""Follow the weights and biases through the updates of one call."""

from collections.abc import Hashable, Sequence

from backprop_kit.grader.code.diagnosis.recognition import updates
from backprop_kit.grader.code.diagnosis.recognition.network import SeenNetwork
from backprop_kit.grader.code.diagnosis.recognition.operations import Operation, Value
from backprop_kit.grader.code.diagnosis.recognition.products import constant_edge


def _is_moved_bias(net: SeenNetwork, old: Value) -> bool:
    """A vector or a lone number is one, unless it or its change was seen to multiply an input."""
    if old.is_round:
        return sum(v.sort != "setting" for v in updates.multiplied(old.partner)) < 2
    return old.key in net.biases or (old.key not in net.weights and old.is_vector)


def look_at_update(net: SeenNetwork, old: Value) -> None:
    new, call = old.operation.result, net.call
    net.stages.pop(old.operation, None)
    bias = _is_moved_bias(net, old)
    (net.biases if bias else net.weights).update((old.key, new.key))
    call.updates.append(old.operation)
    call.origins[new.key] = call.origins[old.operation] = call.origin_of(old) or old.key
    layer = net.with_weights.get(old.key)
    parts: dict[str, object] = {"P": call.patterns, "inputs": call.moved or call.inputs}
    parts |= {"a": _activation_behind(net, old.partner)}
    call.moved = 0 if bias else call.moved + old.array.size
    parts["folded"] = bool(layer and constant_edge(layer.x.array))
    for quantity in updates.describe_update(old, net.is_parameter, parts):
        quantity.bias = bias
        net.quantities.append(quantity)
    if back := call.backs.get(old.key):
        change = float((new.array - old.array).sum())
        net.add(f"{back.role} before an update", back.value, change=change, **back.parts)


def _activation_behind(net: SeenNetwork, change: Value) -> Value | None:
    """That of the neuron whose delta the change is made of, or else the latest output."""
    behind = change.source.behind(4) if change.source else []
    slopes = (net.slopes[value.source] for value in behind if value.source in net.slopes)
    found: Value | None = next(slopes, {}).get("a", net.call.output)
    return found


def find_parameters(net: SeenNetwork, call: Sequence[Operation]) -> None:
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

"""Recognise the updates of parameters, with their rate, momentum and weight decay."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from backprop_kit.grader.code.diagnosis.recognition.operations import Operation, Quantity, Value

IsParameter = Callable[[Value], bool]

_LINEAR = ("add", "sub", "mul", "div", "neg")


def settings_in(value: Value) -> list[Value]:
    return [factor for factor in value.factors() if factor.sort == "setting"]


def is_scaled(value: Value) -> bool:
    """Whether it is a product with a setting."""
    return value.comes_from("mul", "div", "neg") and bool(settings_in(value))


def _is_data(value: Value) -> bool:
    """Whether it comes of more than settings and counts."""
    if value.array.ndim or not value.source or not value.comes_from(*_LINEAR):
        return value.sort == "data"
    return any(v.sort == "data" and not v.comes_from(*_LINEAR) for v in value.source.behind(3))


def _scaled(value: Value) -> Value | None:
    """The one thing of which this is a multiple."""
    data = [factor for factor in value.factors() if _is_data(factor) or factor.sort == "count"]
    return data[0] if len(data) == 1 else None


def _has_setting(value: Value, depth: int = 4) -> bool:
    if not (depth and value.source and value.comes_from(*_LINEAR)):
        return value.sort == "setting"
    return any(_has_setting(operand, depth - 1) for operand in value.source.operands)


def _is_part_of_a_change(operation: Operation, depth: int = 4) -> bool:
    for use in operation.users:
        later = use.operation
        if later.kind in ("add", "sub") and use.position == 1 and use.partner.is_kept:
            return True
        weights_an_input = later.kind == "mul" and use.partner.sort in ("data", "count")
        is_a_bias = later.kind == "add" and use.partner.comes_from("matmul", "sum")
        goes_on = depth and later.kind in _LINEAR and not (weights_an_input or is_a_bias)
        if goes_on and _is_part_of_a_change(later, depth - 1):
            return True
    return False


def moved_at(operation: Operation, is_parameter: IsParameter) -> Value | None:
    """The parameter to which this sum or difference adds a change. A bare setting is a nudge."""
    if any(operand.sort == "setting" for operand in operation.operands[1:]):
        return None
    for old in operation.operands[: 2 if operation.kind == "add" else 1]:
        if old.is_kept and is_parameter(old) and old.array.any() and not old.is_round:
            return old
    old, change = operation.operands
    kept = old.is_kept or ((whole := _scaled(old)) and whole.is_kept and _shrinking(old))
    if kept and old.array.shape == change.array.shape and _has_setting(change):
        return None if _is_part_of_a_change(operation) else old
    return None


def _shrinking(value: Value) -> Value | None:
    """The share that is taken off, in (1 − rate·decay)·W."""
    for factor in value.factors():
        if factor.source and factor.comes_from("sub") and not _is_data(factor):
            share = factor.source.operands[1]
            if len(settings_in(share)) > 1:
                return share
    return None


def _is_decay(term: Value, is_parameter: IsParameter) -> bool:
    """Whether this is a setting times the weights, or times the sum of their squares."""
    if not settings_in(term) or not (whole := _scaled(term)):
        return False
    if whole.is_kept and is_parameter(whole):
        return not whole.is_round
    behind = whole.source.behind(4) if whole.source and not whole.array.ndim else []
    return any(v.is_squared and not v.source and v.array.size > 1 for v in behind)


def _is_momentum(term: Value) -> bool:
    """Whether this is one setting times what was kept from before."""
    whole = _scaled(term)
    return len(term.factors()) == 2 and bool(settings_in(term) and whole and whole.is_kept)


def _terms(change: Value, depth: int = 3) -> Iterator[list[Value]]:
    """The pairs of terms in the sums of scaled things that lead to a change."""
    for factor in change.factors():
        if depth and factor.source and factor.comes_from("add", "sub"):
            terms = factor.source.operands
            if any(map(is_scaled, terms)):
                yield terms
                for term in terms:
                    yield from _terms(term, depth - 1)


def _within(change: Value, is_parameter: IsParameter) -> Iterator[Quantity]:
    """The rate and the momentum of one change."""
    rates = settings_in(change)[:1]
    for terms in _terms(change):
        others = [term for term in terms if not _is_decay(term, is_parameter)]
        # Where both terms look alike, the gradient's is subtracted, or has the smaller factor.
        kept = [
            t for t in others if _is_momentum(t) and (t.operation.kind, t.position) != ("sub", 1)
        ]
        if momentum := max(kept, key=lambda t: float(settings_in(t)[0].array), default=None):
            yield Quantity("momentum", momentum)
        rates += [rate for term in others if term is not momentum for rate in settings_in(term)]
    if rates:
        yield Quantity("rate", rates[0])


def _continues(operation: Operation, earlier: Operation) -> bool:
    """Whether it adds a further term to the update just before it, which took the gradient."""
    just_before = operation.index - earlier.index == 2 and earlier.place != operation.place
    return (
        just_before
        and is_scaled(earlier.operands[1])
        and not _is_decay(earlier.operands[1], lambda v: v.key == earlier.operands[0].key)
    )


def multiplied(change: Value) -> list[Value]:
    """The factors of a change, as far as they are written in one product with its rate."""
    if not (change.source and change.comes_from("mul") and is_scaled(change)):
        return [change]
    return [factor for operand in change.source.operands for factor in multiplied(operand)]


def describe_update(
    old: Value, is_parameter: IsParameter, parts: dict[str, Any]
) -> Iterator[Quantity]:
    """What there is in the operation that adds to `old`."""
    change, earlier = old.partner, old.source
    if _is_decay(change, is_parameter):
        return
    if earlier and _is_momentum(change) and _continues(old.operation, earlier):
        yield Quantity("momentum", change)
        return
    parts["w"] = old
    if rates := settings_in(change):
        parts["rate"] = rates[0]
    factors = multiplied(change)
    inputs = [
        v for v in factors if v.sort in ("data", "count") and v.array.shape == old.array.shape
    ]
    if inputs:
        parts["others"] = dict(enumerate(v for v in factors if v is not inputs[-1]))
        parts["sign"] = -1 if old.operation.kind == "sub" else 1
    yield Quantity("new_w", old.operation.result, parts)
    yield from _within(change, is_parameter)


def _rate_of(decay: Value) -> Value | None:
    """The first of two settings in the term, or else the one that multiplies the whole sum."""
    if len(own := settings_in(decay)) > 1:
        return own[0]
    outer = (use.partner for use in decay.operation.users if use.operation.kind == "mul")
    return next((value for value in outer if value.sort == "setting"), None)


def find_decay(operations: Sequence[Operation], is_parameter: IsParameter) -> Iterator[Quantity]:
    for operation in operations:
        if operation.kind in ("add", "sub"):
            for term in operation.operands:
                if decay := term if _is_decay(term, is_parameter) else _shrinking(term):
                    yield Quantity("decay", decay, {"rate": _rate_of(decay)})

"""The graph of a network's recall and training, in the order in which the slides work it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

from backprop_kit.grader.core import rules
from backprop_kit.grader.core.convention import THRESHOLDS
from backprop_kit.grader.core.site import Plan, Site
from backprop_kit.grader.mistakes.wrong_rules import wrong_rules_at
from backprop_kit.grader.trace.graph import Graph, Step

WEIGHT_ROLES = ("grad", "dw", "new_w")


def step_at(role: str, site: Site) -> Step:
    rule = rules.RULES[role](site)
    has_gradient = site.plan.learning != "perceptron" and not site.plan.batched
    return Step(
        getattr(site, role),
        rule,
        partial(wrong_rules_at, role, site, rule),
        role,
        site,
        _skill(role, site),
        detour=rules.descent(site) if role == "dw" and has_gradient else None,
        discrete=role == "a" and site.f in THRESHOLDS,
        minor=role in ("slope", "back", "dw") or (role == "grad" and not site.plan.batched),
    )


def _skill(role: str, site: Site) -> str:
    if site.again:
        return "second-recall"
    side = "output" if site.is_output else "hidden"
    if role in WEIGHT_ROLES:
        return f"{side}-weights"
    return f"{side}-delta" if role in ("slope", "back", "delta") else "recall"


@lru_cache(maxsize=32)
def network_graph(plan: Plan) -> Graph:
    turns = plan.presentations
    rounds = [turns] if plan.batched else [[turn] for turn in turns]
    return Graph.of(step for patterns in rounds for step in _round(plan, patterns))


def _round(plan: Plan, turns: list[int]) -> Iterator[Step]:
    """One update, from one pattern or from a batch."""
    yield from _recall(plan, turns, again=False)
    if plan.learning == "none":
        return
    for l in range(plan.depth, 0, -1):
        layers = [Site(plan, l, turn=turn) for turn in turns]
        for layer in layers if plan.learning == "backprop" else []:
            if layer.f != "softmax":
                yield from _neurons(layer, "slope")
            yield from _neurons(layer, "back", "delta")
        for layer in layers if plan.learning != "perceptron" or plan.batched else []:
            yield from _weights(layer, "grad")
        if plan.batched:
            yield from _weights(Site(plan, l), "grad", "dw", "new_w")
        else:
            yield from _weights(layers[0], "dw", "new_w")
    if plan.learning == "backprop":
        yield from _recall(plan, turns, again=True)


def _recall(plan: Plan, turns: list[int], again: bool) -> Iterator[Step]:
    has_loss = plan.learning in ("backprop", "adaline")
    for turn in turns:
        for l in range(1, plan.depth + 1):
            yield from _neurons(Site(plan, l, turn=turn, again=again), "u", "a")
        output = Site(plan, plan.depth, turn=turn, again=again)
        if plan.learning != "none":
            yield from _neurons(output, "e")
        if has_loss:
            yield step_at("J", output)
    if has_loss and plan.batched:
        yield step_at("J", Site(plan, plan.depth, again=again))


def _neurons(layer: Site, *roles: str) -> Iterator[Step]:
    for role in roles:
        for i in layer.plan.neurons(layer.l):
            yield step_at(role, layer.at(i=i))


def _weights(layer: Site, *roles: str) -> Iterator[Step]:
    for role in roles:
        for i in layer.plan.neurons(layer.l):
            for j in layer.plan.sources(layer.l):
                if j or layer.convention.train_bias or role != "dw":
                    yield step_at(role, layer.at(i=i, j=j))


def pattern_givens(x: Sequence[Any], d: Sequence[Any], turn: int = 0) -> dict[str, Any]:
    """One pattern's inputs and targets, under the names that the rules use."""
    prefix = f"t{turn}_" if turn else ""
    pairs = (("x", x), ("d", d))
    return {f"{prefix}{stem}{i}": v for stem, row in pairs for i, v in enumerate(row, 1)}


def layer_givens(l: int, weights: Any, bias: Any = None, stem: str = "w") -> dict[str, Any]:
    """A layer's starting weights or, with the stem `dw`, their previous changes."""
    givens = {
        f"old_{stem}{l}_{i}_{j}": w
        for i, row in enumerate(weights, 1)
        for j, w in enumerate(row, 1)
    }
    biases = () if bias is None else bias
    return givens | {f"old_{stem}{l}_{i}_0": b for i, b in enumerate(biases, 1)}

"""Each mistake as one rule replaced. The same entries diagnose paper and code.

An entry gets a site and the right formula there, and lists the formulas that the mistake gives.
Entries that come out equal to the right formula are dropped, so most need no conditions.
"""

from collections.abc import Callable, Iterator, Sequence

from backprop_kit.grader.core import rules
from backprop_kit.grader.core.convention import THRESHOLDS, Activation
from backprop_kit.grader.core.formula import ONE, ZERO, Formula, Symbol, call, total
from backprop_kit.grader.core.graph import Slip
from backprop_kit.grader.core.mistakes import MISTAKES
from backprop_kit.grader.core.site import RATE, Site

Entry = Callable[[Site, Formula], Sequence[Formula]]
SMOOTH: tuple[Activation, ...] = ("sigmoid", "tanh")


def swap(right: Formula, old: Formula, new: Formula) -> Formula:
    return right.put({old.name: new}) if isinstance(old, Symbol) else right


def neighbours(s: Site) -> list[Site]:
    """The neurons above and below this one, counting round the ends of the layer."""
    n = s.plan.sizes[s.l]
    return [s.at(i=i) for i in dict.fromkeys([int(s.i) % n + 1, (int(s.i) - 2) % n + 1])]


def sources(s: Site) -> list[Site]:
    return [s.at(j=j) for j in s.plan.sources(s.l)]


def feeders(s: Site) -> list[Site]:
    """The neurons of the layer before; none for the inputs."""
    return [s.at(l=s.l - 1, i=j) for j in s.plan.neurons(s.l - 1) if s.l > 1]


def paths(s: Site) -> list[tuple[Symbol, Site]]:
    """Each weight that a hidden neuron's error comes back through, and the neuron behind it."""
    ks = [] if s.is_output else s.plan.neurons(s.l + 1)
    return [(rules.weight_back(s, k), s.at(l=s.l + 1, i=k)) for k in ks]


def square(s: Site, l: int) -> bool:
    return l <= s.plan.depth and s.plan.sizes[l] == s.plan.sizes[l - 1]


def earlier(s: Site) -> Site:
    """The same place in the recall before the last update, or itself if there was none."""
    if s.again:
        return s.at(again=False)
    updated = s.turn > 1 and not s.plan.batched and s.plan.learning != "none"
    return s.at(turn=s.turn - 1) if updated else s


def _stale_net_input(s: Site, right: Formula) -> list[Formula]:
    weights = {p.w.name: earlier(p).w for p in sources(s)}
    inputs = {p.a.name: earlier(p).a for p in feeders(s)}
    return [right.put(weights), right.put(inputs), right.put(weights | inputs)]


def _dropped_minus(s: Site, right: Formula) -> list[Formula]:
    weights = [p.w for p in sources(s) if p.j]
    return [-right, right.put({w.name: call("abs", w) for w in weights})]


def _other_labels(s: Site, right: Formula) -> list[Formula]:
    if s.plan.learning != "perceptron":
        return []
    return [swap(right, s.d, 2 * s.d - 1 if s.f == "step" else (s.d + 1) / 2)]


def _thresholds(s: Site, u: Formula) -> list[Formula]:
    outputs = [call("step1", u), call("sign1", u), call("step1", 2 * u - 1)]
    return outputs if s.plan.learning == "adaline" else []


def _tie_passes(s: Site, right: Formula) -> list[Formula]:
    """Under the rule that updates on a mistake, u = 0 is taken as right or read as an output."""
    if s.plan.learning != "perceptron" or s.convention.rule != "mistake" or s.plan.batched:
        return []
    return [right * call("positive", call("abs", s.u)), right * call("abs", s.e) / 2]


def _passed_on(s: Site, right: Formula) -> list[Formula]:
    """At a threshold's u = 0, an output of 0 is the tie rule's mistake and not this one."""
    return [s.u + call("not_positive", call("abs", s.u)) * right if s.f in THRESHOLDS else s.u]


def _other_function(s: Site, family: tuple[Activation, ...]) -> list[Formula]:
    return [rules.activate(s, f, s.u) for f in family if s.f in family]


def _other_loss(s: Site, right: Formula) -> list[Formula]:
    return [] if s.convention.loss == "cross-entropy" else [2 * right, right / 2]


def _divided_by_input(s: Site, right: Formula) -> list[Formula]:
    return [swap(right, s.source, 1 / s.source)]


def _wrong_input(s: Site, right: Formula) -> list[Formula]:
    if s.plan.batched and not s.turn:
        return []
    return [swap(right, s.source, other) for other in (s.a, s.w)]


def _neighbours_signal(s: Site, right: Formula) -> list[Formula]:
    return [right.put({s.delta.name: n.delta, s.e.name: n.e}) for n in neighbours(s)]


def _neighbours_input(s: Site, right: Formula) -> list[Formula]:
    beside = neighbours(s.at(l=s.l - 1, i=s.j)) if s.j else []
    return [swap(right, s.source, n.a) for n in beside]


def _outer_transposed(s: Site, right: Formula) -> list[Formula]:
    if not (s.j and square(s, s.l)):
        return []
    other = s.at(i=s.j, j=s.i)
    return [swap(right.put({s.delta.name: other.delta, s.e.name: other.e}), s.source, other.source)]


def _from_the_source(role: str) -> list[tuple[str, str, Entry]]:
    """The slips in δ times the input, which the gradient and the change share."""
    return [
        ("sign-flipped", role, lambda s, right: [-right]),
        ("divided", role, _divided_by_input),
        ("wrong-input", role, _wrong_input),
        ("wrong-neuron", role, _neighbours_signal),
        ("wrong-neuron", role, _neighbours_input),
        ("transposed", role, _outer_transposed),
        ("activation-skipped", role, lambda s, r: [r.put({p.a.name: p.u for p in feeders(s)})]),
    ]


# fmt: off
ENTRIES: list[tuple[str, str, Entry]] = [
    ("bias-omitted", "u", lambda s, r: [rules.weighted_sum(s)]),
    ("bias-sign", "u", lambda s, r: [rules.weighted_sum(s) - rules.bias_term(s)]),
    ("transposed", "u", lambda s, r: [
        r.put({p.w.name: p.at(i=p.j, j=p.i).w for p in sources(s) if p.j and square(s, s.l)})]),
    ("activation-skipped", "u", lambda s, r: [r.put({p.a.name: p.u for p in feeders(s)})]),
    ("sign-flipped", "u", _dropped_minus),
    ("stale-value", "u", _stale_net_input),
    ("batch-update", "u", lambda s, r: [
        r.put({p.w.name: p.first_w for p in sources(s) if not s.again})]),

    ("activation-skipped", "a", _passed_on),
    ("wrong-activation", "a", lambda s, r: _other_function(s, SMOOTH)),
    ("label-coding", "a", lambda s, r: _other_function(s, ("step", "sign"))),
    ("tie-rule", "a", lambda s, r: [
        rules.activation(s.under(step_at_zero=1 - s.convention.step_at_zero))]),
    ("sign-flipped", "a", lambda s, r: [swap(r, s.u, -s.u)] * (s.f in SMOOTH)),
    ("wrong-neuron", "a", lambda s, r: [
        swap(r, s.u, n.u) for n in neighbours(s) if s.f not in THRESHOLDS]),
    ("thresholded-error", "a", lambda s, r: _thresholds(s, s.u)),
    ("stale-value", "a", lambda s, r: [earlier(s).a] * s.again),

    ("sign-flipped", "e", lambda s, r: [-r]),
    ("wrong-neuron", "e", lambda s, r: [swap(r, s.d, n.d) for n in neighbours(s)]),
    ("activation-skipped", "e", lambda s, r: [s.d - s.u] * (s.f != "linear")),
    ("stale-value", "e", lambda s, r: [earlier(s).e] * s.again),
    ("label-coding", "e", _other_labels),
    ("thresholded-error", "e", lambda s, r: [swap(r, s.a, y) for y in _thresholds(s, s.a)]),

    ("factor-two", "J", _other_loss),
    ("sign-flipped", "J", lambda s, r: [-r]),
    ("stale-value", "J", lambda s, r: [earlier(s).J] * s.again),
    ("sum-not-mean", "J", lambda s, r: [rules.loss(s.under(batch="sum"))]),
    ("mean-not-sum", "J", lambda s, r: [rules.loss(s.under(batch="mean"))]),

    ("slope-of-net-input", "slope", lambda s, r: [rules.slope_of(s.f, s.u, s.u)]),
    ("activation-twice", "slope", lambda s, r: [
        rules.slope_of(s.f, s.a, rules.activate(s, s.f, s.a))] * (s.f in SMOOTH)),
    ("wrong-slope", "slope", lambda s, r: [rules.slope_of(f, s.u, s.a) for f in SMOOTH]),
    ("wrong-slope", "slope", lambda s, r: [
        rules.slope_of(f, s.u, call(f, s.u)) for f in SMOOTH if f != s.f]),
    ("output-slope-for-hidden", "slope", lambda s, r: [
        rules.slope_of(f, y.u, y.a)
        for k in s.plan.neurons(-1) if not s.is_output for y in [s.at(l=s.plan.depth, i=k)]
        for f in dict.fromkeys([s.f, y.f if y.f in SMOOTH else s.f])]),
    ("wrong-neuron", "slope", lambda s, r: [rules.slope(n) for n in neighbours(s)]),

    ("updated-weights", "back", lambda s, r: [rules.back(s.under(order="layerwise"))]),
    ("stale-value", "back", lambda s, r: [rules.back(s.under(order="simultaneous"))]),
    ("raw-error-sent-back", "back", lambda s, r: [
        r.put({k.delta.name: rules.signed(k, k.e) for _, k in paths(s) if k.is_output})]),
    ("weights-omitted", "back", lambda s, r: [r.put({w.name: ONE for w, _ in paths(s)})]),
    ("one-path-only", "back", lambda s, r: [w * k.delta for w, k in paths(s)]),
    ("divided", "back", lambda s, r: [r.put({w.name: 1 / w for w, _ in paths(s)})]),
    ("transposed", "back", lambda s, r: [
        total(rules.weight_back(s.at(i=k.i), s.i) * k.delta for _, k in paths(s))
    ] if square(s, s.l + 1) else []),
    ("wrong-neuron", "back", lambda s, r: [rules.back(n) for n in neighbours(s)]),
    ("sign-flipped", "back", lambda s, r: [-r]),
    ("factor-two", "back", lambda s, r: _other_loss(s, r) * s.is_output),

    ("slope-omitted", "delta", lambda s, r: [
        s.back if s.f == "softmax" else swap(r, s.slope, ONE)]),
    ("divided", "delta", lambda s, r: [swap(r, s.slope, 1 / s.slope)]),
    ("sign-flipped", "delta", lambda s, r: [-r]),

    *_from_the_source("grad"),
    ("sum-not-mean", "grad", lambda s, r: [rules.gradient(s.under(batch="sum"))]),
    ("mean-not-sum", "grad", lambda s, r: [rules.gradient(s.under(batch="mean"))]),

    *_from_the_source("dw"),
    ("rate-omitted", "dw", lambda s, r: [swap(r, RATE, ONE)]),
    ("sign-flipped", "dw", lambda s, r: [swap(r, RATE, -RATE)] * s.plan.momentum),
    ("tie-rule", "dw", _tie_passes),
    ("label-coding", "dw", _other_labels),
    ("momentum-omitted", "dw", lambda s, r: [swap(r, s.last_dw, ZERO)]),
    ("factor-two", "dw", lambda s, r: _other_loss(s, r) * (s.plan.learning == "adaline")),
    ("bias-sign", "dw", lambda s, r: [-r] * (s.j == 0 and s.convention.bias == "threshold")),
    ("bias-per-feature", "dw", lambda s, r: [
        s.plan.sizes[0] * r] * (s.j == 0 and s.plan.learning != "backprop")),

    ("weight-replaced", "new_w", lambda s, r: [swap(r, s.w, ZERO)] * (r != s.w)),
    ("sign-flipped", "new_w", lambda s, r: [swap(r, s.dw, -s.dw)]),
    ("bias-not-updated", "new_w", lambda s, r: [s.w] * (s.j == 0)),
    ("weight-not-updated", "new_w", lambda s, r: [s.w] * (s.j != 0)),
    ("fixed-bias-updated", "new_w", lambda s, r: [s.w + rules.change(s)] * (r == s.w)),
    ("stale-value", "new_w", lambda s, r: [swap(r, s.w, earlier(s).w)]),
]
# fmt: on


def slips_at(role: str, site: Site, right: Formula) -> Iterator[Slip]:
    for n, (mistake, its_role, entry) in enumerate(ENTRIES):
        if its_role == role:
            for variant, rule in enumerate(entry(site, right)):
                yield Slip(MISTAKES[mistake], rule, (n, variant))

"""The catalogue's longer rewrites of a rule, and the places in a network that they refer to."""

from backprop_kit.grader.core import rules
from backprop_kit.grader.core.convention import THRESHOLDS, Activation
from backprop_kit.grader.core.formula import Formula, Symbol, call, total
from backprop_kit.grader.core.site import Site

SMOOTH: tuple[Activation, ...] = ("sigmoid", "tanh")
SQUASHING: tuple[Activation, ...] = (*SMOOTH, "bipolar-sigmoid")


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


def stale_net_input(s: Site, right: Formula) -> list[Formula]:
    weights = {p.w.name: earlier(p).w for p in sources(s)}
    inputs = {p.a.name: earlier(p).a for p in feeders(s)}
    return [right.put(weights), right.put(inputs), right.put(weights | inputs)]


def dropped_minus(s: Site, right: Formula) -> list[Formula]:
    weights = [p.w for p in sources(s) if p.j]
    return [-right, right.put({w.name: call("abs", w) for w in weights})]


def other_labels(s: Site, right: Formula) -> list[Formula]:
    if s.plan.learning != "perceptron":
        return []
    return [swap(right, s.d, 2 * s.d - 1 if s.f == "step" else (s.d + 1) / 2)]


def thresholded(s: Site, u: Formula) -> list[Formula]:
    outputs = [call("step1", u), call("sign1", u), call("step1", 2 * u - 1)]
    return outputs if s.plan.learning == "adaline" else []


def tie_taken_as_right(s: Site, right: Formula) -> list[Formula]:
    """Under the rule that updates on a mistake, u = 0 is taken as right or read as an output."""
    if s.plan.learning != "perceptron" or s.convention.rule != "mistake" or s.plan.batched:
        return []
    return [right * call("positive", call("abs", s.u)), right * call("abs", s.e) / 2]


def net_input_as_output(s: Site, right: Formula) -> list[Formula]:
    """At a threshold's u = 0, an output of 0 is the tie rule's mistake and not this one."""
    return [s.u + call("not_positive", call("abs", s.u)) * right if s.f in THRESHOLDS else s.u]


def other_smooth_function(s: Site, right: Formula) -> list[Formula]:
    return [rules.activate(s, f, s.u) for f in SMOOTH] if s.f in SQUASHING else []


def other_threshold(s: Site, right: Formula) -> list[Formula]:
    return [rules.activate(s, f, s.u) for f in THRESHOLDS] if s.f in THRESHOLDS else []


def slope_at_activation(s: Site, right: Formula) -> list[Formula]:
    return [rules.slope_of(f, s.a, rules.activate(s, f, s.a)) for f in SQUASHING if f == s.f]


def other_loss(s: Site, right: Formula) -> list[Formula]:
    return [] if s.convention.loss == "cross-entropy" else [2 * right, right / 2]


def divided_by_input(s: Site, right: Formula) -> list[Formula]:
    return [swap(right, s.source, 1 / s.source)]


def other_factor(s: Site, right: Formula) -> list[Formula]:
    if s.plan.batched and not s.turn:
        return []
    return [swap(right, s.source, other) for other in (s.a, s.w)]


def neighbours_signal(s: Site, right: Formula) -> list[Formula]:
    return [right.put({s.delta.name: n.delta, s.e.name: n.e}) for n in neighbours(s)]


def neighbours_input(s: Site, right: Formula) -> list[Formula]:
    beside = neighbours(s.at(l=s.l - 1, i=s.j)) if s.j else []
    return [swap(right, s.source, n.a) for n in beside]


def update_transposed(s: Site, right: Formula) -> list[Formula]:
    if not (s.j and square(s, s.l)):
        return []
    other = s.at(i=s.j, j=s.i)
    return [swap(right.put({s.delta.name: other.delta, s.e.name: other.e}), s.source, other.source)]


def forward_transposed(s: Site, right: Formula) -> list[Formula]:
    if not square(s, s.l):
        return []
    return [right.put({p.w.name: p.at(i=p.j, j=p.i).w for p in sources(s) if p.j})]


def back_transposed(s: Site, right: Formula) -> list[Formula]:
    if not square(s, s.l + 1):
        return []
    return [total(rules.weight_back(s.at(i=k.i), s.i) * k.delta for _, k in paths(s))]


def negated(s: Site, right: Formula) -> list[Formula]:
    return [-right]


def fed_net_inputs(s: Site, right: Formula) -> list[Formula]:
    return [right.put({p.a.name: p.u for p in feeders(s)})]


def slopes_of_outputs(s: Site, right: Formula) -> list[Formula]:
    """An output's value, put into this layer's formula for the slope or into the output's own."""
    outputs = [] if s.is_output else [s.at(l=s.plan.depth, i=k) for k in s.plan.neurons(-1)]
    return [
        rules.slope_of(f, y.u, y.a)
        for y in outputs
        for f in dict.fromkeys([s.f, y.f if y.f in SMOOTH else s.f])
    ]

"""The formulas of backpropagation, found by letting SymPy differentiate the loss.

Only the activations and the losses are written here: no slope and no delta. The chain rule is
taken one layer at a time with the next layer's deltas left as symbols, which keeps it small.
"""

from collections.abc import Mapping, Sequence

import sympy
from sympy import Expr, Symbol, exp, log


def symbol(name: str) -> Symbol:
    """The real quantity of this name, such as u2_1 or w2_1_2 (layer, neuron, source)."""
    return Symbol(name, real=True)


def activations(f: str, us: Sequence[Expr]) -> list[Expr]:
    """The activations of one layer, from its net inputs."""
    match f:
        case "sigmoid":
            return [1 / (1 + exp(-u)) for u in us]
        case "tanh":
            return [(exp(u) - exp(-u)) / (exp(u) + exp(-u)) for u in us]
        case "bipolar-sigmoid":
            return [2 / (1 + exp(-u)) - 1 for u in us]
        case "linear":
            return list(us)
        case "relu":
            return [sympy.Piecewise((u, u > 0), (0, True)) for u in us]
        case "softmax":
            return [exp(u) / sum(map(exp, us)) for u in us]
    raise ValueError(f"{f} has no derivative to train by")


def slope(f: str, u: Symbol) -> Expr:
    """f′(u), for an activation that acts on each neuron alone."""
    return activations(f, [u])[0].diff(u)


def loss(kind: str, f: str, ys: Sequence[Expr], ds: Sequence[Expr]) -> Expr:
    """J of one pattern, for an output layer with the activation f."""
    pairs = list(zip(ys, ds, strict=True))
    squares = sum((d - y) ** 2 for y, d in pairs)
    match kind, f:
        case "half-sse", _:
            return squares / 2
        case "sse", _:
            return squares
        case "mse", _:
            return squares / len(pairs)
        case "cross-entropy", "softmax":
            return -sum(d * log(y) for y, d in pairs)
        case "cross-entropy", "sigmoid":
            return -sum(d * log(y) + (1 - d) * log(1 - y) for y, d in pairs)
    raise ValueError(f"there is no {kind} loss for a {f} output")


def derive(sizes: Sequence[int], fs: Sequence[str], kind: str = "half-sse") -> dict[str, Expr]:
    """Every quantity of one step by name, each in terms of the givens and of those before it.

    The givens are x1…, d1…, rate and the weights w2_1_2, where source 0 is the bias. The results
    are u2_1, a2_1, J, slope2_1 = f′(u), back2_1 = −∂J/∂a, delta2_1 = −∂J/∂u, grad2_1_2 = ∂J/∂w
    and the change dw2_1_2.
    """
    L = len(fs)
    steps: dict[str, Expr] = {}

    def layer(letter: str, l: int) -> list[Symbol]:
        stem = "x" if l == 0 else f"{letter}{l}_"
        return [symbol(f"{stem}{i}") for i in range(1, sizes[l] + 1)]

    for l, f in enumerate(fs, 1):
        sources = [1, *layer("a", l - 1)]
        for i, u in enumerate(layer("u", l), 1):
            steps[u.name] = sum(symbol(f"w{l}_{i}_{j}") * a for j, a in enumerate(sources))
        steps |= zip(map(str, layer("a", l)), activations(f, layer("u", l)), strict=True)

    targets = [symbol(f"d{i}") for i in range(1, sizes[L] + 1)]
    steps["J"] = loss(kind, fs[-1], layer("a", L), targets)

    # `local_loss` changes as J does when layer l moves: first J itself, then −Σ δ(l+1) u(l+1).
    local_loss = steps["J"]
    for l in range(L, 0, -1):
        for i, (u, a) in enumerate(zip(layer("u", l), layer("a", l), strict=True), 1):
            steps[f"slope{l}_{i}"] = steps[a.name].diff(u)
            steps[f"back{l}_{i}"] = -local_loss.diff(a)
        local_loss = local_loss.xreplace({a: steps[a.name] for a in layer("a", l)})
        pairs = list(zip(layer("delta", l), layer("u", l), strict=True))
        steps |= {delta.name: -local_loss.diff(u) for delta, u in pairs}
        terms = [-delta * steps[u.name] for delta, u in pairs]
        local_loss = sympy.Add(*terms)
        for i, term in enumerate(terms, 1):  # a weight stands only in its own neuron's term
            for j in range(sizes[l - 1] + 1):
                steps[f"grad{l}_{i}_{j}"] = term.diff(symbol(f"w{l}_{i}_{j}"))
                steps[f"dw{l}_{i}_{j}"] = -symbol("rate") * symbol(f"grad{l}_{i}_{j}")
    return steps


def evaluate(steps: Mapping[str, Expr], givens: Mapping[str, float]) -> dict[str, float]:
    """The value of each derived quantity."""
    known = {symbol(name): sympy.Float(value) for name, value in givens.items()}
    for name, formula in steps.items():
        known[symbol(name)] = sympy.Float(formula.xreplace(known))
    return {name: float(known[symbol(name)]) for name in steps}

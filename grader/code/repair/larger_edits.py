"""Edits that bring something new into an expression, in rounds from the likeliest."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np

from backprop_kit.grader.code.repair.routines import IT
from backprop_kit.grader.code.repair.small_edits import Swaps, called, is_like, small_edits, text
from backprop_kit.grader.code.repair.spot import Spot
from backprop_kit.grader.code.repair.vocabulary import (
    BUT,
    COPY,
    FLOATS,
    NP,
    SIGMOID,
    SLOPES,
    TANH,
    Scope,
    Term,
    is_whole,
    shape_of,
)

_FUNCTIONS = (
    *(f"{NP}.{name}({{0}})" for name in ("exp", "log", "sqrt", "abs", "sign", "square")),
    *(SIGMOID, TANH, f"{NP}.maximum({{0}}, 0)"),
    *("1 / {0}", "({0} != 0) * 1", "2 * {0} - 1", "({0} + 1) / 2"),
    *(f"{NP}.where({{0}} >= 0, 1, {low})" for low in (0, -1)),
    *SLOPES,
)
_GUARDS = (f"{NP}.clip({IT}, -40, 40)", f"{NP}.clip({IT}, 1e-12, 1 - 1e-12)", f"{IT} + 1e-8")
_RESHAPINGS = ("reshape(-1, 1)", "reshape(1, -1)", "ravel()", "sum()", "mean()")
_CUTS = ("1:", ":-1", ":, 1:", ":, :-1")  # which leave out the biases
_RANGES = ("{0}", "1, {0}", "{0} - 1, -1, -1", "{0} - 1, 0, -1", "{0} - 2, -1, -1")
_ALONG = [f"axis={axis}{keep}" for axis in (0, -1) for keep in ("", ", keepdims=True")]


def _texts(terms: Sequence[Term]) -> list[str]:
    return [term.text for term in terms]


def _first(spot: Spot) -> Swaps:
    """One token, or something that the student has at hand and never uses."""
    yield from small_edits(spot.place, spot.value, spot.scope)
    forgotten = [
        term for term in spot.scope.fitting(spot.shape, spot.scope.names) if term.forgotten
    ]
    yield from spot.plus(0.5, _texts(forgotten))
    yield from spot.times(0.5, _texts(forgotten))
    yield from spot.times(0.7, ["-1"])
    yield from spot.times(0.8, _texts(forgotten), "/")
    is_kept = (
        isinstance(spot.place.owner, ast.stmt | ast.Tuple) or called(spot.place.owner) == "append"
    )
    if is_kept and isinstance(spot.value, list | dict | np.ndarray):
        yield from ((0.7, f"{COPY}({IT})"), (0.8, f"{FLOATS}({IT})"))


def _second(spot: Spot) -> Swaps:
    """One more factor, term or function, or another shape."""
    scope, node = spot.scope, spot.place.node
    fitting = _texts([t for t in scope.fitting(spot.shape, scope.names) if not is_whole(t.value)])
    yield from spot.times(1.1, ["2", *scope.sizes(4)], "/*")
    yield from spot.times(1.2, fitting)
    yield from spot.plus(1.3, [*fitting, "1"])
    if spot.is_quantity and (forgotten := scope.forgotten_coefficients()):
        yield from spot.times(1.2, forgotten)
        yield from spot.plus(1.2, _scaled(forgotten, _weights(spot)))
    if spot.takes_factors and not isinstance(node, ast.Name | ast.Constant):
        yield from spot.times(1.25, list(scope.usual_slopes(spot.shape)))
        phrases = scope.alike(spot.shape, scope.phrases)
        yield from spot.times(1.3, [term.text for term in phrases if re.search(r"\w\(", term.text)])
    if spot.is_quantity:
        yield from ((1.3, call) for call in scope.calls(IT))
    if is_whole(spot.value):
        yield from ((1.3, size) for size in scope.sizes(4))
    if isinstance(spot.place.owner, ast.Call) and called(spot.place.owner) in ("exp", "log"):
        yield from ((1.4, guard) for guard in _GUARDS)
        yield from ((1.4, f"{IT} - {NP}.max({IT}, {along})") for along in _ALONG[1::2])
    if spot.shape and (spot.misshapen or not spot.is_inner):
        yield from ((1.4, f"{IT}.{method}") for method in _RESHAPINGS)
        yield from ((1.4, f"{IT}.{f}({along})") for f in ("sum", "mean") for along in _ALONG)
    if spot.shape and spot.misshapen:
        yield from ((1.4, f"{IT}[{cut}]") for cut in _CUTS)
    if spot.is_quantity and not spot.shape and isinstance(node, ast.Name | ast.Attribute):
        yield from (
            (1.4, f"{IT} ** {t.text}")
            for t in scope.names
            if is_whole(t.value) and not is_whole(spot.value)
        )
    yield from _renamed(spot)
    yield from ((1.3, part) for part in _parts(node))
    if isinstance(node, ast.Constant) and isinstance(spot.place.owner, ast.Assign):
        yield from ((1.1, term.text) for term in scope.alike((), scope.entries))
    if not isinstance(node, ast.Name | ast.Attribute):
        yield from ((1.5, term.text) for term in scope.names if _could_stand(spot, term))
    if spot.value is None or isinstance(spot.value, list):
        lists = "|".join(
            t.text for t in scope.names if isinstance(t.value, list) and t.text.isidentifier()
        )
        yield 1.5, re.sub(rf"\b({lists or IT})\b", rf"{NP}.array(\1)", spot.place.source)


def _third(spot: Spot) -> Swaps:
    """A slope, a penalty or a usual function; or an entry of a list."""
    scope, node = spot.scope, spot.place.node
    others = scope.phrases + scope.entries
    if not isinstance(node, ast.Constant) or spot.is_quantity:
        yield from ((2.2, term.text) for term in others if _could_stand(spot, term))
    if spot.place.field == "iter":
        for size in [
            *scope.sizes(4),
            *(f"len({t.text})" for t in scope.phrases if shape_of(t.value)),
        ]:
            yield from ((2.3, f"range({bounds.format(size)})") for bounds in _RANGES)
    if isinstance(spot.value, list):
        yield from ((2.1, f"{IT}[1:]"), (2.1, f"{IT}[:-1]"))
        yield from ((2.3, f"[{t.text}] + {IT}") for t in scope.names if shape_of(t.value))
    if not spot.is_quantity:
        return
    named, items = scope.alike(spot.shape, scope.names), scope.alike(spot.shape, others)
    scalars = _texts(scope.scalars)
    yield from ((2.1, function.format(IT)) for function in _FUNCTIONS)
    yield from spot.times(2.1, _texts(items))
    yield from spot.plus(2.2, _texts(items))
    yield from spot.times(2.2, list(scope.slopes(named)))
    yield from spot.times(2.3, scope.coefficients())
    yield from spot.times(2.3, [f"{n} {sign} 2" for n in scope.sizes(2) for sign in "*/"], "*/")
    counts = [term.text for term in scope.names if is_whole(term.value)]
    shortfalls = (f"1 - {a} ** {n}" for a, n in product(scalars, ["1", *counts]))
    yield from spot.times(2.4, [*_texts(scope.fitting(spot.shape, scope.names)), *shortfalls], "/")
    yield from spot.plus(2.3, _scaled(scalars, _texts(named)))
    yield from ((2.4, f"{IT} / {IT}.sum({along})") for along in _ALONG[1::2] if spot.shape)
    if isinstance(node, ast.BinOp | ast.Call):
        own = [term for term in named + items if term.text.strip("()") in spot.place.source]
        yield from ((2.3, slope) for slope in scope.slopes(named + own))
        yield from ((2.3, f.format(term.text)) for term in own for f in (SIGMOID, TANH))
        for rest in _without_factors(node):
            yield from ((2.4, f"{rest} * {slope}") for slope in scope.slopes(own))
        yield from (
            (2.4, call)
            for t in scope.names
            if t.text in spot.place.source
            for call in scope.calls(t.text)
        )
    yield from spot.plus(2.4, _complements(spot))
    if spot.shape:
        labels = [
            t.text
            for t in scope.names
            if np.asarray(t.value if shape_of(t.value) is not None else 0.0).dtype.kind == "i"
        ]
        yield from spot.plus(2.3, [f"{NP}.eye({IT}.shape[-1])[{label}]" for label in labels])
        yield from ((2.4, f"{BUT}({IT}, {NP}.s_[{cut}])") for cut in _CUTS)


def _fourth(spot: Spot) -> Swaps:
    """Something made of two or three parts."""
    scope = spot.scope
    if not spot.is_quantity:
        return
    named, entries = scope.alike(spot.shape, scope.names), scope.alike(spot.shape, scope.entries)
    scalars = _texts(scope.scalars)
    yield from spot.times(3.1, list(scope.slopes(entries)))
    yield from spot.plus(3.2, _scaled(scalars, _texts(entries)))
    yield from spot.plus(3.3, _scaled([*scalars, *scope.coefficients()], _weights(spot)))
    if not spot.is_inner:
        arrays = [term.text for term in scope.names if shape_of(term.value)]
        yield from spot.plus(3.4, [call for array in arrays for call in scope.calls(array)])
    terms = scope.names + scope.entries
    matrices = [term.text for term in terms if len(shape_of(term.value) or ()) == 2]
    if spot.shape and not isinstance(spot.place.node, ast.BinOp):
        for matrix, turn in product(matrices, ("", ".T")):
            yield from ((3.4, f"{IT} @ {matrix}{turn}"), (3.4, f"{matrix}{turn} @ {IT}"))
    if isinstance(spot.place.node, ast.Name | ast.Subscript | ast.Attribute):
        yield from ((3.5, f"{a} - {b}") for a, b in product(_texts(named), repeat=2) if a != b)
        yield from ((3.5, call) for term in named + entries for call in scope.calls(term.text))


ROUNDS: list[Callable[[Spot], Swaps]] = [_first, _second, _third, _fourth]


def _scaled(coefficients: Sequence[str], terms: Sequence[str]) -> list[str]:
    return [f"{a} * {b}" for a, b in product(coefficients, terms)]


def _could_stand(spot: Spot, term: Term) -> bool:
    if spot.value is None or spot.misshapen:
        return spot.value is None or is_like(spot.value, term.value)
    is_constant = isinstance(spot.place.node, ast.Constant)
    return is_like(spot.value, term.value) and (
        shape_of(term.value) == shape_of(spot.value)
        and (is_constant or is_whole(term.value) == is_whole(spot.value))
    )


def _parts(node: ast.expr) -> Iterator[str]:
    """What is left when more than one thing is taken away."""
    if isinstance(node, ast.BinOp | ast.Call):
        kinds = ast.BinOp | ast.Call | ast.Subscript | ast.Name
        yield from (text(part) for part in ast.walk(node) if isinstance(part, kinds))
        yield from _without_factors(node)


def _factors(node: ast.expr) -> list[str]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return _factors(node.left) + _factors(node.right)
    return [text(node)]


def _without_factors(node: ast.expr) -> Iterator[str]:
    """A product without two neighbours, such as `a * (1 - a)`, or without one."""
    factors = _factors(node)
    for count in (2, 1):
        for n in range(len(factors) - count + 1):
            if rest := factors[:n] + factors[n + count :]:
                yield " * ".join(rest)


def _renamed(spot: Spot) -> Swaps:
    """Something else for each use of a variable or an entry that is used more than once."""
    kinds, source = ast.Name | ast.Subscript | ast.Attribute, spot.place.source
    if not isinstance(spot.place.node, ast.BinOp | ast.Call) or spot.is_inner:
        return
    uses = [ast.unparse(node) for node in ast.walk(spot.place.node) if isinstance(node, kinds)]
    for old in dict.fromkeys(use for use in uses if uses.count(use) > 1):
        if (shape := shape_of(spot.scope.value(old))) is not None:
            terms = spot.scope.names + (spot.scope.entries if "[" in old else [])
            others = [term.text for term in terms if shape_of(term.value) == shape]
            pieces = re.split(rf"(?<![\w.]){re.escape(old)}(?!\w)", source)
            for new in [*others, *spot.scope.calls(old), SIGMOID.format(old), TANH.format(old)]:
                yield 1.2, new.join(pieces)


def _complements(spot: Spot) -> list[str]:
    """The other half of a cross-entropy: the same, with 1 − x for each quantity x."""

    def turned(found: re.Match[str]) -> str:
        value = spot.scope.value(found[0])
        is_count = is_whole(value) and found[0] in spot.scope.sizes(4)
        return found[0] if shape_of(value) is None or is_count else f"(1 - {found[0]})"

    if "log" not in spot.place.source:
        return []
    return [
        "(" + re.sub(r"(?<![\w.])[A-Za-z_][\w.]*(?:\[[^][]*\])*", turned, spot.place.source) + ")"
    ]


def _weights(spot: Spot) -> list[str]:
    """What a coefficient may multiply, in a term that is missing here."""
    scope = spot.scope
    named = _texts(scope.alike(spot.shape, scope.names))
    entries = [t for t in _texts(scope.alike(spot.shape, scope.entries)) if re.search("[wWvV]", t)]
    return [*named, *entries[:8], *(() if spot.shape else _penalties(scope))]


def _penalties(scope: Scope) -> Iterator[str]:
    """Sums of squared weights, whole and halved."""
    matrices = [term.text for term in scope.names if len(shape_of(term.value) or ()) == 2]
    lists = [term.text for term in scope.names if isinstance(term.value, list)]
    weights = [name for name in matrices if "w" in name.lower()]
    lists = [name for name in lists if "w" in name.lower()] or lists
    for group in [
        *(f"[{name}]" for name in weights or matrices),
        f"[{', '.join(weights)}]",
        *lists,
    ]:
        total = f"sum({NP}.sum({NP}.square(each)) for each in {group})"
        yield from (total, f"{total} / 2")

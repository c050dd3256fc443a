"""Edits that change one token of an expression, or rearrange it. Each has its cost."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations, product
from typing import Any

import numpy as np

from backprop_kit.grader.code.repair.routines import IT, Place, unparsed
from backprop_kit.grader.code.repair.vocabulary import NP, Scope, is_whole, shape_of

Swaps = Iterator[tuple[float, str]]

SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.MatMult: "@"}
SIGNS |= {ast.Pow: "**", ast.FloorDiv: "//", ast.BitXor: "^", ast.Mod: "%"}
_MEANT = {"+": "- *", "-": "+", "*": "/ + ** -", "/": "* //", "**": "*", "//": "/", "^": "**"}
_PRODUCTS = ("dot", "matmul", "outer", "multiply", "inner")
_REDUCTIONS = ("sum", "mean", "max", "min", "argmax", "argmin", "amax", "average", "norm", "std")
_SLICES = ("slice(None)", "slice(1, None)", "slice(-1)", "slice(None, None, -1)", "0", "-1")
_CONFUSED = [
    ("sum", "mean", "max"),
    ("max", "min", "maximum", "minimum", "argmax"),
    ("argmax", "argmin"),
    ("exp", "log", "tanh"),
    ("log", "log2", "log10"),
    ("sqrt", "square", "abs"),
    ("zeros", "ones"),
    ("zeros_like", "ones_like"),
    ("any", "all"),
    ("hstack", "vstack"),
    ("floor", "ceil"),
    ("add", "subtract"),
]


def text(node: ast.AST) -> str:
    plain = isinstance(node, ast.Name | ast.Starred | ast.Slice)
    return ast.unparse(node) if plain else f"({ast.unparse(node)})"


def called(node: ast.AST) -> str:
    """The last name of what a call calls."""
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def is_index(place: Place | None) -> bool:
    while place and isinstance(place.node, ast.expr):
        if place.field == "slice" or isinstance(place.owner, ast.keyword):
            return True
        if called(place.owner) in ("range", "reshape", "zeros", "ones", "insert"):
            return True
        place = place.above
    return False


def small_edits(place: Place, value: Any, scope: Scope) -> Swaps:
    match node := place.node:
        case ast.Name() | ast.Attribute():
            yield from _other_names(node, value, scope)
        case ast.Constant():
            yield from _other_constants(value, scope, isinstance(place.owner, ast.Compare))
        case ast.UnaryOp(_, operand):
            yield 0.1, text(operand)
        case ast.BinOp():
            yield from _other_operations(node)
        case ast.BoolOp(operator, values):
            yield (
                0.3,
                (" or " if isinstance(operator, ast.And) else " and ").join(map(text, values)),
            )
            yield from ((0.4, text(part)) for part in values)
        case ast.Compare(left, [_], [right]):
            signs = (">=", ">", "<=", "<", "==", "!=")
            yield from ((0.2, f"{text(left)} {sign} {text(right)}") for sign in signs)
        case ast.IfExp(test, body, orelse):
            yield 0.3, f"{text(orelse)} if {text(test)} else {text(body)}"
            yield from ((0.5, text(part)) for part in (body, orelse))
        case ast.Call():
            yield from _other_calls(node, scope)
        case ast.Slice():
            own = (unparsed(other) for other in scope.wording.nodes if isinstance(other, ast.Slice))
            yield from ((0.35, cut) for cut in (*own, *_SLICES))
            yield from ((0.4, f"{NP}.arange({size})") for size in scope.sizes(2))
        case ast.Subscript():
            yield from _other_entries(node)
        case ast.Tuple(items) | ast.List(items) if len(items) < 6:
            form = "({},)" if isinstance(node, ast.Tuple) else "[{}]"
            yield from ((0.4, form.format(", ".join(order))) for order in _swapped(items))
    if place.field == "iter":
        yield from ((0.5, t.text) for t in scope.names if isinstance(t.value, list | dict))
    if operands := _multiplied(node, scope):
        yield from _other_products(*operands)
    if is_whole(value):
        yield from ((0.35, f"{IT} + 1"), (0.35, f"{IT} - 1"))
        if is_index(place):
            yield 0.5, f"-{IT}"
    elif isinstance(value, np.ndarray) and value.ndim > 1:
        yield 0.4, f"{IT}.T"
    elif isinstance(value, bool | np.bool_):
        yield 0.6, f"not {IT}"
    elif isinstance(value, list | range) or place.field == "iter":
        yield 0.5, f"list({IT})[::-1]"


def is_operand(place: Place) -> bool:
    """Whether another shape here would mostly give the result another shape, or raise."""
    return isinstance(place.owner, ast.BinOp | ast.Return) or called(place.owner) in _PRODUCTS


def is_like(one: Any, other: Any) -> bool:
    """Whether a learner might take one for the other."""
    if shape_of(one) is None or shape_of(other) is None:
        sequences = all(isinstance(v, list | tuple | np.ndarray) for v in (one, other))
        return sequences or type(one) is type(other)
    return bool(shape_of(one)) == bool(shape_of(other))


def _other_names(node: ast.Name | ast.Attribute, value: Any, scope: Scope) -> Swaps:
    if isinstance(node, ast.Attribute):
        yield 0.2 if node.attr == "T" else 0.8, text(node.value)
        if node.attr == "size":
            yield from ((0.3, f"{text(node.value)}.shape[{n}]") for n in (0, -1))
    for term in scope.names:
        if value is None or is_like(value, term.value):
            yield 0.15 if term.forgotten else 0.3, term.text


def _other_constants(value: Any, scope: Scope, is_threshold: bool) -> Swaps:
    if isinstance(value, bool):
        return
    if isinstance(value, str):
        keys = (key for term in scope.names if isinstance(term.value, dict) for key in term.value)
        others = [*scope.wording.strings, *keys, "sigmoid", "tanh", "linear", "relu"]
        yield from ((0.3, repr(other)) for other in others if isinstance(other, str))
        if "->" in value:  # the subscripts of einsum
            pairs = re.finditer(r"(?=(\w)(\w))", value)
            turned = (value[: p.start()] + p[2] + p[1] + value[p.start() + 2 :] for p in pairs)
            yield from ((0.3, repr(other)) for other in turned)
    elif isinstance(value, int | float):
        numbers = [0, 1, -1, 2, -value, value * 2]
        if isinstance(value, float) or is_threshold:
            numbers += [0.5, value / 2, value * 10, value / 10, 1e-8, 1e-12]
        yield from ((0.3, f"({number})") for number in numbers)
        yield from ((0.5, term.text) for term in scope.names if shape_of(term.value) == ())


def _other_operations(node: ast.BinOp) -> Swaps:
    left, right, sign = text(node.left), text(node.right), SIGNS.get(type(node.op), "+")
    for n, other in enumerate(_MEANT.get(sign, "").split()):
        yield 0.4 if n else 0.1, f"{left} {other} {right}"
    if sign != "*":
        yield 0.1, f"{right} {sign} {left}"
    yield from ((0.25, left), (0.25, right))
    # Brackets in the wrong place:
    for inner, is_left in ((node.left, True), (node.right, False)):
        if isinstance(inner, ast.BinOp):
            a, b, own = text(inner.left), text(inner.right), SIGNS.get(type(inner.op), "+")
            yield (
                0.4,
                f"{a} {own} ({b} {sign} {right})" if is_left else f"({left} {sign} {a}) {own} {b}",
            )
            if is_left:
                yield 0.5, f"({a} {sign} {right}) {own} {b}"
        elif isinstance(inner, ast.Call) and inner.args:
            first, *rest = map(text, inner.args)
            moved = f"{first} {sign} {right}" if is_left else f"{left} {sign} {first}"
            yield 0.4, _call(inner, [moved, *rest])


def _call(node: ast.Call, arguments: Sequence[str], function: str = "", **changed: object) -> str:
    """A call with other arguments. A keyword that is set to None is left out."""
    keywords = {k.arg: text(k.value) for k in node.keywords if k.arg} | changed
    named = (f"{name}={value}" for name, value in keywords.items() if value is not None)
    return f"{function or text(node.func)}({', '.join([*arguments, *named])})"


def _swapped(nodes: Sequence[ast.expr]) -> Iterator[list[str]]:
    texts = list(map(text, nodes))
    for a, b in combinations(range(len(texts)), 2):
        order = texts.copy()
        order[a], order[b] = order[b], order[a]
        yield order


def _other_calls(node: ast.Call, scope: Scope) -> Swaps:
    name, arguments = called(node), list(map(text, node.args))
    receiver = getattr(node.func, "value", None)
    is_method = receiver is not None and isinstance(scope.value(text(receiver)), np.ndarray | list)
    operands = [text(receiver), *arguments] if receiver and is_method else arguments
    yield from ((0.35, operand) for operand in operands[:3])
    yield from ((0.3, _call(node, order)) for order in _swapped(node.args[:5]))
    for other in dict.fromkeys(n for group in _CONFUSED if name in group for n in group):
        yield 0.2, _call(node, operands, f"{NP}.{other}")
    for function, count in scope.wording.functions.items():
        if count == len(arguments):
            yield 0.3, _call(node, arguments, function)
    forgotten = [term.text for term in scope.names if term.forgotten][:4]
    for pair, n in product(permutations(forgotten, 2), range(len(arguments) - 1)):
        yield 0.5, _call(node, [*arguments[:n], *pair, *arguments[n + 2 :]])
    if len(arguments) == 1 and isinstance(inner := node.args[0], ast.Call) and inner.args:
        first, *rest = map(text, inner.args)
        yield 0.5, _call(inner, [_call(node, [first]), *rest])
    if len(arguments) == 1 and isinstance(inner := node.args[0], ast.BinOp):
        sign = SIGNS.get(type(inner.op), "+")
        yield 0.4, f"{_call(node, [text(inner.left)])} {sign} {text(inner.right)}"
        yield 0.4, f"{text(inner.left)} {sign} {_call(node, [text(inner.right)])}"
    yield from ((0.4, _call(node, arguments, "", **{k.arg: None})) for k in node.keywords if k.arg)
    if name in _REDUCTIONS and operands:
        function = f"{NP}.linalg.norm" if name == "norm" else f"{NP}.{name}"
        for axis, keep in product((0, 1, None), (None, True)):
            yield 0.3, _call(node, operands[:1], function, axis=axis, keepdims=keep)
    elif name == "range":
        yield from ((0.5, f"range({bounds})") for bounds in _other_bounds(arguments))
    elif name == "reshape" and operands:
        yield 0.3, f"{operands[0]}.T"
    elif name in ("append", "insert") and is_method:
        yield 0.4, f"{operands[0]}.insert(0, {operands[-1]})"
        yield 0.4, f"{operands[0]}.append({operands[-1]})"


def _other_bounds(bounds: list[str]) -> Iterator[str]:
    yield f"1, {bounds[0]}"
    if len(bounds) > 1:
        yield from (f"{bounds[0]}, {bounds[1]}, -1", f"{bounds[0]}, {bounds[1]}")


def _other_entries(node: ast.Subscript) -> Swaps:
    whole = text(node.value)
    yield 0.45, whole
    if isinstance(node.slice, ast.Tuple):
        yield from ((0.3, f"{whole}[{', '.join(order)}]") for order in _swapped(node.slice.elts))
    elif isinstance(node.value, ast.Subscript):
        yield 0.3, f"{text(node.value.value)}[{text(node.slice)}][{text(node.value.slice)}]"
    else:
        yield 0.6, f"{whole}[:, {text(node.slice)}]"


def _multiplied(node: ast.expr, scope: Scope) -> list[str]:
    """The two arrays of a product of any kind."""
    operands: list[ast.expr] = []
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.MatMult):
        operands = [node.left, node.right]
    elif isinstance(node, ast.Call) and called(node) in _PRODUCTS:
        operands = [getattr(node.func, "value", node.func), *node.args][-2:]
    texts = list(map(text, operands))
    return texts if len(texts) == 2 and all(shape_of(scope.value(t)) for t in texts) else []


def _other_products(a: str, b: str) -> Swaps:
    yield from ((0.2, f"{a} * {b}"), (0.2, f"{a} @ {b}"))
    for left, right in permutations((a, b)):
        yield 0.3, f"{NP}.outer({left}, {right})"
        for turns in product(("", ".T"), repeat=2):
            yield 0.45, f"{left}{turns[0]} @ {right}{turns[1]}"

"""Code whose numbers may silently differ in WebAssembly.

NumPy's usual integer has 32 bits there, and the processor never reports an overflow.
"""

import ast
import math
import sys
from collections.abc import Iterable, Iterator

from backprop_kit.grader.code.loading.statements import Statement
from backprop_kit.grader.code.messages import Failure, Shortfall

IS_NARROW = sys.platform == "wasi"
LARGE = math.isqrt(2**31)  # the product of two larger integers overflows

_ASKING = {"FloatingPointError", "RuntimeWarning", "seterrcall", "iinfo", "maxsize", "intp"}
_COUNTING = {"range", "trange", "seed", "default_rng", "RandomState", "integers", "randint"}


def at_risk(statements: Iterable[Statement]) -> Failure | None:
    """The first line that needs what is lacking, as a failure that it may have caused."""
    for s in sorted(statements, key=lambda s: (s.cell, s.node.lineno)):
        makes_integers = bool(s.mentions & {"int", "int_"})
        for node in _worked_with(s.node):
            if isinstance(node, ast.expr) and _is_risky(node, makes_integers):
                return Failure("OverflowError", "", s.cell, node.lineno, Shortfall("numbers"))
    return None


def _worked_with(node: ast.AST) -> Iterator[ast.AST]:
    """All the nodes, but for seeds and counts."""
    if not (isinstance(node, ast.Call) and _last_name(node.func) in _COUNTING):
        yield node
        for inner in ast.iter_child_nodes(node):
            yield from _worked_with(inner)


def _is_risky(node: ast.expr, makes_integers: bool) -> bool:
    match node:
        case ast.Constant(int(number)):
            return number > LARGE
        case ast.Constant(float(number)):
            return makes_integers and number > LARGE
        case ast.BinOp(ast.Constant(int(base)), ast.Pow(), ast.Constant(int(exponent))):
            return bool(base ** min(exponent, 32) > LARGE)
        case ast.BinOp(op=ast.LShift()):
            return True
    return _last_name(node) in _ASKING


def _last_name(node: ast.expr) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")

"""Run an instructor's solution so that each arithmetic operation can be seen, or changed."""

import ast
import operator
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import GeneratorType
from typing import Any, NamedTuple

import numpy as np

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.USub: operator.neg,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
# The library functions that are watched, by what they do. The operators go by the same names.
_KINDS = {
    "add": "add",
    "sub": "sub subtract",
    "mul": "mul multiply",
    "div": "truediv divide",
    "neg": "neg negative",
    "pow": "pow power square",
    "matmul": "matmul dot einsum outer inner tensordot",
    "sum": "sum fsum",
    "mean": "mean average",
    "compare": "lt le gt ge",
    "choose": "where astype int sign heaviside",
    "function": "exp log tanh cosh sqrt abs absolute minimum maximum max norm expit",
    "copy": "array asarray copy float item flatten clip",
}
KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names.split()}
_HOOKS = "_traced"
NUMERIC = (np.ndarray, np.generic, float, int)


class SourcePlace(NamedTuple):
    """Where an operation is written in the solution."""

    number: int
    literal: tuple[bool, ...]  # for each operand, whether it is a number typed there


class Watcher:
    """Is told of each operation of the solution. By itself it changes nothing."""

    def __init__(self) -> None:
        self.functions: list[str] = []  # those that are running, the outermost first
        self.call: Hashable = None  # the outermost call, as it can be known in another run
        self.restart(None)

    def restart(self, run: Hashable) -> None:
        """What follows does not depend on the calls so far."""
        self._run = run
        self._calls: Counter[Hashable] = Counter()

    def begin(self, names: Mapping[str, Any]) -> None:
        """A call from outside the solution starts, with these arguments."""
        shapes = [v.shape for v in names.values() if isinstance(v, np.ndarray)]
        like = (self._run, self.functions[0], *shapes)
        self._calls[like] += 1
        self.call = like, self._calls[like]

    def operate(
        self, place: SourcePlace, kind: str, function: Callable[..., Any], operands: Sequence[Any]
    ) -> Any:
        return function(*operands)


class TracedSolution:
    """The solution, rewritten so that its operations go through a watcher."""

    def __init__(self, source: str, filename: str) -> None:
        self._rewriter, self._filename = _Rewriter(), filename
        tree = ast.fix_missing_locations(self._rewriter.visit(ast.parse(source)))
        self._code = compile(tree, filename, "exec")

    def load(self, watcher: Watcher) -> dict[str, Any]:
        """The names that it defines."""
        hooks = _Hooks(self._rewriter, watcher)
        space = {"__name__": "solution", "__file__": self._filename, _HOOKS: hooks}
        exec(self._code, space)
        return space


class _Hooks:
    """What the rewritten solution calls."""

    def __init__(self, rewriter: "_Rewriter", watcher: Watcher) -> None:
        self._places, self._operators, self.watcher = rewriter.places, rewriter.operators, watcher

    def operator(self, n: int, *operands: Any) -> Any:
        function = self._operators[n]
        if isinstance(operands[0], NUMERIC) and isinstance(operands[-1], NUMERIC):
            kind = KIND_OF[function.__name__]
            return self.watcher.operate(self._places[n], kind, function, operands)
        return function(*operands)

    def in_place(self, n: int, target: Any, operand: Any) -> Any:
        if not isinstance(target, NUMERIC):
            return getattr(operator, f"i{self._operators[n].__name__}")(target, operand)
        if not isinstance(target, np.ndarray):
            return self.operator(n, target, operand)
        watcher, place = self.watcher, self._places[n]
        before = watcher.operate(place, "copy", np.copy, [target])
        target[...] = result = self.operator(n, before, operand)
        return watcher.operate(place, "copy", lambda _: target, [result])

    def library(self, n: int, function: Any) -> Any:
        kind = KIND_OF.get(getattr(function, "__name__", ""))
        if not kind or getattr(function, "__module__", "") == "solution":
            return function
        place, owner = self._places[n], getattr(function, "__self__", None)
        if is_method := isinstance(owner, np.ndarray | np.generic):
            name, place = function.__name__, SourcePlace(place.number, (False, *place.literal))

            def function(array: Any, *rest: Any, **named: Any) -> Any:
                return getattr(array, name)(*rest, **named)

        def watched(*args: Any, **named: Any) -> Any:
            operands = [list(a) if isinstance(a, GeneratorType) else a for a in args]
            if is_method:
                operands.insert(0, owner)
            first = operands[:1] if operands and isinstance(operands[0], str) else []  # einsum's
            return self.watcher.operate(
                place,
                kind,
                lambda *given: function(*first, *given, **named),
                operands[len(first) :],
            )

        return watched

    def chosen(self, n: int, value: Any) -> Any:
        """What a branch gives: a threshold's output has no other operation behind it."""
        if isinstance(value, np.generic | float | int):
            return self.watcher.operate(self._places[n], "branch", lambda same: same, [value])
        return value

    @contextmanager
    def inside(self, name: str, names: Mapping[str, Any]) -> Iterator[None]:
        watcher = self.watcher
        if "self" in names:  # an inherited method is graded under the name of the heir
            name = f"{type(names['self']).__name__}.{name.rpartition('.')[2]}"
        watcher.functions.append(name)
        try:
            if len(watcher.functions) == 1:
                watcher.begin(names)
            yield
        finally:
            watcher.functions.pop()


def _hook(name: str, first: int | str, *args: ast.expr) -> ast.Call:
    method = ast.Attribute(ast.Name(_HOOKS, ast.Load()), name, ast.Load())
    return ast.Call(method, [ast.Constant(first), *args], [])


def _is_literal(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self.places: list[SourcePlace] = []
        self.operators: dict[int, Callable[..., Any]] = {}
        self._classes: list[str] = []

    def _place(self, operands: Sequence[ast.expr], op: ast.AST | None = None) -> int:
        n = len(self.places)
        self.places.append(SourcePlace(n, tuple(map(_is_literal, operands))))
        if op:
            self.operators[n] = _OPERATORS[type(op)]
        return n

    def _operation(self, node: ast.expr, op: ast.AST, *operands: ast.expr) -> ast.AST:
        if type(op) not in _OPERATORS or _is_literal(node):
            return self.generic_visit(node)
        return _hook("operator", self._place(operands, op), *map(self.visit, operands))

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        return self._operation(node, node.op, node.left, node.right)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        return self._operation(node, node.op, node.operand)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if len(node.ops) > 1:
            return self.generic_visit(node)
        return self._operation(node, node.ops[0], node.left, *node.comparators)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if type(node.op) not in _OPERATORS:
            return self.generic_visit(node)
        old = ast.parse(ast.unparse(node.target), mode="eval").body
        n = self._place([old, node.value], node.op)
        return ast.Assign([node.target], _hook("in_place", n, old, self.visit(node.value)))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        n = self._place(node.args)
        self.generic_visit(node)
        node.func = _hook("library", n, node.func)
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        return _hook("chosen", self._place([node]), node)

    def _branch(self, node: ast.Return | ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if node.value and _is_literal(node.value):
            node.value = _hook("chosen", self._place([node.value]), node.value)
        return node

    visit_Return = visit_Assign = _branch

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self._classes.append(node.name)
        self.generic_visit(node)
        self._classes.pop()
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        if not any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in ast.walk(node)):
            names = ast.Call(ast.Name("locals", ast.Load()), [], [])
            inside = _hook("inside", ".".join([*self._classes, node.name]), names)
            node.body = [ast.With([ast.withitem(inside)], node.body)]
        return node

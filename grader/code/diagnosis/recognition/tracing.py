"""Run an instructor's solution so that each arithmetic operation can be seen, or changed."""

import ast
import operator
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from types import CodeType, GeneratorType
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.diagnosis.recognition.epochs import Loop, counts_epochs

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
    "ones": "ones_like",
    "copy": "array asarray copy float item flatten clip",
}
KIND_OF = {name: kind for kind, names in _KINDS.items() for name in names.split()}
_HOOKS = "_traced"
NUMERIC = (np.ndarray, np.generic, float, int)


class SourcePlace(NamedTuple):
    """Where an operation is written in the solution."""

    number: int
    literal: tuple[bool, ...]  # for each operand, whether it is a number typed there
    operator: Any = None


class Watcher:
    """Is told of each operation of the solution. By itself it changes nothing."""

    def __init__(self) -> None:
        self.functions: list[str] = []  # those that are running, the outermost first
        self.call: Hashable = None  # the outermost call, as it can be known in another run
        self.epoch = 0  # how many have begun in that call
        self.passes = 0  # of loops
        self.places: Collection[int] | None = None  # the only ones to be told of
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
        self.call, self.epoch = (like, self._calls[like]), 0

    def next_pass(self) -> None:
        self.passes += 1

    def operate(
        self, place: SourcePlace, kind: str, function: Callable[..., Any], operands: Sequence[Any]
    ) -> Any:
        return function(*operands)


class TracedSolution:
    """Rewrites the solution, or a changed one, so that its operations go through a watcher."""

    def __init__(self, filename: str) -> None:
        self._rewriter, self._filename = _Rewriter(), filename

    def compile(self, tree: ast.Module) -> CodeType:
        traced = ast.fix_missing_locations(self._rewriter.visit(tree))
        return compile(traced, self._filename, "exec")

    def load(self, code: CodeType, watcher: Watcher) -> dict[str, Any]:
        """The names that it defines."""
        hooks = _Hooks(self._rewriter.places, watcher)
        space = {"__name__": "solution", "__file__": self._filename, _HOOKS: hooks}
        exec(code, space)
        return space


class _Hooks:
    """What the rewritten solution calls."""

    def __init__(self, places: Sequence[SourcePlace], watcher: Watcher) -> None:
        self._places, self.watcher, self.next_pass = places, watcher, watcher.next_pass
        self._watched = range(len(places)) if watcher.places is None else watcher.places

    def operator(self, n: int, *operands: Any) -> Any:
        place = self._places[n]
        if (
            n in self._watched
            and isinstance(operands[0], NUMERIC)
            and isinstance(operands[-1], NUMERIC)
        ):
            kind = KIND_OF[place.operator.__name__]
            return self.watcher.operate(place, kind, place.operator, operands)
        return place.operator(*operands)

    def in_place(self, n: int, target: Any, operand: Any) -> Any:
        watcher, place = self.watcher, self._places[n]
        if not isinstance(target, NUMERIC):
            return getattr(operator, f"i{place.operator.__name__}")(target, operand)
        if not isinstance(target, np.ndarray):
            return self.operator(n, target, operand)
        before = watcher.operate(place, "copy", np.copy, [target])
        target[...] = result = self.operator(n, before, operand)
        return watcher.operate(place, "copy", lambda _: target, [result])

    def library(self, n: int, function: Any) -> Any:
        kind = n in self._watched and KIND_OF.get(getattr(function, "__name__", ""))
        if not kind or getattr(function, "__module__", "") == "solution":
            return function
        place, owner = self._places[n], getattr(function, "__self__", None)
        if not isinstance(owner, np.ndarray | np.generic):
            return partial(self._call, place, kind, function)
        if function.__name__ == "astype" and owner.dtype != bool:
            kind = "copy"
        place = SourcePlace(place.number, (False, *place.literal))
        return partial(self._call, place, kind, partial(_method, function.__name__), owner)

    def _call(
        self, place: SourcePlace, kind: str, function: Any, /, *args: Any, **named: Any
    ) -> Any:
        operands = [list(a) if isinstance(a, GeneratorType) else a for a in args]
        if operands and isinstance(operands[0], str):  # einsum's subscripts
            function = partial(function, operands.pop(0))
        return self.watcher.operate(place, kind, partial(function, **named), operands)

    def chosen(self, n: int, value: Any) -> Any:
        """What a branch gives: a threshold's output has no other operation behind it."""
        if n in self._watched and isinstance(value, np.generic | float | int):
            return self.watcher.operate(self._places[n], "branch", lambda same: same, [value])
        return value

    def enter(self, name: str, names: Mapping[str, Any]) -> None:
        if "self" in names:  # an inherited method is graded under the name of the heir
            name = f"{type(names['self']).__name__}.{name.rpartition('.')[2]}"
        self.watcher.functions.append(name)
        if len(self.watcher.functions) == 1:
            self.watcher.begin(names)

    def next_epoch(self) -> None:
        self.watcher.epoch += 1

    def leave(self) -> None:
        self.watcher.functions.pop()


def _method(name: str, array: Any, /, *args: Any, **named: Any) -> Any:
    return getattr(array, name)(*args, **named)


def _hook(name: str, *args: int | str | ast.expr) -> ast.Call:
    method = ast.Attribute(ast.Name(_HOOKS, ast.Load()), name, ast.Load())
    return ast.Call(method, [a if isinstance(a, ast.expr) else ast.Constant(a) for a in args], [])


def _is_literal(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self.places: list[SourcePlace] = []
        self._numbers: dict[object, int] = {}
        self._classes: list[str] = []

    def _place(self, node: ast.AST, operands: Sequence[ast.expr], op: ast.AST | None = None) -> int:
        """What stays of the solution keeps its number in a changed one."""
        traits = tuple(map(_is_literal, operands)), _OPERATORS.get(type(op))
        key = type(node), traits, *(getattr(node, name, None) for name in node._attributes)
        if key not in self._numbers:
            self._numbers[key] = len(self.places)
            self.places.append(SourcePlace(len(self.places), *traits))
        return self._numbers[key]

    def _operation(self, node: ast.expr, op: ast.AST, *operands: ast.expr) -> ast.AST:
        if type(op) not in _OPERATORS or _is_literal(node):
            return self.generic_visit(node)
        return _hook("operator", self._place(node, operands, op), *map(self.visit, operands))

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
        n = self._place(node, [old, node.value], node.op)
        return ast.Assign([node.target], _hook("in_place", n, old, self.visit(node.value)))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        n = self._place(node, node.args)
        self.generic_visit(node)
        node.func = _hook("library", n, node.func)
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        return _hook("chosen", self._place(node, [node]), node)

    def _branch(self, node: ast.Return | ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if node.value and _is_literal(node.value):
            node.value = _hook("chosen", self._place(node, [node.value]), node.value)
        return node

    visit_Return = visit_Assign = _branch

    def _loop(self, node: Loop) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(_hook("next_pass")))
        return node

    visit_For = visit_While = _loop

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self._classes.append(node.name)
        self.generic_visit(node)
        self._classes.pop()
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        for loop in (s for s in node.body if isinstance(s, Loop) and counts_epochs(s)):
            loop.body.insert(0, ast.Expr(_hook("next_epoch")))
        self.generic_visit(node)
        if not any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in ast.walk(node)):
            names = ast.Call(ast.Name("locals", ast.Load()), [], [])
            name = ".".join([*self._classes, node.name])
            leave: list[ast.stmt] = [ast.Expr(_hook("leave"))]
            node.body = [ast.Expr(_hook("enter", name, names)), ast.Try(node.body, [], [], leave)]
        return node

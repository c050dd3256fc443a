"""A student's loaded functions as trees, which can be edited and put back to work at once."""

import ast
import gc
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from backprop_kit.grader.code.loading.statements import CELL, Statement

IT = "__it__"  # in an edit's text, what stood there before
STEP = "__step__"  # called on each pass of a loop, so that no edit can run for ever

Definition = ast.FunctionDef | ast.Lambda


class CodeLine(NamedTuple):
    cell: int  # an index into the submission's cells
    number: int


@dataclass(eq=False)
class Place:
    """Where a statement or an expression stands in its routine."""

    routine: "Routine"
    node: Any
    owner: Any  # the node that holds it
    field: str
    index: int | None
    above: "Place | None"  # the nearest statement or expression round it

    @property
    def line(self) -> CodeLine:
        return CodeLine(self.routine.cell, self.node.lineno)

    @cached_property
    def source(self) -> str:
        return unparsed(self.node)

    @property
    def statement(self) -> "Place":
        is_whole = isinstance(self.node, ast.stmt)
        return self.above.statement if self.above and not is_whole else self

    def put(self, node: ast.AST) -> None:
        if self.index is None:
            setattr(self.owner, self.field, node)
        else:
            getattr(self.owner, self.field)[self.index] = node

    def parse(self, text: str) -> ast.AST:
        """A node to stand here. Several statements are held together by an `if True`."""
        padding = "\n" * (self.node.lineno - 1)
        if isinstance(self.node, ast.expr):
            return ast.parse(f"{padding}({self.spelt(text)})", mode="eval").body
        body = ast.parse(padding + text).body
        body = [self.node if _is_it(statement) else statement for statement in body]
        always = ast.copy_location(ast.Constant(True), self.node)
        return ast.copy_location(ast.If(always, body, []), self.node)

    def spelt(self, text: str) -> str:
        return text.replace(IT, f"({self.source})")


def unparsed(node: ast.AST) -> str:
    """Text that means the same outside square brackets too."""
    if isinstance(node, ast.Slice):
        bounds = (ast.unparse(b) if b else "None" for b in (node.lower, node.upper, node.step))
        return f"slice({', '.join(bounds)})"
    return ast.unparse(node)


def holds_itself(statement: str, value: str) -> bool:
    """Whether a statement might put a list into itself. NumPy would unfold that without end."""
    receiver = re.match(r"([\w.]+)(?:\[|\.(?:append|insert)\()", statement)
    return bool(receiver and re.fullmatch(rf"\(*{receiver[1]}(\[.*\])?\)*", value))


def _is_it(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and getattr(statement.value, "id", "") == IT


Changes = Sequence[tuple[Place, str]]
Codes = dict["Routine", CodeType]


class Edit(NamedTuple):
    """New text for some places, and the lines that it shows to be at fault."""

    cost: float  # the lower, the likelier that it undoes what a learner did
    changes: Changes
    lines: tuple[CodeLine, ...]

    @classmethod
    def of(cls, cost: float, place: Place, text: str) -> "Edit":
        return cls(cost, ((place, text),), (place.line,))


class Routine:
    """A function, method or lambda that stands in no other, with all that it defines."""

    def __init__(self, node: Definition, cell: int, owner: ast.ClassDef | None) -> None:
        self.node, self.cell, self.owner = node, cell, owner
        self.name = getattr(node, "name", "<lambda>")
        self.title = f"{owner.name}.{self.name}" if owner else self.name
        self.functions: list[FunctionType] = []  # those that were made from it

    @cached_property
    def work_of_compiling(self) -> float:
        return 120 + 2.5 * sum(1 for _ in ast.walk(self.node))

    @cached_property
    def lines(self) -> set[CodeLine]:
        numbers = range(self.node.lineno, (self.node.end_lineno or 0) + 1)
        return {CodeLine(self.cell, number) for number in numbers}

    @property
    def is_plain(self) -> bool:
        """Whether it seems to work on single numbers, which is quicker for each line."""
        source = ast.unparse(self.node)
        return source.count("[") > 2 and not re.search(r"np\.(?!array|zeros)|@|\.T\b|\.dot", source)

    def compile(self) -> CodeType:
        """Its code as the tree now stands, with each loop counting its steps."""
        loops = list(loops_in(self.node))
        for loop in loops:
            loop.body.insert(0, _step(loop.lineno))
        try:
            return self.compile_plainly()
        finally:
            for loop in loops:
                del loop.body[0]

    def compile_plainly(self) -> CodeType:
        """A method is compiled within its class, for the sake of `super()`."""
        top: ast.stmt = self.node  # type: ignore[assignment]
        if isinstance(self.node, ast.Lambda):
            top = ast.copy_location(ast.Expr(self.node), self.node)
        if self.owner:
            shell = ast.copy_location(ast.parse(f"class {self.owner.name}: 0").body[0], self.owner)
            shell.body, top = [top], shell  # type: ignore[attr-defined]
        code: CodeType = compile(ast.Module([top], []), f"{CELL}{self.cell}", "exec")
        for _ in range(2 if self.owner else 1):
            code = [const for const in code.co_consts if isinstance(const, CodeType)][-1]
        return code

    def install(self, code: CodeType) -> None:
        for function in self.functions:
            if code.co_freevars == function.__code__.co_freevars:  # an edit may drop `super()`
                function.__code__ = code

    def places(self) -> list[Place]:
        """Its statements and the expressions that they read, each before its own parts."""
        return list(self._places(self.node, None, ["body"]))

    def _places(self, owner: Any, above: Place | None, fields: Iterable[str]) -> Iterator[Place]:
        for field in fields:
            value = getattr(owner, field, None)
            for index, node in enumerate(value) if isinstance(value, list) else [(None, value)]:
                if not isinstance(node, ast.AST) or _is_idle(node):
                    continue
                place = Place(self, node, owner, field, index, above)
                is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
                counts = isinstance(node, ast.stmt | ast.expr) and is_read
                if counts:
                    yield place
                yield from self._places(node, place if counts else above, node._fields)


def loops_in(node: ast.AST) -> Iterator[ast.For | ast.While]:
    if isinstance(node, ast.For | ast.While):
        yield node
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        if isinstance(block := getattr(node, field, None), list):
            for statement in block:
                yield from loops_in(statement)


@cache
def _step(line: int) -> ast.stmt:
    return ast.parse("\n" * (line - 1) + f"{STEP}()").body[0]


def _is_idle(node: ast.AST) -> bool:
    """Whether this has no bearing on a right result."""
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return True
    return isinstance(node, ast.arguments | ast.Raise | ast.FormattedValue | ast.pattern)


@contextmanager
def _changed(changes: Changes) -> Iterator[None]:
    try:
        for place, text in changes:
            place.put(place.parse(text))
        yield
    finally:
        for place, _ in changes:
            place.put(place.node)


def compile_with(changes: Changes) -> Codes:
    """The code of the routines that these change. SyntaxError if that is no Python."""
    with _changed(changes):
        return {routine: routine.compile() for routine in {place.routine for place, _ in changes}}


@contextmanager
def installed(codes: Codes) -> Iterator[None]:
    """Let the student's functions run other code for a while."""
    before = {routine: routine.functions[0].__code__ for routine in codes}
    try:
        for routine, code in codes.items():
            routine.install(code)
        yield
    finally:
        for routine, code in before.items():
            routine.install(code)


@contextmanager
def kept(changes: Changes) -> Iterator[None]:
    """Change the trees too, so that further edits add to these."""
    with installed(compile_with(changes)), _changed(changes):
        yield


def find_routines(statements: Iterable[Statement]) -> list[Routine]:
    """The routines that have been defined, wherever a class, table or decorator keeps them."""
    made: dict[tuple[str, CodeType], list[FunctionType]] = defaultdict(list)
    for function in gc.get_objects():
        if type(function) is FunctionType and function.__code__.co_filename.startswith(CELL):
            made[function.__code__.co_filename, _plain(function.__code__)].append(function)
    routines = [r for s in statements for r in _routines_in(s.node, s.cell, None)]
    for routine in routines:
        code = routine.compile_plainly()
        routine.functions = made[code.co_filename, _plain(code)]
    return [routine for routine in routines if routine.functions]


def _plain(code: CodeType) -> CodeType:
    """Code as far as it tells which definition it came from."""
    return code.replace(co_flags=0, co_consts=(), co_qualname="")


def _routines_in(node: ast.AST, cell: int, owner: ast.ClassDef | None) -> Iterator[Routine]:
    if isinstance(node, Definition):
        yield Routine(node, cell, owner)
        return
    for child in ast.iter_child_nodes(node):
        yield from _routines_in(child, cell, node if isinstance(node, ast.ClassDef) else owner)

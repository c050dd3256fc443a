"""Turn an instructor's scenario into a script that an exception does not end."""

import ast
import marshal
from collections.abc import Collection
from functools import lru_cache
from importlib.util import MAGIC_NUMBER
from types import CodeType
from typing import NamedTuple

from backprop_kit.grader.code.loading.program import StudentProgram, needs
from backprop_kit.grader.code.loading.statements import names_read, statement

PLAY = "__play__"  # the name under which a script finds the play that runs it

# Where a play is: for each statement that it is inside, the number and how often that has begun.
Place = tuple[int, ...]


class StepVariables(NamedTuple):
    """The variables of one statement of the scenario, each after the name of its function."""

    reads: frozenset[str]
    binds: frozenset[str]


class ScenarioScript(NamedTuple):
    """All that a child is told of a scenario."""

    code: bytes  # as the grader's Python compiled it, after that Python's magic number
    steps: tuple[StepVariables, ...]
    words: frozenset[str]  # the attributes and texts in it, by which it may ask for something
    graded: tuple[str, ...]
    seed: int = 0
    is_chancy: bool = False  # it or the solution may draw from the global generators
    yields: tuple[tuple[Place, str], ...] = ()  # as they come when the solution is played
    source: str = ""  # the same code, for a sandbox that has another Python

    def compiled(self) -> CodeType:
        return _compiled(self.code, self.source)


@lru_cache(maxsize=4)
def _compiled(code: bytes, source: str) -> CodeType:
    if not code.startswith(MAGIC_NUMBER):
        return compile(source, "probes.py", "exec")
    loaded: CodeType = marshal.loads(code.removeprefix(MAGIC_NUMBER))
    return loaded


def scenario_alone(source: str) -> ast.Module:
    """Only what `scenario` needs of a file."""
    statements = [statement(node, 0, False) for node in ast.parse(source).body]
    _, needed = needs([StudentProgram(statements, (), ())], ["scenario", "*"])
    return ast.Module([s.node for s in statements if s in needed], [])


def prepare(source: str, filename: str, graded: Collection[str]) -> ScenarioScript:
    """The script of a file's scenario, with each of its statements guarded."""
    module = scenario_alone(source)
    words, parts = set(), {"scenario"}
    for node in ast.walk(module):
        match node:
            case ast.Attribute(attr=word) | ast.Constant(str(word)):
                words.add(word)
            case ast.YieldFrom(ast.Call(ast.Name(name))):
                parts.add(name)
    steps: list[StepVariables] = []
    for node in list(ast.walk(module)):
        if isinstance(node, ast.FunctionDef) and node.name in parts:
            node.body = [_guarded(inner, node.name, steps) for inner in node.body]
        elif isinstance(node, ast.FunctionDef):
            node.body = _drawing_afresh(node.body)
    code = marshal.dumps(compile(ast.fix_missing_locations(module), filename, "exec"))
    known = tuple(steps), frozenset(words), tuple(graded)
    return ScenarioScript(MAGIC_NUMBER + code, *known, source=ast.unparse(module))


def _drawing_afresh(body: list[ast.stmt]) -> list[ast.stmt]:
    """A helper may lend the generator to the code, which draws as much from it as it likes."""
    new: list[ast.stmt] = []
    for node in body:
        if isinstance(node, ast.For | ast.While | ast.If):
            node.body, node.orelse = _drawing_afresh(node.body), _drawing_afresh(node.orelse)
        new.append(node)
        if any(isinstance(inner, ast.Call) for inner in ast.walk(node)):
            new.append(_placed(ast.parse(f"{PLAY}.draw_afresh()").body[0], node))
    return new


def _placed(new: ast.stmt, old: ast.stmt) -> ast.stmt:
    for part in ast.walk(new):
        ast.copy_location(part, old)
    return new


def _guarded(node: ast.stmt, function: str, steps: list[StepVariables]) -> ast.stmt:
    own: list[ast.AST] = [node]
    if isinstance(node, ast.For | ast.While | ast.If):
        own = [node.target, node.iter] if isinstance(node, ast.For) else [node.test]
        node.body = [_guarded(inner, function, steps) for inner in node.body]
        node.orelse = [_guarded(inner, function, steps) for inner in node.orelse]
    inside = [inner for part in own for inner in ast.walk(part)]
    loops = (inner.target for inner in inside if isinstance(inner, ast.comprehension))
    private = {name.id for loop in loops for name in ast.walk(loop) if isinstance(name, ast.Name)}
    binds = {n.id for n in inside if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
    reads = set().union(*map(names_read, own))
    if isinstance(node, ast.AugAssign):
        reads |= binds
    steps.append(
        StepVariables(
            *(frozenset(f"{function} {n}" for n in names - private) for names in (reads, binds))
        )
    )
    [guard] = ast.parse(f"with {PLAY}.step({len(steps) - 1}) as __go__:\n if __go__: pass").body
    test = next(part for part in ast.walk(_placed(guard, node)) if isinstance(part, ast.If))
    test.body = [node]
    return guard

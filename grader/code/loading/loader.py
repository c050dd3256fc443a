"""Run as much of a student's file as the graded functions need, and no more."""

import ast
import builtins
import copy
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from types import ModuleType
from typing import Any

from backprop_kit.grader.code.loading.statements import (
    CELL,
    DEFINITIONS,
    IMPORTS,
    Statement,
    globals_set,
    is_stub,
    names_read,
    split,
    statement,
)
from backprop_kit.grader.code.messages import Defined, Failure, Loaded, Running

# Once a student has imported one of these, the server loads it for all who follow.
SLOW_LIBRARIES = ("numpy.random", "numpy.ma", "scipy.special")
_LOOKUPS = {"globals", "eval", "vars", "modules"}  # with these, code may reach any function


def failure(error: BaseException) -> Failure:
    """Describe an exception by the innermost line that the student wrote."""
    cell = line = 0
    trace = error.__traceback__
    while trace:
        file = trace.tb_frame.f_code.co_filename
        if file.startswith(CELL):
            cell, line = int(file.removeprefix(CELL)), trace.tb_lineno or 0
        trace = trace.tb_next
    kind = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    return Failure(kind, str(error)[:300].encode(errors="replace").decode(), cell, line)


class StudentProgram:
    """The statements of a file, indexed by the names that they give a value."""

    def __init__(self, statements: Sequence[Statement], graded: Collection[str]) -> None:
        real = {name for s in statements if not is_stub(s.node) for name in s.binds if _defines(s)}
        self.statements = [s for s in statements if not (is_stub(s.node) and s.binds & real)]
        self.graded = set(graded)
        self.defined = {name: s for s in self.statements if _defines(s) for name in s.binds}
        self.stubs = {name for name, s in self.defined.items() if is_stub(s.node)}
        self.modules = {n for s in statements if isinstance(s.node, IMPORTS) for n in s.binds}
        self.variables = {n for s in statements for n in s.binds} - {*self.defined, *self.modules}
        self.sources: dict[str, list[Statement]] = defaultdict(list)
        experiments = []
        for s in self.statements:
            called = self._reached(s.calls)
            if s.guarded or (called & self.graded and not _defines(s)):
                experiments.append(s)
            else:
                for name in self._touched(s, called):
                    self.sources[name].append(s)
        # Training and demonstrations run only for a name that nothing else provides.
        provided = {name for sources in self.sources.values() for s in sources for name in s.binds}
        for s in experiments:
            for name in s.binds - provided:
                self.sources[name].append(s)

    def _touched(self, s: Statement, called: set[str]) -> set[str]:
        """The names whose values a statement may set or change."""
        names = s.binds | (s.changes - self.modules if isinstance(s.node, ast.Expr) else s.changes)
        if isinstance(s.node, (ast.Expr, ast.For, *DEFINITIONS)) and called & self.defined.keys():
            # A call such as register("tanh", …) may fill a table that it does not assign to.
            names |= (called | s.mentions) & self.variables
        for name in called & self.defined.keys():  # setup() may say `global RATE`
            names |= globals_set(self.defined[name].code)
        match s.node:  # `loss = np.mean(…)` in a training loop is no new definition of loss
            case ast.Assign(value=ast.Name() | ast.Attribute() | ast.Lambda()):
                pass
            case ast.Assign() if names_read(s.node) & self.defined.keys():
                pass
            case ast.Assign() | ast.AugAssign() | ast.For() | ast.While() | ast.With():
                names -= (s.binds & self.defined.keys()) - self.stubs
        return names

    def _reached(self, names: Iterable[str]) -> set[str]:
        """These names, and all that the definitions behind them mention."""
        reached, waiting = set(), list(names)
        while waiting:
            if (name := waiting.pop()) not in reached:
                reached.add(name)
                waiting += self.defined[name].mentions if name in self.defined else ()
        return reached

    def needs(self, names: Iterable[str], latest: bool = False) -> tuple[set[str], set[Statement]]:
        """The names and statements that these names rest on, perhaps by their last definitions."""
        reached: set[str] = set()
        needed: set[Statement] = set()
        waiting = list(names)
        while waiting:
            if (name := waiting.pop()) in reached:
                continue
            reached.add(name)
            if name in _LOOKUPS and not latest:
                waiting += [*self.defined, *self.variables]
            for s in self.sources.get(name, ()):
                replaced = latest and _defines(s) and self.defined.get(name, s) is not s
                if s not in needed and not replaced:
                    needed.add(s)
                    waiting += s.mentions
        return reached, needed


def _defines(s: Statement) -> bool:
    lambda_ = isinstance(s.node, ast.Assign) and isinstance(s.node.value, ast.Lambda)
    return lambda_ or isinstance(s.node, DEFINITIONS)


def load(
    cells: Sequence[str],
    graded: Sequence[str],
    skip: Collection[int],
    announce: Callable[[Running], None],
) -> tuple[dict[str, Any], Loaded]:
    """Define the graded functions. `skip` holds statements that ended an earlier attempt."""
    statements, failed = split(cells, graded)
    program = StudentProgram(statements, graded)
    _, needed = program.needs([*graded, "*"])
    if any("rand" in name for s in needed for name in s.mentions):
        _seed()
    module = sys.modules["submission"] = ModuleType("submission")
    space = vars(module)
    space.update(__file__="submission.py", __builtins__=builtins, display=print)

    def attempt(number: int, s: Statement) -> Failure | None:
        if number in skip:
            text = "this statement ran too long, or ended the program"
            return Failure("RuntimeError", text, s.cell, s.node.lineno)
        announce(Running(number, bool(s.imports)))
        functions = {name: space[name] for name in s.binds if callable(space.get(name))}
        try:
            exec(s.code, space)
        except BaseException as error:
            return failure(error)
        finally:  # `loss = 0` in an experiment must not take the place of the function
            space.update({n: f for n, f in functions.items() if not callable(space.get(n))})
        return None

    waiting = [(number, s) for number, s in enumerate(program.statements) if s in needed]
    waiting.sort(key=lambda item: not isinstance(item[1].node, IMPORTS))
    failures: dict[Statement, Failure] = {}
    while waiting:  # cells may stand in any order, so try again what lacked a name
        again, done = [], set[str]()
        for number, s in waiting:
            failures.pop(s, None)
            if _defines(s) and any(_outdone(program.defined[name], s, space) for name in s.binds):
                continue
            if problem := attempt(number, s):
                failures[s] = problem
                again += [(number, s)] if problem.kind in ("NameError", "KeyError") else []
            else:
                done |= s.binds | s.changes
        waiting = again if done else []
    for number, s in enumerate(program.statements):
        if s in failures and isinstance(s.node, ast.FunctionDef) and number not in skip:
            attempt(number, _without_defaults(s.node, s.cell))
    failed += [(tuple(sorted(s.binds)), problem) for s, problem in failures.items()]

    def definition(name: str) -> Defined:
        faults = [problem for names, problem in failed if name in names]
        stub = name in program.stubs
        if faults and (stub or not callable(space.get(name))):
            return Defined("broken", failure=faults[-1])
        if not callable(space.get(name)):
            return Defined("missing")
        reached, _ = program.needs([name], latest=True)
        uses = tuple(other for other in graded if other in reached and other != name)
        own = tuple(sorted(reached & program.defined.keys() | {name}))
        unwritten = stub and len(program.sources[name]) == 1
        return Defined("stub" if unwritten else "written", uses, own)

    idle = [s for s in program.statements if s not in needed and not _defines(s)]
    unrun = [(s.cell, s.node.lineno) for s in idle if not isinstance(s.node, IMPORTS)]
    imported = tuple(name for name in SLOW_LIBRARIES if name in sys.modules)
    return space, Loaded({name: definition(name) for name in graded}, unrun, failed, imported)


def _seed() -> None:
    """The same file must earn the same marks. Once loaded, these modules slow every fork."""
    import random

    import numpy as np

    random.seed(0)
    np.random.seed(0)


def _outdone(last: Statement, s: Statement, space: dict[str, Any]) -> bool:
    """Whether a later definition of the same function is already in place."""
    code = getattr(space.get(min(s.binds)), "__code__", None)
    return last is not s and any(code is const for const in last.code.co_consts if code)


def _without_defaults(node: ast.FunctionDef, cell: int) -> Statement:
    """The same function without the defaults that could not be worked out, as from input()."""
    node = copy.deepcopy(node)
    node.args.defaults = [
        default if isinstance(default, ast.Constant) else ast.Constant(None)
        for default in node.args.defaults
    ]
    return statement(ast.fix_missing_locations(node), cell, False)

"""Run as much of a student's files as the graded functions need, and no more."""

import ast
import copy
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from backprop_kit.grader.code.loading.failures import failure
from backprop_kit.grader.code.loading.imports import OwnImports
from backprop_kit.grader.code.loading.methods import Methods
from backprop_kit.grader.code.loading.narrow_numbers import IS_NARROW, at_risk
from backprop_kit.grader.code.loading.program import StudentProgram, defines, needs
from backprop_kit.grader.code.loading.statements import (
    IMPORTS,
    Statement,
    is_plain_definition,
    split,
    statement,
)
from backprop_kit.grader.code.messages import Broken, Defined, Failure, Loaded, Running

# Once a student has imported one of these, the server loads it for all who follow.
SLOW_LIBRARIES = ("numpy.ma", "scipy.special")

Space = dict[str, Any]


class Loader:
    """Loads one submission. `skip` holds the statements that ended an earlier attempt.

    `wanted` holds the names that a scenario may ask for, beside the graded ones.
    """

    def __init__(
        self,
        cells: Sequence[str],
        programs: Mapping[str, Sequence[int]],
        graded: Sequence[str],
        skip: Collection[int],
        wanted: Collection[str] = (),
    ) -> None:
        self.graded, self.skip = graded, skip
        # Classes stand for their methods.
        self._tops = graded = list(dict.fromkeys(name.partition(".")[0] for name in graded))
        parsed = {path: split({n: cells[n] for n in own}, graded) for path, own in programs.items()}
        self._unparsed = {path: broken for path, (_, broken) in parsed.items()}
        self.programs: dict[str, StudentProgram] = {}
        for path, (statements, _) in parsed.items():
            elsewhere = [s for other in parsed if other != path for s in parsed[other][0]]
            self.programs[path] = StudentProgram(statements, graded, elsewhere)
        every = [s for program in self.programs.values() for s in program.statements]
        self._numbers = {s: number for number, s in enumerate(every)}
        self._imports = OwnImports(list(programs), self._run)
        defined = {name for program in self.programs.values() for name in program.defined}
        self._asked = sorted(name for name in wanted if name in defined or name.isupper())
        self._needed = self._choose()
        self._spaces: dict[str, Space] = {}  # of the files that have been run
        self._failures: dict[Statement, Failure] = {}
        self._done_without: list[Broken] = []  # imports that failed inside a `try`
        self._announce: Callable[[Running], None] | None = None

    def _choose(self) -> set[Statement]:
        """What the graded functions need, and every import and definition of the own modules.

        Those may hold a graded function, or fill a table with their definitions.
        """
        _, *modules = programs = self.programs.values()
        wanted = [*self._tops, "*", *(name for module in modules for name in module.defined)]
        wanted += self._asked
        for s in self._numbers:
            if isinstance(s.node, IMPORTS) and any(
                self._imports.names & {*m.split(".")} for m in s.mentions
            ):
                wanted += s.imports
        return needs(programs, wanted)[1]

    @property
    def failed(self) -> list[Broken]:
        """What has gone wrong so far, with the names that it left undefined."""
        unparsed = [broken for path in self._spaces for broken in self._unparsed[path]]
        return unparsed + [(tuple(sorted(s.binds)), f) for s, f in self._failures.items()]

    def load(self, announce: Callable[[Running], None]) -> tuple[Space, Loaded]:
        """Define the graded functions, telling of each statement before it runs."""
        self._announce = announce
        space = self._imports.run_main()
        self._announce = None  # a function may import a module later, within its own time
        for name in (*self._tops, *self._asked):
            if not self._is_written(space.get(name)) and not self._faults(name):
                elsewhere = (other.get(name) for other in self._spaces.values())
                if function := next(filter(self._is_written, elsewhere), None):
                    space[name] = function
        statements = (s for path in self._spaces for s in self.programs[path].statements)
        idle = [s for s in statements if s not in self._needed and not defines(s)]
        return space, Loaded(
            {name: self._definition(name, space) for name in self.graded},
            [(s.cell, s.node.lineno) for s in idle if not isinstance(s.node, IMPORTS)],
            self.failed,
            tuple(name for name in SLOW_LIBRARIES if name in sys.modules),
        )

    def _run(self, path: str, space: Space) -> None:
        program, self._spaces[path] = self.programs[path], space
        waiting = [s for s in program.statements if s in self._needed]
        # Imports go first, except one that is there to replace a definition.
        waiting.sort(
            key=lambda s: not isinstance(s.node, IMPORTS) or bool(s.binds & program.defined.keys())
        )
        while waiting:  # cells may stand in any order, so try again what lacked a name
            again, progress = [], False
            for s in waiting:
                self._failures.pop(s, None)
                if defines(s) and any(_outdone(program.defined[n], s, space) for n in s.binds):
                    continue
                if problem := self._attempt(s, self._numbers[s], space):
                    self._failures[s] = problem
                    if problem.kind in ("NameError", "KeyError"):
                        again.append(s)
                else:
                    progress = True
            waiting = again if progress else []
        for s in program.statements:
            if s in self._failures and isinstance(s.node, ast.FunctionDef):
                self._attempt(_without_defaults(s.node, s.cell), self._numbers[s], space)

    def _attempt(self, s: Statement, number: int, space: Space) -> Failure | None:
        if number in self.skip:
            text = "this statement ran too long, or ended the program"
            return Failure("RuntimeError", text, s.cell, s.node.lineno)
        if self._announce and not is_plain_definition(s.node):  # each message wakes the grader
            self._announce(Running(number, bool(s.imports)))
        functions = {name: space[name] for name in s.binds if callable(space.get(name))}
        self._imports.lacked = None
        try:
            exec(s.code, space)
        except BaseException as error:
            return failure(error, self.failed)
        finally:  # `loss = 0` in an experiment must not take the place of the function
            space.update({n: f for n, f in functions.items() if not callable(space.get(n))})
        if self._imports.lacked and not isinstance(s.node, IMPORTS):
            self._done_without.append((tuple(s.binds), failure(self._imports.lacked, [])))
        return None

    def _is_written(self, function: object) -> bool:
        stubs = (p.defined[name] for p in self.programs.values() for name in p.stubs)
        return callable(function) and not any(_made_by(stub, function) for stub in stubs)

    def _faults(self, name: str) -> list[Failure]:
        return [problem for names, problem in self.failed if name in names]

    def _definition(self, name: str, space: Space) -> Defined:
        top, _, short = name.partition(".")
        function, programs = space.get(top), self.programs.values()
        methods = Methods(function, programs)
        if short:
            function = methods.get(short)
        written = self._is_written(function) and not methods.is_stub(function)
        if not written and (faults := self._faults(name) or self._faults(top)):
            return Defined("broken", failure=faults[-1])
        if not callable(function):
            return Defined("missing")
        siblings, mentioned = methods.reached(short) if short else (set(), {name})
        reached, _ = needs(programs, mentioned - {top} if short else mentioned, latest=True)
        # Which class a method is called on can't be told, except that its own comes first.
        foreign = reached - siblings
        reached |= {f"{top}.{sibling}" for sibling in siblings}
        own = {name} | {f"{top}.{sibling}" for sibling in siblings}
        reached |= {n for n in self.graded if n.partition(".")[2] in foreign}
        own.update(*(reached & program.defined.keys() for program in programs))
        behind = (f for names, f in self.failed + self._done_without if reached & {*names})
        return Defined(
            "written" if written else "stub",
            uses=tuple(other for other in self.graded if other in reached and other != name),
            reach=tuple(sorted(own)),
            failure=next((problem for problem in behind if problem.root.shortfall), None),
            risk=at_risk(needs(programs, {top}, latest=True)[1]) if IS_NARROW else None,
        )


def _made_by(s: Statement, function: object) -> bool:
    code = getattr(function, "__code__", None)
    return code is not None and any(code is constant for constant in s.code.co_consts)


def _outdone(last: Statement, s: Statement, space: Space) -> bool:
    """Whether a later definition of the same function is already in place."""
    return last is not s and _made_by(last, space.get(min(s.binds)))


def _without_defaults(node: ast.FunctionDef, cell: int) -> Statement:
    """The same function without the defaults that could not be worked out, as from input()."""
    node = copy.deepcopy(node)
    node.args.defaults = [
        default if isinstance(default, ast.Constant) else ast.Constant(None)
        for default in node.args.defaults
    ]
    return statement(ast.fix_missing_locations(node), cell, False)

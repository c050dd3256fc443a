"""Which of a file's statements each name rests on."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from backprop_kit.grader.code.loading.statements import (
    DEFINITIONS,
    IMPORTS,
    Statement,
    globals_set,
    is_stub,
    names_read,
)

_LOOKUPS = {"globals", "eval", "vars", "modules"}  # with these, code may reach any function


class StudentProgram:
    """The statements of a file, indexed by the names that they give a value.

    `elsewhere` holds those of the submission's other files, whose functions this one may call.
    """

    def __init__(
        self,
        statements: Sequence[Statement],
        graded: Collection[str],
        elsewhere: Sequence[Statement],
    ) -> None:
        real = {name for s in statements if not is_stub(s.node) and defines(s) for name in s.binds}
        real.update(name for s in statements for name in s.imports)
        self.statements = [s for s in statements if not (is_stub(s.node) and s.binds & real)]
        self.graded = set(graded)
        self.defined = {name: s for s in self.statements if defines(s) for name in s.binds}
        self.stubs = {name for name, s in self.defined.items() if is_stub(s.node)}
        self.modules = {n for s in statements if isinstance(s.node, IMPORTS) for n in s.binds}
        foreign = {name: s for s in elsewhere if defines(s) for name in s.binds}
        self._callable = foreign | self.defined
        assigned = {name for s in (*statements, *elsewhere) for name in s.binds - s.imports}
        self.variables = assigned - self._callable.keys()
        self.sources: dict[str, list[Statement]] = defaultdict(list)
        experiments = []
        for s in self.statements:
            through_module = s.mentions & foreign.keys() if s.calls & self.modules else set()
            called = self._reached(s.calls | through_module)
            if s.guarded or (called & self.graded and not defines(s)):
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
        if isinstance(s.node, (ast.Expr, ast.For, *DEFINITIONS)) and called & self._callable.keys():
            # A call such as register("tanh", …) may fill a table that it does not assign to.
            names |= (called | s.mentions) & self.variables
        for name in called & self._callable.keys():  # setup() may say `global RATE`
            names |= globals_set(self._callable[name].code)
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
                waiting += self._callable[name].mentions if name in self._callable else ()
        return reached


def needs(
    programs: Collection[StudentProgram], names: Iterable[str], latest: bool = False
) -> tuple[set[str], set[Statement]]:
    """The names and statements that these names rest on, perhaps by their last definitions.

    A name is followed in every file, because `acts.sigmoid` and an import both mention it.
    """
    reached: set[str] = set()
    needed: set[Statement] = set()
    waiting = list(names)
    while waiting:
        if (name := waiting.pop()) in reached:
            continue
        reached.add(name)
        for program in programs:
            if name in _LOOKUPS and not latest:
                waiting += [*program.defined, *program.variables]
            for s in program.sources.get(name, ()):
                replaced = latest and defines(s) and program.defined.get(name, s) is not s
                if s not in needed and not replaced:
                    needed.add(s)
                    waiting += s.mentions
    return reached, needed


def defines(s: Statement) -> bool:
    lambda_ = isinstance(s.node, ast.Assign) and isinstance(s.node.value, ast.Lambda)
    return lambda_ or isinstance(s.node, DEFINITIONS)

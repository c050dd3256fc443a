"""Ways of making a mistake in code, and the models that say what each would return."""

import ast
import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from backprop_kit.grader.code.assignment import CodeAssignment, MistakeTable
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.mistakes.in_code import HINTS


@dataclass(frozen=True, eq=False)
class WrongCode:
    """One way to make a mistake, and the graded functions in which it may be written."""

    mistake: str
    homes: tuple[str, ...]
    point: str  # what it replaces, in its model's terms
    change: Any
    where: Callable[[Any], bool] = lambda _: True


WrongCodes = tuple[WrongCode, ...]


class Model(NamedTuple):
    """An assignment's functions, each taking some bugs before its own arguments."""

    bugs: Sequence[WrongCode]
    functions: Mapping[str, Callable[..., Any]]


def edited_solution(assignment: CodeAssignment) -> Model:
    """The model of an assignment whose mistakes are listed as edits of its solution."""
    nodes = ast.parse(assignment.solution).body
    sources = {
        node.name: ast.get_source_segment(assignment.solution, node) or ""
        for node in nodes
        if isinstance(node, ast.FunctionDef)
    }

    @lru_cache(maxsize=256)
    def functions(bugs: WrongCodes) -> dict[str, Any]:
        edited = dict(sources)
        for bug in bugs:
            edited[bug.point] = edited[bug.point].replace(bug.change.right, bug.change.wrong)
        source = assignment.solution
        for name, text in edited.items():
            source = source.replace(sources[name], text)
        return assignment.run("solution.py", source)

    def bug(edit: MistakeTable) -> WrongCode:
        where = f"{assignment.path}: mistake {edit.id}"
        if not edit.right or edit.right not in sources[edit.function]:
            raise KitError(
                f"{where}: {edit.function} does not hold `{edit.right}`; copy it exactly"
            )
        if not edit.hint and edit.id not in HINTS:
            raise KitError(f"{where}: the kit has no hint for this id; add a line hint = …")
        try:
            ast.parse(sources[edit.function].replace(edit.right, edit.wrong))
        except SyntaxError as error:
            raise KitError(f"{where}: with `{edit.wrong}` put in: {error.msg}") from None
        graded = edit.function in assignment.functions
        return WrongCode(
            edit.id, (edit.function,) if graded else assignment.functions, edit.function, edit
        )

    def caller(name: str) -> Callable[..., Any]:
        return lambda bugs, *args: functions(bugs)[name](*copy.deepcopy(args))

    bugs = [bug(edit) for edit in assignment.settings.mistakes]
    return Model(bugs, {name: caller(name) for name in assignment.functions})

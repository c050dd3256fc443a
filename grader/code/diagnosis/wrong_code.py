"""Ways of making a mistake in code, and the models that say what each would return."""

import ast
import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from backprop_kit.grader.code.assignment import CodeAssignment, MistakeTable
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.mistakes.in_code import HINTS

Homes = tuple[str, ...]  # graded functions


def anywhere(_: object) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class WrongCode:
    """One way to make a mistake, and the graded functions in which it may be written."""

    mistake: str
    homes: Homes
    point: str  # what it replaces, in its model's terms
    change: Any = None  # none where the model only asks whether the point is wrong
    where: Callable[[Any], bool] = anywhere


WrongCodes = tuple[WrongCode, ...]


def written_in(homes: Homes, rows: Iterable[Any]) -> list[WrongCode]:
    """Wrong code from rows of a mistake, a point, and perhaps a change and a place."""
    return [WrongCode(mistake, homes, *rest) for mistake, *rest in rows]


def has(wrong: WrongCodes, point: str) -> bool:
    return any(code.point == point for code in wrong)


class Model(NamedTuple):
    """An assignment's functions, each taking the wrong code to have before its own arguments."""

    wrong_codes: Sequence[WrongCode]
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
    def functions(wrong: WrongCodes) -> dict[str, Any]:
        edited = dict(sources)
        for code in wrong:
            edited[code.point] = edited[code.point].replace(code.change.right, code.change.wrong)
        source = assignment.solution
        for name, text in edited.items():
            source = source.replace(sources[name], text)
        return assignment.run("solution.py", source)

    def checked(edit: MistakeTable) -> WrongCode:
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
        return lambda wrong, *args: functions(wrong)[name](*copy.deepcopy(args))

    wrong_codes = [checked(edit) for edit in assignment.settings.mistakes]
    return Model(wrong_codes, {name: caller(name) for name in assignment.functions})

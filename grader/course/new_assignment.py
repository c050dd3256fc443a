"""Make the files of a code assignment from an instructor's solution."""

import ast
import contextlib
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import tomli_w

from backprop_kit.grader.code.assignment import SETTINGS, functions_in
from backprop_kit.grader.code.loading.cells import code_cells
from backprop_kit.grader.code.loading.program import StudentProgram, needs
from backprop_kit.grader.code.loading.statements import Statement, statement
from backprop_kit.grader.code.scenarios.drafting import draft
from backprop_kit.grader.code.starter import Starter, is_given, is_main_block
from backprop_kit.grader.core.errors import KitError

_MAGIC = re.compile(r"(?m)^[%!].*\n?")


class NewAssignment(NamedTuple):
    files: dict[str, str]
    graded: list[str]
    left_out: list[str]  # the functions for which no arguments could be guessed


def new_assignment(path: Path) -> NewAssignment:
    cells = code_cells(path.name, path.read_bytes())
    source = "\n\n\n".join(_MAGIC.sub("", cell.source).strip("\n") for cell in cells) + "\n"
    try:
        solution = _without_experiments(source)
    except SyntaxError as error:
        raise KitError(f"{path}, line {error.lineno}: {error.msg}") from None
    stubs = Starter(solution, ()).stubs
    functions = {
        name: node
        for name, node in functions_in(solution).items()
        if name in stubs and (node.name == "__init__" or not node.name.startswith("_"))
    }
    if not functions:
        raise KitError(f"{path}: it defines no function or class for students to write")
    space: dict[str, object] = {"__name__": "solution"}
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(compile(solution, str(path), "exec"), space)
    except Exception as error:
        raise KitError(f"{path}: running it raised {type(error).__name__}: {error}") from None
    scenario, graded, left_out, attributes = draft(space, functions)
    listed = graded or left_out
    files = {
        SETTINGS: _settings(_summary(ast.parse(solution)) or path.stem, listed, left_out),
        "solution.py": solution,
        "probes.py": scenario,
        "handout.md": _handout({name: functions[name] for name in listed}, attributes),
    }
    return NewAssignment(files, graded, left_out)


def _without_experiments(source: str) -> str:
    """Training and plots outside `if __name__ == "__main__":` would run at every marking."""
    statements = [statement(node, 0, False) for node in ast.parse(source).body]
    defined = [name for s in statements if hasattr(s.node, "name") for name in s.binds]
    kept = [s for s in statements if _is_meant_to_stay(s.node, source)]
    wanted = [*defined, "*", *(name for s in kept for name in s.mentions)]
    needed = needs([StudentProgram(statements, defined, ())], wanted)[1].union(kept)
    dropped = _lines_of(set(statements) - needed) - _lines_of(needed)
    lines = (line for n, line in enumerate(source.split("\n"), 1) if n not in dropped)
    return "\n".join(lines).strip("\n") + "\n"


def _is_meant_to_stay(node: ast.stmt, source: str) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or is_main_block(node) or is_given(node, source.split("\n"))


def _lines_of(statements: Iterable[Statement]) -> set[int]:
    return {n for s in statements for n in range(s.node.lineno, (s.node.end_lineno or 0) + 1)}


def _summary(node: ast.Module | ast.FunctionDef) -> str:
    return " ".join((ast.get_docstring(node) or "").partition("\n\n")[0].split()).rstrip(".")


def _settings(title: str, graded: list[str], left_out: list[str]) -> str:
    tables = [tomli_w.dumps({"kind": "code", "title": title})]
    tables += [f'[[functions]]\nname = "{name}"\npoints = 1\n' for name in graded]
    tables += [f'# [[functions]]\n# name = "{name}"\n' for name in left_out if name not in graded]
    return "\n".join(tables)


def _handout(functions: dict[str, ast.FunctionDef], attributes: dict[str, str]) -> str:
    items = (
        f"- `{name}({ast.unparse(node.args)})` {_summary(node)}".rstrip()
        for name, node in functions.items()
    )
    sections = ["## What to write", "\n".join(items)]
    if attributes:
        shapes = (f"- `{name}` {shape}".rstrip() for name, shape in attributes.items())
        sections += ["The marker sets or reads these attributes, so use their names and shapes:"]
        sections += ["\n".join(shapes)]
    return "\n\n".join(sections) + "\n"

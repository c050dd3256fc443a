"""The methods of a student's class."""

import ast
import inspect
from collections.abc import Iterable
from types import CodeType

from backprop_kit.grader.code.loading.program import StudentProgram
from backprop_kit.grader.code.loading.statements import CELL, is_stub, mentions


class Methods:
    """`owner` is whatever the student's code has under the name of the class."""

    def __init__(self, owner: object, programs: Iterable[StudentProgram]) -> None:
        self._classes = owner.__mro__ if isinstance(owner, type) else ()
        self._programs = programs

    def get(self, name: str) -> object:
        found = next((vars(c)[name] for c in self._classes if name in vars(c)), None)
        if isinstance(found, property):
            return found.fget
        return found.__func__ if isinstance(found, staticmethod | classmethod) else found

    def is_stub(self, method: object) -> bool:
        code = _code(method)
        if not code or not self._classes:
            return False
        statements = (s for program in self._programs for s in program.statements)
        return any(
            is_stub(node) and node.name == code.co_name and _begins(node) == code.co_firstlineno
            for s in statements
            if isinstance(s.node, ast.ClassDef) and code.co_filename == f"{CELL}{s.cell}"
            for node in s.node.body
            if isinstance(node, ast.FunctionDef)
        )

    def reached(self, name: str) -> tuple[set[str], set[str]]:
        """The methods of the class that one may call, itself too, and all that they mention."""
        methods, mentioned, waiting = set(), set(), [name]
        while waiting:
            if (name := waiting.pop()) not in methods and (code := _code(self.get(name))):
                methods.add(name)
                mentioned |= mentions(code)
                waiting += mentions(code)
        return methods, mentioned


def _code(function: object) -> CodeType | None:
    inner = inspect.unwrap(function) if inspect.isfunction(function) else None
    return inner.__code__ if inspect.isfunction(inner) else None


def _begins(node: ast.FunctionDef) -> int:
    return (node.decorator_list[0] if node.decorator_list else node).lineno

"""Lend a function the solution's helpers, where the student's own leave nothing to follow through.

A typing slip that makes one helper raise should not cost every function that calls it. The child
that gets the loan serves one function, whose own solution it never holds, and nothing that it
returns is shown to anybody.
"""

import ast

from backprop_kit.grader.code.loading.program import StudentProgram, needs
from backprop_kit.grader.code.loading.statements import split
from backprop_kit.grader.code.verdicts import FunctionVerdict

_LOAN = """
def _borrow():
    space = {{"__name__": "solution"}}
    exec({source!r}, space)
    return space

_borrowed = _borrow()
"""
_STAND_IN = "def {name}(*args, **named): return _borrowed[{name!r}](*args, **named)\n"


def loan_for(function: FunctionVerdict) -> str:
    """Code that puts the solution's helpers in place of the faulty ones; none if that won't do."""
    faulty = [helper for helper in function.faulty_helpers if helper.verdict != "carried"]
    names = [helper.task.name for helper in faulty]
    if not faulty or not all(helper.is_attempt for helper in faulty):
        return ""
    if any("." in name for name in names):  # a method rests on what its own class keeps
        return ""
    statements, _ = split({0: function.task.expectations.assignment.solution}, names)
    reached, needed = needs([StudentProgram(statements, names, ())], names)
    if function.task.name.partition(".")[0] in reached:
        return ""
    source = "\n".join(ast.unparse(s.node) for s in statements if s in needed)
    return _LOAN.format(source=source) + "".join(_STAND_IN.format(name=name) for name in names)

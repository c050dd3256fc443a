"""The mistakes in a training loop, which change the solution's statements and no one quantity.

Each is a mistake, with a step that rewrites one function's syntax tree. Steps that make no sense in
some solution do no harm: the code then raises, or gives numbers that no student's does.
"""

import ast
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from backprop_kit.grader.code.diagnosis.recognition.epochs import (
    Loop,
    counts_epochs,
    names_in,
    range_of,
)
from backprop_kit.grader.code.diagnosis.wrong_code import ENDLESS

Rewriting = tuple[str, Callable[[], object]]

_ACTIVATIONS = ("sigmoid", "tanh", "relu", "linear")
_OTHER_AT_A_TIE: dict[type, type] = {ast.Lt: ast.LtE, ast.LtE: ast.Lt}
_OTHER_AT_A_TIE |= {ast.Gt: ast.GtE, ast.GtE: ast.Gt}


def rewritings(function: ast.FunctionDef) -> Iterator[Rewriting]:
    """For a function that trains a network."""
    for statement in function.body:
        if isinstance(statement, Loop) and counts_epochs(statement):
            yield from _of_count(statement)
            yield from _of_stop_rule(statement)
            yield from _of_curve(statement)
            yield from _of_first_step(function, statement)
            yield from _of_patterns(statement)
            yield "stale-value", partial(_start_each_epoch_afresh, function, statement)
        elif isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call):
            for name in names_in(*statement.targets):  # the trained weights are dropped
                if name.id in (given.id for given in names_in(*statement.value.args)):
                    yield "stale-value", partial(setattr, name, "id", "_")
    for node in ast.walk(function):
        items = node.args if isinstance(node, ast.Call) else getattr(node, "elts", ())
        for item in items:
            if isinstance(item, ast.Constant) and item.value in _ACTIVATIONS:
                for other in (f for f in _ACTIVATIONS if f != item.value):
                    yield "wrong-activation", partial(setattr, item, "value", other)


def _parsed(text: str) -> ast.stmt:
    return ast.parse(text).body[0]


def _conditions(loop: Loop) -> list[ast.expr]:
    """What has to hold for a `while` loop to go on."""
    if isinstance(loop, ast.For) or isinstance(loop.test, ast.Constant):
        return []
    return loop.test.values if isinstance(loop.test, ast.BoolOp) else [loop.test]


def _exits(loop: Loop) -> list[ast.If]:
    tests = (statement for statement in loop.body if isinstance(statement, ast.If))
    return [test for test in tests if isinstance(test.body[-1], ast.Break | ast.Return)]


def _limit_in(test: ast.expr, loop: Loop) -> ast.expr | None:
    """What the number of epochs so far is held against, if the test does that."""
    steps = (s for s in loop.body if isinstance(s, ast.AugAssign) and ast.unparse(s.value) == "1")
    counters = {"len", *(ast.unparse(step.target) for step in steps)}
    if isinstance(test, ast.Compare) and any(name.id in counters for name in names_in(test.left)):
        return test.comparators[0]
    return None


def _replace(loop: Loop, old: ast.expr, new: ast.expr) -> None:
    for parent in list(ast.walk(loop)):
        for field, value in ast.iter_fields(parent):
            if value is old:
                setattr(parent, field, new)
            elif isinstance(value, list) and old in value:
                value[value.index(old)] = new


def _tests(loop: Loop) -> list[ast.expr]:
    return [*_conditions(loop), *(exit.test for exit in _exits(loop))]


def _of_count(loop: Loop) -> Iterator[Rewriting]:
    limits = [_limit_in(test, loop) for test in _tests(loop)]
    if epochs := range_of(loop):
        limits.append(epochs.args[:2][-1])
    for limit in filter(None, limits):
        for sign in (ast.Sub(), ast.Add()):
            other = ast.BinOp(limit, sign, ast.Constant(1))
            yield "epoch-count", partial(_replace, loop, limit, other)


def _of_stop_rule(loop: Loop) -> Iterator[Rewriting]:
    rules = [test for test in _tests(loop) if not _limit_in(test, loop)]
    for rule in rules:
        others = [ast.Constant(False), ast.Constant(True), ast.UnaryOp(ast.Not(), rule)]
        if isinstance(rule, ast.Compare) and type(rule.ops[0]) in _OTHER_AT_A_TIE:
            at_a_tie = _OTHER_AT_A_TIE[type(rule.ops[0])]()
            others.append(ast.Compare(rule.left, [at_a_tie], rule.comparators[:1]))
            others.append(ast.Compare(rule.left, [ast.Eq()], [ast.Constant(0)]))
        for other in others:
            yield "stop-rule", partial(_replace, loop, rule, other)
    if rules and isinstance(loop, ast.For):  # the epochs run out where the student's never would
        yield ENDLESS, partial(loop.orelse.append, _parsed("raise TimeoutError"))


def _of_curve(loop: Loop) -> Iterator[Rewriting]:
    """The mistakes about the list to which each epoch adds its error."""
    for last, statement in enumerate(loop.body):
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(holder, "append"))):
                curve = ast.unparse(holder)
            case ast.AugAssign(holder, ast.Add(), ast.List()):
                curve = ast.unparse(holder)
            case _:
                continue
        for first in range(1, last + 1):
            measured_first = [*loop.body[first : last + 1], *loop.body[:first]]
            body: Any = [*measured_first, *loop.body[last + 1 :]]
            yield "error-before-update", partial(setattr, loop, "body", body)
        for exit in _exits(loop):
            yield "epoch-count", partial(exit.body.insert, 0, _parsed(f"{curve}.pop()"))
        if not _exits(loop):
            yield "stop-rule", partial(loop.body.append, _parsed(f"if not {curve}[-1]: break"))


def _of_first_step(function: ast.FunctionDef, loop: Loop) -> Iterator[Rewriting]:
    """The errors or the gradients are worked out once, before the loop."""

    def hoist(call: ast.expr) -> None:
        _replace(loop, call, ast.Name("_once", ast.Load()))
        before = ast.Assign([ast.Name("_once", ast.Store())], call)
        function.body.insert(function.body.index(loop), before)

    match loop.body[0]:
        case ast.Assign(_, ast.Call() | ast.BinOp() as value):
            yield "stale-value", partial(hoist, value)
        case ast.Expr(ast.Call(_, [ast.Call() as value, *_])):
            yield "stale-value", partial(hoist, value)


def _of_patterns(loop: Loop) -> Iterator[Rewriting]:
    """The work has slipped out of the loop over the patterns."""
    for inner in (statement for statement in loop.body if isinstance(statement, ast.For)):
        every = ast.List([ast.Starred(inner.iter, ast.Load())], ast.Load())
        last = ast.Subscript(every, ast.Slice(ast.Constant(-1)), ast.Load())
        yield "one-pattern-only", partial(setattr, inner, "iter", last)


def _start_each_epoch_afresh(function: ast.FunctionDef, loop: Loop) -> None:
    arguments = ", ".join(argument.arg for argument in function.args.args)
    function.body.insert(function.body.index(loop), _parsed(f"_first = [{arguments}]"))
    loop.body.insert(0, _parsed(f"[{arguments}] = _first"))

"""Every mechanical change of a solution loses marks, unless it changes nothing."""

import ast
import copy

import numpy as np
import pytest

from backprop_kit.grader.code.assignment import BUILT_IN, load_code_assignment
from backprop_kit.grader.code.marking import functions

SWAPS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.MatMult, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.MatMult: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq, ast.Gt, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Lt: [ast.Gt],  # whether a float error may equal its target makes no difference
}
NAMES = {"sum": "mean", "mean": "sum", "max": "min", "zeros": "ones", "ones_like": "zeros_like"}


def changes(node):
    match node:
        case ast.BinOp(left, op, right):
            yield from (ast.BinOp(left, new(), right) for new in SWAPS.get(type(op), ()))
            yield from (left, right)
            if isinstance(op, ast.MatMult):
                yield ast.BinOp(left, op, ast.Attribute(right, "T", ast.Load()))
                yield ast.BinOp(right, op, left)
        case ast.AugAssign(target, ast.Add(), value):
            yield ast.Assign([target], value)
        case ast.Compare(left, [op], right):
            yield from (ast.Compare(left, [new()], right) for new in SWAPS.get(type(op), ()))
        case ast.UnaryOp(ast.USub(), operand) | ast.Attribute(operand, "T"):
            yield operand
        case ast.Attribute(value, name) if name in NAMES:
            yield ast.Attribute(value, NAMES[name], ast.Load())
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Subscript(value, ast.Name() as index, ctx):
            yield ast.Subscript(value, ast.BinOp(index, ast.Sub(), ast.Constant(1)), ctx)
        case ast.Call(ast.Name("reversed") | ast.Attribute(attr="abs"), [argument]):
            yield argument
        case ast.Break():
            yield ast.Pass()


def mutants(source):
    tree = ast.parse(source)
    tree.body = [node for node in tree.body if not isinstance(node, ast.If)]
    for parent in list(ast.walk(tree)):
        for field, value in ast.iter_fields(parent):
            for n, node in enumerate(value if isinstance(value, list) else [value]):
                for new in changes(node):
                    many = isinstance(value, list)
                    setattr(parent, field, [*value[:n], new, *value[n + 1 :]] if many else new)
                    text = ast.unparse(ast.fix_missing_locations(tree))
                    yield f"line {node.lineno}: {ast.unparse(node)} -> {ast.unparse(new)}", text
                    setattr(parent, field, value)


def arguments(rng, name):
    """Values for each argument name, drawn apart from the assignment's own probes."""
    sizes, P = rng.integers(1, 4, rng.integers(2, 5)).tolist(), rng.integers(1, 5)
    kinds = rng.choice(["sigmoid", "tanh", "linear"], len(sizes) - 1).tolist()

    def normal(*shape):
        return rng.normal(0, 0.7, shape)

    layers = [
        (normal(n, m), normal(n), f) for m, n, f in zip(sizes, sizes[1:], kinds, strict=False)
    ]
    values = {"layers": layers, "X": normal(P, sizes[0]), "D": normal(P, sizes[-1]), "rate": 0.1}
    values |= {"f": kinds[0], "u": normal(P, 2), "Y": normal(P, sizes[-1]), "h": 0.01}
    values |= {"epochs": 3, "max_epochs": rng.integers(1, 8), "target": rng.uniform(0, 1)}
    values |= {"weights": [(normal(3, 1), normal(3)), (normal(1, 3), normal(1))]}
    values |= {"xs": normal(P), "ys": normal(P), "gradients": [layer[:2] for layer in layers]}
    if name == "learn_xor":
        values["layers"] = [(normal(2, 2), normal(2), "tanh"), (normal(1, 2), normal(1), "sigmoid")]
    if name in ("predict", "learn_gate") or "perceptron" in name or "adaline" in name:
        X, D = rng.integers(-2, 3, (P + 2, 2)) / 2, rng.integers(0, 2, P + 2)
        values |= {"w": rng.integers(-2, 3, 2) / 2, "b": rng.integers(-1, 2) / 2, "rate": 0.5}
        values |= {"X": X, "D": D, "x": X[0], "d": D[0], "targets": rng.integers(0, 2, 4)}
    return values


def same(a, b):
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(same, a, b))
    return a == b if isinstance(a, str) else np.shape(a) == np.shape(b) and np.allclose(a, b)


def behaves_alike(solution, mutant, graded):
    rng = np.random.default_rng(0)
    for name in [name for name in graded if name != "random_layers"] * 12:
        code, values = solution[name].__code__, arguments(rng, name)
        args = [values[argument] for argument in code.co_varnames[: code.co_argcount]]
        if not same(solution[name](*copy.deepcopy(args)), mutant[name](*args)):
            return False
    ours, theirs = (
        space["random_layers"]([3, 4, 2], ["tanh", "linear"], 0.5, np.random.default_rng(0))
        if "random_layers" in space
        else ()
        for space in (solution, mutant)
    )
    return same(ours, theirs)


@pytest.mark.parametrize("name", BUILT_IN)
def test_no_mutant_that_behaves_differently_survives(checker_of, name, monkeypatch):
    # A mutant has lost marks once any function is wrong. What follows would take most of the time.
    for step in ("carrying_for", "_follow_through", "loan_for"):
        monkeypatch.setattr(functions, step, lambda *_: None)
    assignment, checker = load_code_assignment(name), checker_of(name)
    solution, tried, survivors = assignment.run("solution.py"), 0, []
    assert checker.check("solution.py", assignment.solution.encode()).full
    for change, source in mutants(assignment.solution):
        tried += 1
        if checker.check("mutant.py", source.encode()).full:
            mutant = assignment.run("solution.py", source)
            if not behaves_alike(solution, mutant, assignment.functions):
                survivors.append(change)
    assert tried > 100
    assert survivors == []

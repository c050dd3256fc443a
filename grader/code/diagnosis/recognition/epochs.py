"""Tell the loop over the epochs from a function's other loops."""

import ast

Loop = ast.For | ast.While


def names_in(*nodes: ast.AST) -> list[ast.Name]:
    return [inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Name)]


def range_of(loop: Loop) -> ast.Call | None:
    inside = ast.walk(loop.iter) if isinstance(loop, ast.For) else ()
    calls = (node for node in inside if isinstance(node, ast.Call))
    return next((call for call in calls if ast.unparse(call.func) == "range"), None)


def counts_epochs(loop: Loop) -> bool:
    """For one of the outermost loops. One over patterns or layers uses its number as an index."""
    if isinstance(loop, ast.While):
        return True
    read = (n for n in ast.walk(loop) if isinstance(n, ast.Subscript) and type(n.ctx) is ast.Load)
    indices = {name.id for node in read for name in names_in(node.slice)}
    return bool(range_of(loop)) and ast.unparse(loop.target) not in indices

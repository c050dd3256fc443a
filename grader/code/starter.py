"""Strip a solution to its starter, as a script or as a notebook under its handout."""

import ast
from collections.abc import Collection, Sequence

from backprop_kit.grader.files.notebooks import new_cell, notebook_text
from backprop_kit.grader.text.blocks import (
    Block,
    Heading,
    Listing,
    Paragraph,
)
from backprop_kit.grader.text.translation import say

STUB = "    raise NotImplementedError  # replace this line with your code"


def strip(solution: str, graded: Collection[str]) -> list[tuple[str, str]]:
    """Keep a graded function's signature and docstring, and drop what is named `_like_this`."""
    lines = solution.split("\n")
    pieces: list[tuple[str, str]] = []
    end, joinable = 0, False
    for node in ast.parse(solution).body:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
        # A comment just above belongs to this statement; an indented one, to the one before.
        start = first
        while start > end and lines[start - 1].startswith("#"):
            start -= 1
        name, gap, end = _name(node), start - end, node.end_lineno or node.lineno
        if name.startswith("_") and not name.endswith("__"):
            continue
        if isinstance(node, ast.FunctionDef) and name in graded:
            pieces.append((name, "\n".join([*lines[start:first], _stub(node, lines, first)])))
        elif joinable and not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.If):
            text = "\n".join(lines[start + max(-gap, 0) : end])
            pieces[-1] = ("", pieces[-1][1] + "\n" * min(gap + 1, 2) + text)
        else:
            pieces.append(("", "\n".join(lines[start:end])))
        joinable = not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.If)
    return pieces


def _name(node: ast.stmt) -> str:
    """What a statement defines or changes, or at least the start of it."""
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.Assign([target, *_]) | ast.AnnAssign(target) | ast.AugAssign(target):
            return ast.unparse(target).lstrip("([")
        case ast.Expr(ast.Call() as call):
            return ast.unparse(call)
    return ""


def _stub(node: ast.FunctionDef, lines: list[str], first: int) -> str:
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    arguments = ast.unparse(node.args)
    head = [*lines[first : node.lineno - 1], f"def {node.name}({arguments}){returns}:"]
    if ast.get_docstring(node):
        head.append(f"    {ast.get_source_segment(chr(10).join(lines), node.body[0])}")
    return "\n".join([*head, STUB])


def how_it_is_marked(name: str) -> list[Block]:
    """The closing section of a handout."""
    return [
        Heading(say("Checking and handing in")),
        Paragraph(
            say(
                "Hand in one script or one notebook, with the functions' names and arguments as "
                "they are in the starter. Each function is marked by what it returns, so loops "
                "are as good as array operations, and you may add functions, prints and plots. "
                "A function that is right given a faulty one of yours keeps its marks. To check "
                "your work, run this with the name of your file:"
            )
        ),
        Listing(f"backprop-kit check {name} FILE"),
        Paragraph(say("If your file imports modules of your own, hand those in with it.")),
    ]


def notebook(introduction: str, pieces: Sequence[tuple[str, str]]) -> str:
    code = (new_cell("code", source) for _, source in pieces)
    return notebook_text([new_cell("markdown", introduction), *code])

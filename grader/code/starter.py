"""Strip a solution to its starter, and write that as a notebook under its handout."""

import ast
import re
from collections.abc import Collection, Sequence
from typing import cast

from backprop_kit.grader.files.notebooks import new_cell, notebook_text
from backprop_kit.grader.text.blocks import (
    Block,
    Bullets,
    Formulas,
    Heading,
    Listing,
    Paragraph,
    Table,
)
from backprop_kit.grader.text.translation import Inline, Locale, say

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
    ]


def blocks_of(text: str) -> list[Block]:
    """The headings, paragraphs, lists and fenced code of a Markdown handout."""
    blocks: list[Block] = []
    for n, part in enumerate(re.split(r"(?m)^```.*$", "\n".join(text.splitlines()))):
        if n % 2:
            blocks.append(Listing(part.strip("\n")))
            continue
        for chunk in filter(None, map(str.strip, _chunks(part))):
            if chunk.startswith("#"):
                blocks.append(Heading(chunk.lstrip("# ")))
            elif chunk.startswith(("- ", "* ")):
                items = re.split(r"(?m)^[-*] ", chunk)[1:]
                blocks.append(Bullets([" ".join(item.split()) for item in items]))
            else:
                blocks.append(Paragraph(" ".join(chunk.split())))
    return blocks


def _chunks(text: str) -> list[str]:
    return re.split(r"\n\s*\n", re.sub(r"(?m)^#+ .*", r"\n\g<0>\n", text))


def markdown(title: Inline, blocks: Sequence[Block], locale: Locale) -> str:
    parts = [f"# {locale.text(title)}"]
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(f"## {locale.text(text)}")
            case Paragraph(text):
                parts.append(locale.text(text))
            case Bullets(items, heading):
                parts += [f"**{locale.text(heading)}**"] if heading else []
                parts.append("\n".join(f"- {locale.text(item)}" for item in items))
            case Formulas(lines):
                parts.append("\n".join(["```text", *map(locale.text, lines), "```"]))
            case Table(head, rows):
                cells = ([locale.text(cast(Inline, cell)) for cell in row] for row in rows)
                table = [map(locale.text, head), ["---"] * len(head), *cells]
                parts.append("\n".join(f"| {' | '.join(row)} |" for row in table))
            case Listing(text):
                parts.append(f"```text\n{text}\n```")
    return "\n\n".join(parts)


def notebook(introduction: str, pieces: Sequence[tuple[str, str]]) -> str:
    code = (new_cell("code", source) for _, source in pieces)
    return notebook_text([new_cell("markdown", introduction), *code])

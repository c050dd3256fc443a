"""Strip a solution to its starter, as a script or as a notebook under its handout."""

import ast
import copy
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from backprop_kit.grader.files.notebooks import new_cell, notebook_text
from backprop_kit.grader.text.blocks import (
    Block,
    Heading,
    Listing,
    Paragraph,
)
from backprop_kit.grader.text.translation import say

STUB = "raise NotImplementedError  # replace this line with your code"
INDENT = "    "

_GIVEN = re.compile(r"(?im)^[ \t]*#[ \t]*given[ \t]*\n|[ \t]*#[ \t]*given[ \t]*$")
_BLOCKS = (ast.FunctionDef, ast.ClassDef, ast.If)

# The body that a function has in the starter, from its name, its node and the indentation.
Filling = Callable[[str, ast.FunctionDef, str], str]


def _unwritten(name: str, node: ast.FunctionDef, indent: str) -> str:
    return indent + STUB


class Starter:
    """Imports, docstrings, the skeletons of public functions and classes, and what is marked given.

    `pieces` has each skeleton under its name, and the rest under "". `withheld` has the statements
    that are left out, under the name of their class or "". `stubs` has the functions to write.
    """

    def __init__(self, solution: str, graded: Collection[str], fill: Filling = _unwritten) -> None:
        self._solution, self._lines = solution, solution.split("\n")
        self._graded, self._fill = graded, fill
        self.pieces: list[tuple[str, str]] = []
        self.withheld: dict[str, list[ast.stmt]] = defaultdict(list)
        self.stubs: dict[str, ast.FunctionDef] = {}
        last: ast.stmt | None = None
        for node, name, text in self._kept(ast.parse(solution), "", False):
            if last and not isinstance(last, _BLOCKS) and not isinstance(node, _BLOCKS):
                self.pieces[-1] = ("", self.pieces[-1][1] + _gap(last, node) + text)
            else:
                self.pieces.append((name, text))
            last = node

    def lacking(self) -> list[str]:
        """The withheld names that the starter can't do without."""
        kept = [n for _, text in self.pieces for n in ast.walk(ast.parse(text))]
        local = {n.arg for n in kept if isinstance(n, ast.arg)}
        local.update(n.id for n in kept if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
        names = {n.id for n in kept if isinstance(n, ast.Name)} - local
        attributes = {n.attr for n in kept if isinstance(n, ast.Attribute)}
        return sorted(
            name
            for owner, nodes in self.withheld.items()
            for node in nodes
            for name in _defined_by(node) & (attributes if owner else names)
        )

    def _kept(
        self, holder: ast.Module | ast.ClassDef, owner: str, all_given: bool
    ) -> Iterator[tuple[ast.stmt, str, str]]:
        """The statements of a file or a class that stay, with their names and new texts."""
        indent = INDENT if owner else ""
        has_fields = isinstance(holder, ast.ClassDef) and bool(
            holder.decorator_list or holder.bases
        )
        for node in holder.body:
            short = getattr(node, "name", "")
            name = f"{owner}.{short}" if owner else short
            graded = any(name in (other, other.partition(".")[0]) for other in self._graded)
            given = all_given or is_given(node, self._lines)
            public = graded or not short.startswith("_") or short.endswith("__")
            if given and not graded:
                yield node, "", self._whole(node, indent)
            elif isinstance(node, ast.FunctionDef) and public:
                yield node, name, self._function(node, name, indent)
            elif isinstance(node, ast.ClassDef) and public and not owner:
                yield node, name, self._class(node, given)
            elif node is holder.body[0] and ast.get_docstring(holder) is not None:
                yield node, "", f"{indent}{ast.get_source_segment(self._solution, node)}"
            elif isinstance(node, ast.Import | ast.ImportFrom):
                yield node, "", indent + ast.unparse(node)
            elif isinstance(node, ast.AnnAssign) and (has_fields or not node.value) and owner:
                yield node, "", indent + ast.unparse(node)  # it makes the class's signature
            else:
                self.withheld[owner].append(node)

    def _whole(self, node: ast.stmt, indent: str) -> str:
        text = _GIVEN.sub("", "\n".join(self._lines[_start(node, self._lines) : node.end_lineno]))
        if self._lines[node.lineno - 1][: node.col_offset] == indent:
            return text
        return textwrap.indent(ast.unparse(node), indent)

    def _function(self, node: ast.FunctionDef, name: str, indent: str) -> str:
        self.stubs[name] = node
        lines = [textwrap.indent(_heading(node), indent)]
        if ast.get_docstring(node):
            lines.append(f"{indent}{INDENT}{ast.get_source_segment(self._solution, node.body[0])}")
        return "\n".join([*lines, self._fill(name, node, indent + INDENT)])

    def _class(self, node: ast.ClassDef, given: bool) -> str:
        body, last = "", None
        for member, _, text in self._kept(node, node.name, given):
            body += (_gap(last, member) if last else "\n") + text
            last = member
        return _heading(node) + (body or f"\n{INDENT}pass")


def _start(node: ast.stmt, lines: Sequence[str]) -> int:
    """The index of a statement's first line, or of the comments that stand just above it."""
    start = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
    margin = lines[node.lineno - 1][: node.col_offset]
    while start and lines[start - 1].startswith(margin + "#"):
        start -= 1
    return start


def is_given(node: ast.stmt, lines: Sequence[str]) -> bool:
    """Whether the comment `# given` ends its first line, or stands above it."""
    return bool(_GIVEN.search("\n".join(lines[_start(node, lines) : node.lineno])))


def is_main_block(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in ast.unparse(node.test)


def _heading(node: ast.FunctionDef | ast.ClassDef) -> str:
    """Decorators and signature, without the comments among them."""
    empty = copy.copy(node)
    empty.body = []
    return ast.unparse(empty)


def _gap(before: ast.stmt, after: ast.stmt) -> str:
    adjacent = after.lineno - (before.end_lineno or 0) <= 1 and not isinstance(after, _BLOCKS)
    return "\n" if adjacent else "\n\n"


def _defined_by(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    inside = list(ast.walk(node))
    imported = {n.asname or n.name for n in inside if isinstance(n, ast.alias)}
    return imported | {n.id for n in inside if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}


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

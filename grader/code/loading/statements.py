"""Cut cells into top-level statements, so that one that is not Python spoils no other."""

import __future__

import ast
import dis
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import CodeType

from backprop_kit.grader.code.loading.newer_syntax import version_needed
from backprop_kit.grader.code.messages import Broken, Failure, Shortfall

CELL = "<cell>"  # followed by its number, this is the file name of a student's code
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)

_NOT_PYTHON = re.compile(r"\s*%%(?!time|capture|prun|writefile|file|python)")
_MAGIC = re.compile(r"(?m)^([ \t]*)(?:\w+[ \t]*=[ \t]*)?(?:%%?[A-Za-z]|!(?!=)|[\w.]+\?\??$).*")
_PYLAB = re.compile(r"(?m)^%pylab\b.*")
_TOKEN = re.compile(
    r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|#.*|\\\n'''
    r"|(?P<open>[(\[{])|(?P<close>[)\]}])|\n(?P<fresh>(?=(?:def|class|import|from) ))"
    r"|\n(?P<line>(?=[^\s#])(?!(?:else|elif|except|finally)\b))"
)
_METHOD = re.compile(r"(?m)^(?:[ \t]+@.*\n)*([ \t]+)def +(\w+)")
_DEFINED = re.compile(r"(?m)^(?:def|class|type) +(\w+)|\A(\w+) *=")


@dataclass(frozen=True, eq=False)
class Statement:
    """One top-level statement, with the global names that it touches."""

    cell: int
    node: ast.stmt
    code: CodeType
    guarded: bool  # it stood under `if __name__ == "__main__":`
    mentions: set[str]
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # as in `name[key] = …` or `name.append(…)`
    calls: set[str] = field(default_factory=set)  # as it runs, not from the bodies that it defines
    imports: set[str] = field(default_factory=set)  # the names that it binds by importing


def split(cells: Mapping[int, str], graded: Sequence[str]) -> tuple[list[Statement], list[Broken]]:
    """The statements that compile, and the syntax errors with the names that they spoil."""
    statements: list[Statement] = []
    broken: list[Broken] = []
    for cell, source in cells.items():
        for node, guarded in _unguarded(_parse(source, cell, broken, graded)):
            try:
                statements.append(statement(node, cell, guarded))
            except SyntaxError as error:
                names = (node.name,) if isinstance(node, DEFINITIONS) else ()
                broken.append((names, Failure("SyntaxError", error.msg, cell, error.lineno or 0)))
    # Compiled code lists attributes among its names, and self.forward is not the function.
    confusable = {name for name in graded if any(f".{name}" in text for text in cells.values())}
    modules = {name for s in statements for name in s.imports}
    for s in statements:
        methods = graded if isinstance(s.node, ast.ClassDef) else ()
        if doubtful := s.mentions & confusable.union(methods):
            s.mentions.difference_update(doubtful - _globals_meant(s.node, modules))
    return statements, broken


def _globals_meant(top: ast.AST, modules: set[str]) -> set[str]:
    """The names that some code reads or imports, or takes from a module as in `acts.slope`."""
    nodes = list(ast.walk(top))
    aliases = [node for node in nodes if isinstance(node, ast.alias)]
    modules = modules.union(map(_bound_by, aliases))
    taken = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute)
        and not isinstance(node.value, ast.Call)
        and _base(node) in modules
    }
    return names_read(top) | taken | {alias.name for alias in aliases}


def _bound_by(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _compile(module: ast.Module, cell: int) -> CodeType:
    flags = __future__.annotations.compiler_flag  # an annotation may name what was left unrun
    code: CodeType = compile(module, f"{CELL}{cell}", "exec", flags, dont_inherit=True)
    return code


def _parse(source: str, cell: int, broken: list[Broken], graded: Sequence[str]) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        if _NOT_PYTHON.match(source):
            return []
    nodes, above = [], 0
    for piece in _pieces(textwrap.dedent(source.replace("\xa0", " "))):
        length, left = piece.count("\n"), piece
        while left:
            try:
                nodes += ast.increment_lineno(_parse_with_magics(left), above).body
                break
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                line = min(getattr(error, "lineno", None) or 1, left.rstrip().count("\n") + 1)
                text = re.sub(r" \(detected .*| on line \d+", "", getattr(error, "msg", str(error)))
                version = version_needed(_MAGIC.sub(r"\1pass", left))
                newer = Shortfall("syntax", version) if version else None
                failure = Failure(type(error).__name__, text, cell, above + line, newer)
                names, left = _cut_out(left, line, graded)
                broken.append((names, failure))
        above += length
    return nodes


def _cut_out(piece: str, line: int, graded: Sequence[str]) -> tuple[tuple[str, ...], str]:
    """The names that an error on this line spoils, and what is left: the rest of a graded class."""
    names = tuple(a or b for a, b in _DEFINED.findall(piece))
    first = _METHOD.search(piece)
    if not first or not re.search(r"(?m)^class ", piece) or not {*names[:1]} & {*graded}:
        return names, ""
    methods = [found for found in _METHOD.finditer(piece) if found[1] == first[1]]
    ends = [*(found.start() for found in methods[1:]), len(piece)]
    for found, end in reversed(list(zip(methods, ends, strict=True))):
        if piece.count("\n", 0, found.start()) < line <= piece.count("\n", 0, end - 1) + 1:
            blank = f"{found[1]}pass" + "\n" * piece.count("\n", found.start(), end)
            return (f"{names[0]}.{found[2]}",), piece[: found.start()] + blank + piece[end:]
    return names, ""


def _parse_with_magics(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError:
        return ast.parse(_MAGIC.sub(r"\1pass", _PYLAB.sub("from pylab import *", source)))


def _pieces(source: str) -> Iterator[str]:
    """Cut before each unindented line. An unclosed bracket reaches only to the next definition."""
    start = last = depth = 0
    for token in _TOKEN.finditer(source):
        match token.lastgroup:
            case "open":
                depth += 1
            case "close":
                depth = max(depth - 1, 0)
            case "fresh" | "line" if token.lastgroup == "fresh" or not depth:
                if source[last] != "@":
                    yield source[start : token.end()]
                    start = token.end()
                last, depth = token.end(), 0
    yield source[start:]


def _unguarded(nodes: list[ast.stmt], guarded: bool = False) -> Iterator[tuple[ast.stmt, bool]]:
    for node in nodes:
        match node:
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), body, orelse):
                yield from _unguarded(body, True)
                yield from _unguarded(orelse, guarded)
            case ast.Import([_, _, *_] as names):  # a missing one must not take the rest with it
                yield from ((ast.copy_location(ast.Import([n]), node), guarded) for n in names)
            case ast.Pass() | ast.Expr(ast.Constant()) | ast.ImportFrom("__future__"):
                pass
            case ast.ImportFrom(module, [_, _, *_] as names, level):
                singles = (ast.ImportFrom(module, [name], level) for name in names)
                yield from ((ast.copy_location(single, node), guarded) for single in singles)
            case _:
                yield node, guarded


def statement(node: ast.stmt, cell: int, guarded: bool) -> Statement:
    """Compile a node, and note the names in it."""
    code = _compile(ast.Module([node], []), cell)
    found = Statement(cell, node, code, guarded, mentions(code))
    _survey(node, found)
    found.binds.update(found.imports)
    return found


def mentions(code: CodeType) -> set[str]:
    """The global and attribute names in some code, and in all that it defines."""
    inner = (mentions(const) for const in code.co_consts if isinstance(const, CodeType))
    return set(code.co_names).union(*inner)


def globals_set(code: CodeType) -> set[str]:
    """The names that some code, or what it defines, assigns to after a `global` line."""
    inner = (globals_set(const) for const in code.co_consts if isinstance(const, CodeType))
    steps = dis.get_instructions(code)
    return {step.argval for step in steps if step.opname == "STORE_GLOBAL"}.union(*inner)


def names_read(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and type(n.ctx) is ast.Load}


def _survey(top: ast.AST, found: Statement) -> None:
    waiting = [top]
    while waiting:
        node = waiting.pop()
        if isinstance(node, DEFINITIONS):
            found.binds.add(node.name)
            for decorator in node.decorator_list:
                found.calls.add(_base(decorator))
                found.changes.add(_base(decorator))
            if isinstance(node, ast.ClassDef):  # a base class may keep a list of its subclasses
                found.changes.update(map(_base, node.bases))
            if node.decorator_list:  # dataclass looks up ClassVar, though annotations aren't run
                found.mentions.update(_annotated(node))
            continue
        match node:
            case ast.Lambda():
                continue
            case ast.alias():
                found.imports.add(_bound_by(node))
            case ast.ImportFrom(str(module), level=1):  # in a package this binds the module too
                found.changes.add(module.partition(".")[0])
            case ast.Name(name, ast.Store()):
                found.binds.add(name)
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                found.changes.add(_base(node))
            case ast.Expr(ast.Call(ast.Attribute() as method)):
                found.changes.add(_base(method))
            case ast.Call(function):
                found.calls.add(_base(function))
        waiting += ast.iter_child_nodes(node)


def _annotated(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> set[str]:
    """The names in the annotations of a class's fields, or of a function's arguments."""
    parts = node.body if isinstance(node, ast.ClassDef) else node.args.args
    annotations = (getattr(part, "annotation", None) for part in parts)
    return {word for a in annotations if a for word in re.findall(r"\w+", ast.unparse(a))}


def _base(node: ast.AST) -> str:
    """The name at the left end of `name.a[b](c)`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def is_plain_definition(node: ast.stmt) -> bool:
    """Whether this defines a function, and runs nothing: no decorator and no default value."""
    if not isinstance(node, ast.FunctionDef):
        return False
    return not (node.decorator_list or node.args.defaults or any(node.args.kw_defaults))


def is_stub(node: ast.stmt) -> bool:
    """Whether this is a function whose body does nothing yet, or a class of only such."""
    if isinstance(node, ast.ClassDef):
        members = [member for member in node.body if not _is_filler(member)]
        return bool(members) and all(map(is_stub, members))
    return isinstance(node, ast.FunctionDef) and all(map(_is_filler, node.body))


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Return(None | ast.Constant(None)):
            return True
        case ast.Raise(ast.expr() as error):
            return _base(error) == "NotImplementedError"
    return False

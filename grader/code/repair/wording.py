"""What the text of a student's routines has to offer to an edit."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations

from backprop_kit.grader.code.repair.routines import Routine

MOST_PHRASES = 60
# What is done for the one is mostly done for the other, too.
_COUNTERPARTS = [
    (("weights", "biases"), ("weight", "bias"), ("W", "b"), ("w", "b")),
    (("weights", "bias"), ("weights", "b"), ("W", "B"), ("w", "b")),
    (("1", "2"),),
    (("hidden", "output"), ("hidden", "out"), ("h", "o")),
]


class Wording:
    """What the text of one routine, and of the others, has to offer."""

    def __init__(self, routine: Routine, routines: Sequence[Routine]) -> None:
        self.routine, self.routines = routine, routines
        self.nodes = list(ast.walk(routine.node))
        self.parameters = [node.arg for node in self.nodes if isinstance(node, ast.arg)]
        names = [node for node in self.nodes if isinstance(node, ast.Name)]
        stored = (name.id for name in names if isinstance(name.ctx, ast.Store))
        self.variables = list(dict.fromkeys([*self.parameters, *stored]))
        self.read = Counter(name.id for name in names if isinstance(name.ctx, ast.Load))

    @cached_property
    def relatives(self) -> list[ast.AST]:
        """The nodes of all the methods of its class, or else its own."""
        owner = self.routine.owner
        return list(ast.walk(owner)) if owner else self.nodes

    @cached_property
    def words(self) -> set[str]:
        """The attributes and keys that it reads."""
        attributes = (n for n in self.nodes if isinstance(n, ast.Attribute))
        return {n.attr for n in attributes if isinstance(n.ctx, ast.Load)} | set(self.strings)

    @cached_property
    def strings(self) -> list[str]:
        constants = (node.value for node in self.nodes if isinstance(node, ast.Constant))
        return list(dict.fromkeys(c for c in constants if isinstance(c, str) and len(c) < 20))

    @cached_property
    def indices(self) -> list[str]:
        found = (n.slice for n in self.nodes if isinstance(n, ast.Subscript))
        plain = (n for n in found if not isinstance(n, ast.Slice))
        return list(dict.fromkeys([*map(ast.unparse, plain), "-1", "0"]))

    @cached_property
    def phrases(self) -> list[str]:
        """Its own expressions that can be worked out again without harm."""
        kinds = ast.Subscript | ast.BinOp | ast.Call | ast.Compare
        harmful = {r.name for r in self.routines if not _is_harmless(r)} | _CHANGING
        found = (ast.unparse(node) for node in self.nodes if isinstance(node, kinds))
        safe = (text for text in found if harmful.isdisjoint(re.findall(r"\w+", text)))
        return list(dict.fromkeys(f"({text})" for text in safe))[:MOST_PHRASES]

    @cached_property
    def adapted(self) -> list[str]:
        """Its calls and products as they would be for another layer, or for the biases."""
        found = []
        for phrase in (p for p in self.phrases if re.search(r"\w\(| [*@] ", p)):
            for old, new in permutations(self.indices[:8], 2):
                found.append(phrase.replace(f"[{old}]", f"[{new}]"))
            found += self.counterparts(phrase)
        return [text for text in dict.fromkeys(found) if text not in self.phrases][
            : MOST_PHRASES * 2
        ]

    def counterparts(self, source: str) -> Iterator[str]:
        """The same with the names of the biases for those of the weights, and so on."""
        pieces = re.split(r"(\w+)", source)
        for pairs in _COUNTERPARTS:
            for way in (pairs, [pair[::-1] for pair in pairs]):
                if (renamed := "".join(self._renamed(piece, way) for piece in pieces)) != source:
                    yield renamed

    def _renamed(self, word: str, pairs: Sequence[tuple[str, ...]]) -> str:
        others = (word.replace(old, new) for old, new in pairs if old in word)
        return next((other for other in others if other in self._known), word)

    @cached_property
    def _known(self) -> set[str]:
        return {word for routine in self.routines for word in _words(routine.node)}

    @cached_property
    def functions(self) -> dict[str, int]:
        """The student's other harmless functions, and how many arguments each needs."""
        found = {}
        for other in self.routines:
            if other is self.routine or not _is_harmless(other):
                continue
            arguments = other.node.args
            names = [argument.arg for argument in arguments.args]
            count = len(names) - len(arguments.defaults)
            if not other.owner:
                space = self.routine.functions[0].__globals__
                own = (name for name, value in space.items() if value is other.functions[0])
                found[next(own, other.name)] = count
            elif other.owner is self.routine.owner:
                found[f"self.{other.name}"] = count - (names[:1] == ["self"])
        return found


_CHANGING = {"append", "insert", "pop", "extend", "shuffle", "reverse", "sort", "next", "print"}


def _is_harmless(routine: Routine) -> bool:
    """Whether it seems to leave its arguments and its object alone."""
    parameters = {argument.arg for argument in routine.node.args.args}
    for node in ast.walk(routine.node):
        target = node.target if isinstance(node, ast.AugAssign) else node
        changes = target is not node or isinstance(node, ast.Attribute | ast.Subscript)
        if changes and isinstance(getattr(target, "ctx", None), ast.Store):
            while isinstance(target, ast.Attribute | ast.Subscript):
                target = target.value
            if getattr(target, "id", "") in parameters:
                return False
    return True


def _words(top: ast.AST) -> Iterator[str]:
    for node in ast.walk(top):
        for field in ("id", "attr", "arg", "value"):
            if isinstance(word := getattr(node, field, None), str):
                yield word

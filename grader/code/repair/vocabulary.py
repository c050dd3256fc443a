"""What an edit may be written with: the student's own names, and what can be made of them."""

import ast
import copy
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations, product
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.repair.routines import Routine

NP, COPY, FLOATS = "__np__", "__copied__", "__floats__"
SLOPES = ("{0} * (1 - {0})", "(1 - {0} ** 2)", "({0} > 0)", "(1 - {0})")
SIGMOID = f"(1 / (1 + {NP}.exp(-{{0}})))"
TANH = f"{NP}.tanh({{0}})"
NET_SLOPES = (SLOPES[0].format(SIGMOID), SLOPES[1].format(TANH))
MOST_ITEMS = 16  # of one dict or object
MOST_TERMS = 60

Shape = tuple[int, ...]


def in_floats(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(in_floats, value))
    return value.astype(float) if isinstance(value, np.ndarray) else value


HELPERS = {NP: np, COPY: copy.deepcopy, FLOATS: in_floats}  # an edit finds these among the globals


@lru_cache(maxsize=1 << 15)
def compiled(text: str) -> CodeType:
    return compile(text, "<edit>", "eval")


def shape_of(value: object) -> Shape | None:
    """None for anything but a number or an array."""
    if isinstance(value, np.ndarray | np.generic):
        return value.shape
    return () if isinstance(value, int | float) else None


def is_whole(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def spreads(shape: Shape, over: Shape) -> bool:
    """Whether an array of one shape broadcasts to the other."""
    pairs = zip(reversed(shape), reversed(over), strict=False)
    return len(shape) <= len(over) and all(own in (1, other) for own, other in pairs)


class Term(NamedTuple):
    text: str
    value: Any
    forgotten: bool = False  # the student has it at hand, and never uses it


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
        return list(dict.fromkeys(f"({text})" for text in safe))[:MOST_TERMS]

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


class Scope:
    """The values within reach at one moment of a run."""

    def __init__(self, wording: Wording, space: dict[str, Any]) -> None:
        self.wording, self.space = wording, space

    def value(self, text: str) -> Any:
        try:
            return eval(compiled(text), self.space)
        except Exception:
            return None

    @cached_property
    def names(self) -> list[Term]:
        """Variables, and what dicts and objects hold under a name."""
        wording, found = self.wording, []
        for name in wording.variables:
            if name not in self.space:
                continue
            value = self.space[name]
            found.append(Term(name, value, not wording.read[name] and not name.startswith("_")))
            if isinstance(value, dict):
                keys = [key for key in value if isinstance(key, str)][:MOST_ITEMS]
                found += [Term(f"{name}[{k!r}]", value[k], k not in wording.words) for k in keys]
            elif not callable(value) and not isinstance(value, ModuleType):
                held = list(getattr(value, "__dict__", {}).items())[:MOST_ITEMS]
                found += [Term(f"{name}.{k}", v, k not in wording.words) for k, v in held]
        constants = ((n, v) for n, v in self.space.items() if n not in wording.variables)
        found += [Term(n, v) for n, v in constants if type(v) is float and n[0] != "_"][:MOST_ITEMS]
        return found

    @cached_property
    def items(self) -> list[Term]:
        """Entries of lists and arrays, and the routine's own expressions."""
        counters = [term.text for term in self.names if is_whole(term.value)]
        indices = dict.fromkeys([*self.wording.indices, *counters])
        texts = [
            f"{term.text}[{index}]"
            for term in self.names
            if isinstance(term.value, list | tuple | dict | np.ndarray)
            for index in indices
            if not (isinstance(term.value, np.ndarray) and index in ("0", "-1"))
        ]
        terms = (Term(text, self.value(text)) for text in [*texts, *self.wording.phrases])
        return [term for term in terms if shape_of(term.value) is not None]

    @cached_property
    def sizes(self) -> list[str]:
        """Counts to divide or multiply by: a few ways to write each that is above 1."""
        found = [(term.text, term.value) for term in self.names if is_whole(term.value)]
        for text, value, _ in self.names:
            if isinstance(value, np.ndarray) and value.ndim > 1:
                found += [(f"{text}.shape[{n}]", size) for n, size in enumerate(value.shape)]
                found.append((f"{text}.size", value.size))
            elif isinstance(value, list | tuple) or len(shape_of(value) or ()) == 1:
                found.append((f"len({text})", len(value)))
        return [text for text, size in found if size > 1][:MOST_TERMS]

    @cached_property
    def scalars(self) -> list[Term]:
        return [term for term in self.names if isinstance(term.value, float | np.floating)]

    def fitting(self, shape: Shape, terms: Sequence[Term]) -> list[Term]:
        """Those that can be added to something of this shape, and leave the shape as it is."""
        shapes = ((term, shape_of(term.value)) for term in terms)
        return [term for term, own in shapes if own is not None and spreads(own, shape)]

    def alike(self, shape: Shape, terms: Sequence[Term]) -> list[Term]:
        return [t for t in terms if shape_of(t.value) == shape and not is_whole(t.value)]

    def calls(self, argument: str) -> Iterator[str]:
        """The student's functions of this, with any name of an activation that they need."""
        labels = [term.text for term in self.names if isinstance(term.value, str)]
        labels += [text for text in self.wording.phrases if isinstance(self.value(text), str)]
        held = {term.text: 1 for term in self.names if callable(term.value)}
        for function, count in (self.wording.functions | held).items():
            if count == 1:
                yield f"{function}({argument})"
            elif count == 2:
                for label in labels:
                    yield f"{function}({label}, {argument})"
                    yield f"{function}({argument}, {label})"

    def slopes(self, terms: Sequence[Term]) -> Iterator[str]:
        for term in terms:
            yield from self.calls(term.text)
            yield from (f"({slope.format(term.text)})" for slope in (*SLOPES, *NET_SLOPES))

    def coefficients(self, rich: bool) -> list[str]:
        """Rates and strengths; if `rich`, also as they are shared out and joined."""
        plain = [term.text for term in self.scalars]
        if not rich:
            return plain
        shared = (f"{a} / {b}" for a, b in product(plain, [*self.sizes[:4], "2"]))
        joined = (f"{a} * {b}" for a, b in combinations([*plain, "2"], 2))
        return [*shared, *joined, *(f"(1 - {a})" for a in plain)]

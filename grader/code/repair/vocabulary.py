"""What an edit may be written with: the values within reach, and what can be made of them."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations, product
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.repair.wording import Wording

NP, COPY, FLOATS, BUT = "__np__", "__copied__", "__floats__", "__zero_but__"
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


def zero_but(array: Any, part: Any) -> Any:
    result = np.zeros_like(array)
    result[part] = array[part]
    return result


# An edit finds these among the globals.
HELPERS = {NP: np, COPY: copy.deepcopy, FLOATS: in_floats, BUT: zero_but}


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


class Scope:
    """The values within reach at one moment of a run."""

    def __init__(self, wording: Wording, space: dict[str, Any]) -> None:
        self.wording, self.space = wording, space
        self.worked_out = 0  # how many terms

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
            elif not isinstance(value, ModuleType | FunctionType | type):
                held = list(getattr(value, "__dict__", {}).items())[:MOST_ITEMS]
                found += [Term(f"{name}.{k}", v, k not in wording.words) for k, v in held]
        constants = ((n, v) for n, v in self.space.items() if n not in wording.variables)
        found += [Term(n, v) for n, v in constants if type(v) is float and n[0] != "_"][:MOST_ITEMS]
        return found

    @cached_property
    def entries(self) -> list[Term]:
        """Entries of lists and arrays, and those of a list of lists."""
        counters = [term.text for term in self.names if is_whole(term.value)]
        indices = dict.fromkeys([*self.wording.indices, *counters])
        found: list[Term] = []
        level = self.names
        for _ in range(3):
            texts = [
                f"{term.text}[{index}]"
                for term in level
                if isinstance(term.value, list | tuple | dict | np.ndarray)
                for index in indices
                if not (isinstance(term.value, np.ndarray) and index in ("0", "-1"))
            ]
            level = self.terms(texts[: MOST_TERMS * 3])
            found += level
            level = [term for term in level if not isinstance(term.value, np.ndarray)]
        return found

    @cached_property
    def phrases(self) -> list[Term]:
        """The routine's own expressions, also as they would be for another layer."""
        return self.terms([*self.wording.phrases, *self.wording.adapted])

    def terms(self, texts: Sequence[str]) -> list[Term]:
        self.worked_out += len(texts)
        return [Term(text, value) for text in texts if (value := self.value(text)) is not None]

    def sizes(self, ways: int) -> list[str]:
        """Counts above 1, each in a few of the ways to write it."""
        found = [(term.text, term.value) for term in self.names if is_whole(term.value)]
        for text, value, _ in self.names:
            if isinstance(value, np.ndarray) and value.ndim > 1:
                found += [(f"{text}.shape[{n}]", size) for n, size in enumerate(value.shape)]
                found.append((f"{text}.size", value.size))
            elif isinstance(value, list | tuple) or shape_of(value):
                found.append((f"len({text})", len(value)))
        equal = defaultdict(list)
        for text, size in found:
            equal[size].append(text)
        return [text for size, texts in equal.items() if size > 1 for text in texts[:ways]]

    @cached_property
    def scalars(self) -> list[Term]:
        """The rates and strengths: numbers that the routine is given, and does not work out."""
        own = set(self.wording.variables) - set(self.wording.parameters)
        given = (term for term in self.names if term.text not in own or term.forgotten)
        return [term for term in given if isinstance(term.value, float | np.floating)]

    def fitting(self, shape: Shape, terms: Sequence[Term]) -> list[Term]:
        """Those that can be added to something of this shape, and leave the shape as it is."""
        shapes = ((term, shape_of(term.value)) for term in terms)
        return [term for term, own in shapes if own is not None and spreads(own, shape)]

    def alike(self, shape: Shape, terms: Sequence[Term]) -> list[Term]:
        return [t for t in terms if shape_of(t.value) == shape and not is_whole(t.value)]

    @cached_property
    def _labels(self) -> list[str]:
        if 2 not in self.wording.functions.values():
            return []
        return [term.text for term in self.names + self.phrases if isinstance(term.value, str)]

    def calls(self, argument: str) -> Iterator[str]:
        """The student's functions of this, with any name of an activation that they need."""
        held = {term.text: 1 for term in self.names if callable(term.value)}
        for function, count in (self.wording.functions | held).items():
            if count == 1:
                yield f"{function}({argument})"
            elif count == 2:
                for label in self._labels:
                    yield f"{function}({label}, {argument})"
                    yield f"{function}({argument}, {label})"

    def slopes(self, terms: Sequence[Term]) -> Iterator[str]:
        for term in terms:
            yield from self.calls(term.text)
            yield from (f"({slope.format(term.text)})" for slope in (*SLOPES, *NET_SLOPES))

    def usual_slopes(self, shape: Shape) -> Iterator[str]:
        for term in self.alike(shape, self.names):
            yield from self.calls(term.text)
            yield from (slope.format(term.text) for slope in SLOPES[:3])

    def coefficients(self) -> list[str]:
        """Rates and strengths as they are shared out and joined."""
        plain = [term.text for term in self.scalars]
        shared = (f"{a} / {b}" for a, b in product(plain, [*self.sizes(2), "2"]))
        joined = (f"{a} * {b}" for a, b in combinations([*plain, "2"], 2))
        return [*shared, *joined, *(f"(1 - {a})" for a in plain)]

    def forgotten_coefficients(self) -> list[str]:
        """The same, for a rate or a strength that the student has left out altogether."""
        found = []
        for own in (term.text for term in self.scalars if term.forgotten):
            joined = [own, *(f"{own} * {term.text}" for term in self.scalars if term.text != own)]
            found += [*joined, f"2 * {own}", *(f"{a} / {n}" for a in joined for n in self.sizes(2))]
        return found[:MOST_TERMS]

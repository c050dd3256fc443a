"""Formulas as small trees, which keep the textbook's order and evaluate on any kind of number.

`value` runs on floats and fractions as it stands, and on NumPy arrays or SymPy symbols when it is
given their versions of the named functions.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

Real = Any  # a float, or an int or Fraction where a step is exact
Index = int | str  # a letter stands for any neuron, in the general formulas that sheets print
Values = Mapping[str, Any]
Functions = Mapping[str, Callable[..., Any]]

FUNCTIONS: Functions = {
    "sigmoid": lambda u: (1 + math.tanh(u / 2)) / 2,  # this form cannot overflow
    "tanh": math.tanh,
    "relu": lambda u: max(u, 0 * u),
    "exp": math.exp,
    "ln": math.log,
    "log10": math.log10,
    "sqrt": math.sqrt,
    "power": math.pow,
    "sin": math.sin,
    "cos": math.cos,
    "abs": abs,
    "max": max,
    "min": min,
    # The digit is the convention's `step_at_zero`.
    "step1": lambda u: int(u >= 0),
    "step0": lambda u: int(u > 0),
    "sign1": lambda u: 1 if u >= 0 else -1,
    "sign0": lambda u: 1 if u > 0 else -1,
    "positive": lambda u: int(u > 1e-12),  # float noise must not wake a ReLU at exactly 0
    "not_positive": lambda u: int(u <= 0),
    # These give floats, where those above make a step exact. Float noise does not count.
    "above": lambda u: float(u > 1e-12),
    "step": lambda u: float(u > -1e-12),
    "sign": lambda u: float((u > 1e-12) - (u < -1e-12)),
    "floor": lambda u: float(math.floor(u + 1e-12)),
}


class Formula(Struct, frozen=True):
    """Arithmetic on formulas builds larger ones, leaving out factors of 1 and terms of 0."""

    def value(self, values: Values, functions: Functions = FUNCTIONS) -> Any:
        raise TypeError(f"{self!r} is for printing only")

    def symbols(self) -> Iterator["Symbol"]:
        return iter(())

    def put(self, formulas: Mapping[str, "Formula"]) -> "Formula":
        """This formula with the named symbols replaced."""
        return self

    def __add__(self, other: "Formula | int") -> "Formula":
        return total([self, lift(other)])

    def __radd__(self, other: int) -> "Formula":
        return lift(other) + self

    def __sub__(self, other: "Formula | int") -> "Formula":
        return self + -lift(other)

    def __rsub__(self, other: int) -> "Formula":
        return lift(other) - self

    def __neg__(self) -> "Formula":
        if isinstance(self, Negative):
            return self.parts[0]
        return self if self is ZERO else Negative((self,))

    def __mul__(self, other: "Formula | int") -> "Formula":
        return product([self, lift(other)])

    def __rmul__(self, other: int) -> "Formula":
        return lift(other) * self

    def __truediv__(self, other: "Formula | int") -> "Formula":
        return self if lift(other) == ONE else Quotient((self, lift(other)))

    def __rtruediv__(self, other: int) -> "Formula":
        return lift(other) / self

    def __pow__(self, other: "Formula | int") -> "Formula":
        return Power((self, lift(other)))


class Number(Formula, frozen=True):
    """A number, printed to `digits` decimals or else as short as it can be."""

    amount: Real
    digits: int | None = None

    def value(self, values: Values, functions: Functions = FUNCTIONS) -> Any:
        return self.amount


class Symbol(Formula, frozen=True):
    """A named quantity. Only `name` counts in evaluating; the rest says how to print it."""

    name: str
    letter: str = ""  # a key of the notation, or the letter itself; the name by default
    indices: tuple[Index, ...] = ()
    layer: int | None = None
    new: bool = False  # after the update
    turn: Index = 0  # the pattern, where several stand in one formula
    shown: Formula | None = None  # how an instructor's own name is printed, in any notation

    def value(self, values: Values, functions: Functions = FUNCTIONS) -> Any:
        return values[self.name]

    def symbols(self) -> Iterator["Symbol"]:
        yield self

    def put(self, formulas: Mapping[str, Formula]) -> Formula:
        return formulas.get(self.name, self)


class Compound(Formula, frozen=True):
    parts: tuple[Formula, ...]

    def symbols(self) -> Iterator[Symbol]:
        for part in self.parts:
            yield from part.symbols()

    def put(self, formulas: Mapping[str, Formula]) -> Formula:
        return replace(self, parts=tuple(part.put(formulas) for part in self.parts))


class Sum(Compound, frozen=True):
    def value(self, values: Values, functions: Functions = FUNCTIONS) -> Any:
        result = None
        for part in self.parts:
            term = part.value(values, functions)
            result = term if result is None else result + term
        return result


class Product(Compound, frozen=True):
    def put(self, formulas: Mapping[str, Formula]) -> Formula:
        return product(part.put(formulas) for part in self.parts)

    def value(self, values: Values, functions: Functions = FUNCTIONS) -> Any:
        result = None
        for part in self.parts:
            factor = part.value(values, functions)
            result = factor if result is None else result * factor
        return result


class Negative(Compound, frozen=True):
    def put(self, formulas: Mapping[str, Formula]) -> Formula:
        return -self.parts[0].put(formulas)

    def value(self, values: Values, functions: Functions = FUNCTIONS) -> Any:
        return -self.parts[0].value(values, functions)


class Quotient(Compound, frozen=True):
    def value(self, values: Values, functions: Functions = FUNCTIONS) -> Any:
        return self.parts[0].value(values, functions) / self.parts[1].value(values, functions)


class Power(Compound, frozen=True):
    def value(self, values: Values, functions: Functions = FUNCTIONS) -> Any:
        return self.parts[0].value(values, functions) ** self.parts[1].value(values, functions)


class RealPower(Power, frozen=True):
    """A power that raises an error where `**` would give a complex or an endless number."""

    def value(self, values: Values, functions: Functions = FUNCTIONS) -> Any:
        return functions["power"](*[part.value(values, functions) for part in self.parts])


class Call(Compound, frozen=True):
    function: str

    def value(self, values: Values, functions: Functions = FUNCTIONS) -> Any:
        return functions[self.function](*[part.value(values, functions) for part in self.parts])


class Series(Compound, frozen=True):
    """Σ over an index letter, for printing."""

    index: str


class Chain(Compound, frozen=True):
    """Formulas joined by one relation, as in a = b = c, for printing."""

    relation: str = "="


class Vector(Compound, frozen=True):
    """A list in brackets, for printing."""


class Matrix(Compound, frozen=True):
    """Rows, each a `Vector`, for printing."""


class ArrayProduct(Compound, frozen=True):
    """A product of arrays with a sign of its own, such as ⊙, for printing."""

    sign: str


# Only these two drop out of sums and products: a 0 or 1 that is put in for a symbol is printed.
ZERO, ONE = Number(0), Number(1)


def lift(operand: Formula | Real) -> Formula:
    if isinstance(operand, Formula):
        return operand
    return -lift(-operand) if operand < 0 else {0: ZERO, 1: ONE}.get(operand, Number(operand))


def total(terms: Iterable[Formula]) -> Formula:
    parts = tuple(
        part
        for term in terms
        for part in (term.parts if isinstance(term, Sum) else [term])
        if part is not ZERO
    )
    return Sum(parts) if len(parts) > 1 else parts[0] if parts else ZERO


def product(factors: Iterable[Formula]) -> Formula:
    parts: list[Formula] = []
    negative = False
    for factor in factors:
        if isinstance(factor, Negative):
            negative, factor = not negative, factor.parts[0]
        if factor is not ONE:
            parts += factor.parts if isinstance(factor, Product) else [factor]
    result = Product(tuple(parts)) if len(parts) > 1 else parts[0] if parts else ONE
    return -result if negative else result


def nodes(formula: Formula) -> Iterator[Formula]:
    """The formula and every part of it, however deep."""
    waiting = [formula]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, Compound):
            waiting += node.parts


def depth_of(formula: Formula) -> int:
    level, depth = [formula], 0
    while level := [part for node in level if isinstance(node, Compound) for part in node.parts]:
        depth += 1
    return depth


def call(function: str, *arguments: Formula | Real) -> Formula:
    return Call(tuple(map(lift, arguments)), function)


def equation(*sides: Formula | Real, relation: str = "=") -> Formula:
    return Chain(tuple(map(lift, sides)), relation)


def vector(entries: Iterable[Formula | Real]) -> Formula:
    """(a, b, c), or a lone entry as it is."""
    parts = tuple(map(lift, entries))
    return parts[0] if len(parts) == 1 else Vector(parts)

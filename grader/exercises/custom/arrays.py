"""Formulas on vectors and matrices, written out as a formula for each entry. Shapes are NumPy's."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from backprop_kit.grader.core import formula as f
from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.files.records import choose

Shape = tuple[int, ...]
MAX_SIDE = 10
MAX_TERMS = 5000  # numbers, names and signs, in all the entries of one step

VECTOR_MEND = "a plain list in givens is a choice, and a vector is { vector = [1, 2] }"


class Average(f.Quotient, frozen=True):
    """A sum over its count, which is known apart so that a mistake in it can be named."""


class Array(NamedTuple):
    shape: Shape
    entries: tuple[Formula, ...]  # row by row

    @classmethod
    def of(cls, shape: Shape, entry: Callable[..., Formula]) -> "Array":
        return cls(shape, tuple(entry(*place) for place in places(shape)))

    def at(self, *place: int) -> Formula:
        """An entry, counted from 0. Indices beyond the array's own axes spread it over more."""
        index = 0
        for side, n in zip(self.shape, place[len(place) - len(self.shape) :], strict=True):
            index = index * side + n
        return self.entries[index]

    def rows(self) -> list[tuple[Formula, ...]]:
        width = self.shape[-1] if self.shape else 1
        return [self.entries[n : n + width] for n in range(0, len(self.entries), width)]

    def printed(self) -> Formula:
        if len(self.shape) == 2:
            return f.Matrix(tuple(map(f.Vector, self.rows())))
        return f.Vector(self.entries) if self.shape else self.entries[0]


def places(shape: Shape) -> Iterator[tuple[int, ...]]:
    if len(shape) > 2 or not all(1 <= side <= MAX_SIDE for side in shape):
        raise ValueError(
            f"the shape {'×'.join(map(str, shape))} cannot be used; keep to vectors and matrices "
            f"with 1 to {MAX_SIDE} entries each way"
        )
    return itertools.product(*map(range, shape))


def described(shape: Shape) -> str:
    if len(shape) == 2:
        return f"a {shape[0]}×{shape[1]} matrix"
    return f"a vector of {shape[0]}" if shape else "a number"


def within_size(formulas: Iterable[Formula], most: int = MAX_TERMS) -> int:
    """How many terms the formulas have. It stops counting at the limit."""
    every = itertools.chain.from_iterable(map(f.nodes, formulas))
    if (size := sum(1 for _ in itertools.islice(every, most + 1))) > most:
        raise ValueError("written out, this is too large to work by hand; make it smaller")
    return size


def expand(tree: Formula, known: Mapping[str, Array]) -> Array:
    """`known` holds the entries of every name in the tree."""
    if isinstance(tree, f.Symbol):
        return known[tree.name]
    if not isinstance(tree, f.Compound):
        return _scalar(tree)
    parts = [expand(part, known) for part in tree.parts]
    if isinstance(tree, f.Call):
        result = _call(tree.function, parts)
    else:
        result = _stacked(parts) if isinstance(tree, f.Vector) else _entry_by_entry(tree, parts)
    within_size(result.entries)
    return result


def _call(name: str, arguments: Sequence[Array]) -> Array:
    counts, apply = _FUNCTIONS[choose(name, [*_FUNCTIONS, "diff"], "function")]
    if len(arguments) not in counts:
        example = ", ".join("xy"[: counts[0]])
        raise ValueError(f"{name} cannot take {len(arguments)} arguments; write {name}({example})")
    return apply(*arguments)


def _scalar(formula: Formula) -> Array:
    return Array((), (formula,))


def _count(number: int) -> Formula:
    return f.Number(float(number))


def _entry_by_entry(node: f.Compound, parts: Sequence[Array]) -> Array:
    shape = max((part.shape for part in parts), key=len)
    for part in parts:
        if shape[len(shape) - len(part.shape) :] != part.shape:
            raise ValueError(
                f"{described(shape)} and {described(part.shape)} do not match entry by entry; "
                "check the shapes, and write a matrix product with @"
            )
    return Array.of(shape, lambda *place: replace(node, parts=tuple(p.at(*place) for p in parts)))


def _stacked(parts: Sequence[Array]) -> Array:
    if len({part.shape for part in parts}) > 1:
        raise ValueError("the rows in [ ] differ in length; make them alike")
    return Array.of((len(parts), *parts[0].shape), lambda n, *rest: parts[n].at(*rest))


def _each(name: str) -> Callable[..., Array]:
    return lambda *parts: _entry_by_entry(f.Call((), name), parts)


def _extreme(name: str) -> Callable[..., Array]:
    """Of several arguments, entry by entry; of one, over its entries."""

    def apply(first: Array, *others: Array) -> Array:
        if others:
            return _each(name)(first, *others)
        return _scalar(f.Call(first.entries, name) if first.entries[1:] else first.entries[0])

    return apply


def _sum(array: Array) -> Array:
    return _scalar(f.total(array.entries))


def _mean(array: Array) -> Array:
    return _scalar(Average((f.total(array.entries), _count(len(array.entries)))))


def _norm(array: Array) -> Array:
    squares = (f.RealPower((entry, _count(2))) for entry in array.entries)
    return _scalar(f.call("sqrt", f.total(squares)))


def _softmax(array: Array) -> Array:
    """Along each row of a matrix, unless it is a single column."""
    _need_arrays("softmax", array)
    rows = [array.entries] if array.shape[-1] == 1 else array.rows()
    powers = [[f.call("exp", entry) for entry in row] for row in rows]
    return Array(array.shape, tuple(power / f.total(row) for row in powers for power in row))


def transposed(array: Array) -> Array:
    return Array.of(array.shape[::-1], lambda *place: array.at(*place[::-1]))


def _matmul(left: Array, right: Array) -> Array:
    _need_arrays("@", left, right)
    if left.shape[-1] != right.shape[0]:
        raise ValueError(
            f"{described(left.shape)} cannot multiply {described(right.shape)}; check the order, "
            "or transpose one with .T"
        )
    columns = transposed(right).rows()
    sums = (_dot(row, column) for row in left.rows() for column in columns)
    return Array(left.shape[:-1] + right.shape[1:], tuple(sums))


def _dot(left: Iterable[Formula], right: Iterable[Formula]) -> Formula:
    return f.total(map(f.Product, zip(left, right, strict=True)))


def _outer(left: Array, right: Array) -> Array:
    _need_arrays("outer", left, right)
    shape = len(left.entries), len(right.entries)
    return Array.of(shape, lambda i, j: f.Product((left.entries[i], right.entries[j])))


def _conv(image: Array, kernel: Array) -> Array:
    """As in a convolutional layer: the kernel is not flipped, and there is no padding."""
    _need_arrays("conv", image, kernel)
    shape = tuple(n - k + 1 for n, k in zip(image.shape, kernel.shape, strict=False))
    if len(image.shape) != len(kernel.shape) or min(shape) < 1:
        raise ValueError(
            f"{described(kernel.shape)} cannot slide over {described(image.shape)}; "
            "write conv(input, kernel)"
        )

    def window(*corner: int) -> Formula:
        under = (map(sum, zip(corner, at, strict=True)) for at in places(kernel.shape))
        return _dot(kernel.entries, (image.at(*place) for place in under))

    return Array.of(shape, window)


def _entry(array: Array, *indices: Array) -> Array:
    _need_arrays("an index", array)
    allowed = [[_scalar(_count(n + 1)) for n in range(side)] for side in array.shape]
    pairs = list(zip(indices, allowed, strict=False))
    if len(indices) > len(allowed) or any(index not in among for index, among in pairs):
        raise ValueError(f"{described(array.shape)} has no such entry; count from 1, as in x[1]")
    first = [among.index(index) for index, among in pairs]
    return Array.of(array.shape[len(first) :], lambda *rest: array.at(*first, *rest))


def _need_arrays(function: str, *arguments: Array) -> None:
    if not all(argument.shape for argument in arguments):
        raise ValueError(f"{function} needs a vector or a matrix, not a number; {VECTOR_MEND}")


_PLAIN = "sigmoid tanh relu exp ln log10 sqrt abs sin cos step sign floor"
_FUNCTIONS: dict[str, tuple[Sequence[int], Callable[..., Array]]] = {
    **{name: ([1], _each(name)) for name in _PLAIN.split()},
    **{name: (range(1, MAX_SIDE), _extreme(name)) for name in ("max", "min")},
    "sum": ([1], _sum),
    "mean": ([1], _mean),
    "norm": ([1], _norm),
    "softmax": ([1], _softmax),
    "transpose": ([1], transposed),
    "flip": ([1], lambda array: Array(array.shape, array.entries[::-1])),
    "matmul": ([2], _matmul),
    "outer": ([2], _outer),
    "conv": ([2], _conv),
    "entry": ([2, 3], _entry),
    "rows": ([1], lambda array: _scalar(_count((*array.shape, 1)[0]))),
    "columns": ([1], lambda array: _scalar(_count((*array.shape, 1, 1)[1]))),
    "size": ([1], lambda array: _scalar(_count(math.prod(array.shape)))),
}

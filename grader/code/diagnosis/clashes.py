"""Read from NumPy's error which shapes clashed, however the operation was spelt."""

import re
from typing import NamedTuple

_UNPAIRED = re.compile(r"not aligned: (\d+) \(dim \d\) != (\d+)|size (\d+) is different from (\d+)")
_SHAPES = re.compile(r"shapes \(([\d,]+)\)(?: and)? \(([\d,]+)\)")


class Clash(NamedTuple):
    lengths: frozenset[str]  # the two that a matrix product could not pair; none in a broadcast
    shapes: frozenset[frozenset[str]]  # of the operands, either way round; `@` does not tell them

    def is_like(self, other: "Clash | None") -> bool:
        if not other or self.lengths != other.lengths:
            return False
        return self.shapes == other.shapes or not (self.shapes and other.shapes)


def clash_in(error: str) -> Clash | None:
    lengths, shapes = _UNPAIRED.search(error), _SHAPES.search(error)
    if not (lengths or shapes):
        return None
    return Clash(
        frozenset(filter(None, lengths.groups() if lengths else ())),
        frozenset(frozenset(shape.split(",")) for shape in (shapes.groups() if shapes else ())),
    )

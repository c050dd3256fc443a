"""Lines and convex polygons in the plane. A line (a, b, c) is the border of a·x + b·y + c > 0."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from backprop_kit.grader.text.blocks import Point

Polygon = Sequence[Point]
_ON_THE_LINE = 1e-9


def square(low: float, high: float) -> Polygon:
    return [(low, low), (high, low), (high, high), (low, high)]


def sides_of(polygon: Polygon) -> Iterator[tuple[Point, Point]]:
    return pairwise([*polygon, polygon[0]])


def area(polygon: Polygon) -> float:
    """Positive when the corners run anticlockwise."""
    return sum(xa * yb - xb * ya for (xa, ya), (xb, yb) in sides_of(polygon)) / 2


def split(polygon: Polygon, line: Sequence[float]) -> tuple[Polygon, Polygon]:
    """The parts of a convex polygon on the negative and the positive side; either may be empty."""
    a, b, c = line
    size = abs(a) + abs(b) or abs(c) or 1
    heights = [(a * x + b * y + c) / size for x, y in polygon]
    if min(heights) >= -_ON_THE_LINE:
        return [], polygon
    if max(heights) <= _ON_THE_LINE:
        return polygon, []
    below, above = [], []
    for (p, q), (hp, hq) in zip(sides_of(polygon), pairwise([*heights, heights[0]]), strict=True):
        if hp <= 0:
            below.append(p)
        if hp >= 0:
            above.append(p)
        if hp * hq < 0:
            t = hp / (hp - hq)
            crossing = (p[0] + t * (q[0] - p[0]), p[1] + t * (q[1] - p[1]))
            below.append(crossing)
            above.append(crossing)
    return below, above


def line_across(line: Sequence[float], low: float, high: float) -> list[Point]:
    """The two ends of a line within a square, or none if it passes by."""
    below, above = split(square(low, high), line)
    return [point for point in below if point in above][:2]


def borders(polygon: Polygon) -> list[tuple[float, float, float]]:
    """The lines along a polygon's sides, each positive on the inside."""
    turn = 1 if area(polygon) > 0 else -1
    return [
        (turn * (ya - yb), turn * (xb - xa), turn * (xa * yb - xb * ya))
        for (xa, ya), (xb, yb) in sides_of(polygon)
    ]


def is_convex(polygon: Polygon) -> bool:
    """Strictly: each side has all the other corners inside it."""
    inside = [sum(a * x + b * y + c > 0 for x, y in polygon) for a, b, c in borders(polygon)]
    return len(polygon) > 2 and all(count == len(polygon) - 2 for count in inside)


def holds(polygon: Polygon, point: Point) -> bool:
    return all(a * point[0] + b * point[1] + c >= 0 for a, b, c in borders(polygon))


def centre(polygon: Polygon) -> Point:
    return sum(x for x, _ in polygon) / len(polygon), sum(y for _, y in polygon) / len(polygon)


def cells(within: Polygon, lines: Sequence[Sequence[float]]) -> list[Polygon]:
    """The pieces into which lines cut a convex polygon."""
    pieces = [within]
    for line in lines:
        pieces = [part for piece in pieces for part in split(piece, line) if part]
    return pieces

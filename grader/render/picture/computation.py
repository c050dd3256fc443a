"""The picture of a computational graph, as SVG. It runs down the page, so that it suits a phone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import mean

from markupsafe import Markup

from backprop_kit.grader.render.environment import fill
from backprop_kit.grader.render.svg import svg_text
from backprop_kit.grader.text.blocks import Computation, Gate
from backprop_kit.grader.text.translation import Locale, say

# In pixels. A letter's width is an estimate, on the generous side.
_LETTER, _PADDING, _LINE, _GAP, _DROP, _MARGIN = 7.6, 22, 19, 14, 30, 4
_SWEEPS = 4


@dataclass(eq=False)
class Spot:
    """A gate's box or, with no lines, a place at which an arrow passes through a row."""

    lines: list[tuple[str, Markup]] = field(default_factory=list)  # each with its sort
    width: float = 0
    is_given: bool = False
    above: list["Spot"] = field(default_factory=list)
    below: list["Spot"] = field(default_factory=list)
    x: float = 0  # of its centre
    top: float = 0
    height: float = 0


def computation_svg(block: Computation, locale: Locale) -> str:
    rows = _rows(block.gates, locale)
    _place_across(rows)
    bottom = _MARGIN - _DROP
    for row in rows:
        height = 10 + _LINE * max(len(spot.lines) for spot in row)
        for spot in row:
            spot.height = 10 + _LINE * len(spot.lines) if spot.lines else height
            spot.top = bottom + _DROP + (height - spot.height) / 2
        bottom += _DROP + height
    spots = [spot for row in rows for spot in row]
    return fill(
        "computation.svg",
        title=locale.text(say("Computational graph")),
        width=round(max(spot.x + spot.width / 2 for spot in spots) + _MARGIN),
        height=bottom + _MARGIN,
        spots=spots,
        arrows=[arrow for spot in spots for arrow in _arrows_into(spot)],
        line_height=_LINE,
    )


def _box(gate: Gate, locale: Locale) -> Spot:
    lines = [("label", gate.label)]
    if gate.value:
        lines.append(("value", ("↓ ", gate.value)))
    if gate.gradient:
        lines.append(("gradient", ("↑ ", gate.gradient)))
    width = _PADDING + _LETTER * max(len(locale.text(text)) for _, text in lines)
    return Spot([(sort, svg_text(text, locale)) for sort, text in lines], width, not gate.inputs)


def _rows(gates: Sequence[Gate], locale: Locale) -> list[list[Spot]]:
    """Each gate stands just above the first that uses it. The last gate uses all the others."""
    heights = [0] * len(gates)
    for n in reversed(range(len(gates))):
        for source in gates[n].inputs:
            heights[source] = max(heights[source], heights[n] + 1)
    rows: list[list[Spot]] = [[] for _ in range(max(heights) + 1)]
    boxes = [_box(gate, locale) for gate in gates]
    for gate, box, height in zip(gates, boxes, heights, strict=True):
        rows[height].append(box)
        for source in gate.inputs:
            passed = {level: Spot() for level in range(heights[source] - 1, height, -1)}
            for level, spot in passed.items():
                rows[level].append(spot)
            for upper, lower in pairwise([boxes[source], *passed.values(), box]):
                upper.below.append(lower)
                lower.above.append(upper)
    return rows[::-1]


def _place_across(rows: list[list[Spot]]) -> None:
    """Sweep up and down, drawing each spot towards those that it is joined to."""
    for sweep in range(2 * _SWEEPS + 1):
        for row in rows if sweep % 2 else reversed(rows):
            wish = {}
            for spot in row:
                joined = spot.above if sweep % 2 else spot.below
                wish[spot] = mean(other.x for other in joined) if joined else spot.x
            row.sort(key=wish.__getitem__)
            edge = 0.0
            for spot in row:
                spot.x, edge = edge + spot.width / 2, edge + spot.width + _GAP
            shift = mean(wish[spot] - spot.x for spot in row)
            for spot in row:
                spot.x += shift
    left = min(row[0].x - row[0].width / 2 for row in rows) - _MARGIN
    for spot in (spot for row in rows for spot in row):
        spot.x = round(spot.x - left, 1)


def _arrows_into(spot: Spot) -> list[tuple[float, float, float, float, bool]]:
    """Each one's start and end, and whether it has a tip. They arrive side by side."""
    sources = sorted(spot.above, key=lambda source: source.x)
    apart = min(spot.width / (len(sources) + 1), 24)
    ends = (round(spot.x + apart * (n - (len(sources) - 1) / 2), 1) for n in range(len(sources)))
    return [
        (source.x, source.top + source.height, end, spot.top, bool(spot.lines))
        for source, end in zip(sources, ends, strict=True)
    ]

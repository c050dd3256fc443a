"""The picture of a computational graph, as SVG. It runs down the page, so that it suits a phone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import mean

from markupsafe import Markup

from backprop_kit.grader.render.environment import fill
from backprop_kit.grader.render.picture.text import svg_text
from backprop_kit.grader.text.blocks import Computation, Gate
from backprop_kit.grader.text.translation import Locale, say

# In pixels. A letter's width is an estimate, on the generous side.
_LETTER, _PADDING, _LINE, _GAP, _DROP, _MARGIN = 7.6, 22, 19, 14, 30, 4
_SWEEPS = 4


@dataclass(eq=False)
class Station:
    """A gate's box or, with no lines, a place at which an arrow passes through a row."""

    lines: list[tuple[str, Markup]] = field(default_factory=list)  # each with its sort
    width: float = 0
    is_given: bool = False
    above: list["Station"] = field(default_factory=list)
    below: list["Station"] = field(default_factory=list)
    x: float = 0  # of its centre
    top: float = 0
    height: float = 0


def computation_svg(block: Computation, locale: Locale) -> str:
    rows = _rows(block.gates, locale)
    _place_across(rows)
    bottom = _MARGIN - _DROP
    for row in rows:
        height = 10 + _LINE * max(len(station.lines) for station in row)
        for station in row:
            station.height = 10 + _LINE * len(station.lines) if station.lines else height
            station.top = bottom + _DROP + (height - station.height) / 2
        bottom += _DROP + height
    stations = [station for row in rows for station in row]
    return fill(
        "computation.svg",
        title=locale.text(say("Computational graph")),
        width=round(max(station.x + station.width / 2 for station in stations) + _MARGIN),
        height=bottom + _MARGIN,
        stations=stations,
        arrows=[arrow for station in stations for arrow in _arrows_into(station)],
        line_height=_LINE,
    )


def _box(gate: Gate, locale: Locale) -> Station:
    lines = [("label", gate.label)]
    if gate.value:
        lines.append(("value", ("↓ ", gate.value)))
    if gate.gradient:
        lines.append(("gradient", ("↑ ", gate.gradient)))
    width = _PADDING + _LETTER * max(len(locale.text(text)) for _, text in lines)
    return Station([(sort, svg_text(text, locale)) for sort, text in lines], width, not gate.inputs)


def _rows(gates: Sequence[Gate], locale: Locale) -> list[list[Station]]:
    """Each gate stands just above the first that uses it. The last gate uses all the others."""
    heights = [0] * len(gates)
    for n in reversed(range(len(gates))):
        for source in gates[n].inputs:
            heights[source] = max(heights[source], heights[n] + 1)
    rows: list[list[Station]] = [[] for _ in range(max(heights) + 1)]
    boxes = [_box(gate, locale) for gate in gates]
    for gate, box, height in zip(gates, boxes, heights, strict=True):
        rows[height].append(box)
        for source in gate.inputs:
            passed = {level: Station() for level in range(heights[source] - 1, height, -1)}
            for level, station in passed.items():
                rows[level].append(station)
            for upper, lower in pairwise([boxes[source], *passed.values(), box]):
                upper.below.append(lower)
                lower.above.append(upper)
    return rows[::-1]


def _place_across(rows: list[list[Station]]) -> None:
    """Sweep up and down, drawing each station towards those that it is joined to."""
    for sweep in range(2 * _SWEEPS + 1):
        for row in rows if sweep % 2 else reversed(rows):
            wish = {}
            for station in row:
                joined = station.above if sweep % 2 else station.below
                wish[station] = mean(other.x for other in joined) if joined else station.x
            row.sort(key=wish.__getitem__)
            edge = 0.0
            for station in row:
                station.x, edge = edge + station.width / 2, edge + station.width + _GAP
            shift = mean(wish[station] - station.x for station in row)
            for station in row:
                station.x += shift
    left = min(row[0].x - row[0].width / 2 for row in rows) - _MARGIN
    for station in (station for row in rows for station in row):
        station.x = round(station.x - left, 1)


def _arrows_into(station: Station) -> list[tuple[float, float, float, float, bool]]:
    """Each one's start and end, and whether it has a tip. They arrive side by side."""
    sources = sorted(station.above, key=lambda source: source.x)
    apart = min(station.width / (len(sources) + 1), 24)
    ends = (round(station.x + apart * (n - (len(sources) - 1) / 2), 1) for n in range(len(sources)))
    return [
        (source.x, source.top + source.height, end, station.top, bool(station.lines))
        for source, end in zip(sources, ends, strict=True)
    ]

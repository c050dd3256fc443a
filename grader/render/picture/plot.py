"""Graphs and pictures of the plane, as SVG."""

import math
from collections.abc import Sequence

from backprop_kit.grader.render.environment import fill
from backprop_kit.grader.render.picture.text import svg_text
from backprop_kit.grader.text.blocks import Plot, Point
from backprop_kit.grader.text.translation import Locale, say

_LEFT, _TOP, _HEIGHT = 58, 26, 280
_FAR = 1e5  # keeps a runaway point within what renderers draw


def ticks(low: float, high: float) -> list[float]:
    """Round numbers across a range, about five to twelve of them."""
    power = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(power * n for n in (1, 2, 5, 10) if (high - low) / (power * n) <= 11)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def plot_svg(plot: Plot, locale: Locale) -> str:
    width = _HEIGHT if plot.square else 440
    (x0, x1), (y0, y1) = (
        (low, high if high > low else low + 1) for low, high in (plot.x_range, plot.y_range)
    )

    def place(x: float, y: float) -> Point:
        across, down = (x - x0) / (x1 - x0) * width, (y1 - y) / (y1 - y0) * _HEIGHT
        return round(min(max(across, -_FAR), _FAR), 1), round(min(max(down, -_FAR), _FAR), 1)

    def path(points: Sequence[Point]) -> str:
        finite = (point for point in points if math.isfinite(sum(point)))
        return " ".join("{},{}".format(*place(*point)) for point in finite)

    legend = [(line.style, svg_text(line.label, locale)) for line in plot.lines if line.label]
    return fill(
        "plot.svg",
        title=locale.text(plot.caption or say("Graph")),
        left=_LEFT,
        top=_TOP,
        width=width,
        height=_HEIGHT,
        x_label=svg_text(plot.x_label, locale),
        y_label=svg_text(plot.y_label, locale),
        x_ticks=[(place(x, y0)[0], locale.text(x), x == 0) for x in ticks(x0, x1)],
        y_ticks=[(place(x0, y)[1], locale.text(y), y == 0) for y in ticks(y0, y1)],
        areas=[(area.style, path(area.corners)) for area in plot.areas],
        lines=[(line.style, path(line.points)) for line in plot.lines],
        dots=[(dot.style, place(*dot.at), svg_text(dot.label, locale)) for dot in plot.dots],
        legend=legend,
    )

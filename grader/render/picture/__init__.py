"""A diagram or a graph as a picture of its own, for a PDF or a quiz."""

import re
from html import unescape
from typing import NamedTuple

from backprop_kit.grader.render.picture.computation import computation_svg
from backprop_kit.grader.render.picture.network import network_svg
from backprop_kit.grader.render.picture.plot import plot_svg
from backprop_kit.grader.text.blocks import Computation, Network, Plot
from backprop_kit.grader.text.translation import Locale


class Picture(NamedTuple):
    svg: str
    width: float  # in pixels
    height: float
    alt: str


def drawn(block: Network | Plot | Computation, locale: Locale) -> Picture:
    match block:
        case Network():
            svg = network_svg(block, locale)
        case Plot():
            svg = plot_svg(block, locale)
        case Computation():
            svg = computation_svg(block, locale)
    root = dict(re.findall(r'([\w-]+)="([^"]*)"', svg[: svg.index(">")]))
    return Picture(svg, float(root["width"]), float(root["height"]), unescape(root["aria-label"]))

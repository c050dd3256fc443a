"""A diagram or a graph as a picture of its own, for a PDF or a quiz."""

import re
from html import unescape
from typing import NamedTuple

from backprop_kit.grader.core.blocks import Network, Plot
from backprop_kit.grader.core.voice import Voice
from backprop_kit.grader.render.diagram import network_svg
from backprop_kit.grader.render.plot import plot_svg


class Picture(NamedTuple):
    svg: str
    width: float  # in pixels
    height: float
    alt: str


def drawn(block: Network | Plot, voice: Voice) -> Picture:
    svg = str(network_svg(block, voice) if isinstance(block, Network) else plot_svg(block, voice))
    root = dict(re.findall(r'([\w-]+)="([^"]*)"', svg[: svg.index(">")]))
    return Picture(svg, float(root["width"]), float(root["height"]), unescape(root["aria-label"]))

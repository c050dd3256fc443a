"""The picture of a network, as SVG that stands alone or inside a page."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup

from backprop_kit.grader.core.formula import equation
from backprop_kit.grader.core.site import Plan, Site
from backprop_kit.grader.exercises.network.sheet import layer_title
from backprop_kit.grader.render.environment import fill
from backprop_kit.grader.render.picture.text import svg_text
from backprop_kit.grader.text.blocks import Network, Place, Point
from backprop_kit.grader.text.translation import Inline, Locale, say

_COLUMN, _LEFT, _RIGHT = 250, 70, 115
_INPUT_ROOM, _TARGET_ROOM = 43, 56  # that those margins leave for a label
_LETTER = 9  # the width of one, at the size that phones get
_MOST_NAMED, _MOST_LABELLED = 4, 12  # connections into a layer


class Edge(NamedTuple):
    place: Place
    start: Point
    end: Point
    label_at: Point
    angle: float
    name: Markup | None  # None where there is no room even for the value


class Node(NamedTuple):
    place: Place
    at: Point
    name: Markup


class Layout(NamedTuple):
    width: float
    height: float
    radius: float
    units: list[Node]
    edges: list[Edge]
    captions: list[tuple[float, Markup]]


def network_svg(network: Network, locale: Locale) -> str:
    """Each unit and connection is a group with a `data-place`, such as 1_2 or 1_2_1."""
    plan = network.plan
    targets = {
        (plan.depth, i): equation(Site(plan, plan.depth, i).d, d)
        for i, d in enumerate(network.targets, 1)
    }
    inputs = [label for place, label in network.labels.items() if place[0] == 0]

    def beyond(room: float, labels: Iterable[Inline]) -> float:
        return max([0, *(_LETTER * len(locale.text(label)) - room for label in labels)])

    title = say("Diagram of a {shape} network", shape="-".join(map(str, plan.sizes)))
    return fill(
        "network.svg",
        layout=_layout(plan, locale),
        depth=plan.depth,
        title=locale.text(title),
        labels={place: svg_text(label, locale) for place, label in network.labels.items()},
        targets={place: svg_text(target, locale) for place, target in targets.items()},
        left=beyond(_INPUT_ROOM, inputs),
        right=beyond(_TARGET_ROOM, targets.values()),
        flagged=set(network.flagged),
        shades={place: _shade(share) for place, share in network.shades.items()},
    )


def _shade(share: float) -> str:
    """From orange through white to blue, which colour-blind readers can tell apart too."""
    end, depth = (
        ((146, 190, 230), 2 * share - 1) if share > 0.5 else ((244, 150, 90), 1 - 2 * share)
    )
    return "#" + "".join(f"{round(255 + (channel - 255) * depth):02x}" for channel in end)


@lru_cache(maxsize=32)
def _layout(plan: Plan, locale: Locale) -> Layout:
    tallest = max(plan.sizes)
    roomy = tallest <= 4
    radius, row = (27, 140 if tallest < 3 or any(plan.biased) else 112) if roomy else (13, 38)
    top = radius + (46 if any(plan.biased) and roomy else 8)

    def centre(l: int, i: int) -> Point:
        return _LEFT + l * _COLUMN, top + (i - 1 + (tallest - plan.sizes[l]) / 2) * row

    def text(inline: Inline) -> Markup:
        return svg_text(inline, locale)

    units, edges = [], []
    for l, size in enumerate(plan.sizes):
        for i in plan.neurons(l):
            x, y = centre(l, i)
            units.append(Node((l, i), (x, y), text(Site(plan, l, i).a if roomy else i)))
            count = size * plan.sizes[l - 1]
            for j in plan.sources(l) if l else []:
                named = count <= _MOST_NAMED
                name = text((Site(plan, l, i, j).w, " = ") if named else "")
                if j:
                    # Labels go at the end where fewer lines meet.
                    alone = 1 in (size, plan.sizes[l - 1]) or (named and i == j)
                    along = 0.5 if alone else 0.3 if named else 0.24
                    along = 1 - along if size > plan.sizes[l - 1] else along
                    shown = name if roomy and count <= _MOST_LABELLED else None
                    edges.append(_edge((l, i, j), centre(l - 1, j), (x, y), radius, along, shown))
                elif roomy:
                    stem = (x, y - radius - 20)
                    edges.append(Edge((l, i, j), stem, (x, y - radius), stem, 0, name))
    captions = [(float(_LEFT), text(say("Inputs")))]
    for l in range(1, plan.depth + 1):
        captions.append((_LEFT + l * _COLUMN, text(layer_title(plan, l, locale))))
    width, height = _LEFT + plan.depth * _COLUMN + _RIGHT, top + (tallest - 1) * row + radius + 52
    return Layout(width, height, radius, units, edges, captions)


def _edge(
    place: Place, start: Point, end: Point, radius: float, along: float, name: Markup | None
) -> Edge:
    dx, dy = end[0] - start[0], end[1] - start[1]
    rim = radius / math.hypot(dx, dy)

    def at(share: float) -> Point:
        return round(start[0] + share * dx, 1), round(start[1] + share * dy, 1)

    angle = round(math.degrees(math.atan2(dy, dx)), 1)
    return Edge(place, at(rim), at(1 - rim), at(along), angle, name)

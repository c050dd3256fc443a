"""Pictures of what a design should compute, and of what it does."""

from collections.abc import Sequence
from string import ascii_letters

from backprop_kit.grader.core.formula import Symbol, vector
from backprop_kit.grader.exercises import plane
from backprop_kit.grader.exercises.threshold_design.goal import Goal
from backprop_kit.grader.exercises.threshold_design.step_networks import Net, output
from backprop_kit.grader.text.blocks import Area, Dot, Line, Plot
from backprop_kit.grader.text.translation import Inline, listed, say

Region = Sequence[plane.Polygon]
_AXES = Symbol("x1", "x", (1,)), Symbol("x2", "x", (2,))


def of_region(goal: Goal, region: Region) -> Plot:
    letters = iter(ascii_letters.swapcase())
    named = [[(next(letters), corner) for corner in piece] for piece in region]
    dots = [Dot(corner, letter) for piece in named for letter, corner in piece]
    pieces = [listed([(letter, vector(at)) for letter, at in piece]) for piece in named]
    caption = say("The corners are {corners}.", corners=listed(pieces, " | "))
    areas = [Area(piece) for piece in region]
    return Plot(goal.view, goal.view, *_AXES, _outlines(region), dots, areas, caption, square=True)


def of_design(goal: Goal, region: Region, net: Net, caption: Inline) -> list[Plot]:
    """Where the design gives 1, over its goal. Only one with two inputs has a picture."""
    if len(net[0][0]) != 3:
        return []
    ends = (plane.line_across(list(map(float, unit)), *goal.view) for unit in net[0])
    lines = _outlines(region) + [Line(points, style="faint") for points in ends]
    dots = [
        Dot((float(x), float(y)), style="filled" if output(goal.model, (x, y)) else "hollow")
        for x, y in goal.rows
    ]
    if point := goal.counterexample(net):
        dots.append(Dot((float(point[0]), float(point[1])), style="wrong"))
    cells = goal.cells(net, *goal.view)
    areas = [Area(cell, "other") for cell in cells if output(net, plane.centre(cell), goal.at_zero)]
    return [Plot(goal.view, goal.view, *_AXES, lines, dots, areas, caption, square=True)]


def _outlines(region: Region) -> list[Line]:
    return [Line([*piece, piece[0]]) for piece in region]

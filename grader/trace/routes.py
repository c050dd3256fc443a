"""The honest routes through the chain rule.

A student may go on from a derivative that they wrote, or work it again from their own values, by
any of its rules. But for rounding, all routes agree until an answer is wrong. After that a step has
a few honest values, which are built up from those of its parents.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from typing import Literal, NamedTuple

from backprop_kit.grader.core.formula import Formula, Values
from backprop_kit.grader.trace.graph import Graph, Step, value_or_nan
from backprop_kit.grader.trace.rounding import CUT, term_by_term
from backprop_kit.grader.trace.spans import (
    NOWHERE,
    Figure,
    Span,
    hull,
    point,
    reach,
    reach_by_terms,
)

FEW_ROUTES = 16  # to one step; among more, a wrong value may fit one by chance
MOST_ROUTES = 64  # that are tried by one rule


class Known(NamedTuple):
    """An answer that has been judged, or a given."""

    value: float
    span: Span
    is_wrong: bool = False


class Way(NamedTuple):
    rule: Formula
    parents: tuple[str, ...]
    routes: tuple["Route", ...]  # to each parent


@dataclass(eq=False)
class Route:
    """One honest value of a step, with no rounding on the way, and the ways that lead to it."""

    value: float
    digits: int
    ways: list[Way]
    written: Known | None = None

    @cached_property
    def span(self) -> Span:
        """Where rounding can take it."""
        spans = [self.written.span] if self.written else []
        for rule, parents, routes in self.ways:
            earlier = {name: route.span for name, route in zip(parents, routes, strict=True)}
            spans.append(reach_by_terms(rule, parents, earlier, self.digits))
        return hull(spans)

    @cached_property
    def cut(self) -> float:
        """Its value for a student who cuts every term short."""
        if self.written:
            return self.written.value
        rule, parents, routes = self.ways[0]
        values = {name: route.cut for name, route in zip(parents, routes, strict=True)}
        return term_by_term(rule, values, self.digits, CUT)

    def gives(self, figure: Figure) -> bool:
        return figure.fits(self.span) or figure.is_just(self.cut)


class RouteMatch(NamedTuple):
    follows: bool = False
    unsure: bool = False  # it may follow by chance, or by a route that was not tried
    near: tuple[Span, ...] = ()  # where likely routes end that the figure narrowly misses


@dataclass(eq=False)
class Routes:
    """The routes on one sheet. `written` has to hold an answer before a later step is asked for."""

    graph: Graph
    truth: Values
    written: Mapping[str, Known]
    digits: int
    derivatives: Literal["own", "reworked", "either"] = "either"  # which a later step takes

    def __post_init__(self) -> None:
        self._waiting = iter(self.graph.steps.values())
        self._worked: dict[str, list[Route]] = {}
        self._usable: dict[str, list[Route]] = {}
        self._untried: dict[str, Span] = {}  # the bounds of routes that are too many to try

    def search(self, name: str, figure: Figure, leeway: float) -> RouteMatch:
        """Whether a figure follows by a route. Only those that end within `leeway` are tried."""

        def near(routes: list[Route]) -> list[Route]:
            return [route for route in routes if abs(route.value - figure.value) < leeway]

        if not self._rests_on_a_derivative(name):
            return RouteMatch()
        likely = near(self._likely_to(name))
        if any(route.gives(figure) for route in likely):
            return RouteMatch(follows=True)
        follows = any(route.gives(figure) for route in near(self._to(name)))
        unsure = follows or figure.fits(self._untried.get(name, NOWHERE))
        return RouteMatch(follows, unsure, tuple(route.span for route in likely))

    def _rests_on_a_derivative(self, name: str) -> bool:
        if not self.graph.free_form:
            return False
        steps = self.graph.steps
        used = [p for own in self.graph.behind([name], self.written) for p in steps[own].parents]
        return any(steps[each].derivative for each in [name, *used] if each in steps)

    def _likely_to(self, name: str) -> list[Route]:
        """Among many routes, those of a student who uses all their derivatives, or none."""
        if len(routes := self._to(name)) <= FEW_ROUTES and name not in self._untried:
            return routes
        # The first route takes every slope from a written value, and the last works each afresh.
        by_habit = (habit._to(name) for habit in self._habits)
        return [route for routes in by_habit for route in routes[:1] + routes[-1:]]

    @cached_property
    def _habits(self) -> list["Routes"]:
        return [replace(self, derivatives="own"), replace(self, derivatives="reworked")]

    def _to(self, name: str) -> list[Route]:
        while name not in self._worked:
            step = next(self._waiting)
            self._worked[step.name] = self._work(step)
        return self._worked[name]

    def _work(self, step: Step) -> list[Route]:
        found: dict[float, Route] = {}
        for rule, parents in step.rules:
            choices = [self._usable_as(parent) for parent in parents]
            for chosen in islice(product(*choices), MOST_ROUTES):
                values = {name: route.value for name, route in zip(parents, chosen, strict=True)}
                value = value_or_nan(rule, values)
                key = round(value, self.digits + 4)  # float noise makes no other route
                if key in found:
                    found[key].ways.append(Way(rule, parents, chosen))
                elif math.isfinite(value):
                    found[key] = Route(value, self.digits, [Way(rule, parents, chosen)])
            if math.prod(map(len, choices)) > MOST_ROUTES or any(map(self._has_untried, parents)):
                bounds = reach(rule, parents, {name: self._bounds(name) for name in parents})
                self._untried[step.name] = hull([bounds, self._untried.get(step.name, NOWHERE)])
        return list(found.values())

    def _may_be_reworked(self, name: str) -> bool:
        if name not in self.written:
            return True
        return self.derivatives != "own" and self.graph.steps[name].derivative

    def _has_untried(self, name: str) -> bool:
        return name in self._untried and self._may_be_reworked(name)

    def _bounds(self, name: str) -> Span:
        untried = self._untried[name] if self._has_untried(name) else NOWHERE
        return hull([untried, *(point(route.value) for route in self._usable[name])])

    def _usable_as(self, name: str) -> list[Route]:
        """What a later step may take a quantity to be, with what was written first."""
        if name not in self._usable:
            self._usable[name] = self._choices(name)
        return self._usable[name]

    def _choices(self, name: str) -> list[Route]:
        true = self.truth[name]
        if name not in self.graph.steps:
            return [Route(true, self.digits, [], Known(true, point(true)))]
        routes, written = self._worked[name], self.written.get(name)
        if not written or (self.derivatives == "reworked" and self._may_be_reworked(name)):
            return routes
        # An answer that is not wrong is one of the routes, rounded.
        meant = Route(written.value, self.digits, [])
        if not written.is_wrong:
            honest = [*routes, Route(true, self.digits, [])]
            meant = min(honest, key=lambda route: abs(route.value - written.value))
        if not self._may_be_reworked(name):
            return [Route(meant.value, self.digits, [], written)]
        others = (route for route in routes if route is not meant)
        return [Route(meant.value, self.digits, meant.ways, written), *others]

"""The table that the perceptron and ADALINE share: one layer, a row for each presentation."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import Annotated, ClassVar

from msgspec import Meta

from backprop_kit.grader.core.formula import Formula, equation
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.core.site import MOMENTUM, RATE, Site
from backprop_kit.grader.exercises.network import sheet as parts
from backprop_kit.grader.exercises.network.drawing import NetworkOptions
from backprop_kit.grader.exercises.network.exercise import Networked, Numbers
from backprop_kit.grader.exercises.plane import line_across
from backprop_kit.grader.text.blocks import Block, Bullets, Dot, Formulas, Line, Paragraph, Plot
from backprop_kit.grader.text.translation import Inline, Phrase, say

_MOST_DRAWN = 8  # separating lines in one picture


class TableOptions(NetworkOptions, frozen=True, kw_only=True):
    inputs: Annotated[int, Meta(ge=2, le=6)] = 2
    outputs: Annotated[int, Meta(ge=1, le=4)] | None = None
    rows: Annotated[int, Meta(ge=3, le=40)] | None = None  # presentations
    rate: Annotated[float, Meta(gt=0)] | None = None
    formulas: bool = True


def draw_points(rng: Random, inputs: int, values: Sequence[float], count: int) -> list[Numbers]:
    """Different patterns, as many of `count` as there can be."""
    points: dict[Numbers, None] = {}
    while len(points) < min(count, len(values) ** inputs):
        points[tuple(rng.choices(values, k=inputs))] = None
    return list(points)


class TrainingTable(Networked, frozen=True, kw_only=True):
    rule_name: ClassVar[Phrase]
    activations: ClassVar[tuple[str, ...]]
    skills = {"recall": say("Output and error"), "output-weights": say("New weights")}
    finer_skills = {"unchanged-weights": say("Weights that keep or regain a value")}
    usual_weights = {"recall": 30, "output-weights": 65, "unchanged-weights": 5}
    untold_skills = ("output-weights", "unchanged-weights")

    def check_network(self) -> None:
        if self.plan.depth != 1:
            raise ValueError(
                f'layers: give one layer, or use kind = "backprop" for {self.plan.depth}'
            )
        if self.plan.activations[0] not in self.activations:
            raise ValueError(f"layers[1].activation: use {' or '.join(self.activations)}")
        if self.convention.loss == "cross-entropy":
            raise ValueError("convention.loss: use a squared error, such as half-sse")

    def usual_steps(self) -> list[str]:
        steps = self.graph.steps
        return [
            name
            for name in super().usual_steps()
            if steps[name].role not in ("grad", "J")
            if self.convention.train_bias or parts.place_of(steps[name])[2:] != (0,)
        ]

    def skill_of(self, name: str) -> str:
        """A weight that can be copied from the row before, or from the start, is worth little."""
        step = self.graph.steps.get(name)
        if step and step.role == "new_w":
            s = parts.site_of(step)
            if self.truth[name] in (self.truth[s.w.name], self.truth[s.first_w.name]):
                return "unchanged-weights"
        return super().skill_of(name)

    def _tables(self, names: Iterable[str]) -> list[Block]:
        """A table for each output, since they learn apart."""
        by_output: dict[int, list[str]] = {}
        for name in names:
            by_output.setdefault(parts.place_of(self.graph.steps[name])[1], []).append(name)
        return [parts.turn_table(self, names, [i]) for i, names in sorted(by_output.items())]

    def _problem(self, report: Report | None = None) -> list[Block]:
        task = say(
            "Train this layer by {rule}, with the learning rate {rate}. Present the patterns in "
            "the order of the table, and fill in each row.",
            rule=self.rule_name,
            rate=equation(RATE, self.rate),
        )
        terms = parts.network_terms(self.plan)
        if self.plan.batched:
            terms.append(say("Update once, after the last pattern."))
        else:
            terms.append(say("A raised + marks the new weights, which the next row uses."))
        if self.momentum:
            terms.append(say("The momentum is {value}.", value=equation(MOMENTUM, self.momentum)))
        s = Site(self.plan, 1, turn=self.turns[0])
        if not self.formulas:
            terms += self._form_of_rule(s)
        return [
            Paragraph(task),
            parts.diagram(self, report),
            *parts.weight_tables(self),
            Bullets([*terms, *self.precision()], say("Conventions")),
            *([Formulas(self._rules(s))] if self.formulas else []),
        ]

    def _rules(self, s: Site) -> list[Formula]:
        printed = {
            "u": True,
            "a": True,
            "e": self.convention.rule == "error",
            "grad": self.plan.batched,
            "dw": self.plan.momentum,
            "new_w": True,
        }
        lines = [parts.general(role, s) for role, wanted in printed.items() if wanted]
        if self.plan.batched:
            lines.insert(-1, parts.general("grad", s.at(turn=0)))
        if self.plan.biased[0] and self.convention.train_bias:
            lines.append(parts.general("new_w", s.at(j=0)))
        return lines

    def _form_of_rule(self, s: Site) -> Iterator[Inline]:
        """Books give the rule in several forms. This tells which is meant, without giving it."""
        if self.plan.learning == "adaline":
            yield say("The loss of a pattern is {loss}.", loss=parts.general("J", s))
        elif self.convention.rule == "error":
            yield say("Use the form of the rule that works from the error.")
        else:
            yield say(
                "Use the form of the rule that works from the target, in which a net input of 0 "
                "counts as a mistake."
            )
        if self.plan.learning == "adaline" or self.convention.rule == "error":
            yield say("The error is {error}.", error=parts.general("e", s))
        if self.plan.batched and self.convention.batch == "mean":
            yield say("The update is the mean over the patterns.")
        elif self.plan.batched:
            yield say("The update is the sum over the patterns.")

    def sheet(self) -> list[Block]:
        return [*self._problem(), *self._tables(self.wanted)]

    def feedback(self, report: Report) -> list[Block]:
        return [*self._problem(report), *self._tables(self.marked_steps(report))]

    def solution(self) -> list[Block]:
        pictures = [self._picture(i) for i in self.plan.neurons(1) if self.plan.sizes[0] == 2]
        return [*parts.worked_by_turn(self), *pictures]

    def _picture(self, i: int) -> Plot:
        """The line u = 0 at the start and after each update that moves it."""
        low = min(min(x) for x, _ in self.patterns) - 1
        high = max(max(x) for x, _ in self.patterns) + 1
        sign = self.convention.bias_input
        moves: dict[Numbers, int] = {}
        for n, turn in enumerate([self.turns[0], *self.turns]):
            sites = [Site(self.plan, 1, i, j, turn) for j in (1, 2, 0)]
            names = [(s.new_w if n else s.first_w).name for s in sites]
            w1, w2, bias = (float(self.truth.get(name, 0)) for name in names)
            if w1 or w2:
                moves.setdefault((w1, w2, sign * bias), n)
        drawn = list(moves.items())
        drawn = drawn[:1] + drawn[1:][1 - _MOST_DRAWN :]
        lines, tags = [], []
        for k, (weights, n) in enumerate(drawn):
            ends = line_across(weights, low, high)
            label: Inline = say("after pattern {n}", n=n) if n else say("at the start")
            if k == len(drawn) - 1 or not k:
                lines.append(Line(ends, label, "main" if k else "other"))
            elif ends:
                lines.append(Line(ends, say("on the way, by pattern") if k == 1 else "", "faint"))
                share = 0.08 + 0.07 * k
                (xa, ya), (xb, yb) = ends
                tags.append(Dot((xa + share * (xb - xa), ya + share * (yb - ya)), n, "none"))
        dots = [
            Dot((x[0], x[1]), style="filled" if d[i - 1] > 0 else "hollow")
            for x, d in self.patterns
        ]
        caption = say(
            "The line {line} as it moves. Filled dots have a positive target.",
            line=equation(Site(self.plan, 1, i).u, 0),
        )
        x1, x2 = (Site(self.plan, 0, j).a for j in (1, 2))
        return Plot((low, high), (low, high), x1, x2, lines, dots + tags, (), caption, square=True)

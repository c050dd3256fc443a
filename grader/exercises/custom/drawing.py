"""A question made ready, and the screening of its draws."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, lru_cache
from random import Random

from msgspec import Struct, json

from backprop_kit.grader.core.formula import Call, Formula, Sum, Values, nodes
from backprop_kit.grader.exercises.custom.arrays import Shape
from backprop_kit.grader.exercises.custom.condition import is_met, read_condition
from backprop_kit.grader.exercises.custom.givens import Entries, Given
from backprop_kit.grader.exercises.custom.graphs import QuestionGraph
from backprop_kit.grader.exercises.custom.model import model_of
from backprop_kit.grader.exercises.custom.question import OwnMistake, StepTable, located
from backprop_kit.grader.exercises.exercise import MAX_DRAWS
from backprop_kit.grader.text.translation import Language
from backprop_kit.grader.trace.diagnosis import FEW_UNITS
from backprop_kit.grader.trace.screening import screen

LARGEST = 1e9  # beyond it, a float has too few decimals left
LEAST_UNITS = 2  # of the last digit; for a smaller answer, 0 would pass
NOISE = 1e-12
SATURATED = 14  # beyond it, the slope of tanh is below the noise
# A draw stops at the first candidate without a flaw, or takes the best of as many as this much
# work allows. Screening one costs a unit for each wrong working.
WORK, MOST_CANDIDATES = 600, 12

Drawn = dict[str, Entries]


class Outline(Struct, frozen=True):
    """What all the variants of a question share."""

    shapes: dict[str, Shape]
    steps: dict[str, StepTable]
    mistakes: tuple[OwnMistake, ...]
    condition: str
    language: Language
    tiny: list[str]  # the givens that are too small to count


class Prepared:
    def __init__(self, outline: Outline) -> None:
        self.model = model_of(outline.shapes, outline.steps, outline.mistakes)
        with located("condition"):
            self.condition = read_condition(outline.condition, self.model)
        built = QuestionGraph(self.model, outline.language, outline.tiny)
        self.graph, self.own_mistakes = built.graph, built.own_mistakes

    def numbers(self, drawn: Drawn) -> dict[str, float]:
        """The givens, entry by entry."""
        return {
            name: number
            for given, entries in drawn.items()
            for name, number in zip(self.model.quantities[given].names, entries, strict=True)
        }

    def faults(self, truth: Values) -> Iterator[str]:
        """Why these givens make no question at all."""
        for name in self.graph.steps:
            if not abs(truth[name]) <= LARGEST and (step := self._step_needing(name)):
                fault = "is undefined or overflows" if math.isnan(truth[name]) else "is too large"
                yield f"steps.{step}: it {fault}; mend its formula, or change the givens"

    def check_short_cuts(self, truth: Values) -> None:
        """One that fails is a fault of the question, and not a reason to draw again."""
        for name, true in self.model.short_cuts.items():
            for own, other in zip(self.model.quantities[name].names, true.names, strict=True):
                if abs(truth[own] - truth[other]) > 1e-7 * (abs(truth[own]) + 0.01):
                    raise ValueError(f"steps.{name}: its formula and equals differ; mend one")

    def _step_needing(self, name: str) -> str:
        model = self.model
        for step in model.steps:
            if any(model.workings.depends(own, name) for own in model.quantities[step].names):
                return step
        return ""

    def draw(
        self, rng: Random, givens: Mapping[str, Given], ask: Collection[str], digits: int
    ) -> Drawn:
        graph = self.graph
        if not any(given.varies for given in givens.values()):  # the instructor chose these numbers
            return {name: given.draw(rng) for name, given in givens.items()}
        candidates: list[tuple[int, Drawn]] = []
        reasons = Counter[str]()
        for _ in range(MAX_DRAWS):
            drawn = {name: given.draw(rng) for name, given in givens.items()}
            truth = graph.work(self.numbers(drawn))
            if reason := next(self._objections(truth, ask, digits), ""):
                reasons[reason] += 1
                continue
            self.check_short_cuts(truth)
            work = sum(len(graph.wrong_workings(name, ask)) for name in ask) or 1
            most = min(WORK // work, MOST_CANDIDATES)
            candidates.append((self._flaws(truth, ask, digits) if most > 1 else 0, drawn))
            if not candidates[-1][0] or len(candidates) >= most:
                break
        if not candidates:  # what stops the draws that meet the condition says the most
            raise ValueError(
                max(reasons, key=lambda r: (not r.startswith("condition"), reasons[r]))
            )
        return min(candidates, key=lambda candidate: candidate[0])[1]

    def _objections(self, truth: Values, ask: Collection[str], digits: int) -> Iterator[str]:
        yield from self.faults(truth)
        if not is_met(self.condition, truth):
            yield f"condition: none of {MAX_DRAWS} draws meets it; loosen it, or change the givens"
        for name in ask:
            if abs(truth[name]) < LEAST_UNITS * 10.0**-digits and not self._is_zero(name, truth):
                yield f"steps.{self._step_needing(name)}: it rounds to nothing; raise digits"
        for name, corner in self._corners:
            if abs(corner.value(truth)) < NOISE:
                yield f"steps.{self._step_needing(name)}: there is no derivative at a corner"

    def _is_zero(self, name: str, truth: Values) -> bool:
        """Whether a step is truly 0, but for float noise, and not just too small for a float."""
        if abs(truth[name]) > NOISE:
            return False
        graph, cancels = self.graph, False
        for step in graph.behind([name]):
            for node in nodes(graph.steps[step].rule):
                match node:
                    case Call((u,), "exp" | "sigmoid" | "tanh") if abs(u.value(truth)) > SATURATED:
                        return False
                    case Sum(terms) if truth[name] and abs(node.value(truth)) < NOISE:
                        cancels |= any(abs(term.value(truth)) > 1e3 * NOISE for term in terms)
        return cancels or not truth[name]

    @cached_property
    def _corners(self) -> list[tuple[str, Formula]]:
        """What must not be 0 if the derivatives of ReLU, abs, max and min are to exist."""
        workings = self.model.workings
        return [
            (name, node.parts[0])
            for name in workings.paths
            for node in nodes(workings.rules[name])
            if isinstance(node, Call) and node.function in ("above", "sign")
            if self._step_needing(name)
        ]

    def _flaws(self, truth: Values, ask: Collection[str], digits: int) -> int:
        """How many mistakes could pass unseen or be confused, and answers be guessed."""
        found = screen(self.graph, truth, ask, digits)
        small = sum(NOISE < abs(truth[name]) < FEW_UNITS * 10.0**-digits for name in ask)
        zeros = sum(abs(truth[name]) <= NOISE for name in ask)
        return len(found.hidden) + len(found.confused) + small + max(zeros - len(ask) // 3, 0)


def prepared(outline: Outline) -> Prepared:
    return _prepared(json.encode(outline))


@lru_cache(maxsize=64)
def _prepared(outline: bytes) -> Prepared:
    return Prepared(json.decode(outline, type=Outline))

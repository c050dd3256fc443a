"""`gradient-descent`: a few steps on a curve J(w) with more than one minimum."""

from collections.abc import Collection, Mapping
from functools import cached_property, partial
from itertools import pairwise
from random import Random
from typing import Annotated, Any, Self

from msgspec import Meta

from backprop_kit.grader.core.formula import Formula, Number, Symbol, equation, lift, total
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.core.site import RATE
from backprop_kit.grader.exercises.choices import mark_choice, wrong_choices
from backprop_kit.grader.exercises.exercise import MAX_DRAWS, Options
from backprop_kit.grader.exercises.gradient_descent.curve import Curve
from backprop_kit.grader.exercises.gradient_descent.mistakes import (
    GLOBAL,
    HEIGHT,
    OVERSHOOT,
    POWER_RULE,
    UPHILL,
)
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.mistakes.mistake import Mistake, WrongAnswer, WrongRule
from backprop_kit.grader.text import blocks as b
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.graph import Graph, Step
from backprop_kit.grader.trace.screening import Screening

StepCount = Annotated[int, Meta(ge=1, le=20)]
Rate = Annotated[float, Meta(gt=0)]
W, GRADIENT, LARGE_RATE = Symbol("w"), Symbol("grad", "grad:w"), Symbol("large_rate", "rate")

FATES = {
    "same": say("It settles in the same minimum."),
    "other": say("It jumps over a hill and settles in another minimum."),
    "never": say("It overshoots, and never settles."),
}
METHODS = {  # the hints for the choices
    "direction": say("Find the sign of the slope at the start. Descent moves against the slope."),
    "minimum": say("Small steps only go down. Follow the curve down from the start."),
    "larger": say("Work three or four steps with the larger rate, and find each on the curve."),
}


class DescentOptions(Options, frozen=True, kw_only=True):
    steps: StepCount | None = None
    formulas: bool = True


class GradientDescent(Traced, frozen=True, kw_only=True):
    kind = "gradient-descent"
    name = say("Gradient descent")
    about = say("Step down a curve, and see what the learning rate does.")
    skills = {
        "direction": say("Which way to step"),
        "descent": say("Taking the steps"),
        "minimum": say("Where the descent ends"),
        "larger": say("The effect of the learning rate"),
    }
    finer_skills = {"slope": say("Finding the slopes")}
    usual_weights = {"direction": 5, "slope": 20, "descent": 65, "minimum": 5, "larger": 5}
    options = DescentOptions

    curve: Annotated[tuple[float, ...], Meta(min_length=3, max_length=9)]  # from w⁰ up
    start: float
    rate: Rate
    large_rate: Rate
    steps: StepCount = 2
    derivative: bool = True  # whether the sheet gives it
    formulas: bool = True  # and the rule for a step

    @cached_property
    def _curve(self) -> Curve:
        return Curve(self.curve)

    @cached_property
    def givens(self) -> dict[str, Any]:
        return {"start": self.start, "rate": self.rate, "large_rate": self.large_rate}

    def _w(self, n: int) -> Symbol:
        return Symbol(f"t{n}_w" if n else "start", "w", (n,))

    @cached_property
    def graph(self) -> Graph:
        steps = []
        for n in range(1, self.steps + 1):
            w, grad = self._w(n - 1), Symbol(f"t{n}_grad", "grad:w", (n - 1,))
            steps.append(Step(grad, self._slope(w), partial(self._wrong_slopes, n), skill="slope"))
            steps.append(_step_down(self._w(n), w, RATE, grad))
        w, grad = self._w(0), steps[0].symbol
        jump = Symbol("large_w", "w", (1,))
        steps.append(_step_down(jump, w, LARGE_RATE, grad))
        return Graph.of(steps)

    def _slope(self, w: Formula) -> Formula:
        return _polynomial(self._curve.derivative().coefficients, w)

    def _wrong_slopes(self, n: int) -> list[WrongRule]:
        w = self._w(n - 1)
        return [
            WrongRule(HEIGHT, _polynomial(self.curve, w)),
            WrongRule(POWER_RULE, _polynomial(self.curve[1:], w)),
            WrongRule(MISTAKES["sign-flipped"], -self._slope(w), "slope"),
            WrongRule(MISTAKES["stale-value"], self._slope(self._w(max(n - 2, 0)))),
        ]

    @cached_property
    def _choices(self) -> dict[str, tuple[str, dict[str, Mistake]]]:
        """Each choice question's right key, and what lies behind the wrong ones."""
        curve = self._curve
        reached, jumped = (curve.settles(self.start, r) for r in (self.rate, self.large_rate))
        if reached is None or not self.truth["t1_grad"]:
            raise ValueError("rate: descent reaches no minimum; lower it, or change start or curve")
        way, back = ("left", "right") if self.truth["t1_grad"] > 0 else ("right", "left")
        fate = "never" if jumped is None else "same" if jumped == reached else "other"
        deepest = min(range(len(curve.minima)), key=lambda n: curve(curve.minima[n]))
        others = [n for n in range(len(curve.minima)) if n != reached]
        return {
            "direction": (way, {back: UPHILL}),
            "minimum": (
                str(reached + 1),
                {str(n + 1): GLOBAL if n == deepest else UPHILL for n in others},
            ),
            "larger": (fate, {key: OVERSHOOT for key in FATES if key != fate}),
        }

    def check(self) -> None:
        super().check()
        assert self._choices

    @classmethod
    def draw(cls, rng: Random, options: DescentOptions) -> Self:
        steps = options.steps or {"easy": 1, "normal": 2, "hard": 3}[options.level]
        fate = rng.choice(list(FATES))
        rates = {"same": [0.2, 0.25, 0.3], "other": [0.3, 0.4, 0.5, 0.6], "never": [1.5, 2, 3]}
        for _ in range(MAX_DRAWS):
            tilt = rng.choice([-1, 1]) * rng.choice([0.2, 0.3, 0.4, 0.5])
            skew = rng.choice([-0.1, 0.1]) if options.level == "hard" else 0
            exercise = cls(
                digits=options.digits or 3,
                curve=(rng.randint(2, 4), tilt, -rng.randint(7, 13) / 10, skew, 0.25),
                start=rng.choice([-1, 1]) * rng.randint(4, 27) / 10,
                rate=rng.choice([0.05, 0.08, 0.1]),
                large_rate=rng.choice(rates[fate]),
                steps=steps,
                derivative=options.level != "hard",
                formulas=options.formulas,
            )
            if exercise._is_plain(fate) and not exercise.screening().unclear():
                return exercise
        raise ValueError("no variant shows every mistake; raise digits, or lower steps")

    def _is_plain(self, fate: str) -> bool:
        """Both outcomes can be seen from a few steps by hand."""
        curve = self._curve
        slow, fast = (curve.descend(self.start, r, 4) for r in (self.rate, self.large_rate))
        if fate == "never" and abs(fast[-1]) < 20:
            return False
        if fate != "never" and (abs(fast[-1] - fast[-2]) > 0.15 or fast[1] * fast[-1] < 0.5):
            return False
        steady = len({after > before for before, after in pairwise(slow)}) == 1
        if not steady or abs(slow[1] - slow[0]) < 0.04 or len(curve.minima) != 2:
            return False
        return self._choices["larger"][0] == fate

    def names(self) -> Collection[str]:
        *steps, jump = self.graph.steps
        return ["direction", *steps, "minimum", jump, "larger"]

    def _plot(self, path: list[float], caption: Inline) -> b.Plot:
        curve, minima = self._curve, self._curve.minima
        low, high = min(minima[0] - 1, self.start - 0.2), max(minima[-1] + 1, self.start + 0.2)
        points = [(w, curve(w)) for n in range(121) for w in [low + (high - low) * n / 120]]
        bottom, top = min(J for _, J in points), max(J for _, J in points)
        dots = [b.Dot((w, curve(w)), (f"M{n}",), "hollow") for n, w in enumerate(minima, 1)]
        dots += [b.Dot((w, curve(w)), "" if n else self._w(0)) for n, w in enumerate(path)]
        room = (top - bottom) / 10
        heights = (bottom - room, top + room)
        return b.Plot((low, high), heights, W, Symbol("J"), [b.Line(points)], dots, caption=caption)

    def sheet(self) -> list[b.Block]:
        task = say(
            "Gradient descent starts on this curve at {start}, with the learning rate {rate}.",
            start=equation(self._w(0), self.start),
            rate=equation(RATE, self.rate),
        )
        lines = [equation(Symbol("J"), _polynomial(self.curve, W))]
        if self.derivative:
            lines.append(equation(GRADIENT, self._slope(W)))
        if self.formulas:
            lines.append(equation(Symbol("new", "w", new=True), W - RATE * GRADIENT))
        ways = [("left", say("to the left")), ("right", say("to the right"))]
        minima = [(str(n + 1), f"M{n + 1}") for n in range(len(self._curve.minima))]
        *steps, jump = (
            b.Question(name, step.symbol, topic="descent")
            for name, step in self.graph.steps.items()
        )

        def choice(name: str, label: Inline, choices: list[Any]) -> b.Question:
            return b.Question(name, label, "choice", choices, topic=name)

        def asked(*questions: b.Question) -> list[b.Block]:
            kept = [q for q in questions if not self.ask or q.name in self.ask]
            return [b.Boxes(kept, 2)] if kept else []

        return [
            b.Paragraph((task, *(piece for term in self.precision() for piece in (" ", term)))),
            self._plot([self.start], ""),
            b.Formulas(lines),
            b.Heading(say("The first steps")),
            *asked(choice("direction", say("Which way does {w} move at first?"), ways), *steps),
            *asked(choice("minimum", say("Which minimum does it reach in the end?"), minima)),
            b.Heading(say("Start again with {rate}", rate=equation(RATE, self.large_rate))),
            *asked(jump, choice("larger", say("What happens in the long run?"), [*FATES.items()])),
        ]

    def solution(self) -> list[b.Block]:
        *steps, jump = self.graph.steps
        way = {
            "left": say("The slope at the start is positive, so {w} moves to the left."),
            "right": say("The slope at the start is negative, so {w} moves to the right."),
        }[self._choices["direction"][0]]
        reached = say(
            "Small steps stay in the valley where they start, and end at {minimum}.",
            minimum=f"M{self._choices['minimum'][0]}",
        )
        path = self._curve.descend(self.start, self.large_rate, 4)[1:]
        later = [equation(self._w(n), Number(w, 2)) for n, w in enumerate(path, 1) if abs(w) < 1e6]
        return [
            b.Heading(say("The first steps")),
            b.Paragraph(way),
            b.Formulas([self.worked(name) for name in steps]),
            self._plot(self._curve.descend(self.start, self.rate, 12), reached),
            b.Heading(say("Start again with {rate}", rate=equation(RATE, self.large_rate))),
            b.Formulas([self.worked(jump), *later[1:]]),
            b.Paragraph(FATES[self._choices["larger"][0]]),
        ]

    def solve(self) -> dict[str, str]:
        answers = super().solve() | {name: right for name, (right, _) in self._choices.items()}
        return {question.name: answers[question.name] for question in self.questions}

    def judge(self, written: Mapping[str, str]) -> list[Mark]:
        return super().judge({n: text for n, text in written.items() if n in self.graph.steps}) + [
            mark_choice(q, written[q.name], self.locale, *self._choices[q.name])
            for q in self.questions
            if q.choices and q.name in written
        ]

    def wrong_answers(self, name: str) -> list[WrongAnswer]:
        return (
            wrong_choices(self._choices[name][1])
            if name in self._choices
            else super().wrong_answers(name)
        )

    def screening(self) -> Screening:
        found = super().screening()
        found.shown.update(m.id for _, wrong in self._choices.values() for m in wrong.values())
        return found

    def hints(self, name: str, written: Mapping[str, str]) -> list[Inline]:
        if name in self._choices:
            return [METHODS[name]]
        return super().hints(name, written)


def _polynomial(coefficients: tuple[float, ...], w: Formula) -> Formula:
    powers = [lift(1), w, *(w**n for n in range(2, len(coefficients)))]
    terms = [lift(c) * power for c, power in zip(coefficients, powers, strict=False) if c]
    return total(reversed(terms))


def _step_down(new: Symbol, w: Formula, rate: Formula, grad: Formula) -> Step:
    wrong = [
        WrongRule(MISTAKES["sign-flipped"], w + rate * grad),
        WrongRule(MISTAKES["rate-omitted"], w - grad),
        WrongRule(MISTAKES["weight-replaced"], -rate * grad),
    ]
    return Step(new, w - rate * grad, lambda: wrong, skill="descent")

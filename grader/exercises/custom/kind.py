"""`custom`: an instructor's own question, with givens to draw and steps as formulas."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from random import Random
from typing import Annotated, Any, Self

from msgspec import Meta, field, to_builtins
from msgspec.structs import replace

from backprop_kit.grader.core.formula import Number, equation
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.exercises.custom.drawing import Drawn, Outline, Prepared, prepared
from backprop_kit.grader.exercises.custom.givens import Given, read_givens
from backprop_kit.grader.exercises.custom.mistakes import RANKS
from backprop_kit.grader.exercises.custom.model import QuestionModel
from backprop_kit.grader.exercises.custom.question import (
    OwnMistake,
    StepTable,
    Wording,
    in_language,
    located,
    read_steps,
)
from backprop_kit.grader.exercises.custom.sheet import (
    MAX_GATES,
    boxes,
    computation,
    gates_of,
    given_values,
    step_formulas,
)
from backprop_kit.grader.exercises.custom.wording import check_gaps, filled, mentioned
from backprop_kit.grader.exercises.exercise import Options
from backprop_kit.grader.exercises.points import scheme
from backprop_kit.grader.exercises.traced import Traced
from backprop_kit.grader.files.records import choose, lower_keys, record_of
from backprop_kit.grader.mistakes.mistake import WrongAnswer
from backprop_kit.grader.text import blocks as b
from backprop_kit.grader.text.translation import Inline, Prose, listed, say
from backprop_kit.grader.text.typesetting import PLAIN
from backprop_kit.grader.trace.graph import Graph
from backprop_kit.grader.trace.reading.names import plain_name

USUAL_DIGITS = 4
MAX_NAMES = 60  # of givens, of steps and of mistakes


class CustomOptions(Options, frozen=True, kw_only=True):
    question: dict[str, Any] = {}  # the table of its file
    formulas: bool | None = None


class Custom(Traced, frozen=True, kw_only=True):
    """A question and a variant of it have the same form. In a variant, no given varies."""

    kind = "custom"
    name = say("Question")
    about = say("A question of your own, which is marked from its formulas.")
    skills = {
        "values": say("Working out values"),
        "derivatives": say("Finding derivatives"),
        "updates": say("Making updates"),
    }
    options = CustomOptions

    title: Wording = ""  # type: ignore[assignment]  # `checked` leaves one language's
    text: Wording = ""
    formulas: bool = True  # whether the sheet prints the steps' formulas
    diagram: bool | None = None  # by default, the computational graph is in the solution alone
    condition: str = ""
    written_givens: Annotated[dict[str, Any], Meta(max_length=MAX_NAMES)] = field(
        default_factory=dict, name="givens"
    )
    steps: Annotated[dict[str, Any], Meta(min_length=1, max_length=MAX_NAMES)]
    mistakes: Annotated[tuple[OwnMistake, ...], Meta(max_length=MAX_NAMES)] = ()

    @classmethod
    def draw(cls, rng: Random, options: CustomOptions) -> Self:
        if not options.question:
            raise ValueError("it needs a question; give the path of a file with givens and steps")
        table = lower_keys(options.question)
        question = record_of({k: v for k, v in table.items() if k not in ("kind", "format")}, cls)
        digits = options.digits or question.digits or USUAL_DIGITS
        formulas = question.formulas if options.formulas is None else options.formulas
        question = replace(question, language=options.language, digits=digits, formulas=formulas)
        drawn = question.ready.draw(rng, question.ranges, question._entries(question.ask), digits)
        return question.with_givens(drawn).checked()

    def with_givens(self, drawn: Drawn) -> Self:
        givens = {name: self.ranges[name].written(entries) for name, entries in drawn.items()}
        return replace(self, written_givens=givens)

    @cached_property
    def ranges(self) -> dict[str, Given]:
        return read_givens(self.written_givens)

    @cached_property
    def drawn(self) -> Drawn:
        for name, given in self.ranges.items():
            if given.varies:
                raise ValueError(
                    f"givens.{name} is yet to be drawn; use a variant's own file, which generate "
                    "or issue writes, or try the question on the answer file that solve prints"
                )
        return {name: given.draw(Random(0)) for name, given in self.ranges.items()}

    @cached_property
    def _tables(self) -> dict[str, StepTable]:
        return read_steps(self.steps)

    @cached_property
    def ready(self) -> Prepared:
        shapes = {name: given.shape for name, given in self.ranges.items()}
        tiny = [name for name, given in self.ranges.items() if given.is_tiny]
        formulas = self._tables, self.mistakes, self.condition
        return prepared(Outline(shapes, *formulas, self.language, tiny))

    @property
    def model(self) -> QuestionModel:
        return self.ready.model

    @cached_property
    def graph(self) -> Graph:
        return self.ready.graph

    @cached_property
    def givens(self) -> dict[str, float]:
        return self.ready.numbers(self.drawn)

    def _entries(self, names: Sequence[str] | None) -> tuple[str, ...]:
        """The answers that these names stand for, among which may be whole arrays. None is all."""
        known = {plain_name(entry): [entry] for entry in self._names}
        known |= {plain_name(step): self.model.quantities[step].names for step in self.steps}
        for name in (name for name in names or () if plain_name(name) not in known):
            choose(name, self._names, "ask")
        return tuple(entry for name in names or self.steps for entry in known[plain_name(name)])

    def names(self) -> Collection[str]:
        return self._names

    @cached_property
    def _names(self) -> dict[str, str]:
        """Each answer's step."""
        return {entry: name for name in self.steps for entry in self.model.quantities[name].names}

    def usual_steps(self) -> list[str]:
        return list(self._names)

    def checked(self) -> Self:
        # A TOML writer puts tables after plain keys, so a mixture would lose the steps' order.
        is_plain = all(isinstance(step, str) for step in self.steps.values())
        tidy = replace(
            self.with_givens(self.drawn),
            title=in_language(self.title, self.language),
            steps=self.steps if is_plain else to_builtins(self._tables),
            ask=self.ask if self.ask == () else self._entries(self.ask),
        )
        return Traced.checked(tidy)

    def check(self) -> None:
        for fault in self.ready.faults(self.truth):
            raise ValueError(fault)
        self.ready.check_short_cuts(self.truth)
        wordings = {f"steps.{name}.label": step.label for name, step in self._tables.items()}
        for where, wording in {"text": self.text, **wordings}.items():
            for text in [wording] if isinstance(wording, str) else wording.values():
                with located(where):
                    check_gaps(text, self.ranges)
        if self.diagram and not 1 < len(gates_of(self.model)) <= MAX_GATES:
            raise ValueError(f"diagram: it needs a diff step, and at most {MAX_GATES} quantities")

    def worths(self, names: Sequence[str] = ()) -> dict[str, float]:
        weights = {n: self._tables[self._names[n]].weight for n in names or self.wanted}
        scale = self.points / sum(weights.values()) if self.points else 1
        return {name: weight * scale for name, weight in weights.items()}

    def points_told(self) -> Inline:
        worths, alike = self.worths(), dict[float, list[str]]()
        for name, worth in worths.items():
            alike.setdefault(worth, []).append(self._names[name])
        if len(alike) == 1:
            return super().points_told()
        groups = {", ".join(dict.fromkeys(steps)): [w] * len(steps) for w, steps in alike.items()}
        return scheme(groups, {steps: steps for steps in groups}, ())

    def hints(self, name: str, written: Mapping[str, str]) -> list[Inline]:
        """The formula of a constant derivative would be its answer."""
        workings = self.model.workings
        for (of, by), symbol in workings.found.items():
            if symbol.name == name and of in workings.rules and not self.graph.steps[name].parents:
                advice = say(
                    "Differentiate by {name}, and hold all else fixed.", name=workings.symbols[by]
                )
                return [advice, equation(workings.symbols[of], workings.rules[of])]
        return super().hints(name, written)

    def wrong_answers(self, name: str) -> list[WrongAnswer]:
        """The instructor's own come first."""
        return sorted(super().wrong_answers(name), key=lambda w: RANKS.get(w.mistake, -1))

    def shown(self, name: str, value: Any) -> Number:
        is_whole = abs(value - round(value)) < 1e-12  # as a count is
        return Number(round(value)) if is_whole else super().shown(name, value)

    def _filled(self, wording: Wording) -> str:
        givens = {name: (self.ranges[name].shape, entries) for name, entries in self.drawn.items()}
        text = in_language(wording, self.language)
        return filled(text, givens, self.locale.typesetter(PLAIN).point)

    @cached_property
    def _labels(self) -> dict[str, Prose]:
        labels = {name: step.label for name, step in self._tables.items() if step.label}
        return {name: Prose(self._filled(label), self.images) for name, label in labels.items()}

    @cached_property
    def _shown_steps(self) -> list[str]:
        shows = {name: step.show for name, step in self._tables.items()}
        return [name for name, show in shows.items() if (self.formulas if show is None else show)]

    @property
    def hides_own_formulas(self) -> bool:
        hidden = self.steps.keys() - self._shown_steps
        return any(not self.model.quantities[name].pair for name in hidden)  # a pair is a diff's

    def asks(self) -> dict[str, Any]:
        """What a sheet in a student's hands has fixed. All else can be mended after issuing."""
        quantities = {name: self.model.quantities[name] for name in self.steps}
        steps = {
            name: self.locale.text(q.symbol) if q.pair else "" for name, q in quantities.items()
        }
        shown = {n: self._tables[n].formula for n in self._shown_steps if quantities[n].tree}
        task = {"text": self.text, "digits": self.digits, "ask": self.ask}
        return task | {"givens": self.written_givens, "steps": steps, "shown": shown}

    def _problem(self) -> list[b.Block]:
        text = self._filled(self.text)
        told = mentioned(in_language(self.text, self.language))
        untold = {name: entries for name, entries in self.drawn.items() if name not in told}
        return [
            b.Markdown(text, self.images) if text else b.Paragraph(say("Work out each step.")),
            b.Paragraph(listed(self.precision(), " ")),
            *given_values(self.model, untold),
            *step_formulas(self.model, self._shown_steps),
        ]

    def _sheet(self, written: Mapping[str, Number]) -> list[b.Block]:
        known = {name: Number(value) for name, value in self.givens.items()} | dict(written)
        pictures = [computation(self.model, self._shown_steps, known)] if self.diagram else []
        steps = [self.model.quantities[name] for name in self.steps]
        hints = [m.hint for _, m, _ in self.ready.own_mistakes if isinstance(m.hint, Prose)]
        return [*self._problem(), *pictures, *boxes(steps, self.wanted, self._labels, hints)]

    def sheet(self) -> list[b.Block]:
        return self._sheet({})

    def feedback(self, report: Report) -> list[b.Block]:
        """The computational graph takes the student's own values."""
        readings = {mark.name: read_number(mark.written) for mark in report.marks}
        return self._sheet({n: Number(r.value) for n, r in readings.items() if r})

    def solution(self) -> list[b.Block]:
        blocks: list[b.Block] = [b.Formulas([self.worked(name) for name in self.workings()])]
        gates = gates_of(self.model)
        is_telling = len(gates) <= MAX_GATES and len(self.steps.keys() & gates) > 1
        if is_telling if self.diagram is None else self.diagram:
            known = {n: self.shown(n, v) for n, v in self.truth.items() if math.isfinite(v)}
            blocks.append(computation(self.model, self.steps, known))
        return blocks

    def worked_solution(self) -> list[b.Block]:
        return [*self._problem(), b.Heading(say("Working")), *self.solution()]

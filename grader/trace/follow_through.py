"""Following through must not be a way round the work. This keeps track of when it would be."""

from collections import Counter
from collections.abc import Mapping
from enum import IntEnum

from backprop_kit.grader.core.formula import Real
from backprop_kit.grader.core.numbers import Reading
from backprop_kit.grader.text.translation import Phrase, say
from backprop_kit.grader.trace.graph import Graph, Step
from backprop_kit.grader.trace.spans import Figure, Span

_FILLER = 2  # a value that has been wrong this often is filling boxes


class Doubt(IntEnum):
    """The worst that a value rests on."""

    NONE = 0
    EXPLAINED = 1  # a named mistake, or coarse rounding
    UNEXPLAINED = 2
    HOLLOW = 3  # a wrong zero, after which the work is trivial


class Shortcuts:
    """Is told of each step of one trace, in order."""

    def __init__(self, graph: Graph, readings: Mapping[str, Reading]) -> None:
        self.graph, self.readings = graph, readings
        self.doubts: dict[str, Doubt] = {}
        self.misses: Counter[Real] = Counter()
        self.guessed_rows: set[int] = set()

    def inherit(self, step: Step, parents: tuple[str, ...]) -> Doubt:
        worst = Doubt.NONE
        for parent in parents:
            if doubt := self.doubts.get(parent):
                # A new presentation is real work again, unless it starts from the zeros themselves.
                fresh = self.graph.steps[parent].turn != step.turn and step.turn
                if fresh and (parent not in self.readings or self.readings[parent].value):
                    doubt = min(doubt, Doubt.UNEXPLAINED)
                worst = max(worst, doubt)
        self.doubts[step.name] = worst
        return worst

    def objection(self, step: Step, answer: Figure, spans: Mapping[str, Span]) -> Phrase | None:
        """Why an answer that follows from earlier wrong values should earn nothing, if so."""
        if self.doubts[step.name] is Doubt.HOLLOW:
            return say(
                "This rests on a wrong zero earlier in your trace, which leaves nothing to work "
                "out. Mend that step first."
            )
        if not answer.exact and self.misses[answer.value] >= _FILLER:
            return say(
                "You wrote this same wrong value at earlier steps too, so it shows no working. "
                "Mend those steps first."
            )
        if step.role == "u" and not any(any(spans[p]) for p in step.parents if p in self.readings):
            self.guessed_rows |= {step.turn} if answer.is_zero else set()
        unchanged = step.role == "new_w" and answer.fits(spans[step.parents[0]])
        guessing = step.turn in self.guessed_rows and len(self.guessed_rows) > 1
        if answer.exact and guessing and (unchanged or answer.is_zero or step.discrete):
            return say(
                "In several rows your net input does not follow from your weights, so this shows "
                "no working. Mend the net input first."
            )
        return None

    def true(self, step: Step) -> None:
        self.doubts[step.name] = Doubt.NONE

    def carried(self, step: Step, answer: Figure) -> None:
        if self.doubts[step.name] is Doubt.UNEXPLAINED and answer.is_zero and not answer.exact:
            self.doubts[step.name] = Doubt.HOLLOW

    def missed(self, step: Step, answer: Figure, explained: bool) -> None:
        doubt = max(self.doubts[step.name], Doubt.EXPLAINED if explained else Doubt.UNEXPLAINED)
        # An honest mistake often gives 0 among small exact numbers, or as a thresholded error.
        honest = explained and (answer.exact or (step.role == "e" and doubt is Doubt.EXPLAINED))
        if answer.is_zero and not step.discrete and not honest:
            doubt = Doubt.HOLLOW
        self.doubts[step.name] = doubt
        self.misses[answer.value] += 1
        if step.role == "u" and (answer.is_zero or not explained):
            self.guessed_rows.add(step.turn)

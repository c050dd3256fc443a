"""The diagram, filled with a student's own values as they stand at one step."""

from collections.abc import Mapping

from msgspec.structs import replace

from backprop_kit.grader.core.numbers import read_number, spell
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.core.site import Site
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.network import sheet
from backprop_kit.grader.exercises.network.exercise import Networked
from backprop_kit.grader.text.blocks import TOGETHER, Network, Place, Question
from backprop_kit.grader.text.translation import Inline

_LONGEST = 9  # characters; a longer number would run into its neighbours


def filled(
    network: Network, exercise: Exercise, question: Question, marks: Mapping[str, Mark]
) -> Network:
    values: dict[str, Inline] = {
        name: _short(float(reading.value))
        for name, mark in marks.items()
        if (reading := read_number(mark.written))
        # A wrong answer to the step in hand is left out, so that its neuron shows its inputs.
        if mark.full or name != question.name or question.topic == TOGETHER
    }
    if isinstance(exercise, Networked):
        return _at_step(network, exercise, question.name, values)
    weights = {
        q.place: values[q.name]
        for q in exercise.questions
        if q.topic == TOGETHER and q.name in values
    }
    return replace(network, labels={**network.labels, **weights})


def _short(value: float) -> Inline:
    if len(spell(value)) <= _LONGEST:
        return value
    return ("≈", round(value, 5)) if abs(value) < 1000 else "…"


def _at_step(
    network: Network, exercise: Networked, name: str, written: Mapping[str, Inline]
) -> Network:
    plan, step = exercise.plan, exercise.graph.steps[name]
    now, values = sheet.site_of(step), {**exercise.givens, **written}
    used = [name, *(s.name for s in exercise.graph.spelled_out(name, exercise.wanted).symbols())]
    labels: dict[Place, Inline] = {}
    for s in sheet.weights_of(plan, now.turn):
        # Only the weight that this step works with: a hidden delta must not be shown the new one.
        label = values.get(s.at(again=now.again).w.name, "?")
        if s.new_w.name == name:
            label = label, " → ", written.get(name, "?")
        labels[s.l, int(s.i), int(s.j)] = label
    for l in range(plan.depth + 1):
        for i in plan.neurons(l):
            s = Site(plan, l, i, turn=now.turn, again=now.again)
            known = [v for v in ([s.delta, s.a, s.u] if l else [s.a]) if v.name in values]
            shown = [v for v in known if v.name in used] or [v for v in known if v != s.delta]
            if shown:
                value = values[shown[0].name]
                labels[l, i] = (shown[0], " = ", value) if l else value
    _, targets = exercise.patterns[max(now.turn, 1) - 1]
    return replace(network, labels=labels, targets=targets)

"""The blocks of a question's sheet, and its computational graph."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

from backprop_kit.grader.core.formula import Formula, Number, Quotient, Symbol, equation
from backprop_kit.grader.exercises.custom.arrays import Array
from backprop_kit.grader.exercises.custom.givens import Entries
from backprop_kit.grader.exercises.custom.model import NamedArray, QuestionModel
from backprop_kit.grader.text.blocks import (
    Block,
    Boxes,
    Computation,
    Formulas,
    Gate,
    Paragraph,
    Question,
    Table,
)
from backprop_kit.grader.text.translation import Inline, Prose, listed, say
from backprop_kit.grader.trace.graph import names_in

MAX_GATES = 24
MOST_ENTRIES = 3  # a larger array shows its shape in place of its numbers


def given_values(model: QuestionModel, drawn: Mapping[str, Entries]) -> Iterator[Block]:
    """Numbers stand in one line, and each array on its own."""
    numbers, arrays = list[Inline](), list[Formula]()
    for name, entries in drawn.items():
        given = model.quantities[name]
        line = equation(given.symbol, Array(given.shape, tuple(map(Number, entries))).printed())
        (arrays if given.shape else numbers).append(line)
    if numbers:
        yield Paragraph(listed(numbers, "\u2003 "))
    if arrays:
        yield Formulas(arrays)


def step_formulas(model: QuestionModel, shown: Collection[str]) -> Iterator[Block]:
    steps = (model.quantities[name] for name in shown)
    if lines := [equation(step.symbol, model.printed(step.tree)) for step in steps if step.tree]:
        yield Formulas(lines)


def boxes(
    steps: Sequence[NamedArray],
    asked: Collection[str],
    labels: Mapping[str, Prose],
    explanations: Sequence[Prose],
) -> Iterator[Block]:
    """Numbers in a row share a group of boxes. A vector has its own, and a matrix a table."""

    def questions(step: NamedArray) -> list[Question]:
        own = None if step.shape else labels.get(step.symbol.name)
        return [
            Question(entry.name, own or entry, topic=step.skill, explanations=explanations)
            for entry in step.entries
            if entry.name in asked
        ]

    for is_array, run in groupby(filter(questions, steps), lambda step: bool(step.shape)):
        if not is_array:
            yield Boxes([question for step in run for question in questions(step)])
            continue
        for step in run:
            label, own = labels.get(step.symbol.name), questions(step)
            if len(step.shape) == 2 and len(own) == len(step.entries):
                rows, width = range(step.shape[0]), step.shape[1]
                cells = [[n + 1, *own[n * width : (n + 1) * width]] for n in rows]
                yield Table([_in_one_line(step.symbol), *range(1, width + 1)], cells, label or "")  # type: ignore[arg-type]
            else:
                if label:
                    yield Paragraph(label)
                yield Boxes(own)


def _in_one_line(symbol: Symbol) -> Inline:
    """A table's head has no room for a fraction."""
    shown = symbol.shown
    return (shown.parts[0], "/", shown.parts[1]) if isinstance(shown, Quotient) else symbol


def gates_of(model: QuestionModel) -> list[str]:
    """The most quantities that lead to a differentiated one, with that one last."""
    behind: dict[str, set[str]] = {}
    for name, quantity in model.quantities.items():
        inputs = _inputs(quantity)
        if not quantity.pair and all(own in behind for own in inputs):
            behind[name] = {name}.union(*(behind[own] for own in inputs))
    results = (q.pair[0] for q in model.quantities.values() if q.pair)
    largest = max((behind[name] for name in results if name in behind), key=len, default=set())
    return [name for name in model.quantities if name in largest]


def computation(
    model: QuestionModel, shown: Collection[str], numbers: Mapping[str, Formula]
) -> Computation:
    """It holds only the formulas of the steps that are `shown`, and only these entries' numbers."""
    names = gates_of(model)
    result, gates = model.quantities[names[-1]], []
    for name in names:
        quantity = model.quantities[name]
        label: Formula = quantity.symbol
        if quantity.tree and name in shown:
            label = equation(label, model.printed(quantity.tree))
        found = [model.workings.found.get((result.names[0], own)) for own in quantity.names]
        gradients = [
            numbers.get(each.name) if each and not result.shape else None for each in found
        ]
        value = _written(quantity, [numbers.get(own) for own in quantity.names])
        inputs = [names.index(own) for own in _inputs(quantity)]
        gates.append(Gate(label, inputs, value, _written(quantity, gradients)))
    caption = say(
        "↓ values going forward; ↑ derivatives of {result} coming back",
        result=result.symbol,
    )
    return Computation(gates, caption)


def _inputs(quantity: NamedArray) -> tuple[str, ...]:
    return names_in(quantity.tree) if quantity.tree else ()


def _written(quantity: NamedArray, numbers: list[Formula | None]) -> Inline:
    known = tuple(number for number in numbers if number is not None)
    if len(known) < len(numbers):
        return ""
    if len(quantity.shape) > 1 or len(known) > MOST_ENTRIES:
        return "×".join(map(str, (*quantity.shape, 1)[:2]))
    return Array(quantity.shape, known).printed()

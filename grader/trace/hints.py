"""The hints for a step: its formula, and then that formula with the student's own numbers.

None holds the answer to this step or to another. Their number does not depend on what is written,
since a browser keeps only a count of those that were opened.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from backprop_kit.grader.core.formula import Formula, Symbol, Values, equation
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.text.translation import Inline, listed, say
from backprop_kit.grader.trace.graph import Graph, names_in

MOST_LISTED = 6


def step_hints(
    graph: Graph,
    name: str,
    asked: Collection[str],
    givens: Values,
    written: Mapping[str, str],
    with_numbers: Callable[[Formula, Mapping[str, Any]], Formula],
) -> list[Inline]:
    symbol, rule = graph.steps[name].symbol, _hinted_rule(graph, name, asked)
    unasked = [graph.steps[step] for step in graph.behind([name], asked)]
    used = {parent for step in unasked for parent in step.parents}
    needed = [step for step in graph.steps if step in used and step in asked]
    own = {step: r.value for step in needed if (r := read_number(written.get(step, "")))}
    formula = equation(symbol, rule)
    if isinstance(rule, Symbol):
        return [say("This takes no arithmetic: it equals a given or an earlier step."), formula]
    if not names_in(rule):  # its formula would be its answer
        return [say("This is a constant: it is the same whatever the givens are.")]
    if missing := [step for step in needed if step not in own]:
        steps = listed([graph.steps[step].symbol for step in missing[:MOST_LISTED]])
        return [formula, say("First work out what this step rests on: {steps}.", steps=steps)]
    values = {**givens, **own}
    try:
        for step in unasked[:-1]:
            values[step.name] = step.rule.value(values)
        return [formula, equation(symbol, with_numbers(rule, values))]
    except (ArithmeticError, ValueError):
        return [formula, say("Your earlier values cannot be put in. Mend those steps first.")]


def _hinted_rule(graph: Graph, name: str, asked: Collection[str]) -> Formula:
    """The rule. Where it only passes on a step that has no box, as y = u does, that step's rule."""
    rule = graph.spelled_out(name, asked)
    while len(used := [symbol.name for symbol in rule.symbols()]) == 1:
        if used[0] in asked or used[0] not in graph.steps:
            break
        rule = rule.put({used[0]: graph.spelled_out(used[0], asked)})
    return rule

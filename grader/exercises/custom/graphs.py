"""A question's model as the graph of steps that is marked."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial

from msgspec.structs import replace

from backprop_kit.grader.core.formula import Compound, Formula, Symbol
from backprop_kit.grader.exercises.custom import mistakes
from backprop_kit.grader.exercises.custom.arrays import Array, expand, transposed
from backprop_kit.grader.exercises.custom.mistakes import GENERAL, Edit
from backprop_kit.grader.exercises.custom.model import NamedArray, QuestionModel
from backprop_kit.grader.exercises.custom.question import in_language
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.grader.mistakes.mistake import Mistake, WrongRule
from backprop_kit.grader.text.translation import Language, Prose
from backprop_kit.grader.trace.graph import Graph, Step


class QuestionGraph:
    """Builds the steps, whose wrong rules are found only when they are first needed."""

    def __init__(self, model: QuestionModel, language: Language, tiny: Collection[str]) -> None:
        self.model, self._tiny = model, tiny
        self._homes = {
            name: (quantity, n)
            for quantity in model.quantities.values()
            if quantity.symbol.name in model.steps or quantity.tree
            for n, name in enumerate(quantity.names)
        }
        self._edits: dict[str, list[tuple[str, Array]]] = {}
        self.own_mistakes = list(self._own_mistakes(language))

    @cached_property
    def graph(self) -> Graph:
        """Each derivative uses the values of earlier steps wherever it can."""
        steps, values = [], dict[Formula, Symbol]()
        for name, rule in self.model.workings.rules.items():
            is_derivative = name in self.model.workings.paths
            steps.append(self._step(name, values.copy() if is_derivative else {}))
            if not is_derivative and not name.startswith("#") and any(rule.symbols()):
                values.setdefault(rule, steps[-1].symbol)
        return Graph({step.name: step for step in steps}, free_form=True)

    def _own_mistakes(self, language: Language) -> Iterator[tuple[str, Mistake, Array]]:
        made: dict[tuple[str, str], Mistake] = {}
        for n, (table, rules) in enumerate(self.model.own_mistakes, 1):
            id, hint = "-".join(table.id.split()), in_language(table.hint, language)
            if hint and id:
                yield table.step, made.setdefault((id, hint), Mistake(id, Prose(hint))), rules
            elif id in GENERAL or id in HINTS:
                usual = GENERAL.get(id) or made.setdefault((id, ""), Mistake(id, HINTS[id]))
                yield table.step, usual, rules
            else:
                raise ValueError(f'mistakes[{n}]: give it an id and a hint, as in hint = "Check …"')

    def _step(self, name: str, values: Mapping[Formula, Symbol]) -> Step:
        workings, home = self.model.workings, self._homes.get(name)
        # One student takes the slope of a = σ(z) as a·(1 − a), and another works σ(z) afresh.
        afresh = [workings.rules[name], *workings.other_rules.get(name, ())]
        rule, *others = dict.fromkeys([*(_reusing(each, values) for each in afresh), *afresh])
        return Step(
            workings.symbols[name],
            rule,
            partial(self._wrong_rules, name, rule, values),
            role=home[0].symbol.name if home else "",
            skill=home[0].skill if home else "derivatives",
            minor=name.startswith("#"),
            derivative=name in workings.other_rules,
            other_rules=tuple(others),
        )

    def _wrong_rules(
        self, name: str, rule: Formula, values: Mapping[Formula, Symbol]
    ) -> list[WrongRule]:
        workings = self.model.workings
        own, edits = [], list[Edit]()
        if paths := workings.paths.get(name):
            edits += mistakes.derivative_edits(paths)
        if name in self._homes:
            quantity, n = self._homes[name]
            own = [
                WrongRule(mistake, rules.entries[n], way)
                for way, (step, mistake, rules) in enumerate(self.own_mistakes, -99)
                if step == quantity.symbol.name
            ]
            edits += ((id, rules.entries[n]) for id, rules in self._whole_edits(quantity))
        edits = [(id, _reusing(edited, values)) for id, edited in edits]
        edits += mistakes.mixed_up(rule, self.model.arrays, is_derivative=bool(paths))
        return mistakes.wrong_rules(rule, own, edits, self._tiny)

    def _whole_edits(self, quantity: NamedArray) -> list[tuple[str, Array]]:
        """What mistakes make of all the entries of a step at once."""
        name, shape, tree = quantity.symbol.name, quantity.shape, quantity.tree
        if name not in self._edits:
            found = []
            for id, edited in (
                mistakes.formula_edits(tree, quantity.skill == "updates") if tree else ()
            ):
                with suppress(ValueError):  # the shapes no longer fit, so nobody would get so far
                    if (rules := expand(edited, self.model.arrays)).shape in (shape, ()):
                        found.append((id, Array.of(shape, rules.at)))
            right = Array(shape, tuple(self.model.workings.rules[own] for own in quantity.names))
            if mistakes.is_square(right):
                found.append(("transposed", transposed(right)))
            self._edits[name] = found
        return self._edits[name]


def _reusing(formula: Formula, values: Mapping[Formula, Symbol]) -> Formula:
    """The formula, with each part that an earlier step has worked out replaced by that step."""
    if not values or not isinstance(formula, Compound):
        return formula
    if formula in values:
        return values[formula]
    return replace(formula, parts=tuple(_reusing(part, values) for part in formula.parts))

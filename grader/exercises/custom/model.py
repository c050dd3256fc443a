"""From a question's formulas to its quantities, each written out as single numbers with rules."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import count, product

from msgspec.structs import replace

from backprop_kit.grader.core import formula as f
from backprop_kit.grader.core.formula import Formula, Symbol
from backprop_kit.grader.core.site import RATE
from backprop_kit.grader.exercises.custom.arrays import Array, Shape, described, expand
from backprop_kit.grader.exercises.custom.chain_rule import Pair, Workings
from backprop_kit.grader.exercises.custom.grammar import NAME, read_tree
from backprop_kit.grader.exercises.custom.question import OwnMistake, StepTable, located
from backprop_kit.grader.exercises.custom.symbols import (
    NEW,
    derivative_symbol,
    entries_of,
    printed,
    symbol_for,
)
from backprop_kit.grader.files.records import choose
from backprop_kit.grader.trace.reading.names import plain_name

MAX_NAME = 24
MAX_ANSWERS = 200


@dataclass(frozen=True)
class NamedArray:
    """A given, a step, or a part of a formula that is differentiated or is a derivative."""

    symbol: Symbol
    shape: Shape
    entries: tuple[Symbol, ...]
    tree: Formula | None = None  # none for a given, and for a plain derivative
    pair: Pair | None = None  # of the quantities, if it is a derivative

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @property
    def skill(self) -> str:
        if self.pair:
            return "derivatives"
        uses_rate = self.tree is not None and Symbol(RATE.name) in self.tree.symbols()
        return "updates" if uses_rate or self.symbol.name.startswith(NEW) else "values"


@dataclass(eq=False)
class QuestionModel:
    """All about a question except its numbers and its words. `model_of` builds it."""

    steps: Mapping[str, StepTable]
    quantities: dict[str, NamedArray] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)  # the quantities' entries
    workings: Workings = field(default_factory=Workings)
    own_mistakes: list[tuple[OwnMistake, Array]] = field(default_factory=list)
    short_cuts: dict[str, NamedArray] = field(default_factory=dict)  # by step, what it has to equal
    _serial: Iterator[int] = field(default_factory=count)  # for quantities that have no name

    def printed(self, tree: Formula) -> Formula:
        return printed(tree, {name: q.symbol for name, q in self.quantities.items()}, self.arrays)

    def declare(
        self, symbol: Symbol, rules: Array | Shape, tree: Formula | None = None
    ) -> NamedArray:
        """A quantity with these rules for its entries, or a given of this shape."""
        shape = rules.shape if isinstance(rules, Array) else rules
        quantity = self._registered(NamedArray(symbol, shape, _entries(symbol, shape), tree))
        for n, entry in enumerate(quantity.entries):
            self.workings.add(entry, rules.entries[n] if isinstance(rules, Array) else None)
        return quantity

    def _registered(self, quantity: NamedArray) -> NamedArray:
        self.quantities[quantity.symbol.name] = quantity
        self.arrays[quantity.symbol.name] = Array(quantity.shape, quantity.entries)
        return quantity

    def add_step(self, name: str, tree: Formula) -> None:
        if equals := self.steps[name].equals:
            with located("equals"):
                self._add_short_cut(name, self.resolved(tree), read_tree(equals))
        elif _is_diff(tree):
            self._differentiated(name, tree)
        else:
            rules = expand(tree := self.resolved(tree), self.arrays)
            self.declare(symbol_for(name, rules.shape), rules, tree)

    def announce(self, name: str, tree: Formula) -> None:
        """Let the chain rule use a derivative that is asked for, even if that comes later."""
        match tree:
            case f.Call((Symbol(of), Symbol(by)), "diff") if {of, by} <= self.quantities.keys():
                for pair, entry in self._derivative(name, (of, by))[1].items():
                    self.workings.named.setdefault(pair, entry)

    def resolved(self, tree: Formula) -> Formula:
        """The tree with its names checked, and a quantity in the place of each `diff`."""
        match tree:
            case f.Call(_, "diff"):
                return Symbol(self._differentiated(f"#{next(self._serial)}", tree).symbol.name)
            case f.RealPower((Symbol("e"), exponent)) if not self._is_name("e"):
                return f.call("exp", self.resolved(exponent))
            case f.RealPower((base, Symbol("T"))) if not self._is_name("T"):
                return f.call("transpose", self.resolved(base))
            case f.Compound(parts):
                return replace(tree, parts=tuple(map(self.resolved, parts)))
            case Symbol("pi") if not self._is_name("pi"):
                return f.Number(math.pi)
            case Symbol(name) if name not in self.quantities:
                raise ValueError(self._unknown(name))
        return tree

    def _is_name(self, name: str) -> bool:
        return name in self.quantities or name in self.steps

    def _unknown(self, name: str) -> str:
        if name in self.steps:
            return f"{name} is not known yet; put its step before this one"
        known = {own.lower(): own for own in self.quantities if re.fullmatch(NAME, own)}
        near = get_close_matches(name.lower(), known, 1)
        guess = f"did you mean {known[near[0]]}? If not, " if near else ""
        return f"{name[:MAX_NAME]} is not known; {guess}add it to the givens or the earlier steps"

    def _pair(self, tree: Formula) -> Pair:
        match tree:
            case f.Call((of, Symbol() as by), "diff"):
                of, _ = self.resolved(of), self.resolved(by)
            case _:
                raise ValueError("write diff(f, x), where x is the name of a given or a step")
        if by.name not in self.quantities:
            raise ValueError(self._unknown(by.name))
        if not isinstance(of, Symbol):
            inner = Symbol(f"#{next(self._serial)}", shown=self.printed(of))
            of = self.declare(inner, expand(of, self.arrays), of).symbol
        pairs = product(self.quantities[of.name].names, self.quantities[by.name].names)
        if not any(self.workings.depends(*pair) for pair in pairs):
            what = "the formula" if of.name.startswith("#") else of.name
            raise ValueError(
                f'{what} does not depend on {by.name}; check the order in diff, or write "0"'
            )
        return of.name, by.name

    def _derivative(self, name: str, pair: Pair) -> tuple[NamedArray, dict[Pair, Symbol]]:
        of, by = (self.quantities[each] for each in pair)
        shape = of.shape + by.shape
        entries = {
            (top.name, bottom.name): derivative_symbol(entry.name, top, bottom)
            for entry, (top, bottom) in zip(
                _entries(Symbol(name), shape), product(of.entries, by.entries), strict=True
            )
        }
        whole = derivative_symbol(name, of.symbol, by.symbol)
        return NamedArray(whole, shape, tuple(entries.values()), None, pair), entries

    def _differentiated(self, name: str, tree: Formula) -> NamedArray:
        quantity, entries = self._derivative(name, self._pair(tree))
        if name not in self.steps:
            found = tuple(self.workings.derivative(*pair) for pair in entries)
            return self._registered(
                NamedArray(quantity.symbol, quantity.shape, found, None, quantity.pair)
            )
        for pair, entry in entries.items():
            self.workings.named.setdefault(pair, entry)
            if (found_as := self.workings.derivative(*pair)).name != entry.name:
                self.workings.add(entry, found_as)
                self.workings.other_rules[entry.name] = []
        return self._registered(quantity)

    def _add_short_cut(self, name: str, tree: Formula, equals: Formula) -> None:
        true = self.short_cuts[name] = self._differentiated(f"#{name}", equals)
        assert true.pair
        quantity, entries = self._derivative(name, true.pair)
        rules = expand(tree, self.arrays)
        if rules.shape != true.shape:
            raise ValueError(f"it is {described(true.shape)}, unlike the formula; mend one of them")
        for (pair, entry), rule in zip(entries.items(), rules.entries, strict=True):
            self.workings.add(entry, rule)
            # Its mistakes are those of its formula, and those of the chain rule too.
            by_the_chain_rule = self.workings.found[pair]
            self.workings.paths[entry.name] = self.workings.paths[by_the_chain_rule.name]
            self.workings.other_rules[entry.name] = [by_the_chain_rule]
            self.workings.named[pair] = self.workings.found[pair] = entry
        self._registered(NamedArray(quantity.symbol, true.shape, quantity.entries, tree, true.pair))

    def add_mistake(self, table: OwnMistake) -> None:
        table = replace(table, step=choose(table.step, self.steps, "step"))
        rules = expand(self.resolved(read_tree(table.formula)), self.arrays)
        shape = self.quantities[table.step].shape
        if rules.shape not in (shape, ()):
            raise ValueError(f"this is {described(rules.shape)}; give {described(shape)}")
        self.own_mistakes.append((table, Array.of(shape, rules.at)))


def _is_diff(tree: Formula) -> bool:
    return isinstance(tree, f.Call) and tree.function == "diff"


def _entries(whole: Symbol, shape: Shape) -> tuple[Symbol, ...]:
    return tuple(symbol for entry in entries_of(whole, shape).entries for symbol in entry.symbols())


def model_of(
    shapes: Mapping[str, Shape], steps: Mapping[str, StepTable], mistakes: Sequence[OwnMistake]
) -> QuestionModel:
    """Raises ValueError, with the step and the mend, if the formulas are faulty."""
    model, trees, taken = QuestionModel(steps), {}, dict[str, str]()
    for name, shape in shapes.items():
        with located(f"givens.{name}"):
            _check_name(name, model)
            model.declare(symbol_for(name, shape, shapes), shape)
    for name, step in steps.items():
        with located(f"steps.{name}"):
            trees[name] = read_tree(step.formula)
    for name in steps:
        with located(f"steps.{name}"):
            _check_name(name, model)
            model.add_step(name, trees.pop(name))
            _check_answers(model.quantities[name], taken)
        for later, tree in trees.items():
            with located(f"steps.{later}"):
                model.announce(later, tree)
    for n, mistake in enumerate(mistakes, 1):
        with located(f"mistakes[{n}]"):
            model.add_mistake(mistake)
    return model


def _check_name(name: str, model: QuestionModel) -> None:
    if not re.fullmatch(NAME, name) or len(name) > MAX_NAME:
        raise ValueError(f"use up to {MAX_NAME} letters, digits and _, beginning with a letter")
    if name in model.quantities:
        raise ValueError("a given has this name too; rename one of them")


def _check_answers(step: NamedArray, taken: dict[str, str]) -> None:
    for name in step.names:
        if (other := taken.setdefault(plain_name(name), name)) != name:
            raise ValueError(f"an answer file cannot tell {name} from {other}; rename one of them")
    if len(taken) > MAX_ANSWERS:
        raise ValueError(f"the steps have more than {MAX_ANSWERS} numbers; make them smaller")

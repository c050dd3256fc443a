"""Where in a network, and when in its training, a quantity stands; and the symbols found there."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from backprop_kit.grader.core.convention import Activation, Convention
from backprop_kit.grader.core.formula import Formula, Index, Series, Symbol, lift, total

RATE, MOMENTUM = Symbol("rate"), Symbol("momentum")


class Plan(Struct, frozen=True):
    """All about an exercise on a network except its numbers."""

    sizes: tuple[int, ...]  # the inputs first
    activations: tuple[Activation, ...]
    biased: tuple[bool, ...]
    convention: Convention = field(default_factory=Convention)
    learning: Literal["backprop", "perceptron", "adaline", "none"] = "backprop"
    turns: int = 0  # presentations in a table; 0 for a lone pattern, whose names have no prefix
    momentum: bool = False

    @property
    def depth(self) -> int:
        return len(self.activations)

    @property
    def batched(self) -> bool:
        return self.turns > 0 and self.convention.update == "batch"

    @property
    def presentations(self) -> list[int]:
        """The `turn` of each pattern."""
        return list(range(1, self.turns + 1)) or [0]

    def neurons(self, l: int) -> range:
        return range(1, self.sizes[l] + 1)

    def sources(self, l: int) -> list[int]:
        """What feeds layer l. Source 0 is the bias."""
        neurons = list(self.neurons(l - 1))
        return [*neurons, 0] if self.biased[l - 1] else neurons


class Site(Struct, frozen=True):
    """Neuron i of layer l and its source j, at one presentation. Givens' names begin `old_`."""

    plan: Plan
    l: int
    i: Index = 1
    j: Index = 1
    turn: int = 0
    again: bool = False  # in the recall after the update

    def at(self, **changes: Any) -> "Site":
        return replace(self, **changes)

    def under(self, **changes: Any) -> "Site":
        """The same place under another convention."""
        return self.at(plan=replace(self.plan, convention=replace(self.convention, **changes)))

    def over(self, l: int, letter: str, term: Callable[[Index], Formula]) -> Formula:
        """The sum of a term over the neurons of layer l: with Σ where i is itself a letter."""
        if isinstance(self.i, str) and self.plan.sizes[l] > 1:
            return Series((term(letter),), letter)
        return total(map(term, self.plan.neurons(l)))

    @property
    def convention(self) -> Convention:
        return self.plan.convention

    @property
    def f(self) -> Activation:
        return self.plan.activations[self.l - 1]

    @property
    def is_output(self) -> bool:
        return self.l == self.plan.depth

    @property
    def prefix(self) -> str:
        return (f"t{self.turn}_" if self.turn else "") + ("next_" if self.again else "")

    def _of_neuron(self, stem: str, letter: str = "") -> Symbol:
        name = f"{self.prefix}{stem}{self.l}_{self.i}"
        return Symbol(name, letter or stem, (self.i,), self._layer, self.again)

    def _of_weight(self, prefix: str, stem: str, letter: str = "", new: bool = False) -> Symbol:
        kind = "w" if self.j else "threshold" if self.convention.bias == "threshold" else "bias"
        name = f"{prefix}{stem}{self.l}_{self.i}_{self.j}"
        return Symbol(name, letter + kind, (self.i, self.j), self._layer, new)

    @property
    def _layer(self) -> int | None:
        return self.l if self.plan.depth > 1 else None

    @property
    def u(self) -> Symbol:
        return self._of_neuron("u")

    @property
    def a(self) -> Symbol:
        if self.l == 0:
            return Symbol(f"{self.at(again=False).prefix}x{self.i}", "x", (self.i,))
        return self._of_neuron("a", "y" if self.is_output else "a")

    @property
    def d(self) -> Symbol:
        return Symbol(f"{self.at(again=False).prefix}d{self.i}", "d", (self.i,))

    @property
    def e(self) -> Symbol:
        return Symbol(f"{self.prefix}e{self.i}", "e", (self.i,), new=self.again)

    @property
    def J(self) -> Symbol:
        return Symbol(f"{self.prefix}J", "J", new=self.again)

    @property
    def slope(self) -> Symbol:
        return self._of_neuron("slope")

    @property
    def back(self) -> Symbol:
        return self._of_neuron("back")

    @property
    def delta(self) -> Symbol:
        return self._of_neuron("delta")

    @property
    def source(self) -> Formula:
        """What the weight multiplies."""
        if self.j == 0:
            return lift(self.convention.bias_input)
        return self.at(l=self.l - 1, i=self.j).a

    @property
    def first_w(self) -> Symbol:
        return self._of_weight("old_", "w")

    @property
    def w(self) -> Symbol:
        """The weight that this recall uses."""
        if self.plan.learning == "none" or (self.j == 0 and not self.convention.train_bias):
            return self.first_w
        if self.again:
            return self.new_w
        return self._of_weight(self._last_update, "w")

    @property
    def new_w(self) -> Symbol:
        return self._of_weight(self._update, "w", new=True)

    @property
    def grad(self) -> Symbol:
        return self._of_weight(self.prefix, "grad", "grad:")

    @property
    def dw(self) -> Symbol:
        return self._of_weight(self._update, "dw", "change:", new=self.plan.momentum)

    @property
    def last_dw(self) -> Symbol:
        return self._of_weight(self._last_update, "dw", "change:")

    @property
    def _update(self) -> str:
        return f"t{self.turn}_" if self.turn and not self.plan.batched else ""

    @property
    def _last_update(self) -> str:
        return f"t{self.turn - 1}_" if self.turn > 1 and not self.plan.batched else "old_"

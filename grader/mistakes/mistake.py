"""A mistake, and the forms in which it shows: a wrong rule, and a wrong answer."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.core.site import Site
from backprop_kit.grader.text.translation import Inline, listed, say

Rewrite = Callable[[Site, Formula], Sequence[Formula]]  # from the right rule to the wrong ones


@dataclass(frozen=True, eq=False)
class Mistake:
    id: str
    hint: Inline
    unchanged: bool = False  # it leaves a value as it was, which must not pass for coarse rounding
    rewrites: Mapping[str, Sequence[Rewrite]] = field(default_factory=dict)  # by a step's role


class WrongRule(NamedTuple):
    """A step's rule as someone who makes a mistake has it."""

    mistake: Mistake
    rule: Formula
    way: Hashable = 0  # the same for the rules of one habit, at whichever step it shows


class WrongAnswer(NamedTuple):
    """An answer as someone who makes a mistake would type it."""

    mistake: Mistake
    text: str


def mistake(
    id: str, hint: Inline, unchanged: bool = False, **by_role: Rewrite | list[Rewrite]
) -> Mistake:
    """A mistake on a network, with a rewrite, or several, for each role that it can spoil."""
    rewrites = {role: r if isinstance(r, list) else [r] for role, r in by_role.items()}
    return Mistake(id, hint, unchanged, rewrites)


def explain(mistakes: tuple[Mistake, ...]) -> Inline:
    """The hint, or all the hints when the number cannot tell the mistakes apart."""
    hints: list[Inline] = [mistake.hint for mistake in mistakes]
    if len(hints) == 1:
        return hints[0]
    numbered: list[Inline] = [(f"({n}) ", hint) for n, hint in enumerate(hints, 1)]
    return listed([say("More than one mistake gives this value."), *numbered], " ")

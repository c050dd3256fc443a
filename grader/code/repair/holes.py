"""Trying many expressions in one place, with the routine compiled only once.

The expression is replaced by a call, which works out some text among the caller's variables.
"""

import re
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from types import FrameType, GeneratorType
from typing import Any, TypeVar

import numpy as np

from backprop_kit.grader.code.repair.larger_edits import ROUNDS
from backprop_kit.grader.code.repair.routines import (
    IT,
    Place,
    compile_with,
    holds_itself,
    installed,
)
from backprop_kit.grader.code.repair.small_edits import is_operand
from backprop_kit.grader.code.repair.spot import Spot
from backprop_kit.grader.code.repair.trials import OutOfSteps, Trials
from backprop_kit.grader.code.repair.vocabulary import Scope, compiled, shape_of, spreads
from backprop_kit.grader.code.repair.wording import Wording

HOLE = "__hole__"
PER_TEXT, PER_VALUE, PER_SCOPE, PER_PASS = 12, 7, 250, 3
_SAMPLED = (1, 2, 3, 6, 13)  # which of its telling values are looked at, beside the first other
_ONCE_ONLY: Any = (zip, enumerate, reversed, map, GeneratorType, type(reversed([])))

Space = dict[str, Any]
Seen = TypeVar("Seen")


def _variables(frame: FrameType) -> Space:
    """A comprehension's frame holds only the variables that it mentions, so add its caller's."""
    outer = frame.f_back
    if frame.f_code.co_name[0] == "<" and outer and outer.f_globals is frame.f_globals:
        return {**_variables(outer), **frame.f_locals}
    return {**frame.f_globals, **frame.f_locals}


def _fingerprint(value: Any) -> Hashable:
    """Equal for equal numbers, but for rounding."""
    if isinstance(value, np.ndarray | np.generic | float):
        array = np.asarray(value)
        rounded = array.astype(np.float32) if array.dtype.kind == "f" else array
        return array.shape, array.dtype.kind, rounded.tobytes()
    if isinstance(value, list | tuple):
        return tuple(map(_fingerprint, value))
    return value if isinstance(value, int | str | range) else object()


def _is_fractional(value: object) -> bool:
    return isinstance(value, float) or getattr(value, "dtype", np.dtype(int)).kind == "f"


class Hole:
    def __init__(self, place: Place, wording: Wording, trials: Trials) -> None:
        self.place, self.wording, self.trials = place, wording, trials
        self._codes = compile_with([(place, f"{HOLE}()")])
        self._original = compiled(f"({place.source})")
        self.in_vain: set[Hashable] = (
            set()
        )  # the fingerprints of what has failed on the first example
        self.is_fractional = False  # as far as is known
        self.passes = 0  # how often it was reached when it was last looked at
        self._keeps_its_shape = is_operand(place) and not trials.misshapen
        trials.meter.spent += place.routine.work_of_compiling

    @contextmanager
    def _filled_by(self, work_out: Callable[[Space], Any]) -> Iterator[None]:
        space = self.place.routine.functions[0].__globals__
        space[HOLE] = lambda: work_out(_variables(sys._getframe(1)))
        with installed(self._codes):
            yield

    @contextmanager
    def filled(self, text: str) -> Iterator[None]:
        code = compiled(f"({self.place.spelt(text)})")
        self.trials.meter.spent += 3 * PER_TEXT + PER_PASS * self.passes
        with self._filled_by(lambda space: eval(code, space)):
            yield

    def nudged(self, look: Callable[[], Seen]) -> Seen | None:
        """What is seen while its value is a little off; None if that is no fraction."""
        self.passes = 0

        def nudge(space: Space) -> Any:
            self.passes += 1
            value = eval(self._original, space)
            self.is_fractional |= _is_fractional(value)
            return value * 0.7 + 0.11 if _is_fractional(value) else value

        with self._filled_by(nudge):
            seen = look()
        return seen if self.is_fractional else None

    def candidates(self, round: int) -> Iterator[tuple[float, str, Hashable]]:
        """This round's texts that can be worked out, each with a fingerprint of its values.

        Texts with equal fingerprints do the same on the first example. It is None if too few
        values were seen to say so.
        """
        costs: dict[str, float] = {}
        fingerprints: dict[str, list[Hashable]] = {}
        passes = telling = 0

        def watch(space: Space) -> Any:
            nonlocal passes, telling
            if self.trials.meter.is_aside:  # a text that is being worked out has led back here
                return eval(self._original, space)
            passes += 1
            try:
                value = eval(self._original, space)
            except Exception:
                self._look(round, space, None, costs, fingerprints)
                raise
            value = space[IT] = list(value) if isinstance(value, _ONCE_ONLY) else value
            tells = _is_fractional(value) and bool(np.any(value))
            telling += tells
            if passes <= 2 or (telling in _SAMPLED if tells else passes - telling == 1):
                self._look(round, space, value, costs, fingerprints)
            return value

        with self._filled_by(watch):
            self.trials.run_first()
        self.passes = passes
        unchanged = tuple(fingerprints.pop(IT, ()))
        for text in sorted(fingerprints, key=costs.__getitem__):
            seen = tuple(fingerprints[text]) if telling or passes <= 2 else None
            if seen != unchanged:
                yield costs[text], text, seen
            elif not round:  # a copy has the same value, and may be the cure
                yield costs[text], text, None

    def _look(
        self,
        round: int,
        space: Space,
        value: Any,
        costs: dict[str, float],
        fingerprints: dict[str, list[Hashable]],
    ) -> None:
        """Work out each text at this moment. The first moment decides which there are."""
        is_first, meter = not costs, self.trials.meter
        if is_first:
            costs[IT] = 0
            scope = Scope(self.wording, space)
            spot = Spot(self.place, value, scope, self.trials.misshapen)
            for cost, text in ROUNDS[round](spot):
                if text.strip("()") != self.place.source:
                    costs.setdefault(text, cost)
            fingerprints.update({text: [] for text in costs})
            meter.spent += PER_SCOPE * (1 + round) + PER_TEXT * len(costs)
            meter.spent += PER_VALUE * scope.worked_out
        meter.spent += PER_VALUE * len(fingerprints)
        for text, seen in list(fingerprints.items()):
            try:
                found = meter.aside(compiled(text), space)
                if self._is_hopeless(text, found, value):
                    del fingerprints[text]
                else:
                    seen.append(_fingerprint(found))
            except (Exception, OutOfSteps):
                if is_first or not self.trials.misshapen:
                    del fingerprints[text]
                else:  # with this text in place, the variables might have been others
                    seen.append(object())

    def _is_hopeless(self, text: str, found: object, original: object) -> bool:
        if isinstance(found, list | dict):
            statement = self.place.statement.source
            is_stored = bool(re.match(r"[\w.]+(\[|\.append|\.insert)", statement))
            return holds_itself(statement, text) or (is_stored and shape_of(original) is not None)
        new, old = shape_of(found), shape_of(original)
        if not (self._keeps_its_shape and new and old) or new == old:
            return False
        is_summed = 1 in new or 1 in old or len(new) != len(old)
        return not (is_summed and (spreads(new, old) or spreads(old, new) or ".sum(" in text))

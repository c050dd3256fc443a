"""Playing a scenario as far as one yield, thousands of times over."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

from backprop_kit.grader.code.messages import CallResult, Failure, flatten
from backprop_kit.grader.code.scenarios.playing import Play
from backprop_kit.grader.code.scenarios.script import PLAY, Place, ScenarioScript


class QuickPlay(Play):
    """Draws the same numbers as a `Play` in a third of the time, since it blames nobody.

    It only sifts edits. One that gets through is then held against a proper play.
    """

    def __init__(self, script: ScenarioScript, space: Mapping[str, Any], position: int) -> None:
        super().__init__(script, space)
        own: dict[str, Any] = {"__name__": "probes", PLAY: self}
        exec(script.compiled(), own)
        self._scenario, self._code = own["scenario"], ModuleType("code")
        vars(self._code).update(space)
        self._wanted = script.yields[position][0]
        self._states: dict[Place, Any] = {}
        self.statements = 0  # that were begun in the last play

    def outcome(self) -> CallResult:
        self.place, self.statements = (), 0
        self._begun.clear()
        try:
            for _, value in self._scenario(self._code, self.rng):
                if self._next(-1) == self._wanted:
                    return CallResult(*flatten(value))
        except BaseException:
            pass
        return CallResult(failure=Failure("RuntimeError"))

    def step(self, number: int) -> Any:
        self.place = self._next(number)
        self.statements += 1
        if (state := self._states.get(self.place)) and not self.script.is_chancy:
            self.rng.bit_generator.state = state
        else:
            self._reseed()
            self._states[self.place] = self.rng.bit_generator.state
        return self

    def __enter__(self) -> bool:
        return True

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        """Go on after an exception, unless it has cost the yield that is wanted."""
        if kind is GeneratorExit:
            return False
        ended, self.place = self.place, self.place[:-2]
        if self._wanted[: len(ended)] == ended:
            raise _MissedError
        return kind is not None and issubclass(kind, Exception)


class _MissedError(BaseException):
    pass

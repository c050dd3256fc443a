"""A scenario as the grader knows it: its script, and what happens when the solution plays it."""

import inspect
import time
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from backprop_kit.grader.code.assignment import CodeAssignment
from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.probes import Probe
from backprop_kit.grader.code.scenarios.playing import Play, Yielded
from backprop_kit.grader.code.scenarios.script import ScenarioScript
from backprop_kit.grader.core.errors import KitError

Space = Mapping[str, Any]


class SolutionCall(NamedTuple):
    """One call of a graded function of the solution, in copies."""

    name: str
    depth: int  # 0 if the scenario made it
    arguments: dict[str, Any]  # without self
    arguments_after: dict[str, Any]
    before: dict[str, Any]  # the attributes of a method's object
    after: dict[str, Any]
    result: Any


class _Recorder(Play):
    def __init__(self, script: ScenarioScript, space: Space) -> None:
        super().__init__(script, space)
        self.calls: list[SolutionCall] = []

    def call(self, name: str, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        arguments = dict(inspect.signature(function).bind(*args).arguments)
        owner = arguments.pop("self", None)
        given, before = deepcopy((arguments, getattr(owner, "__dict__", {})))
        result = function(*args)
        left, after, kept = deepcopy((arguments, getattr(owner, "__dict__", {}), result))
        self.calls.append(
            SolutionCall(name, len(self.callers) - 1, given, left, before, after, kept)
        )
        return result


class Scenario:
    """One draw of a scenario. Its lists have an entry for each yield, in their order."""

    def __init__(self, assignment: CodeAssignment, script: ScenarioScript, solution: Space) -> None:
        self.observed: list[
            list[SolutionCall]
        ] = []  # the scenario's calls of that name, since its last
        self.values: list[Any] = []
        play, yields, start = _Recorder(script, solution), [], time.thread_time()
        told: dict[str, int] = {}
        for place, name, value, _ in play.yields():
            since = play.calls[told.get(name, 0) :]
            self.observed.append([call for call in since if call.name == name and not call.depth])
            self.values.append(deepcopy(value))
            told[name] = len(play.calls)
            yields.append((place, name))
        self.seconds = time.thread_time() - start
        for _, setback in play.setbacks:
            raise assignment.fault(setback.error, "probes.py") from setback.error
        self.script, self.calls = script._replace(yields=tuple(yields)), play.calls
        self.probes = [
            Probe(tuple(calls[-1].arguments.values()) if calls else ()) for calls in self.observed
        ]
        self._played: tuple[Space, list[Expected | BaseException]] = {}, []
        _check_names(assignment, [name for _, name in yields])

    def positions(self, name: str) -> list[int]:
        return [n for n, (_, yielded) in enumerate(self.script.yields) if yielded == name]

    def outcomes(self, play: Play) -> list[Expected | BaseException]:
        """What a play gives at each yield."""
        return list(map(_outcome, play.results(), self.probes))

    def solve(self, position: int, space: Space) -> Expected:
        """What a stand-in for the solution gives at a yield. Its play is kept for the next."""
        if self._played[0] is not space:
            self._played = space, self.outcomes(Play(self.script, space))
        if isinstance(outcome := self._played[1][position], BaseException):
            raise outcome
        return outcome


def _outcome(found: Yielded, probe: Probe) -> Expected | BaseException:
    try:
        return found.setback.error if found.setback else Expected(found.value, probe)
    except ValueError as error:
        return error


def _check_names(assignment: CodeAssignment, yielded: list[str]) -> None:
    where, graded = assignment.folder / "probes.py", assignment.functions
    for name in yielded:
        if name not in graded:
            raise KitError(
                f"{where}: the scenario yields {name!r}, which is not a graded function; "
                f"yield a name and a value, with one of the names {', '.join(graded)}"
            )
    for name in graded:
        if name not in yielded:
            raise KitError(f'{where}: nothing marks {name}; add a line yield "{name}", …')

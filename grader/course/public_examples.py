"""What students may have of an instructor's own code assignment: examples, without the solution."""

import ast
import base64
import dataclasses
import pickle
import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import tomli_w
from msgspec import to_builtins
from msgspec.structs import replace

from backprop_kit.grader.code.assignment import SETTINGS, CodeAssignment
from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.diagnosis.models import Models
from backprop_kit.grader.code.diagnosis.recorded import record_model
from backprop_kit.grader.code.expectations import Expectations, Task
from backprop_kit.grader.code.messages import flatten
from backprop_kit.grader.code.probes import Judge, Probe
from backprop_kit.grader.code.random_starts import RandomStart
from backprop_kit.grader.code.scenarios.replay import Nudged
from backprop_kit.grader.code.scenarios.scenario import Scenario
from backprop_kit.grader.code.scenarios.script import ScenarioScript, scenario_alone
from backprop_kit.grader.files.decoding import read_text

SOLUTION = """from backprop_kit.grader.course.public_examples import Recording

recording = Recording({packed!r})
"""
FUNCTION = """

def {name}({optional}):
    return recording.result({name!r}, [{arguments}])
"""
PROBES = """{head}

def probes(rng):
    return recording.probes
"""
SCENARIO = """{scenario}


from backprop_kit.grader.course.public_examples import Recording

RECORDING = Recording({packed!r})
"""
MARKING = """

from backprop_kit.grader.course.public_examples import judges, unpacked

JUDGES = judges({judges!r})


def model():
    return unpacked({model!r})
"""


class Recording:
    """Calls and their results, which stand in for the probes and the solution."""

    def __init__(self, packed: str) -> None:
        self._calls = unpacked(packed)

    @property
    def probes(self) -> dict[str, list[Probe]]:
        return {name: [probe for probe, _ in calls] for name, calls in self._calls.items()}

    def scenario(self, script: ScenarioScript) -> Scenario:
        """The recorded draw, with a script that this computer's Python has compiled."""
        kept: Scenario = self._calls
        drawn = kept.script
        compiled = script._replace(seed=drawn.seed, is_chancy=drawn.is_chancy, yields=drawn.yields)
        return dataclasses.replace(kept, script=compiled)

    def result(self, name: str, args: list[Any]) -> Any:
        return next(
            result
            for probe, result in self._calls[name]
            if flatten(probe.args) == flatten(args[: len(probe.args)])
        )


def judges(packed: str) -> dict[str, Judge]:
    return {name: judge or (lambda calls: None) for name, judge in unpacked(packed).items()}


def recorded(code: CodeAssignment) -> dict[str, str]:
    """The files of an assignment that checks the examples alone; none if there is no example."""
    expectations = Expectations(code, "")
    if "scenario" in expectations.probing:
        return _recorded_scenario(expectations)
    tasks = expectations.examples.values()
    shown = {task: public for task in tasks if (public := _public_probes(task))}
    calls = {task.name: [_call(task, n) for n in public] for task, public in shown.items()}
    if not calls:
        return {}
    head = SOLUTION.format(packed=_packed(calls))
    return {
        SETTINGS: _settings(code, calls),
        "solution.py": head + "".join(_stub(expectations.tasks[name]) for name in calls),
        "probes.py": PROBES.format(head=head) + _marking(expectations, shown),
    }


def _settings(code: CodeAssignment, names: Collection[str]) -> str:
    functions = tuple(function for function in code.settings.functions if function.name in names)
    return tomli_w.dumps(to_builtins(replace(code.settings, functions=functions, mistakes=())))


def _packed(value: object) -> str:
    return base64.b64encode(zlib.compress(pickle.dumps(value))).decode()


def unpacked(packed: str) -> Any:
    return pickle.loads(zlib.decompress(base64.b64decode(packed)))


def _marking(expectations: Expectations, shown: Mapping[Task, Sequence[int]]) -> str:
    """An instructor's own judge stays private, and only the shapes are checked in its place."""
    own = {task.name: task.judge for task in shown}
    public = {n: j if isinstance(j, RandomStart) else None for n, j in own.items() if j}
    declared = expectations.probing.get("model")
    models = Models(expectations.assignment, expectations.examples, declared)
    model = record_model(models, shown)
    return MARKING.format(judges=_packed(public), model=_packed(model))


def _recorded_scenario(expectations: Expectations) -> dict[str, str]:
    """The scenario itself, with the results of one draw. The starter stands for the solution."""
    code, shown = expectations.assignment, next(iter(expectations.examples.values())).scenario
    graded = next(iter(expectations.tasks.values())).scenario
    assert shown and graded
    moved = {name: _moved_by(name, shown, expectations) for name in code.functions}
    judged = {name for name in code.functions if expectations.examples[name].judge}
    constant = list(map(_yielded, graded.values, graded.probes))
    # What is the same under two seeds is graded, and what follows a free choice can't be recorded.
    kept = [
        n
        for n, (_, name) in enumerate(shown.script.yields)
        if name in judged
        or not (
            any(n in moved[other] for other in judged)
            or _yielded(shown.values[n], shown.probes[n]) in constant
        )
    ]
    if not (names := {shown.script.yields[n][1] for n in kept}):
        return {}
    yields = tuple(shown.script.yields[n] for n in kept)
    scenario = Scenario(
        shown.script._replace(code=b"", source="", steps=(), words=frozenset(), yields=yields),
        [_plain(shown.values[n]) for n in kept],
        [Probe(_plain(shown.probes[n].args)) for n in kept],
        [_plain(shown.attributes[n]) for n in kept],
        {name: sorted(names.intersection(shown.helpers.get(name, ()))) for name in sorted(names)},
        0,
        {n: [o for o in moved if moved[o] & {*shown.positions(n)}] for n in sorted(names)},
    )
    source = ast.unparse(scenario_alone(read_text(code.folder / "probes.py")))
    tasks = (expectations.examples[name] for name in sorted(names))
    public = {t: [n for n, at in enumerate(shown.positions(t.name)) if at in kept] for t in tasks}
    probing = SCENARIO.format(scenario=source, packed=_packed(scenario))
    return {
        SETTINGS: _settings(code, names),
        "solution.py": code.starter(),
        "probes.py": probing + _marking(expectations, public),
    }


def _yielded(value: object, probe: Probe) -> object:
    return flatten([value, _plain(probe.args)])


def _moved_by(name: str, scenario: Scenario, expectations: Expectations) -> set[int]:
    """The yields that change when this function gives other numbers."""
    with np.errstate(all="ignore"):
        outcomes = scenario.outcomes(Nudged(scenario.script, expectations.solution_with({}), name))
    return {
        n
        for n, outcome in enumerate(outcomes)
        if not isinstance(outcome, Expected)
        or Expected(scenario.values[n], scenario.probes[n]).differences(outcome)
    }


def _plain(value: Any) -> Any:
    """A value without the solution's own classes."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    is_data = isinstance(value, np.ndarray | np.generic) and value.dtype.kind != "O"
    return value if is_data or isinstance(value, str | int | float | None) else ...


def _stub(task: Task) -> str:
    optional = ", ".join(f"{argument}=None" for argument in task.arguments)
    return FUNCTION.format(name=task.name, optional=optional, arguments=", ".join(task.arguments))


def _public_probes(examples: Task) -> list[int]:
    """A call that is the same under two seeds is a graded one, and stays private."""
    constant = [flatten(probe.args) for probe in examples.expectations.tasks[examples.name].probes]
    return [n for n, probe in enumerate(examples.probes) if flatten(probe.args) not in constant]


def _call(task: Task, n: int) -> tuple[Probe, Any]:
    return task.probes[n], task.returned(n)

"""What students may have of an instructor's own code assignment: examples, without the solution."""

import base64
import pickle
import zlib
from typing import Any

import tomli_w
from msgspec import to_builtins
from msgspec.structs import replace

from backprop_kit.grader.code.assignment import SETTINGS, CodeAssignment
from backprop_kit.grader.code.expectations import Expectations, Task
from backprop_kit.grader.code.messages import flatten
from backprop_kit.grader.code.probes import Probe

SOLUTION = """from backprop_kit.grader.course.public_examples import Recording

recording = Recording({packed!r})
"""
FUNCTION = """

def {name}({optional}):
    return recording.result({name!r}, [{arguments}])
"""
PROBES = """{head}
JUDGES = dict.fromkeys({judged!r}, lambda calls: None)


def probes(rng):
    return recording.probes
"""


class Recording:
    """Calls and their results, which stand in for the probes and the solution."""

    def __init__(self, packed: str) -> None:
        self._calls = pickle.loads(zlib.decompress(base64.b64decode(packed)))
        self.probes = {name: [probe for probe, _ in calls] for name, calls in self._calls.items()}

    def result(self, name: str, args: list[Any]) -> Any:
        return next(
            result
            for probe, result in self._calls[name]
            if flatten(probe.args) == flatten(args[: len(probe.args)])
        )


def recorded(code: CodeAssignment) -> dict[str, str]:
    """The files of an assignment that checks the examples alone; none if there is no example."""
    expectations = Expectations(code, "")
    calls = {
        name: _calls(task, expectations.tasks[name]) for name, task in expectations.examples.items()
    }
    calls = {name: found for name, found in calls.items() if found}
    if not calls:
        return {}
    packed = base64.b64encode(zlib.compress(pickle.dumps(calls))).decode()
    head = SOLUTION.format(packed=packed)
    stubs = [_stub(expectations.tasks[name]) for name in calls]
    functions = tuple(function for function in code.settings.functions if function.name in calls)
    settings = replace(code.settings, functions=functions, mistakes=())
    return {
        SETTINGS: tomli_w.dumps(to_builtins(settings)),
        "solution.py": head + "".join(stubs),
        "probes.py": PROBES.format(
            head=head, judged=[n for n in calls if expectations.tasks[n].judge]
        ),
    }


def _stub(task: Task) -> str:
    optional = ", ".join(f"{argument}=None" for argument in task.arguments)
    return FUNCTION.format(name=task.name, optional=optional, arguments=", ".join(task.arguments))


def _calls(examples: Task, graded: Task) -> list[tuple[Probe, Any]]:
    """A call that is the same under two seeds is a graded one, and stays private."""
    constant = [flatten(probe.args) for probe in graded.probes]
    calls = []
    for probe, packed in zip(examples.probes, examples.packed, strict=True):
        if flatten(probe.args) not in constant:
            args = examples.unpack(packed)
            result = examples.expectations.solution[examples.name](*args)
            in_place = result is None and examples.in_place is not None
            calls.append((probe, args[examples.in_place] if in_place else result))
    return calls

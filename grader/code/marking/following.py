"""Follow a function through: work out what the solution gives with the student's own helpers."""

import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from backprop_kit.grader.code.comparing import Result, like
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.messages import CallResult
from backprop_kit.grader.code.sandbox.runner import Run

MOST_HELPER_CALLS = 3000  # in following one function through


class HelperRaised(Exception):
    def __init__(self, outcome: CallResult) -> None:
        self.outcome = outcome


class FollowThrough:
    """The solution of one function, calling these helpers in the student's process.

    With `integers`, they get whole numbers as integers, as the student may have typed them.
    """

    def __init__(
        self, task: Task, helpers: Collection[str], run: Run, integers: bool = False
    ) -> None:
        self.task, self.run, self.integers = task, run, integers
        self._allowance = MOST_HELPER_CALLS
        remote = {name: self._remote(task.expectations.tasks[name]) for name in helpers}
        self._solution = task.expectations.solution_with(remote)

    def gives(self, results: Sequence[Result], probes: Collection[int]) -> bool:
        """Whether it gives these results on these probes, or breaks down just as they do."""
        for n in probes:
            try:
                if not self.task.solve(n, self._solution).same_as(results[n]):
                    return False
            except HelperRaised as raised:
                if raised.outcome.failure != results[n].failure:
                    return False
            except Exception:  # what a helper returned is not fit to work with
                return False
        return True

    def results(self) -> list[Result] | None:
        try:
            return [self.task.solve(n, self._solution) for n in range(len(self.task.probes))]
        except Exception:
            return None

    def _remote(self, helper: Task) -> Callable[..., Any]:
        own = helper.expectations.solution[helper.name]

        def remote(*args: Any, **named: Any) -> Any:
            self._allowance -= 1
            args = inspect.signature(own).bind(*args, **named).args if named else args
            batch = helper.calls([list(map(_as_typed, args)) if self.integers else args])
            if self._allowance < 0 or not (results := self.run.results(batch)):
                raise ValueError(f"{helper.name} gave no result")
            if results[0].failure:
                raise HelperRaised(results[0].outcome)
            for n, numbers in results[0].outcome.changed.items():
                if numbers:
                    args[n][...] = np.frombuffer(numbers).reshape(args[n].shape)
            return like(results[0].value, own(*helper.unpack(batch.calls[0])))

        return remote


def _as_typed(value: Any) -> Any:
    whole = isinstance(value, np.ndarray) and value.dtype.kind == "f" and not (value % 1).any()
    return value.astype(int) if whole else value

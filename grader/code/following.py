"""Follow a function through: work out what the solution gives with the student's own helpers."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from backprop_kit.grader.code.comparing import Expected, like
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.sandbox.runner import Run

MOST_HELPER_CALLS = 3000  # in following one function through


def solved_with(
    helpers: Iterable[str], task: Task, probes: Iterable[int], run: Run
) -> dict[int, Expected] | None:
    """The solution's results on these probes; None if a helper gives nothing fit to work with."""
    allowance = iter(range(MOST_HELPER_CALLS))
    tasks = task.expectations.tasks
    solution = task.expectations.solution_with(
        {name: _remote(tasks[name], run, allowance) for name in helpers}
    )
    try:
        return {n: task.solve(n, solution) for n in probes}
    except Exception:
        return None


def _remote(task: Task, run: Run, allowance: Iterator[int]) -> Callable[..., Any]:
    """The student's function, as something that the solution can call."""
    own = task.expectations.solution[task.name]

    def remote(*args: Any, **named: Any) -> Any:
        next(allowance)
        args = inspect.signature(own).bind(*args, **named).args if named else args
        batch = task.calls([args])
        results = run.results(batch)
        if not results or results[0].failure:
            raise ValueError(f"{task.name} gave no result")
        for n, numbers in results[0].outcome.changed.items():
            if numbers:
                args[n][...] = np.frombuffer(numbers).reshape(args[n].shape)
        return like(results[0].value, own(*task.unpack(batch.calls[0])))

    return remote

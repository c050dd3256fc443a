"""All the models of one assignment, asked as one."""

import ast
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any, Protocol

from backprop_kit.grader.code.assignment import CodeAssignment, MistakeTable, functions_in
from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.diagnosis.wrong_code import Model, Probed, WrongCode, WrongCodes
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.grader.text.translation import Inline


class Predictor(Protocol):
    def wrong_codes_of(self, task: Probed) -> list[WrongCode]:
        """All the wrong code that may show in this function's results."""

    def predict(self, wrong: WrongCodes, task: Probed, n: int) -> Expected:
        """What the function gives on a probe with this wrong code. It may raise anything."""


class EditedSolution:
    """The mistakes that an instructor lists as edits of the solution."""

    def __init__(self, assignment: CodeAssignment) -> None:
        self._assignment = assignment
        lines = assignment.solution.splitlines(keepends=True)
        self._sources = {
            name: "".join(lines[node.lineno - 1 : node.end_lineno])
            for name, node in functions_in(assignment.solution).items()
        }
        self._wrong_codes = [self._checked(edit) for edit in assignment.settings.mistakes]
        self._space = lru_cache(maxsize=256)(self._run)

    def _edited(self, edits: list[MistakeTable]) -> str:
        edited, source = dict(self._sources), self._assignment.solution
        for edit in edits:
            edited[edit.function] = edited[edit.function].replace(edit.right, edit.wrong)
        for name, text in edited.items():
            source = source.replace(self._sources[name], text)
        return source

    def _run(self, wrong: WrongCodes) -> dict[str, Any]:
        return self._assignment.run("solution.py", self._edited([code.change for code in wrong]))

    def _checked(self, edit: MistakeTable) -> WrongCode:
        where, graded = f"{self._assignment.path}: mistake {edit.id}", self._assignment.functions
        if not edit.right or edit.right not in self._sources[edit.function]:
            raise KitError(
                f"{where}: {edit.function} does not hold `{edit.right}`; copy it exactly"
            )
        if not edit.hint and edit.id not in HINTS:
            raise KitError(f"{where}: the kit has no hint for this id; add a line hint = …")
        try:
            ast.parse(self._edited([edit]))
        except SyntaxError as error:
            raise KitError(f"{where}: with `{edit.wrong}` put in: {error.msg}") from None
        homes = (edit.function,) if edit.function in graded else graded
        return WrongCode(edit.id, homes, edit.function, edit, origin="edit")

    def wrong_codes_of(self, task: Probed) -> list[WrongCode]:
        return self._wrong_codes

    def predict(self, wrong: WrongCodes, task: Probed, n: int) -> Expected:
        return task.solve(n, self._space(wrong))


class Models:
    """The instructor's edits, beside the model that probes.py gives or else a recognised one.

    The latter are made when first asked for, which a right submission never does.
    """

    def __init__(
        self,
        assignment: CodeAssignment,
        tasks: Mapping[str, Probed],
        declared: Callable[[], Predictor] | None,
    ) -> None:
        self._assignment, self._tasks, self._declared = assignment, tasks, declared
        self.edits = EditedSolution(assignment) if assignment.settings.mistakes else None
        self.wrong_codes_of = lru_cache(maxsize=None)(self._wrong_codes_of)

    @cached_property
    def general(self) -> Predictor:
        if self._declared:
            return self._declared()
        from backprop_kit.grader.code.diagnosis.recognition.model import RecognisedSolution

        filename = str(self._assignment.folder / "solution.py")
        try:
            return RecognisedSolution(self._assignment.solution, filename, self._tasks)
        except Exception:  # marks need no model
            return Model([], {})

    @property
    def hints(self) -> Mapping[str, Inline]:
        """Those that have to be worded otherwise for this assignment."""
        own = {edit.id for edit in self._assignment.settings.mistakes if edit.hint}
        hints: Mapping[str, Inline] = getattr(self.general, "hints", {})
        return {id: hint for id, hint in hints.items() if id not in own}

    def pattern_counts(self, task: Probed) -> set[int]:
        """The numbers of patterns that a function's probes are known to have."""
        counts: Mapping[str, set[int]] = getattr(self.general, "pattern_counts", {})
        return counts.get(task.name, set())

    def _wrong_codes_of(self, task: Probed) -> list[WrongCode]:
        """Less those of a model that does not give the solution's results, as after a change."""
        found = [*self.edits.wrong_codes_of(task)] if self.edits else []
        try:
            right = enumerate(task.expected)
            if any(r.differences(self.general.predict((), task, n)) for n, r in right):
                return found
        except Exception:
            return found
        return found + self.general.wrong_codes_of(task)

    def predict(self, wrong: WrongCodes, task: Probed, n: int) -> Expected:
        edits = [code for code in wrong if code.origin == "edit"]
        if not (self.edits and edits):
            return self.general.predict(wrong, task, n)
        if len(edits) < len(wrong):
            raise LookupError("no model has both an edit and other wrong code")
        return self.edits.predict(wrong, task, n)

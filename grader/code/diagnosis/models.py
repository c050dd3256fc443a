"""All the models of one assignment, asked as one."""

import ast
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, lru_cache
from typing import Any, Protocol

from backprop_kit.grader.code.assignment import CodeAssignment, MistakeTable, functions_in
from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.diagnosis.wrong_code import EDIT, Probed, WrongCode, WrongCodes
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.grader.text.translation import Inline

MOST_EDITS = 2000  # that are tried on one probe, alone or in pairs


class Model(Protocol):
    """Says what an assignment's functions would return with the mistakes that the kit knows."""

    @property
    def hints(self) -> Mapping[str, Inline]:
        """Those that have to be worded otherwise for this assignment."""

    @property
    def pattern_counts(self) -> Mapping[str, set[int]]:
        """The numbers of patterns that each function's probes are known to have."""

    def has(self, task: Probed) -> bool:
        """Whether it gives the solution's results, as it may not if those rest on chance."""

    def recognised_in(self, name: str) -> list[str]:
        """What a function was seen to work out, in words."""

    def most_tries(self, task: Probed, n: int) -> int:
        """How many predictions can be made for a probe in about a second."""

    def wrong_codes_of(self, task: Probed, homes: Collection[str]) -> list[WrongCode]:
        """What may stand in these functions and show in this one's results, the likeliest first."""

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
        self.wrong_codes = [self._checked(edit) for edit in assignment.settings.mistakes]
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
        return WrongCode(edit.id, homes, EDIT, edit)

    def predict(self, wrong: WrongCodes, task: Probed, n: int) -> Expected:
        return task.solve(n, self._space(wrong))


class Models:
    """The instructor's edits, beside the model that is recognised in the solution.

    That is made when first asked for, which a right submission never does. The students' copy of an
    assignment has no solution, and brings a `recorded` model.
    """

    def __init__(
        self,
        assignment: CodeAssignment,
        tasks: Mapping[str, Probed],
        recorded: Callable[[], Model] | None,
    ) -> None:
        self._assignment, self._tasks, self._recorded = assignment, tasks, recorded
        self.edits = EditedSolution(assignment) if assignment.settings.mistakes else None

    @cached_property
    def general(self) -> Model | None:
        if self._recorded:
            return self._recorded()
        from backprop_kit.grader.code.diagnosis.recognised import RecognisedSolution

        filename = str(self._assignment.folder / "solution.py")
        try:
            return RecognisedSolution(self._assignment.solution, filename, self._tasks)
        except Exception:  # marks need no model
            return None

    @property
    def hints(self) -> Mapping[str, Inline]:
        """Those that have to be worded otherwise for this assignment."""
        own = {edit.id for edit in self._assignment.settings.mistakes if edit.hint}
        hints = self.general.hints if self.general else {}
        return {id: hint for id, hint in hints.items() if id not in own}

    def pattern_counts(self, task: Probed) -> set[int]:
        return self.general.pattern_counts[task.name] if self.general else set()

    def recognised_in(self, task: Probed) -> list[str]:
        return model.recognised_in(task.name) if (model := self._model_of(task)) else []

    def most_tries(self, task: Probed, n: int) -> int:
        return model.most_tries(task, n) if (model := self._model_of(task)) else MOST_EDITS

    def _model_of(self, task: Probed) -> Model | None:
        return self.general if self.general and self.general.has(task) else None

    def wrong_codes_of(
        self, task: Probed, homes: Collection[str] = (), tried_on: Collection[int] = ()
    ) -> list[WrongCode]:
        """What may stand in these functions: by default, in this one and in its helpers.

        The kit's own are cut to as many as there is time for, on the probes that they are tried on.
        """
        homes = {*homes} or {task.name, *task.helpers}
        edits = self.edits.wrong_codes if self.edits else []
        general = model.wrong_codes_of(task, homes) if (model := self._model_of(task)) else []
        most = min((self.most_tries(task, n) for n in tried_on), default=None)
        return [code for code in edits if homes.intersection(code.homes)] + general[:most]

    def predict(self, wrong: WrongCodes, task: Probed, n: int) -> Expected:
        points = {code.point for code in wrong}
        if EDIT not in points and (model := self._model_of(task)):
            return model.predict(wrong, task, n)
        if self.edits and points <= {EDIT}:
            return self.edits.predict(wrong, task, n)
        raise LookupError("no one model has all this wrong code")

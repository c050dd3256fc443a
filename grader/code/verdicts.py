"""What marking finds of one function."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from backprop_kit.grader.code.comparing import Result, hold_no_work
from backprop_kit.grader.code.diagnosis.wrong_code import WrongCodes
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.probes import Objection, Probe
from backprop_kit.grader.code.sandbox.clock import Stop
from backprop_kit.grader.core.report import Verdict
from backprop_kit.grader.text.translation import Inline


@dataclass
class FunctionVerdict:
    """What was found of one function, before it is put into words."""

    task: Task
    verdict: Verdict = "correct"
    results: Sequence[Result] = ()
    stop: Stop | None = None
    wrong: list[int] = field(default_factory=list)  # the probes that it fails
    changed: list[int] = field(default_factory=list)  # the arguments that it should have left
    # The graded functions that it calls, and the faulty ones whose results it works on.
    helpers: list["FunctionVerdict"] = field(default_factory=list)
    # All that gives its results, with its helpers'; None if that is not known.
    wrong_codes: WrongCodes | None = ()
    readings: list[tuple[str, ...]] = field(default_factory=list)  # any one explains its numbers
    faults: list[str] = field(default_factory=list)  # mistakes beside those
    hints: dict[str, Inline] = field(default_factory=dict)  # in place of the usual ones, by id
    measured: Inline = ""  # what can be said of its numbers, where no mistake is certain
    objection: Objection | None = None
    undecided: bool = False  # right code might fail too, given these helpers

    @property
    def mistakes(self) -> list[str]:
        return [id for reading in self.readings for id in reading] + self.faults

    @property
    def faulty_helpers(self) -> list["FunctionVerdict"]:
        return [helper for helper in self.helpers if helper.verdict != "correct"]

    @property
    def ordinary(self) -> list[tuple[Result, Probe]]:
        return [p for p in zip(self.results, self.task.probes, strict=False) if not p[1].extreme]

    @property
    def returns(self) -> bool:
        return bool(self.results) and not any(result.failure for result, _ in self.ordinary)

    @property
    def is_sound(self) -> bool:
        """Whether it does real work, so that a caller which is right given it has earned a mark."""
        return self.verdict == "carried" or (self.returns and not hold_no_work(self.ordinary))

    @property
    def is_attempt(self) -> bool:
        """Whether it is written in earnest, even if it breaks down or forgets to return."""
        if self.verdict == "blank":
            return False
        return self.is_sound or not self.returns or self.results[0].outline == ["None"]

    @property
    def inherited(self) -> WrongCodes:
        return tuple(code for helper in self.faulty_helpers for code in helper.wrong_codes or ())

"""What each mistake gives on the public examples, kept so that students' checks can name it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from backprop_kit.grader.code.comparing import Expected
from backprop_kit.grader.code.diagnosis.clashes import clash_in
from backprop_kit.grader.code.diagnosis.models import Models
from backprop_kit.grader.code.diagnosis.wrong_code import ENDLESS, Probed, WrongCode, WrongCodes
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.messages import rebuild
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.grader.text.translation import Inline

MOST_NUMBERS = 40_000  # for one function, which keeps a handout's test file small

# A wrong result as its outline and its numbers, or NumPy's error; None where it is the right one.
Prediction = tuple[list[int | str], bytes] | str | None


@dataclass(frozen=True)
class RecordedModel:
    """Each wrong code's `change` is its predictions, so nothing tells how they came about."""

    wrong_codes: Mapping[str, list[WrongCode]]
    hints: Mapping[str, Inline]
    pattern_counts: Mapping[str, set[int]]

    def has(self, task: Probed) -> bool:
        return True

    def recognised_in(self, name: str) -> list[str]:
        return []

    def most_tries(self, task: Probed, n: int) -> int:
        return len(self.wrong_codes[task.name])

    def wrong_codes_of(self, task: Probed, homes: Collection[str]) -> list[WrongCode]:
        return [code for code in self.wrong_codes[task.name] if {*homes} & {*code.homes}]

    def predict(self, wrong: WrongCodes, task: Probed, n: int) -> Expected:
        if len(wrong) > 1 or not {*wrong} <= {*self.wrong_codes[task.name]}:
            raise LookupError("only single mistakes were recorded")
        match wrong[0].change[n] if wrong else None:
            case str(error):
                raise ValueError(error)
            case (outline, numbers):
                doubles = np.frombuffer(numbers, np.float32).astype(float)
                return Expected(rebuild(outline, doubles.tobytes()), task.probes[n])
        return task.expected[n]


def record_model(models: Models, shown: Mapping[Task, Sequence[int]]) -> RecordedModel:
    """`shown` gives the probes that are public. An instructor's own hints stay private."""
    with np.errstate(all="ignore"):
        codes = {task.name: _recorded(models, task, probes) for task, probes in shown.items()}
    return RecordedModel(codes, models.hints, {t.name: models.pattern_counts(t) for t in shown})


def _recorded(models: Models, task: Probed, probes: Sequence[int]) -> list[WrongCode]:
    kept, size = list[WrongCode](), 0
    for code in models.wrong_codes_of(task, tried_on=probes):
        if code.mistake in HINTS and code.point != ENDLESS and size < MOST_NUMBERS:
            predictions = [_prediction(models, code, task, n) for n in probes]
            size += sum(len(each[1]) // 4 for each in predictions if isinstance(each, tuple))
            if any(each is not None for each in predictions):
                kept.append(
                    WrongCode(code.mistake, code.homes, "", predictions, code.narrow, len(kept))
                )
    return kept


def _prediction(models: Models, code: WrongCode, task: Probed, n: int) -> Prediction:
    try:
        result = models.predict((code,), task, n)
    except Exception as error:
        return str(error) if clash_in(str(error)) else ""
    if task.expected[n].same_as(result):
        return None
    return result.outline, result.flat.astype(np.float32).tobytes()

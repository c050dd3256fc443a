"""The tables of a question's file, and its words in each language."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

from msgspec import Meta, Struct

from backprop_kit.grader.files.records import record_of
from backprop_kit.grader.text.translation import Language

Wording = str | dict[Language, str]


class StepTable(Struct, frozen=True, omit_defaults=True):
    formula: str
    label: Wording = ""
    weight: Annotated[float, Meta(gt=0)] = 1  # of each of its answers
    show: bool | None = None  # whether the sheet prints the formula, whatever `formulas` says
    equals: str = ""  # the derivative for which the formula is a short cut


class OwnMistake(Struct, frozen=True, omit_defaults=True):
    step: str
    formula: str
    id: Annotated[str, Meta(max_length=60)]
    hint: Wording = ""


def read_steps(table: Mapping[str, Any]) -> dict[str, StepTable]:
    steps = {}
    for name, step in table.items():
        with located(f"steps.{name}"):
            if not isinstance(step, str | Mapping):
                raise ValueError("write a formula in quotes; the question's keys go above [steps]")
            steps[name] = StepTable(step) if isinstance(step, str) else record_of(step, StepTable)
    return steps


def in_language(wording: str | Mapping[Language, str], language: Language) -> str:
    """The words in this language or, if the file lacks it, in the first that it has."""
    if isinstance(wording, Mapping):
        return wording.get(language) or next(iter(wording.values()), "")
    return wording


@contextmanager
def located(where: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{where[:60]}: {error}") from None
    except RecursionError:
        raise ValueError(f"{where}: its chain of steps is too long; shorten it") from None

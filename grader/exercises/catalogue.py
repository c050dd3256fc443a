"""The kinds of exercise: drawing them, and reading and writing their files."""

import re
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from random import Random
from typing import Any

import msgspec
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.exercises.exercise import Exercise, Options
from backprop_kit.grader.files.decoding import read_text
from backprop_kit.grader.files.records import choose, lower_keys, read_toml, to_record

# Where each kind's class is, in the order of a course. It is imported when it is first needed.
_HOMES = {
    "perceptron": "perceptron:Perceptron",
    "adaline": "adaline:Adaline",
    "threshold-design": "threshold_design.kind:ThresholdDesign",
    "recall": "recall:Recall",
    "gradient-descent": "gradient_descent.kind:GradientDescent",
    "backprop": "backprop:Backprop",
    "find-the-mistake": "find_the_mistake:FindTheMistake",
    "derive": "derive.kind:Derive",
    "error-criteria": "error_criteria.kind:ErrorCriteria",
    "concept": "concept.kind:Concept",
    "custom": "custom.kind:Custom",
    "open": "open:Open",
    "paper": "paper:Paper",
}
# The kinds that need nothing from an instructor to be drawn.
KINDS = tuple(kind for kind in _HOMES if kind not in ("custom", "open", "paper"))
FORMAT = 1


def kind_called(
    kind: object, where: str = "", among: tuple[str, ...] = (*KINDS, "custom")
) -> type[Exercise]:
    try:
        name = choose(kind, among, "kind")
    except ValueError as error:
        raise KitError(f"{where}: {error}" if where else str(error)) from None
    found: type[Exercise] = resolve_name(f"{__package__}.{_HOMES[name]}")
    return found


def parse_options(kind: str, options: Mapping[str, Any], where: str = "") -> Options:
    cls, where = kind_called(kind, where), where or f"options of {kind}"
    chosen = to_record(options, cls.options, where)
    try:
        cls.weights_with(chosen.weights)
    except ValueError as error:
        raise KitError(f"{where}: {error}") from None
    return chosen


def draw(
    kind: str, seed: int | str, options: Mapping[str, Any] | Options | None = None, where: str = ""
) -> Exercise:
    """The same kind, seed and options always give the same screened variant."""
    cls = kind_called(kind)
    chosen = options if isinstance(options, Options) else parse_options(kind, options or {}, where)
    try:
        exercise = cls.draw(Random(f"{cls.kind} {seed}"), chosen)
        asked = set(exercise.ask or (question.name for question in exercise.questions))
        exercise = replace(
            exercise,
            language=chosen.language,
            notation=chosen.notation,
            ask=tuple(name for name in exercise.names() if name in asked),
            weights=cls.weights_with(chosen.weights),
        )
        if chosen.ask is None:
            return exercise
        return exercise.asking([chosen.ask] if isinstance(chosen.ask, str) else chosen.ask)
    except ValueError as error:
        raise KitError(f"{where or f'options of {kind}'}: {error}") from None


def parse_exercise(table: Mapping[str, Any], where: str) -> Exercise:
    fields = lower_keys(table)
    if "kind" not in fields:
        raise KitError(f'{where}: kind is missing; add a line such as kind = "backprop"')
    if (version := str(fields.pop("format", FORMAT))) != str(FORMAT):
        raise KitError(f"{where}: format {version} is not known here; upgrade backprop-kit")
    cls = kind_called(fields.pop("kind"), where, tuple(_HOMES))
    try:
        return to_record(fields, cls, where).checked()
    except (ValueError, KitError) as error:
        raise KitError(f"{where}: {str(error).removeprefix(f'{where}: ')}") from None


def sample_of(table: Mapping[str, Any], where: str) -> Exercise | None:
    """Always the same variant of a question that draws its givens; None for any other table."""
    if str(table.get("kind")).strip().lower() != "custom":
        return None
    from backprop_kit.grader.exercises.custom.givens import varies

    locale = {key: table[key] for key in ("language", "notation") if key in table}
    try:
        is_drawn = varies(table)
    except ValueError as error:
        raise KitError(f"{where}: {error}") from None
    return draw("custom", "sample", {"question": table, **locale}, where) if is_drawn else None


def exercise_answered(table: Mapping[str, Any], where: str, answers: Path) -> Exercise:
    """The table's exercise, or its sample if the answers say that they are for that."""
    sample = sample_of(table, where)
    if sample and re.search(r"#\s*Sample\b", read_text(answers)):
        return sample
    return parse_exercise(table, where)


def load_exercise(path: str | Path) -> Exercise:
    return parse_exercise(read_toml(Path(path)), str(path))


def to_table(exercise: Exercise) -> dict[str, Any]:
    return {"kind": exercise.kind, **msgspec.to_builtins(exercise)}


def to_toml(exercise: Exercise) -> str:
    import tomli_w

    text = tomli_w.dumps({"format": FORMAT, **to_table(exercise)})
    # The library gives each number a line of its own; a row of a matrix reads better on one.
    row = re.compile(r'\[\n((?: +(?:[-+.\de]+|"\w+"),\n)+) *\]')
    return row.sub(lambda found: f"[{' '.join(found[1].split()).rstrip(',')}]", text)

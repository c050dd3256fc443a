"""Show a student what was seen: their own line, or one small input with both values."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from backprop_kit.grader.code.comparing import (
    Expected,
    Misplaced,
    Result,
    as_array,
    fit,
    parts,
)
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.loading.cells import CodeCell
from backprop_kit.grader.code.messages import Failure, Loaded, Path
from backprop_kit.grader.text.translation import Inline, listed, say

MOST_LISTED = 8
MOST_SHOWN = 200  # numbers of one array
LONGEST = 1200


def tame(text: str, longest: int = 300) -> str:
    """A child's words on one line, with nothing that a terminal would obey."""
    text = "".join(c if c.isprintable() else " " for c in text[: longest + 1])
    return text if len(text) <= longest else text[:longest] + "…"


def place(cells: Sequence[CodeCell], cell: int, line: int) -> Inline:
    number, _, file = cells[cell] if 0 <= cell < len(cells) else CodeCell(0, "")
    if number:
        within = say("cell {cell}, line {line}", cell=str(number), line=str(line))
    else:
        within = say("line {line}", line=str(line))
    return (tame(file, 100), ", ", within) if file else within


def source_line(cells: Sequence[CodeCell], cell: int, line: int) -> str:
    lines = cells[cell].source.split("\n") if 0 <= cell < len(cells) else []
    return lines[line - 1].strip() if 0 < line <= len(lines) else ""


def own_line(cells: Sequence[CodeCell], failure: Failure) -> Inline:
    """The line of the submission that failed, with its place; nothing if there is none."""
    text = source_line(cells, failure.cell, failure.line)
    return (place(cells, failure.cell, failure.line), ": ", tame(text, 160)) if text else ""


def exception(failure: Failure) -> str:
    text = re.sub(r" at 0x\w+", "", failure.text[:400])  # an address differs from run to run
    return tame(f"{failure.kind[:60]}: {text}" if text else failure.kind)


def notes(cells: Sequence[CodeCell], loaded: Loaded) -> list[Inline]:
    """What the loader left out."""
    found: list[Inline] = []
    if loaded.unrun:
        unrun = list(dict.fromkeys(loaded.unrun))  # a line may hold several statements
        places = [place(cells, *at) for at in unrun[:MOST_LISTED]]
        if len(unrun) > MOST_LISTED:
            places.append("…")
        found.append(
            say(
                "Left unrun, because the graded functions do not need it: {places}.",
                places=listed(places, "; "),
            )
        )
    for _, failure in loaded.failed[:MOST_LISTED]:
        where = place(cells, failure.cell, failure.line)
        found.append(say("Skipped {place}: {error}", place=where, error=exception(failure)))
    return found


def shown(value: Any, digits: int = 12) -> str:
    """A value as it would be typed, with arrays as lists."""
    if isinstance(value, np.ndarray | np.generic):
        few = 3 if value.size > MOST_SHOWN else MOST_SHOWN
        return _entries(value.tolist(), digits, few)
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value[:50]))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {shown(item)}' for key, item in value.items())}}}"
    if isinstance(value, tuple):
        return f"({', '.join(map(shown, value))})"
    if value is ...:
        return "…"
    if isinstance(value, np.random.Generator):
        return "np.random.default_rng(…)"
    return f"{type(value).__name__}(…)" if " at 0x" in repr(value) else repr(value)


def _entries(value: Any, digits: int, few: int) -> str:
    if isinstance(value, list):
        items = [_entries(item, digits, few) for item in value[:few]]
        if len(value) > few:
            items.append("...")
        return f"[{', '.join(items)}]"
    return f"{value + 0.0:.{digits}g}" if isinstance(value, float) else repr(value)


def _returned(value: Any) -> str:
    if isinstance(value, dict):
        return tame(f"{{{', '.join(f'{key!r}: …' for key in value)}}}", LONGEST)
    if isinstance(value, list):
        return tame(f"[{', '.join(map(_returned, value[:50]))}]", LONGEST)
    return tame(value if isinstance(value, str) else shown(value, 7), LONGEST)


def call(task: Task, n: int) -> list[Inline]:
    """The lines that give a probe's arguments."""
    lines: list[Inline] = [f"{task.name}({', '.join(task.arguments)})"]
    for name, value in task.given(n).items():
        if isinstance(value, list) and all(isinstance(item, tuple) for item in value):
            text = "[" + f",\n{' ' * (len(name) + 6)}".join(map(shown, value)) + "]"
        else:
            text = shown(value)
        lines.append(f"  {name} = {text[: 2 * LONGEST]}")
    return lines


def name_of_part(task: Task, path: Path) -> Inline:
    layer, name = task.function.locate(path)
    return say("{name} in layer {layer}", name=name, layer=layer) if layer else name


def first_difference(task: Task, result: Result, right: Expected) -> tuple[Inline, list[Inline]]:
    """A sentence on the first wrong part in the order of working, and the lines that show it."""
    found = right.wrong_parts(result)
    order = -1 if task.function.backwards else 1
    path, theirs, expected = min(found, key=lambda part: order * task.function.locate(part[0])[0])
    part = name_of_part(task, theirs.path if isinstance(theirs, Misplaced) else path)
    array = as_array(theirs)
    if result.outline == ["None"]:
        return say("It returns None: is a return statement missing?"), []
    if isinstance(theirs, Misplaced):
        return _what_it_should_be(part, theirs), [
            ("  ", say("yours: {value}", value=_returned(theirs.found)))
        ]
    if array is not None and not isinstance(expected, str) and fit(theirs, expected) is None:
        shapes = {"yours": str(array.shape), "right": str(expected.shape)}
        sentence = say(
            "{part} has the shape {yours}, but should have {right}.", part=part, **shapes
        )
    elif not path:
        sentence = say("It returns a wrong value.")
    else:
        sentence = say("The first wrong value is {part}.", part=part)
    return sentence, [
        (part, ":"),
        ("  ", say("yours: {value}", value=_returned(theirs))),
        ("  ", say("right: {value}", value=_returned(expected))),
    ]


def _what_it_should_be(part: Inline, theirs: Misplaced) -> Inline:
    if isinstance(theirs.right, dict):
        keys = ", ".join(theirs.right)
        return say("{part} should be a dict with the keys {keys}.", part=part, keys=keys)
    count = len(theirs.right)
    return say("{part} should be a list or tuple of {count} items.", part=part, count=count)


def curves(task: Task, result: Result, right: Expected) -> list[list[float]]:
    """The student's training curve and the right one, if the result has a part named `curve`."""
    for path, theirs, expected in parts(result.value, right.value):
        if task.function.locate(path)[1] == "curve" and (array := as_array(theirs)) is not None:
            points = array.ravel()[: 10 * expected.size + 10]
            sound = np.logical_and.accumulate(np.abs(points) < 1e100)  # up to where it blows up
            return [points[sound].tolist(), expected.tolist()]
    return []

"""Which marks go into an LMS's table. One that a person has entered there since is left alone.

The kit never learns what was uploaded. It knows only what it wrote, and what exports have shown.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct, json
from msgspec.structs import replace

from backprop_kit.grader.course.grading.store import Store

_FACT = "lms marks"
_FIGURE = re.compile(r"(\d[\d.,\s]*?)(?:[.,](\d+))?")


class Exported(NamedTuple):
    """A student's cell, as an export has it."""

    mark: str
    modified: str = ""  # Moodle's date for it, in any language


class CellHistory(Struct, frozen=True, array_like=True):
    first: str  # what the cell held when the kit first saw it
    latest: Exported
    written: tuple[str, ...] = ()  # the kit's marks for it in turn, with "" for one taken back
    written_at: int = 0  # when the last of those was decided, in Unix time

    @property
    def holds_the_kits(self) -> bool:
        return any(_shows(self.latest.mark, mark) for mark in self.written)

    @property
    def was_entered_since(self) -> bool:
        return self.latest.mark not in ("", self.first) and not self.holds_the_kits


class UploadPlan(NamedTuple):
    """Everything is by the LMS's number for the student."""

    marks: dict[str, str]
    history: dict[str, CellHistory]
    new: set[str]  # marks that no earlier file is known to have brought
    replaced: list[str]  # cells that held another mark before the kit first saw them
    left: list[str]  # cells in which a person has entered another mark since
    taken_back: list[str]  # cells for which the kit had a mark, and has none now


def plan_upload(
    marks: Mapping[str, str],
    export: Mapping[str, Exported],
    fresh: bool,
    history: Mapping[str, CellHistory],
    now: int,
) -> UploadPlan:
    """An export that is not `fresh` tells nothing of a cell that the kit has seen before."""
    plan = UploadPlan({}, dict(history), set(), [], [], [])
    for number, exported in export.items():
        before = history.get(number) or CellHistory(exported.mark, exported)
        cell = replace(before, latest=exported) if fresh else before
        mark, shown = marks.get(number, ""), cell.latest.mark
        changed = mark != (cell.written[-1] if cell.written else "")
        agrees = _shows(shown, mark)
        if shown.upper() == "EX":  # excused in Canvas
            pass
        elif not mark:
            cell = replace(cell, written=(*cell.written, "")) if changed else cell
            if cell.written and not cell.was_entered_since:
                plan.taken_back.append(number)
        elif cell.was_entered_since and not agrees:
            plan.left.append(number)
        else:
            plan.marks[number] = mark
            if shown and not agrees and not cell.holds_the_kits:
                plan.replaced.append(number)
            if changed:
                cell = replace(cell, written=(*cell.written, mark))
            if changed or (cell.latest != before.latest and not agrees):
                cell = replace(cell, written_at=now)
                plan.new.add(number)
        plan.history[number] = cell
    return plan


def read_history(kept: Store, lms: str) -> dict[str, CellHistory]:
    return json.decode(kept.fact(f"{_FACT} {lms}") or "{}", type=dict[str, CellHistory])


def save_history(kept: Store, lms: str, history: Mapping[str, CellHistory]) -> None:
    kept.note(f"{_FACT} {lms}", json.encode(history).decode())
    kept.commit()


def read_figure(text: str) -> tuple[float, int] | None:
    """An LMS's number in any language, and its decimals: the last point or comma begins them."""
    if not (found := _FIGURE.fullmatch(text)):
        return None
    whole, decimals = re.sub(r"\D", "", found[1]), found[2] or ""
    return float(f"{whole}.{decimals}"), len(decimals)


def _shows(cell: str, mark: str) -> bool:
    """Whether a cell holds this mark, to as many decimals as the LMS shows."""
    if not mark or not (shown := read_figure(cell)):
        return False
    value, decimals = shown
    return abs(value - float(mark)) <= 0.500001 * 10.0**-decimals

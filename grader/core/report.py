"""The report that every front end shows."""

from collections.abc import Iterable
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

Verdict = Literal["correct", "carried", "rounded", "wrong", "blank", "unreadable", "error", "open"]


class Mark(Struct, frozen=True):
    """The verdict on one answer or one function."""

    name: str
    verdict: Verdict
    mistakes: tuple[str, ...] = ()
    score: float = 0
    max: float = 1
    message: str = ""
    written: str = ""  # what the student typed
    read: str = ""  # what the marker took it to mean
    detail: str = ""  # evidence to show in a fixed-width font
    curves: dict[str, list[float]] = {}  # training curves to plot, by label
    # Where there are several mistakes: whether all were made, or any one would explain the answer.
    mistakes_are: Literal["one-of", "all-of"] = "one-of"
    doubt: str = ""  # why a person has to look before this mark goes on a record
    # In code: the lines at fault, the likeliest first, within a notebook's cell or another file.
    lines: tuple[int, ...] = ()
    cell: int | None = None
    file: str = ""
    pointer: str = ""  # a sentence on what those lines are
    quoted: str = ""  # the lines themselves, each after its place
    handwriting: str = ""  # a picture of what was written, as a data URI; only for a page

    @property
    def may_have_lines(self) -> bool:
        return self.verdict in ("wrong", "error") and not self.doubt

    @property
    def full(self) -> bool:
        return self.score >= self.max


class Report(Struct, frozen=True):
    """The marks for one piece of work, and remarks that belong to no single mark."""

    score: float
    max: float
    marks: tuple[Mark, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, marks: Iterable[Mark], notes: Iterable[str] = ()) -> Self:
        marks = tuple(marks)
        score, most = sum(mark.score for mark in marks), sum(mark.max for mark in marks)
        return cls(round(score, 6), round(most, 6), marks, tuple(notes))

    @property
    def full(self) -> bool:
        return self.score >= self.max

    @property
    def doubt(self) -> str:
        """Why a person has to look at this work; empty if the marks can stand."""
        doubts = dict.fromkeys(mark.doubt for mark in self.marks if mark.doubt)
        return "; ".join(doubts).replace(".; ", ". ")

    def without_lines(self) -> Self:
        marks = (
            replace(m, lines=(), cell=None, file="", pointer="", quoted="") for m in self.marks
        )
        return replace(self, marks=tuple(marks))

    def __getitem__(self, name: str) -> Mark:
        return {mark.name: mark for mark in self.marks}[name]

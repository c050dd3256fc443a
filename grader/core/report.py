"""The report that every front end shows."""

from collections.abc import Iterable
from typing import Literal, Self

from msgspec import Struct

from backprop_kit.grader.core.voice import Phrase, say

Verdict = Literal["correct", "carried", "rounded", "wrong", "blank", "unreadable", "error"]
# Each verdict has a sign and a word, so that none is told by colour alone.
VERDICTS: dict[Verdict, tuple[str, Phrase]] = {
    "correct": ("✓", say("correct")),
    "carried": ("↪", say("carried")),
    "rounded": ("≈", say("rounded")),
    "wrong": ("✗", say("wrong")),
    "blank": ("–", say("blank")),
    "unreadable": ("?", say("unreadable")),
    "error": ("!", say("failed")),
}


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

    def __getitem__(self, name: str) -> Mark:
        return {mark.name: mark for mark in self.marks}[name]

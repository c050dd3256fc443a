"""Several problems as one exercise. Its answers' names begin p1_, p2_ and so on."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any, Self, TypeVar

from msgspec import to_builtins
from msgspec.structs import replace

from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.exercises.catalogue import parse_exercise, to_table
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.open import Open, awaiting_a_person
from backprop_kit.grader.mistakes.mistake import WrongAnswer
from backprop_kit.grader.text.blocks import Block, Boxes, Heading, Question, Table
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.answers import Answers
from backprop_kit.grader.trace.reading.open_answers import OPEN_NAME

Value = TypeVar("Value")

MAX_PROBLEMS = 50


class Paper(Exercise, frozen=True, kw_only=True):
    kind = "paper"
    name = say("Problems")

    problems: tuple[dict[str, Any], ...]

    @classmethod
    def of(cls, parts: Sequence[Exercise], title: str = "") -> Self:
        """A paper in its first problem's language and notation."""
        tables = tuple(map(to_table, parts))
        first = parts[0]
        paper = cls(title=title, language=first.language, notation=first.notation, problems=tables)
        paper.__dict__["parts"] = dict(zip(paper._prefixes, parts, strict=True))
        return paper

    @property
    def _prefixes(self) -> list[str]:
        return [f"p{n}_" for n in range(1, len(self.problems) + 1)]

    @cached_property
    def parts(self) -> dict[str, Exercise]:
        """The problems, by the prefix of their answers' names."""
        locale = {"language": self.language, "notation": to_builtins(self.notation)}
        return {
            prefix: parse_exercise(table | locale, f"problems[{prefix[1:-1]}]")
            for prefix, table in zip(self._prefixes, self.problems, strict=True)
        }

    @cached_property
    def code(self) -> str:
        if self.issued_code:
            return self.issued_code
        codes = [self.title, *(part.code for part in self.parts.values())]
        return sha256("\n".join(codes).encode()).hexdigest()[:6].upper()

    def check(self) -> None:
        if not 1 <= len(self.problems) <= MAX_PROBLEMS:
            raise ValueError(f"problems: give from 1 to {MAX_PROBLEMS} of them")
        if self.ask or self.points or self.weights:
            raise ValueError("ask, points and weights belong to each problem; move them there")
        if any(str(table.get("kind")).lower() == self.kind for table in self.problems):
            raise ValueError("problems: a paper cannot hold another; list its problems here")
        self.names()

    def _find(self, name: str) -> tuple[Exercise, str]:
        prefix, _, rest = name.partition("_")
        return self.parts[f"{prefix}_"], rest

    def _each(self, blocks_of: Callable[[str, Exercise], list[Block]]) -> list[Block]:
        blocks: list[Block] = []
        for prefix, part in self.parts.items():
            title = say("Problem {n}. {title}", n=int(prefix[1:-1]), title=part.heading)
            worth = (" ", say("(points: {points})", points=part.points)) if part.points else ()
            blocks.append(Heading((title, *worth), level=1))
            blocks += (prefixed(block, prefix) for block in blocks_of(prefix, part))
        return blocks

    def sheet(self) -> list[Block]:
        return self._each(lambda _, part: part.sheet())

    def solution(self) -> list[Block]:
        return self._each(lambda _, part: part.solution())

    def worked_solution(self) -> list[Block]:
        return self._each(lambda _, part: part.worked_solution())

    def feedback(self, report: Report) -> list[Block]:
        return self._each(lambda prefix, part: part.feedback(self.part_of(report, prefix)))

    def part_of(self, report: Report, prefix: str) -> Report:
        """One problem's marks, under their own names."""
        return Report.of(
            replace(mark, name=mark.name.removeprefix(prefix))
            for mark in report.marks
            if mark.name.startswith(prefix)
        )

    def solve(self) -> dict[str, str]:
        return {p + n: text for p, part in self.parts.items() for n, text in part.solve().items()}

    def names(self) -> Collection[str]:
        return [prefix + name for prefix, part in self.parts.items() for name in part.names()]

    def asked(self, given: Collection[str]) -> Sequence[str]:
        return [
            prefix + name
            for prefix, part in self.parts.items()
            for name in part.ask or [question.name for question in part.questions]
        ]

    def judge(self, written: Mapping[str, str]) -> list[Mark]:
        return [
            replace(mark, name=prefix + mark.name)
            for prefix, part in self.parts.items()
            for mark in part.judge(within(written, prefix))
        ]

    def mark(self, answers: Answers) -> Report:
        opened = [p + OPEN_NAME for p, part in self.parts.items() if isinstance(part, Open)]
        return awaiting_a_person(super().mark(answers), opened)

    def worths(self, names: Sequence[str] = ()) -> dict[str, float]:
        return {
            p + n: worth for p, part in self.parts.items() for n, worth in part.worths().items()
        }

    def handout(self) -> list[Block]:
        return self._each(lambda _, part: part.handout())

    def wrong_answers(self, name: str) -> list[WrongAnswer]:
        part, rest = self._find(name)
        return part.wrong_answers(rest)

    def hints(self, name: str, written: Mapping[str, str]) -> list[Inline]:
        part, rest = self._find(name)
        return part.hints(rest, within(written, name.removesuffix(rest)))

    def allowance(self, name: str) -> float:
        part, rest = self._find(name)
        return part.allowance(rest)


def parts_of(variant: Exercise | None) -> dict[str, Exercise]:
    """A variant's problems, by the prefix of their answers' names."""
    return variant.parts if isinstance(variant, Paper) else {"": variant} if variant else {}


def within(named: Mapping[str, Value], prefix: str) -> dict[str, Value]:
    """What belongs to one problem of a paper, under that problem's own names."""
    return {name.removeprefix(prefix): named[name] for name in named if name.startswith(prefix)}


def prefixed(block: Block, prefix: str) -> Block:
    """The block with its answers named as in a paper."""

    def renamed(cell: Any) -> Any:
        return replace(cell, name=prefix + cell.name) if isinstance(cell, Question) else cell

    if isinstance(block, Boxes):
        return replace(block, questions=[renamed(question) for question in block.questions])
    if isinstance(block, Table):
        return replace(block, rows=[[renamed(cell) for cell in row] for row in block.rows])
    return block

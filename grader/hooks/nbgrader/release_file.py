"""backprop-kit.json, which is released beside the notebook: the public part of an assignment."""

from collections.abc import Sequence
from importlib.metadata import version

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.course.assignment import Assignment, CodeProblem, derived
from backprop_kit.grader.course.key import Key
from backprop_kit.grader.course.portable_code import PortableCode
from backprop_kit.grader.exercises.paper import prefixed
from backprop_kit.grader.hooks.notebook import sheet_html
from backprop_kit.grader.text.blocks import Block

FILE_NAME = "backprop-kit.json"
WITNESS = ""  # an id whose variant tells whether two versions of the kit draw alike


class Sheet(Struct, frozen=True):
    html: str
    forms: dict[str, str]  # of the questions, by their answers' names


class Release(Struct, frozen=True):
    assignment: Assignment
    seed: str
    witness: list[str]
    version: str
    printed: dict[int, Sheet]  # problems that are the same for all, whose files may hold answers
    programs: list[PortableCode | None]

    @classmethod
    def of(cls, key: Key) -> "Release":
        assignment, seed = key.assignment, variant_seed(key)
        fixed = [n for n, problem in enumerate(assignment.hand) if problem.fixed is not None]
        hand = [
            replace(p, fixed={}, images={}) if n in fixed else p
            for n, p in enumerate(assignment.hand)
        ]
        code = [  # worth what its public functions are, since only those are checked
            CodeProblem(PortableCode(p.program.name), p.program.public_points(p.points), p.title)
            for p in assignment.code
        ]
        deadline = replace(assignment.deadline, extensions={})
        return cls(
            replace(assignment, hand=hand, code=code, deadline=deadline),
            seed,
            key.variants[WITNESS],
            version("backprop-kit"),
            {n: _drawn_sheet(assignment, n, seed, WITNESS) for n in fixed},
            [problem.program.public() for problem in assignment.code],
        )

    def sheet(self, index: int, student: str) -> Sheet:
        return self.printed.get(index) or _drawn_sheet(self.assignment, index, self.seed, student)


def variant_seed(key: Key) -> str:
    """Public. The secret, and so the graded probes, can't be worked out from it."""
    return derived(key.secret, "release")


def plain_id(student: str) -> str:
    return student.strip().casefold()


def witness(assignment: Assignment, seed: str) -> list[str]:
    """The codes of the problems that are drawn for WITNESS."""
    varying = [n for n, problem in enumerate(assignment.hand) if problem.fixed is None]
    return [assignment.draw(n, seed, WITNESS).code for n in varying]


def prefix_of(assignment: Assignment, index: int) -> str:
    return f"p{index + 1}_" if len(assignment.hand) > 1 else ""


def with_prefix(blocks: Sequence[Block], prefix: str) -> list[Block]:
    """A problem's blocks, with its answers under the names that they have in the notebook."""
    return [prefixed(block, prefix) for block in blocks]


def _drawn_sheet(assignment: Assignment, index: int, seed: str, student: str) -> Sheet:
    problem = assignment.draw(index, seed, plain_id(student))
    prefix, asked = prefix_of(assignment, index), problem.asked(())
    forms = {prefix + q.name: str(q.form) for q in problem.questions if q.name in asked}
    return Sheet(sheet_html(with_prefix(problem.handout(), prefix), problem.locale), forms)

"""backprop-kit.json, which is released beside the notebook: the public part of an assignment."""

import lzma
from collections.abc import Sequence
from importlib.metadata import version

from msgspec import Struct, json
from msgspec.structs import replace

from backprop_kit.grader.course.assignment import Assignment, derived
from backprop_kit.grader.course.key import Key
from backprop_kit.grader.course.portable_code import PortableCode
from backprop_kit.grader.course.problems import CodeProblem
from backprop_kit.grader.exercises.paper import prefixed
from backprop_kit.grader.hooks.notebook import sheet_html
from backprop_kit.grader.text.blocks import Block

FILE_NAME = "backprop-kit.json"
WITNESS = ""  # an id whose variant tells whether two versions of the kit draw alike


class Sheet(Struct, frozen=True):
    html: str
    forms: dict[str, str]  # of the questions, by their answers' names


class SheetPool(Struct, frozen=True):
    """The sheets of a problem whose formulas stay private. They differ little, and pack well."""

    packed: bytes
    images: list[str]  # in a sheet, each one's number stands between two NULs

    @classmethod
    def of(cls, assignment: Assignment, index: int, seed: str) -> "SheetPool":
        problem, hand, sheets = assignment.hand[index], list(assignment.hand), []
        hand[index], images = replace(problem, pool=0), list(problem.images.values())
        for place in range(problem.pool):
            sheet = _drawn_sheet(replace(assignment, hand=hand), index, seed, str(place))
            for n, image in enumerate(images):
                sheet = replace(sheet, html=sheet.html.replace(image, f"\0{n}\0"))
            sheets.append(sheet)
        return cls(lzma.compress(json.encode(sheets), preset=1), images)

    def sheet(self, place: int) -> Sheet:
        sheet = json.decode(lzma.decompress(self.packed), type=list[Sheet])[place]
        for n, image in enumerate(self.images):
            sheet = replace(sheet, html=sheet.html.replace(f"\0{n}\0", image))
        return sheet


class Release(Struct, frozen=True):
    assignment: Assignment
    seed: str
    witness: list[str]
    version: str
    printed: dict[int, Sheet]  # problems that are the same for all, whose files may hold answers
    programs: list[PortableCode | None]
    pools: dict[int, SheetPool] = {}

    @classmethod
    def of(cls, key: Key) -> "Release":
        assignment, seed = key.assignment, variant_seed(key)
        fixed = [n for n, problem in enumerate(assignment.hand) if problem.fixed is not None]
        pooled = [n for n, problem in enumerate(assignment.hand) if problem.pool]
        hand = [
            replace(p, options={}, fixed={}, images={}) if n in fixed + pooled else p
            for n, p in enumerate(assignment.hand)
        ]
        programs = [problem.program.public() for problem in assignment.code]
        code = [  # worth what its public functions are, since only those are checked
            CodeProblem(
                PortableCode(p.program.name), p.program.public_points(own, p.points), p.title
            )
            for p, own in zip(assignment.code, programs, strict=True)
        ]
        deadline = replace(assignment.deadline, extensions={})
        public = replace(assignment, hand=hand, code=code, deadline=deadline)
        varying = (n for n in range(len(hand)) if n not in fixed)
        return cls(
            public,
            seed,
            [c for n, c in zip(varying, key.variants[WITNESS], strict=True) if n not in pooled],
            version("backprop-kit"),
            {n: _drawn_sheet(assignment, n, seed, WITNESS) for n in fixed},
            programs,
            {n: SheetPool.of(assignment, n, seed) for n in pooled},
        )

    def sheet(self, index: int, student: str) -> Sheet:
        if pool := self.pools.get(index):
            return pool.sheet(self.assignment.place_in_pool(index, self.seed, plain_id(student)))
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

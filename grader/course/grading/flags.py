"""Work that looks like someone else's. A flag shows its evidence and never changes a mark."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from msgspec import Struct

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.assignment import Assignment, CodeProblem, parts_of
from backprop_kit.grader.course.grading.outcome import FunctionPrint, Outcome
from backprop_kit.grader.course.grading.similarity import definitions
from backprop_kit.grader.exercises.exercise import Exercise

SOLUTION = "the shipped solution"
CROWD = 30  # what more than this many have in common points to none of them
FEWEST_FITTING = 4  # answers that are wrong on one's own variant and right on the other
FEWEST_TOKENS, LEAST_SHARE = 120, 0.8


class Flag(Struct, frozen=True):
    problem: str
    students: list[str]  # whose work is flagged
    claim: str
    evidence: str
    head: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()  # answers beside the keys, or one row of listings


class Comparison:
    """Is shown each outcome once, and keeps only its prints."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self._suspects: dict[tuple[str, int], list[int]] = {}
        self._programs = [
            defaultdict[frozenset[FunctionPrint], list[str]](list) for _ in assignment.code
        ]

    def see(self, outcome: Outcome) -> None:
        hand = len(self.assignment.hand)
        for n, part in enumerate(outcome.parts[:hand]):
            if part.report and len(_wrong(part.report)) >= FEWEST_FITTING:
                self._suspects[outcome.student, n] = part.answer_prints
        for programs, part in zip(self._programs, outcome.parts[hand:], strict=True):
            if part.definitions:
                programs[frozenset(part.definitions)].append(outcome.student)

    def flags(
        self,
        students: Sequence[str],
        outcome_of: Callable[[str], Outcome],
        variant_of: Callable[[str], Exercise | None],
    ) -> list[Flag]:
        found = list(self._swaps(students, outcome_of, variant_of)) if self._suspects else []
        for n, problem in enumerate(self.assignment.code):
            found += _copies(problem, len(self.assignment.hand) + n, self._programs[n], outcome_of)
        return found

    def _swaps(
        self,
        students: Sequence[str],
        outcome_of: Callable[[str], Outcome],
        variant_of: Callable[[str], Exercise | None],
    ) -> Iterator[Flag]:
        holders: dict[tuple[int, int], list[str]] = {
            (n, mark): [] for (_, n), marks in self._suspects.items() for mark in marks
        }
        for student in students:
            for n, part in enumerate(outcome_of(student).parts):
                for mark in part.key_prints:
                    if (n, mark) in holders and len(holders[n, mark]) <= CROWD:
                        holders[n, mark].append(student)
        for (student, n), marks in self._suspects.items():
            telling = [holders[n, mark] for mark in marks if len(holders[n, mark]) <= CROWD]
            votes = Counter(
                other for others in telling if student not in others for other in others
            )
            for other, count in votes.most_common(3):
                own = outcome_of(student).parts[n].report if count > 1 else None
                try:
                    flag = own and _swap(student, other, n, own, variant_of)
                except (OSError, KitError):
                    continue
                if flag:
                    yield flag
                    break


def _wrong(report: Report) -> set[str]:
    return {mark.name for mark in report.marks if mark.verdict in ("wrong", "carried")}


def _swap(
    student: str, other: str, n: int, own: Report, variant_of: Callable[[str], Exercise | None]
) -> Flag | None:
    theirs = list(parts_of(variant_of(other)).values())[n]
    written = {mark.name: mark.written for mark in own.marks if mark.written}
    marks = theirs.mark(written).marks
    fitting = [m.name for m in marks if m.verdict == "correct" and m.name in _wrong(own)]
    earned = sum(mark.full for mark in marks)
    if (
        len(fitting) < FEWEST_FITTING
        or earned < 0.7 * len(written)
        or earned <= sum(m.full for m in own.marks)
    ):
        return None
    mine, key = list(parts_of(variant_of(student)).values())[n].solve(), theirs.solve()
    return Flag(
        f"p{n + 1}",
        [student],
        f"answers fit the variant of {other}",
        f"{len(fitting)} of {len(written)} answers are right on that variant and not on their own.",
        ("Answer", f"{student} wrote", "Their own key", f"Key of {other}"),
        [(name, written[name], mine[name], key[name]) for name in fitting[:5]],
    )


def _copies(
    problem: CodeProblem,
    n: int,
    programs: dict[frozenset[FunctionPrint], list[str]],
    outcome_of: Callable[[str], Outcome],
) -> Iterator[Flag]:
    with problem.program.opened() as code:
        given = {definition.digest for definition in definitions(code.starter())[0]}
        solution, solution_excerpt = definitions(code.solution)
    # Authors of the same code, each piece of which is kept by its digest.
    groups: dict[frozenset[int], tuple[dict[int, FunctionPrint], list[str]]] = {}
    for program, authors in {frozenset(solution): [], **programs}.items():
        own = {d.digest: d for d in sorted(program, key=lambda d: d.name) if d.digest not in given}
        if sum(d.size for d in own.values()) >= FEWEST_TOKENS:
            shipped = [SOLUTION] * (program == frozenset(solution))
            groups.setdefault(frozenset(own), (own, []))[1].extend(shipped + authors)

    def flag(authors: list[str], pair: Sequence[str], evidence: str) -> Flag:
        students = [author for author in authors if author != SOLUTION]
        claim = f"code is like {SOLUTION}" if SOLUTION in authors else "code is like a classmate's"
        texts = [
            solution_excerpt if a == SOLUTION else outcome_of(a).parts[n].excerpt for a in pair
        ]
        aside = "once names, comments and layout are set aside"
        return Flag(f"p{n + 1}", students, claim, f"{evidence}, {aside}.", pair, [texts])

    for own, authors in groups.values():
        if len(authors) > 1:
            yield flag(authors, authors[:2], f"All {len(own)} functions are the same")
    shown: set[tuple[frozenset[int], bool]] = set()
    for share, first, second in _near_copies({key: own for key, (own, _) in groups.items()}):
        (one, ones), (_, others) = groups[first], groups[second]
        news = {(first, SOLUTION in ones), (second, SOLUTION in ones)} - shown
        if news:  # or ten students who shared one program would fill forty-five flags
            shown |= news
            names = ", ".join(one[digest].name for digest in one if digest in second)
            authors = [SOLUTION, *others] if SOLUTION in ones else ones + others
            evidence = f"{share:.0%} of the code ({names}) is the same"
            yield flag(authors, (ones[0], others[0]), evidence)


def _near_copies(
    programs: dict[frozenset[int], dict[int, FunctionPrint]],
) -> list[tuple[float, frozenset[int], frozenset[int]]]:
    """Pairs of programs that are mostly the same, with the share that is, the closest first."""
    holders = defaultdict(list)
    for digests, own in programs.items():
        for digest in own:
            holders[digest].append(digests)
    pairs = {
        pair: None for few in holders.values() if len(few) <= CROWD for pair in combinations(few, 2)
    }
    sizes = {key: sum(d.size for d in own.values()) for key, own in programs.items()}
    shares = [
        (sum(programs[a][digest].size for digest in a & b) / max(sizes[a], sizes[b]), a, b)
        for a, b in pairs
    ]
    return sorted((pair for pair in shares if pair[0] >= LEAST_SHARE), key=lambda pair: -pair[0])

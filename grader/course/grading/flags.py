"""Work that looks like someone else's. A flag shows the evidence."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.decisions.records import Decision, flag_name
from backprop_kit.grader.course.grading.borrowing import Borrowing, borrowings, is_suspect
from backprop_kit.grader.course.grading.course import Course
from backprop_kit.grader.course.grading.outcome import FunctionPrint, Outcome
from backprop_kit.grader.course.grading.similarity import CROWD, definitions
from backprop_kit.grader.course.problems import CodeProblem
from backprop_kit.grader.exercises.exercise import Exercise

SOLUTION = "the shipped solution"
FEWEST_TOKENS, LEAST_SHARE = 120, 0.8


class Flag(Struct, frozen=True):
    problem: str
    students: list[str]  # whose work is flagged
    claim: str
    evidence: str
    head: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()  # answers beside the keys, or one row of listings
    lender: str = ""  # whose variant the answers fit, if that is the claim
    finding: str = ""  # a marker's: "cleared" or "upheld", with any comment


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
            if part.report and is_suspect(part.report):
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
        found = list(map(_borrowed, borrowings(self._suspects, students, outcome_of, variant_of)))
        for n, problem in enumerate(self.assignment.code):
            found += _copies(problem, len(self.assignment.hand) + n, self._programs[n], outcome_of)
        return found


def compare(
    course: Course, students: Sequence[str], outcome_of: Callable[[str], Outcome]
) -> tuple[list[Flag], dict[str, dict[str, str]]]:
    """The class's flags, and the `lenders` of each student whose outcome does not yet show them."""
    comparison, shown = Comparison(course.key.assignment), {}
    for outcome in map(outcome_of, students):
        comparison.see(outcome)
        shown[outcome.student] = outcome.borrowed
    flags = comparison.flags(students, outcome_of, course.variant)
    found = lenders(flags)
    return flags, {id: found.get(id, {}) for id in students if found.get(id, {}) != shown[id]}


def with_findings(flags: Sequence[Flag], decisions: Mapping[str, Decision]) -> Iterator[Flag]:
    for flag in flags:
        if decision := decisions.get(flag_name(flag.problem, flag.claim, flag.students)):
            finding = ": ".join(filter(None, [decision.value, decision.comment]))
            flag = replace(flag, finding=finding)
        yield flag


def lenders(flags: Sequence[Flag]) -> dict[str, dict[str, str]]:
    """For each student and problem, whose variant the answers fit: a job's `borrowed`."""
    found = defaultdict[str, dict[str, str]](dict)
    for flag in flags:
        if flag.lender:
            found[flag.students[0]][flag.problem] = flag.lender
    return found


def _borrowed(found: Borrowing) -> Flag:
    return Flag(
        f"p{found.problem + 1}",
        [found.student],
        f"answers fit the variant of {found.lender}",
        f"{len(found.fitting)} of {found.written} answers are right on that variant "
        "and not on their own.",
        ("Answer", f"{found.student} wrote", "Their own key", f"Key of {found.lender}"),
        found.fitting[:5],
        found.lender,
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
            shipped = [SOLUTION] if program == frozenset(solution) else []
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

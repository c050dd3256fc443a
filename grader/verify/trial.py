"""Try an assignment before students do: many variants of each problem, and the code's solution."""

import tomllib
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from random import Random
from textwrap import wrap

import numpy as np

from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.code.diagnosis.search import Diagnoser
from backprop_kit.grader.code.diagnosis.wrong_code import EDIT, WrongCode
from backprop_kit.grader.code.expectations import Expectations
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment, load_assignment
from backprop_kit.grader.course.problems import CodeProblem
from backprop_kit.grader.exercises.catalogue import parse_exercise, to_toml
from backprop_kit.grader.exercises.custom.kind import Custom
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.render.html import solution_page
from backprop_kit.grader.render.sheets import sheet_page
from backprop_kit.grader.trace.answers import read_answers, write_answers
from backprop_kit.grader.verify.findings import Finding

PROBE_DRAWS = 3  # each course has probes of its own
PROVED_VARIANTS = 3  # SymPy is slow, and a wrong formula agrees at next to no point
HOPELESS = 3  # failed draws in a row, after which the options are to blame


def verify_assignment(name: str, variants: int, seed: int) -> Iterator[Finding]:
    assignment = load_assignment(name)
    for index in range(len(assignment.hand)):
        yield (tried := _try_variants(assignment, index, variants, f"verify {seed}"))
        if not tried.faults:
            yield from derivatives_of(assignment, index, f"p{index + 1}", seed)
    for n, problem in enumerate(assignment.code, len(assignment.hand) + 1):
        yield _try_code(f"p{n}", problem, f"verify {seed}")


def derivatives_of(assignment: Assignment, index: int, label: str, seed: int) -> Iterator[Finding]:
    """The proof of an instructor's own question. Other kinds need none of their own."""
    if assignment.hand[index].kind == Custom.kind:
        from backprop_kit.grader.verify.questions import prove_question

        drawn = (assignment.draw(index, f"verify {seed}", str(n)) for n in range(PROVED_VARIANTS))
        yield from prove_question(label, [each for each in drawn if isinstance(each, Custom)])


def _try_variants(assignment: Assignment, index: int, variants: int, secret: str) -> Finding:
    problem = assignment.hand[index]
    faults: list[str] = []
    doubts: Counter[str] = Counter()
    shown: set[str] = set()
    declared: set[str] = set()  # the mistakes that an instructor has added
    drawn: list[str] = []
    for tried in range(1, (1 if problem.fixed else variants) + 1):
        try:
            exercise = assignment.draw(index, secret, str(tried))
            fault = next(faults_of(exercise, Random(tried)), "")
        except KitError as error:
            faults.append(str(error))
            if len(faults) == tried == HOPELESS:
                break
            continue
        if fault:
            faults.append(f"variant {exercise.code}: {fault}")
        drawn.append(exercise.code)
        found = exercise.screening()
        shown |= found.shown
        if isinstance(exercise, Custom):
            declared |= {mistake.id for _, mistake, _ in exercise.ready.own_mistakes}
        doubts.update(f"{id} can pass for rounding (raise digits)" for id in found.hidden)
        for pairs, why in ((found.confused, "too near (raise digits)"), (found.twins, "the same")):
            doubts.update({f"{' and '.join(sorted(pair))} look {why}" for pair in pairs})
    remarks = (
        wrap(f"names: {', '.join(sorted(shown))}", 90, break_on_hyphens=False) if shown else []
    )
    remarks += [
        f"can't tell apart, in {count} of {len(drawn)}: {doubt}"
        for doubt, count in sorted(doubts.items(), key=lambda item: (-item[1], item[0]))
    ]
    remarks += [f"never named: {id}; check its formula" for id in sorted(declared - shown)]
    if len(set(drawn)) < len(drawn):
        remarks.append(f"only {len(set(drawn))} of the {len(drawn)} variants differ")
    return Finding(f"p{index + 1} {problem.kind}, sound variants", tried, faults, remarks)


def faults_of(issued: Exercise, rng: Random) -> Iterator[str]:
    """What is wrong with a variant, when it is marked from its file as a student's would be."""
    exercise = parse_exercise(tomllib.loads(to_toml(issued)), "its file")
    sheet_page(exercise)
    solution_page(exercise)
    key = issued.solve()
    for mark in exercise.mark(read_answers(write_answers(key))).marks:
        if not mark.full and not mark.doubt:  # a person marks an open answer
            yield f"the key's {mark.name} = {mark.written} is marked {mark.verdict}"
    # A mistake may hide in the rounding at some of its steps, but one of them must show it.
    wrong_answers = [(name, wrong) for name in key for wrong in exercise.wrong_answers(name)]
    rng.shuffle(wrong_answers)
    for id in dict.fromkeys(wrong.mistake.id for _, wrong in wrong_answers):
        tries = [(name, wrong.text) for name, wrong in wrong_answers if wrong.mistake.id == id]
        marks = (exercise.mark(key | {name: text})[name] for name, text in tries)
        if not any(id in mark.mistakes and not mark.full for mark in marks):
            yield f"{id} is not caught, as in {write_answers(dict(tries[:1])).strip()}"


def _try_code(label: str, problem: CodeProblem, secret: str) -> Finding:
    faults = []
    with problem.program.opened() as code:
        files = {
            "solution.py": code.solution,
            "starter.py": code.starter(),
            "starter.ipynb": code.starter_notebook(),
        }
        for draw in range(PROBE_DRAWS):
            # The instructor's own code may run unconfined.
            with Checker(code, f"{secret} {draw}", trusted=True) as checker:
                for file, text in files.items():
                    marks = checker.check(file, text.encode()).marks
                    solved = file == "solution.py"
                    if odd := [m for m in marks if (not m.full if solved else m.score)]:
                        faults.append(
                            f"{file}: {odd[0].name} is {odd[0].verdict}. {odd[0].message}"
                        )
        expectations = Expectations(code, secret)
        with np.errstate(all="ignore"):
            remarks = [*_recognised(expectations), *_unseen_mistakes(expectations)]
    title = f"{label} {code.name}, runs with full marks for the solution and none for a starter"
    return Finding(title, PROBE_DRAWS * len(files), faults, remarks)


def _recognised(expectations: Expectations) -> Iterator[str]:
    """What the kit knows of each function, and so in which it can name mistakes."""
    for name, task in expectations.tasks.items():
        if task.judge:  # it has many right results, and its judge names what is wrong
            continue
        if found := expectations.models.recognised_in(task):
            yield f"recognised in {name}: {', '.join(found)}"
        else:
            yield f"not recognised: {name}; list its mistakes under [[mistakes]] to have them named"


def _unseen_mistakes(expectations: Expectations) -> Iterator[str]:
    """The declared mistakes that the probes miss, and the pairs that they can't tell apart."""
    if not expectations.models.edits:
        return
    declared = {
        task: [c for c in expectations.models.wrong_codes_of(task) if c.point == EDIT]
        for task in expectations.tasks.values()
    }
    probes = [
        (diagnoser, n)
        for diagnoser in (Diagnoser(task) for task, codes in declared.items() if codes)
        for n in range(len(diagnoser.task.probes))
    ]

    def alike(one: frozenset[WrongCode], other: frozenset[WrongCode]) -> bool:
        pairs = ((d.predict(one, n), d.predict(other, n)) for d, n in probes)
        return all(not a.differences(b) if a and b else a is b for a, b in pairs)

    ways: dict[str, list[frozenset[WrongCode]]] = {}
    for wrong in dict.fromkeys(code for codes in declared.values() for code in codes):
        seen = ways.setdefault(wrong.mistake, [])
        if not alike(frozenset([wrong]), frozenset()):
            seen.append(frozenset([wrong]))
    for (id, ours), (other, theirs) in combinations(ways.items(), 2):
        if ours and theirs and all(any(alike(a, b) for b in theirs) for a in ours):
            yield f"can't tell apart: {id} and {other} look the same on every probe"
    for id in (id for id, seen in ways.items() if not seen):
        yield f"can't tell apart: {id} gives the right results on every probe (add one)"

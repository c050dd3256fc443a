"""Mark the functions of one running submission, each after the helpers that it calls."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from backprop_kit.grader.code.comparing import Result, hold_no_work, like
from backprop_kit.grader.code.diagnosis.naming import (
    has_overflown,
    name_endless_loop,
    name_mistakes,
    varies,
)
from backprop_kit.grader.code.diagnosis.search import Diagnoser
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.marking.following import FollowThrough
from backprop_kit.grader.code.marking.lending import loan_for
from backprop_kit.grader.code.marking.shortfalls import shortfall
from backprop_kit.grader.code.messages import CallResult
from backprop_kit.grader.code.probes import Objection
from backprop_kit.grader.code.sandbox.clock import Stop, Stopped
from backprop_kit.grader.code.sandbox.runner import Run
from backprop_kit.grader.code.scenarios.carrying import Carrying, carrying_for
from backprop_kit.grader.code.verdicts import FunctionVerdict
from backprop_kit.grader.mistakes.in_code import PASSED_ON


def mark_functions(diagnosers: Mapping[str, Diagnoser], run: Run) -> list[FunctionVerdict]:
    """Probe every function, and then follow through and explain those that fail."""
    tasks = [diagnoser.task for diagnoser in diagnosers.values()]
    try:
        answers = run.ask([task.batch for task in tasks])
    except Stopped as stopped:
        return [FunctionVerdict(task, "error", stop=stopped.stop) for task in tasks]
    found = {t.name: _compare(t, answer, run) for t, answer in zip(tasks, answers, strict=True)}
    uses = {name: set(definition.uses) for name, definition in run.loaded.functions.items()}
    done: list[FunctionVerdict] = []
    # What a function uses includes all that its helpers use, so this puts helpers first.
    order = sorted(found.values(), key=lambda f: (len(uses[f.task.name]), len(f.task.helpers)))
    if carrying := carrying_for(found, run):
        carrying.blame_changed_arguments()
        order = carrying.in_order()
    for function in order:
        name = function.task.name
        if function.verdict in ("wrong", "error"):
            function.helpers = [
                other
                for other in done
                if other.task.name in uses[name] or (carrying and carrying.depends(function, other))
            ]
            if function.results and _follow_through(function, diagnosers[name], run, carrying):
                name_mistakes(function, diagnosers[name], found, run)
                if function.readings:  # a mistake of its own gives these very numbers
                    function.undecided = False
            elif function.stop and function.stop.cause == "time" and not function.faulty_helpers:
                name_endless_loop(function, diagnosers[name], run)
        done.append(function)
    for function in done:
        if _is_right_with_a_loan(function, run):
            function.verdict, function.stop = "carried", None
            function.readings, function.faults = [], []
        if any(code.mistake in PASSED_ON for code in function.wrong_codes or ()):
            for helper in function.faulty_helpers:
                helper.readings = [tuple(PASSED_ON.get(i, i) for i in r) for r in helper.readings]
    return list(found.values())


def _is_right_with_a_loan(function: FunctionVerdict, run: Run) -> bool:
    """Whether it has lost its marks, and yet is right once its helpers are."""
    if function.verdict not in ("wrong", "error") or function.changed:
        return False
    if not (loan := loan_for(function)):
        return False
    if any(shortfall(helper, run) for helper in function.faulty_helpers):  # a person decides
        return False
    with suppress(Stopped), run.followed_by(loan) as lent:
        [answer] = lent.ask([function.task.batch])
        return _compare(function.task, answer, lent).verdict == "correct"
    return False


def _compare(task: Task, answer: list[CallResult] | Stop, run: Run) -> FunctionVerdict:
    state = run.loaded.functions[task.name].state
    if state != "written":
        return FunctionVerdict(task, "error" if state == "broken" else "blank", wrong_codes=None)
    if isinstance(answer, Stop):
        return FunctionVerdict(task, "error", stop=answer, wrong_codes=None)
    results = [Result(outcome) for outcome in answer]
    function = FunctionVerdict(task, results=results)
    changed = {n for outcome in answer for n in outcome.changed}
    function.changed = sorted(changed.intersection(range(len(task.arguments))) - {task.in_place})
    raised = [n for n, result in enumerate(results) if result.failure]
    if not task.judge:
        function.wrong = task.wrong(results)
    elif raised:
        function.wrong = raised
    elif objection := _judge(task, results):
        function.objection, function.wrong = objection, list(range(len(results)))
    if raised:
        function.verdict = "error"
    elif function.wrong or function.changed:
        function.verdict = "wrong"
    return function


def _judge(task: Task, results: Sequence[Result]) -> Objection | None:
    """Give the judge results of the right shapes, so that it need only look at their numbers."""
    assert task.judge
    calls = []
    for n, (result, right) in enumerate(zip(results, task.expected, strict=True)):
        if result.arranged_as(right)[1]:
            return Objection("")
        calls.append((task.probes[n].args, like(result.value, task.as_solved(n))))
    try:
        return task.judge(calls)
    except Exception as error:
        raise task.expectations.assignment.fault(error, "probes.py") from error


def _follow_through(
    function: FunctionVerdict, diagnoser: Diagnoser, run: Run, carrying: Carrying | None
) -> bool:
    """Settle whether its helpers account for its results, and say if a mistake is left to name."""
    task, results, faulty = function.task, function.results, function.faulty_helpers
    if all(r.failure and r.failure.kind == "NotImplementedError" for r in results):
        function.verdict = "error" if any(h.verdict == "blank" for h in faulty) else "blank"
        return False
    wrong = [n for n in function.wrong if not task.probes[n].extreme]
    overflows = [n for n in function.wrong if n not in wrong and has_overflown(results[n])]
    if function.changed and not any(helper.changed for helper in faulty):
        function.faults.append("mutates-input")
    if overflows and not any("overflow" in helper.faults for helper in faulty):
        function.faults.append("overflow")
    inherited = function.inherited
    follows = bool(wrong and inherited) and not task.judge and diagnoser.fits(inherited, results)
    function.wrong_codes = inherited if follows or not wrong else None
    # A helper with many right results leads a right caller away from the solution's, too.
    diverting = faulty or [helper for helper in function.helpers if helper.task.judge]
    if diverting:
        sound = all(helper.is_sound for helper in faulty)
        carried = sound and follows and function.returns
        if carrying and not carried:
            carried = carrying.has_earned_its_mark(function)
            function.undecided = carrying.is_undecided(function)
        # An unknown fault may be contrived, so that one constant is right given it.
        elif sound and not carried and not hold_no_work(function.ordinary, in_all_calls=True):
            carried = _follows(function, [n for n in function.wrong if n not in overflows], run)
        follows = follows or carried
        if carried and not function.faults:
            function.verdict = "carried" if faulty else "correct"
    if not follows and function.objection and function.objection.mistake:
        function.faults.append(function.objection.mistake)
    # Behind a helper that raises or is not understood, a name would be a guess.
    understood = all(helper.wrong_codes is not None and helper.returns for helper in faulty)
    return bool(wrong) and understood and not (follows or task.judge)


def _follows(function: FunctionVerdict, probes: list[int], run: Run) -> bool:
    """Whether the solution gives the same results when it calls the student's own helpers."""
    task, helpers = function.task, function.helpers
    differing = [h.task.name for h in helpers if h.wrong or h.changed or h.task.judge]
    every = [helper.task.name for helper in helpers]
    ways = [FollowThrough(task, differing, run)]
    if every != differing:  # a right helper may hide a faulty one from the student's code alone
        ways.append(FollowThrough(task, every, run))
    if any(("integer-dtype",) in helper.readings for helper in helpers):
        ways.append(FollowThrough(task, every, run, integers=True))
    if any(way.gives(function.results, probes) for way in ways):
        return True
    if any(helper.wrong_codes is None and varies(helper, run) for helper in helpers):
        # A helper that shuffles, or keeps something, repeats itself only from a fresh start.
        run.end()
        results = run.results(task.batch)
        run.end()
        if results and FollowThrough(task, differing, run).gives(results, range(len(results))):
            return True
    if function.objection and (solved := FollowThrough(task, every, run).results()):
        function.undecided = _judge(task, solved) == function.objection
    return False

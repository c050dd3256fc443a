"""Put what was found of a function into a teaching assistant's words."""

import signal
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from backprop_kit.grader.code import evidence
from backprop_kit.grader.code.comparing import Result
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.marking.shortfalls import (
    lacking,
    refused,
    shortfall,
    stopped_unfairly,
)
from backprop_kit.grader.code.messages import Failure
from backprop_kit.grader.code.sandbox.clock import MOST_THREADS, Stop
from backprop_kit.grader.code.sandbox.runner import Run
from backprop_kit.grader.code.sandbox.scratch import SCRATCH_BYTES, SCRATCH_FILES
from backprop_kit.grader.code.verdicts import FunctionVerdict
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.mistakes.in_code import LEFT_OVER
from backprop_kit.grader.text.translation import Inline, Locale, listed, say

Words = tuple[list[Inline], list[Inline]]  # sentences, and lines of evidence


def write_report(
    functions: Sequence[FunctionVerdict],
    run: Run,
    points: Mapping[str, float],
    locale: Locale,
    unfit: Collection[str] = (),
) -> Report:
    """`unfit` holds the functions in which the solution itself fails, in this sandbox."""
    marks = [_mark(f, run, points[f.task.name], locale, f.task.name in unfit) for f in functions]
    return Report.of(marks, map(locale.text, evidence.notes(run.sources.cells, run.loaded)))


def _mark(
    function: FunctionVerdict, run: Run, points: float, locale: Locale, is_unfit: bool
) -> Mark:
    name, verdict = function.task.name, function.verdict
    faulty = function.faulty_helpers
    causes = (h for h in faulty if not h.faulty_helpers or h.readings or h.faults)
    helpers = listed([helper.task.name for helper in causes])
    sentences: list[Inline] = []
    lines: list[Inline] = []
    if verdict == "carried":
        said = say("Right, given your {helpers}. Mend that, and this follows.", helpers=helpers)
        sentences.append(said)
    elif verdict != "correct" and (doubt := _doubt(function, run, helpers, is_unfit)):
        reason, line = doubt
        told = (say("This could not be marked."), " ", reason)
        message, detail = locale.text(told), locale.text(line)
        return Mark(
            name, "error", (), 0, points, message, detail=detail, doubt=Locale().text(reason)
        )
    elif verdict != "correct":
        sentences, lines = _what_was_seen(function, run)
        sentences += _hints(function)
        if helpers and verdict != "blank":
            sentences.append(_mend_first(function, helpers))
    mistakes = function.mistakes
    rivals = len(function.readings) > 1 and len(mistakes) == len(function.readings)
    return Mark(
        name,
        verdict,
        tuple(dict.fromkeys(mistakes)),
        points if verdict in ("correct", "carried") else 0,
        points,
        " ".join(map(locale.text, sentences)),
        detail="\n".join(locale.text(line) for line in lines if line),
        curves=_curves(function, run, locale),
        mistakes_are="one-of" if rivals else "all-of",
    )


def _mend_first(function: FunctionVerdict, helpers: Inline) -> Inline:
    if function.task.scenario:
        return say("It rests on your {helpers}, which you need to mend first.", helpers=helpers)
    return say("It calls your {helpers}, which you need to mend first.", helpers=helpers)


def _doubt(
    function: FunctionVerdict, run: Run, helpers: Inline, is_unfit: bool
) -> tuple[Inline, Inline] | None:
    """Why the lost marks may not be the student's fault, with the line that shows it."""
    if function.stop and function.stop.cause in ("disk", "threads"):
        return refused(_why_stopped(function.stop, function.task)), ""
    if is_unfit and function.verdict != "blank":
        return lacking(say("the assignment's own solution fails there too")), ""
    if unfair := stopped_unfairly(function, run):
        return unfair, ""
    if function.undecided and not function.task.judge:
        reason = say(
            "{name} works on what the faulty {helpers} keeps for it, and may be right given that. "
            "Read it, and set the mark by hand.",
            name=function.task.name,
            helpers=helpers,
        )
        return reason, ""
    if function.undecided:
        reason = say(
            "{name} has many right results, and with the faulty {helpers} right code would fail "
            "too. Read it, and set the mark by hand.",
            name=function.task.name,
            helpers=helpers,
        )
        return reason, ""
    if run.loaded.functions and (found := shortfall(function, run)):
        return found[0], evidence.own_line(run.sources.cells, found[1])
    return None


def _why_stopped(stop: Stop, task: Task) -> Inline:
    settings = task.expectations.assignment.settings
    match stop.cause:
        case "time":
            return say(
                "It ran out of time (the limit is {seconds} s). Look for a loop that never ends, "
                "or for a wait.",
                seconds=settings.seconds,
            )
        case "memory":
            return say(
                "It ran out of memory (the limit is {size} MiB). Look for a list or an array that "
                "grows without end.",
                size=str(settings.memory_mib),
            )
        case "disk":
            return say(
                "It wrote more than {count} files or {size} MiB. It needs to write nothing.",
                count=SCRATCH_FILES,
                size=SCRATCH_BYTES >> 20,
            )
        case "threads":
            return say("It ran more than {count} threads at once.", count=MOST_THREADS)
        case "garbled":
            return say("Its reply was too large, or could not be read.")
    if stop.code < 0:
        name = signal.strsignal(-stop.code) or str(-stop.code)
        return say("The program crashed here ({signal}).", signal=name)
    return say("It ended the program (exit code {code}) and never returned.", code=str(stop.code))


def _what_was_seen(function: FunctionVerdict, run: Run) -> Words:
    task = function.task
    if function.stop:
        unloaded = [] if run.loaded.functions else [say("The file could not be loaded.")]
        return [*unloaded, _why_stopped(function.stop, task)], []
    definition = run.loaded.functions[task.name]
    if definition.state == "missing":
        return [say("There is no function named {name}. Check its spelling.", name=task.name)], []
    if function.verdict == "blank":
        return [say("This function is not written yet.")], []
    if not function.results:
        failure = (definition.failure or Failure("SyntaxError")).root
        sentence = say("Python could not define it: {error}.", error=evidence.exception(failure))
        return [sentence], [evidence.own_line(run.sources.cells, failure)]
    if function.objection and function.objection.message:
        return [function.objection.message], []
    if not function.wrong:
        return [], []
    if all(function.results[n].outcome.blamed not in ("", task.name) for n in function.wrong):
        return [say("It could not be tried on every input.")], []
    raised = {n: fault for n in function.wrong if (fault := function.results[n].failure)}
    example = function.task.expectations.examples[task.name]
    if found := _small_failure(example, list(raised) or function.wrong, run):
        return _one_call(example, *found, run)
    if raised:  # its text may quote a graded input
        return _raised(replace(raised[min(raised)], text="", cause=None), run)
    return [say("It is right on the examples, but not on every input.")], []


def _small_failure(example: Task, twins: list[int], run: Run) -> tuple[int, Result] | None:
    """The smallest example that fails, trying first those shaped like the probes that failed."""
    calls = example.batch.calls
    order = sorted(
        range(len(calls)),
        key=lambda n: (n not in twins, example.probes[n].extreme, example.bulk[n]),
    )
    for chosen in filter(None, (order[:1], order[1:])):
        results = run.results(example.batch.only(chosen))
        for n, result in zip(chosen, results or (), strict=False):
            right = example.expected[n]
            if result.failure or (
                result.arranged_as(right)[1] if example.judge else right.differences(result)
            ):
                return n, result
    return None


def _one_call(example: Task, n: int, result: Result, run: Run) -> Words:
    if result.failure:
        sentences, lines = _raised(result.failure, run)
        return sentences, [*lines, *evidence.call(example, n)]
    sentence, lines = evidence.first_difference(example, result, example.expected[n])
    return [sentence], [*evidence.call(example, n), *lines]


def _raised(failure: Failure, run: Run) -> Words:
    cells = run.sources.cells
    error, line = evidence.exception(failure).rstrip(". "), evidence.own_line(cells, failure)
    if line:
        where = evidence.place(cells, failure.cell, failure.line)
        sentence = say("At {place} it raised {error}.", place=where, error=error)
    else:
        sentence = say("Calling it raised {error}.", error=error)
    if not (cause := failure.cause):
        return [sentence], [line]
    because = say(
        "{name} is undefined because {place} failed with {error}.",
        name=evidence.tame(failure.undefined, 60),
        place=evidence.place(cells, cause.cell, cause.line),
        error=evidence.exception(cause),
    )
    return [sentence, because], [line, evidence.own_line(cells, cause)]


def _hints(function: FunctionVerdict) -> list[Inline]:
    hints, readings = function.task.expectations.hints | function.hints, function.readings
    sentences: list[Inline] = []
    if len(readings) > 1:
        sentences.append(say("More than one explanation fits these numbers."))
    ids = dict.fromkeys(function.mistakes)
    if (
        "stale-value" in ids and function.wrong_codes is None
    ):  # no model gave it: a fresh process did
        hints = hints | {"stale-value": LEFT_OVER}
    sentences += [hints[id] for id in ids if id in hints]
    if "mutates-input" in ids and function.changed:
        names = [function.task.arguments[n] for n in function.changed]
        sentences.append(say("It changed {names}.", names=listed([*names])))
    unexplained = function.wrong_codes is None and not readings and not function.objection
    if function.measured:
        sentences.append(function.measured)
    elif function.verdict == "wrong" and (
        unexplained or not (ids or function.faulty_helpers or function.objection)
    ):
        sentences.append(
            say("No known mistake explains this; work the example by hand to compare.")
        )
    return sentences


def _curves(function: FunctionVerdict, run: Run, locale: Locale) -> dict[str, list[float]]:
    levels = function.task.function.result
    if not function.results or not any("curve" in level for level in levels):
        return {}
    example = function.task.expectations.examples[function.task.name]
    n = len(example.probes) - 1
    results = run.results(example.batch.only([n]))
    curves = evidence.curves(example, results[0], example.expected[n]) if results else []
    labels = locale.text(say("yours")), locale.text(say("right"))
    return dict(zip(labels, curves, strict=False))

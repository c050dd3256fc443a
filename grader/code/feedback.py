"""Put what was found of a function into a teaching assistant's words."""

import signal
from collections.abc import Sequence

from msgspec.structs import replace

from backprop_kit.grader.code import evidence
from backprop_kit.grader.code.comparing import Result
from backprop_kit.grader.code.expectations import Task
from backprop_kit.grader.code.loading.cells import CodeCell
from backprop_kit.grader.code.marking import FunctionMarker, FunctionVerdict
from backprop_kit.grader.code.messages import Failure
from backprop_kit.grader.code.sandbox.confinement import SCRATCH_BYTES, SCRATCH_FILES
from backprop_kit.grader.code.sandbox.runner import Stop
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.mistakes.in_code import LEFT_OVER
from backprop_kit.grader.text.translation import Inline, Locale, listed, say

Words = tuple[list[Inline], list[Inline]]  # sentences, and lines of evidence


def mark(
    finding: FunctionVerdict, marker: FunctionMarker, cells: Sequence[CodeCell], locale: Locale
) -> Mark:
    task, verdict = finding.task, finding.verdict
    causes = (h for h in finding.faulty_helpers if not h.faulty_helpers or h.readings or h.faults)
    helpers = listed([helper.task.name for helper in causes])
    sentences: list[Inline] = []
    lines: list[Inline] = []
    if verdict == "carried":
        sentences = [
            say("Right, given your {helpers}. Mend that, and this follows.", helpers=helpers)
        ]
    elif verdict != "correct":
        sentences, lines = _what_was_seen(finding, marker, cells)
        sentences += _hints(finding)
        if helpers and verdict != "blank":
            sentences.append(
                say("It calls your {helpers}, which you need to mend first.", helpers=helpers)
            )
    mistakes = [id for reading in finding.readings for id in reading] + finding.faults
    rivals = len(finding.readings) > 1 and len(mistakes) == len(finding.readings)
    points = task.function.points
    return Mark(
        task.name,
        verdict,
        tuple(dict.fromkeys(mistakes)),
        points if verdict in ("correct", "carried") else 0,
        points,
        " ".join(map(locale.text, sentences)),
        detail="\n".join(locale.text(line) for line in lines if line),
        curves=_curves(finding, marker, locale),
        mistakes_are="one-of" if rivals else "all-of",
    )


def why_stopped(stop: Stop, seconds: float, memory_mib: int) -> Inline:
    match stop.cause:
        case "time":
            return say(
                "It ran out of time (the limit is {seconds} s). Look for a loop that never ends, "
                "or for a wait.",
                seconds=seconds,
            )
        case "memory":
            return say(
                "It ran out of memory (the limit is {size} MiB). Look for a list or an array that "
                "grows without end.",
                size=str(memory_mib),
            )
        case "disk":
            return say(
                "It wrote more than {count} files or {size} MiB. It needs to write nothing.",
                count=SCRATCH_FILES,
                size=SCRATCH_BYTES >> 20,
            )
        case "garbled":
            return say("Its reply was too large, or could not be read.")
    if stop.code < 0:
        name = signal.strsignal(-stop.code) or str(-stop.code)
        return say("The program crashed here ({signal}).", signal=name)
    return say("It ended the program (exit code {code}) and never returned.", code=str(stop.code))


def _what_was_seen(
    finding: FunctionVerdict, marker: FunctionMarker, cells: Sequence[CodeCell]
) -> Words:
    task, settings = finding.task, marker.key.assignment.settings
    definition = marker.run.loaded.functions[task.name]
    if definition.state == "missing":
        return [say("There is no function named {name}. Check its spelling.", name=task.name)], []
    if finding.verdict == "blank":
        return [say("This function is not written yet.")], []
    if finding.stop:
        return [why_stopped(finding.stop, settings.seconds, settings.memory_mib)], []
    if not finding.results:
        failure = definition.failure or Failure("SyntaxError")
        sentence = say("Python could not define it: {error}.", error=evidence.exception(failure))
        return [sentence], [evidence.own_line(cells, failure.cell, failure.line)]
    if finding.objection and finding.objection.message:
        return [finding.objection.message], []
    if not finding.wrong:
        return [], []
    raised = {n: fault for n in finding.wrong if (fault := finding.results[n].failure)}
    example = marker.key.examples[task.name]
    if found := _small_failure(example, list(raised) or finding.wrong, marker):
        return _one_call(example, *found, marker, cells)
    if raised:  # its text may quote a graded input
        return _raised(replace(raised[min(raised)], text=""), marker, cells)
    return [say("It is right on the examples, but not on every input.")], []


def _small_failure(
    example: Task, twins: list[int], marker: FunctionMarker
) -> tuple[int, Result] | None:
    """The smallest example that fails, trying first those shaped like the probes that failed."""
    calls = example.batch.calls
    order = sorted(
        range(len(calls)),
        key=lambda n: (n not in twins, example.probes[n].extreme, example.bulk[n]),
    )
    for chosen in filter(None, (order[:1], order[1:])):
        results = marker.ask(example.batch._replace(calls=[calls[n] for n in chosen]))
        for n, result in zip(chosen, results or (), strict=False):
            right = example.expected[n]
            if result.failure or (
                result.arranged_as(right)[1] if example.judge else right.differences(result)
            ):
                return n, result
    return None


def _one_call(
    example: Task, n: int, result: Result, marker: FunctionMarker, cells: Sequence[CodeCell]
) -> Words:
    if result.failure:
        sentences, lines = _raised(result.failure, marker, cells)
        return sentences, [*lines, *evidence.call(example, n)]
    sentence, lines = evidence.first_difference(example, result, example.expected[n])
    return [sentence], [*evidence.call(example, n), *lines]


def _raised(failure: Failure, marker: FunctionMarker, cells: Sequence[CodeCell]) -> Words:
    error, line = evidence.exception(failure), evidence.own_line(cells, failure.cell, failure.line)
    where = evidence.place(cells, failure.cell, failure.line)
    sentences: list[Inline] = [
        say("At {place} it raised {error}.", place=where, error=error.rstrip(". "))
        if line
        else say("Calling it raised {error}.", error=error.rstrip(". "))
    ]
    causes = [
        say(
            "{name} is undefined because {place} failed with {error}.",
            name=name,
            place=evidence.place(cells, cause.cell, cause.line),
            error=evidence.exception(cause),
        )
        for names, cause in marker.run.loaded.failed
        for name in names
        if failure.kind == "NameError" and name.isidentifier() and f"'{name}'" in failure.text[:99]
    ]
    return [*sentences, *causes[:1]], [line]


def _hints(finding: FunctionVerdict) -> list[Inline]:
    hints, readings = finding.task.key.hints, finding.readings
    sentences: list[Inline] = []
    if len(readings) > 1:
        sentences.append(say("More than one explanation fits these numbers."))
    ids = dict.fromkeys([id for reading in readings for id in reading] + finding.faults)
    if (
        "stale-value" in ids and finding.wrong_codes is None
    ):  # no model gave it: a fresh process did
        hints = hints | {"stale-value": LEFT_OVER}
    sentences += [hints[id] for id in ids if id in hints]
    if "mutates-input" in ids:
        names = [finding.task.arguments[n] for n in finding.changed]
        sentences.append(say("It changed {names}.", names=listed([*names])))
    unexplained = finding.wrong_codes is None and not readings and not finding.objection
    if finding.verdict == "wrong" and (
        unexplained or not (ids or finding.faulty_helpers or finding.objection)
    ):
        sentences.append(
            say("No known mistake explains this; work the example by hand to compare.")
        )
    return sentences


def _curves(
    finding: FunctionVerdict, marker: FunctionMarker, locale: Locale
) -> dict[str, list[float]]:
    levels = finding.task.function.result
    if not finding.results or not any("curve" in level for level in levels):
        return {}
    example = marker.key.examples[finding.task.name]
    n = len(example.probes) - 1
    results = marker.ask(example.batch._replace(calls=example.batch.calls[n:]))
    curves = evidence.curves(example, results[0], example.expected[n]) if results else []
    labels = locale.text(say("yours")), locale.text(say("right"))
    return dict(zip(labels, curves, strict=False))

"""Where the grader, and not the student, may be why a function failed: the reason and the mend."""

import sys
from collections.abc import Sequence

import numpy as np

from backprop_kit.grader.code import evidence
from backprop_kit.grader.code.loading.sources import MOST_FILE_BYTES, MOST_FILES, Sources
from backprop_kit.grader.code.messages import Failure, Shortfall
from backprop_kit.grader.code.sandbox.runner import Run
from backprop_kit.grader.code.verdicts import FunctionVerdict
from backprop_kit.grader.core.errors import GraderError
from backprop_kit.grader.text.translation import Inline, say

# If the solution takes this share of the time limit, it may be busy with large arrays. WebAssembly
# is slower at those by more than is allowed for.
HEAVY = 1 / 20

_OFTEN_MISTYPED = {"numpy", "math", "random"}
_DIFFER_BY_SYSTEM = {"os", "select", "signal", "socket", "time"}
_NO_LONGER_A_NUMBER = "only 0-dimensional arrays can be converted"  # since NumPy 2.4


def refused(reason: Inline) -> Inline:
    return say(
        "The grader's guards stopped this code. {reason} If that is harmless, take it out and "
        "mark the work again, or set the mark by hand.",
        reason=reason,
    )


def shortfall(verdict: FunctionVerdict, run: Run) -> tuple[Inline, Failure] | None:
    """For a function that lost its marks: why they are in doubt, and the failure that shows it."""
    failures = [result.failure.root for result in verdict.results if result.failure]
    defined = run.loaded.functions[verdict.task.name]
    is_explained = bool(verdict.readings or verdict.faults or verdict.wrong_codes)
    if behind := defined.failure:
        # A statement that it may need has failed. That is no excuse for a mistake that is plain,
        # unless the mistake is in an older definition and the newer one could not be read.
        unread = behind.shortfall and behind.shortfall.kind == "syntax"
        if unread or not is_explained:
            failures.append(behind.root)
    if defined.risk and verdict.verdict == "wrong" and not is_explained:
        failures.append(defined.risk)
    explain = _foreign_reason if run.sandbox.is_foreign else _reason
    for failure in failures:
        if reason := explain(failure, run.sources):
            return reason, failure
    return None


def unfit_for(verdicts: Sequence[FunctionVerdict], solution: Run) -> set[str]:
    """The functions in which the solution itself has lost its marks. GraderError if all have."""
    unfit = {v.task.name for v in verdicts if _is_failed(v, solution)}
    if len(unfit) == len(verdicts):
        raise GraderError(
            "The assignment's own solution fails in the WebAssembly sandbox, so no work was "
            "marked. Grade on Linux with the native sandbox, or accept the risk of "
            "--sandbox native --unconfined."
        )
    return unfit


def _is_failed(verdict: FunctionVerdict, run: Run) -> bool:
    """Not for want of a library or a file, which students' code may well do without."""
    failures = [result.failure for result in verdict.results]
    failures += [failure for _, failure in run.loaded.failed]
    lacks = (f.root.shortfall.kind for f in failures if f and f.root.shortfall)
    return verdict.verdict in ("wrong", "error") and not {"module", "file"} & set(lacks)


def stopped_unfairly(verdict: FunctionVerdict, run: Run) -> Inline:
    """Why WebAssembly may have stopped a function that would have returned elsewhere."""
    if not (verdict.stop and run.sandbox.is_foreign):
        return ""
    if verdict.stop.cause == "time" and verdict.task.batch.usual > HEAVY * run.seconds:
        return lacking(say("it is slow at large arrays, and the time ran out"))
    has_crashed = verdict.stop.cause == "exit" and verdict.stop.code < 0
    return lacking(say("it crashed")) if has_crashed else ""


def lacking(what: Inline) -> Inline:
    return say(
        "The WebAssembly sandbox may be what fell short: {what}. Mark the work again on Linux, "
        "with the native sandbox, or set the mark by hand.",
        what=what,
    )


def _foreign_reason(failure: Failure, sources: Sources) -> Inline:
    """In WebAssembly, nothing that the user installs is of any help."""
    error, found = evidence.exception(failure).rstrip(". "), failure.shortfall
    match found:
        case Shortfall("numbers"):
            return lacking(say("its integers have 32 bits, and it reports no overflow"))
        case Shortfall("feature", name) if not name or _exists_elsewhere(name, sources):
            return lacking(error)
        case Shortfall("module", name) if not _is_left_out(name, sources):
            if not _may_be_a_library(name, sources):
                return ""
            return say(
                "The code imports {name}, which is neither in the WebAssembly sandbox nor handed "
                "in. Add that file and mark the work again, or mark it on Linux with that library.",
                name=evidence.tame(name, 60),
            )
        case Shortfall("version"):
            return lacking(error.partition(". ")[0])
    return _reason(failure, sources)


def _exists_elsewhere(feature: str, sources: Sources) -> bool:
    """Whether a name that a module lacked is more than a slip of the pen, as far as is known."""
    module, _, name = feature.rpartition(".")
    if module in sys.modules and module not in _DIFFER_BY_SYSTEM:
        return hasattr(sys.modules[module], name)
    return not sources.handed_in.intersection(module.split("."))


def _is_left_out(name: str, sources: Sources) -> bool:
    return bool({name, name.rpartition(".")[2]} & sources.left_out)


def _reason(failure: Failure, sources: Sources) -> Inline:
    error, python = evidence.exception(failure).rstrip(". "), sys.version.split()[0]
    found = failure.shortfall
    line = evidence.source_line(sources.cells, failure.cell, failure.line)
    if _NO_LONGER_A_NUMBER in failure.text and ("float(" in line or "int(" in line):
        found = Shortfall("version", "NumPy")  # earlier versions take an array of one entry
    if not found:
        return ""
    name = evidence.tame(found.name, 60)
    match found.kind:
        case "module" | "file" if _is_left_out(name, sources):
            return say(
                "The code needs {name}, which was handed in but not loaded: it can't be read, or "
                "the files are more than {count} or {size} MiB. Mend that and mark the work again.",
                name=name,
                count=MOST_FILES,
                size=MOST_FILE_BYTES >> 20,
            )
        case "module" if _may_be_a_library(name, sources):
            return say(
                "The code imports {name}, which is neither installed nor handed in ({error}). "
                "Install that library where the work is marked, or add that file, and mark the "
                "work again.",
                name=name,
                error=error,
            )
        case "syntax":
            return say(
                "The code is written for Python {needed} or later, and the grader has {version}. "
                "Mark the work again with a newer Python.",
                needed=name,
                version=python,
            )
        case "version":
            return say(
                "The code is written for another version of {name} than the grader's {version} "
                "({error}). Mark the work again with that version, or set the mark by hand.",
                name=name,
                version=np.__version__ if name == "NumPy" else python,
                error=error.partition(". ")[0],
            )
        case "guard":
            return refused((error, "."))
    return ""


def _may_be_a_library(name: str, sources: Sources) -> bool:
    """Not if its package was found, or if it is a slip of the pen for a module that is there."""
    known = (sources.handed_in | _OFTEN_MISTYPED) - {name}
    return name.isidentifier() and not any(_one_typo_apart(name, other) for other in known)


def _one_typo_apart(typed: str, meant: str) -> bool:
    """Whether a letter is added, dropped, changed, or swapped with the next. Case is ignored."""
    a, b = typed.lower(), meant.lower()
    while a and a[:1] == b[:1]:
        a, b = a[1:], b[1:]
    swapped = a[:2] == b[1::-1] and a[2:] == b[2:]
    return swapped or a[1:] in (b, b[1:]) or a == b[1:]

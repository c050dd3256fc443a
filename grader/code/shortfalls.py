"""Where the grader, and not the student, may be why a function failed: the reason and the mend."""

import sys

import numpy as np

from backprop_kit.grader.code import evidence
from backprop_kit.grader.code.loading.sources import MOST_FILE_BYTES, MOST_FILES, Sources
from backprop_kit.grader.code.messages import Failure, Shortfall
from backprop_kit.grader.code.sandbox.runner import Run
from backprop_kit.grader.code.verdicts import FunctionVerdict
from backprop_kit.grader.text.translation import Inline, say

_OFTEN_MISTYPED = {"numpy", "math", "random"}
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
    if behind := run.loaded.functions[verdict.task.name].failure:
        # A statement that it may need has failed. That is no excuse for a mistake that is plain,
        # unless the mistake is in an older definition and the newer one could not be read.
        unread = behind.shortfall and behind.shortfall.kind == "syntax"
        if unread or not (verdict.readings or verdict.faults or verdict.wrong_codes):
            failures.append(behind.root)
    for failure in failures:
        if reason := _reason(failure, run.sources):
            return reason, failure
    return None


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
        case "module" | "file" if {name, name.rpartition(".")[2]} & sources.left_out:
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

"""Describe an exception in a student's code, and say if the grader may be what fell short."""

import errno
import os
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from types import ModuleType

from backprop_kit.grader.code.loading.statements import CELL
from backprop_kit.grader.code.messages import Broken, Failure, Shortfall

SCRATCH = os.getcwd() + os.sep  # where the process that runs students' code starts

_REFUSALS = (errno.EPERM, errno.EACCES, errno.EFBIG, errno.EMFILE, errno.EXDEV)
# What other versions of Python and NumPy have, beside those whose errors say so themselves.
_IN_OTHER_VERSIONS = {
    "copy": "replace",
    "itertools": "batched",
    "math": "fma sumprod",
    "numpy": "alltrue asscalar astype concat cumproduct in1d math matrix_transpose matvec "
    "permute_dims pow product row_stack sometrue trapezoid trapz unstack vecdot vecmat",
    "typing": "NoDefault ReadOnly TypeAliasType TypeIs override",
    "warnings": "deprecated",
}
_REMOVED = re.compile(r"was removed in the NumPy|was a deprecated alias")
_NO_THREAD = "can't start new thread"
_TOO_WIDE = re.compile(
    r"bounds for int32|'int64'\) to dtype\('int32'|convert to C |index-sized int"
)


def failure(error: BaseException, earlier: Sequence[Broken]) -> Failure:
    """Give the innermost line that the student wrote, and any earlier failure that led to it."""
    cell = line = 0
    trace = error.__traceback__
    while trace:
        file = trace.tb_frame.f_code.co_filename
        if file.startswith(CELL):
            cell, line = int(file.removeprefix(CELL)), trace.tb_lineno or 0
        trace = trace.tb_next
    kind = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    # The scratch folder has another name on each run.
    text = _printable(str(error).replace(SCRATCH, ""))
    shortfall = next(filter(None, map(_shortfall, islice(_chain(error), 10))), None)
    name = _undefined(error)[1]
    causes = [problem for names, problem in earlier if name and name in names]
    if isinstance(error, NameError) and not causes:
        causes = [problem for names, problem in earlier if "*" in names]
    return Failure(kind, text, cell, line, shortfall, name, causes[-1].root if causes else None)


def _printable(text: str) -> str:
    return text[:300].encode(errors="replace").decode()


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _undefined(error: BaseException) -> tuple[str, str]:
    """The module, if any, and the name that was looked for in vain."""
    if isinstance(error, NameError):
        return "", _printable(str(error.name or ""))
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
        return error.obj.__name__, _printable(str(error.name))
    if isinstance(error, ImportError) and (found := re.search(r"name '(\w+)'", str(error))):
        return error.name or "", found[1]
    return "", ""


def _shortfall(error: BaseException) -> Shortfall | None:
    module, name = _undefined(error)
    if isinstance(error, ModuleNotFoundError):
        return Shortfall("module", _printable(error.name or ""))
    if name in _IN_OTHER_VERSIONS.get(module, "").split() or _REMOVED.search(str(error)):
        return Shortfall("version", "Python" if module not in ("", "numpy") else "NumPy")
    if isinstance(error, FileNotFoundError):
        # NumPy's readers give the file's name only in their text.
        path = os.path.abspath(str(error.filename or str(error).removesuffix(" not found.")))
        if path.startswith(SCRATCH):
            return Shortfall("file", _printable(os.path.basename(path)))
        return Shortfall("guard")
    if sys.platform == "wasi" and (lack := _lack_of_webassembly(error, module, name)):
        return lack
    refused = isinstance(error, OSError) and error.errno in _REFUSALS
    if refused or type(error).__name__ == "gaierror" or str(error) == _NO_THREAD:
        return Shortfall("guard")
    return None


def _lack_of_webassembly(error: BaseException, module: str, name: str) -> Shortfall | None:
    if module and name:  # only the grader can tell whether other Pythons have it
        return Shortfall("feature", f"{_printable(module)}.{name}")
    if isinstance(error, OSError) and error.errno in (errno.ENOTSUP, errno.ENOSYS):
        return Shortfall("feature")
    if str(error) == _NO_THREAD or re.search(r"(?i)\bwasi\b", str(error)):
        return Shortfall("feature")
    return Shortfall("numbers") if _TOO_WIDE.search(str(error)) else None

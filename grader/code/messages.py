"""What passes between the grader and a child. Replies are plain data, never a pickle."""

from typing import Any, Literal

import numpy as np
from msgspec import Struct

HEADER = 4  # each message follows its length
MOST_BYTES = 16 << 20
MOST_NUMBERS = 100_000  # in one result
DEEPEST = 8

# The build of a result, without its numbers: n >= 0 is an array with n sizes to follow, n < 0 is a
# sequence of ~n items, and a string is the repr of a text, or the type of anything else. A dict is
# a sequence in which a key, after KEY, stands before each item.
Outline = list[int | str]
KEY = ":"

Path = tuple[int | str, ...]  # the positions and keys that lead to a part of a value


class Shortfall(Struct, frozen=True, array_like=True):
    """What the code missed, which the student's own computer may have had."""

    kind: Literal["module", "file", "guard", "syntax", "version", "feature", "numbers"]
    name: str = ""  # of the module, the file or the feature, or the version or library wanted


class Failure(Struct, frozen=True, array_like=True):
    """An exception, and the last of the student's lines that it passed through."""

    kind: str
    text: str = ""
    cell: int = 0
    line: int = 0
    shortfall: Shortfall | None = None
    undefined: str = ""  # the name that it looked for in vain
    cause: "Failure | None" = None  # the statement that first failed, and left that name undefined

    @property
    def root(self) -> "Failure":
        return self.cause or self


Broken = tuple[tuple[str, ...], Failure]  # with the names that a statement would have defined


class CallResult(Struct, frozen=True, array_like=True):
    """What one call gave, and the arguments that it changed: by position, with any new numbers."""

    outline: Outline = []
    numbers: bytes = b""
    changed: dict[int, bytes] = {}
    failure: Failure | None = None
    blamed: str = ""  # in a scenario, the graded function whose call led to the failure


class Numbers(Struct, frozen=True, array_like=True):
    path: Path
    shape: tuple[int, ...]
    data: bytes


class TracedCall(Struct, frozen=True, array_like=True):
    """One call in a scenario. Paths begin with 0 for the arguments, and 1 for the result."""

    name: str
    place: tuple[int, ...]
    caller: str  # the graded function that the scenario had called, if that is another call
    before: list[Numbers]
    after: list[Numbers]
    raised: bool


class Running(Struct, frozen=True, array_like=True, tag=0):
    """The top-level statement about to run, so that the grader knows which one never ended."""

    statement: int
    importing: bool


class Defined(Struct, frozen=True, array_like=True):
    """What the loader found under a graded name, and the other graded functions that it calls."""

    state: Literal["missing", "stub", "broken", "written"]
    uses: tuple[str, ...] = ()
    reach: tuple[str, ...] = ()  # itself and all of the student's functions that it may call
    # Why it is broken; or else a shortfall in a statement that it may need.
    failure: Failure | None = None
    risk: Failure | None = None  # a statement whose numbers may silently differ in this sandbox


class Loaded(Struct, frozen=True, array_like=True, tag=1):
    """The graded functions, and the top-level statements that did not run."""

    functions: dict[str, Defined]
    unrun: list[tuple[int, int]] = []  # cell and line
    failed: list[Broken] = []
    imported: tuple[str, ...] = ()  # slow libraries that the server might preload


class Reply(Struct, frozen=True, array_like=True, tag=2):
    """The outcomes of all the calls of one function."""

    outcomes: list[CallResult]
    overfull: bool = False  # the scratch folder, which the grader itself measures only now and then
    trace: list[TracedCall] = []


class Doing(Struct, frozen=True, array_like=True, tag=3):
    """The statement of a scenario, or the graded function, that is about to run."""

    what: int | str


class Bulletin(Struct, frozen=True, array_like=True, tag=4):
    """What a handler tells the grader, in a form of its own. No data means that it has ended."""

    data: bytes | None = None


class TooLarge(ValueError):
    """A result with too many numbers, or nested too deeply."""


def framed(message: bytes) -> bytes:
    return len(message).to_bytes(HEADER, "big") + message


def flatten(value: object) -> tuple[Outline, bytes]:
    """Split a result into its outline and its numbers, as float64."""
    outline: Outline = []
    parts: list[bytes] = []
    _flatten(value, outline, parts, DEEPEST)
    return outline, b"".join(parts)


def _flatten(value: Any, outline: Outline, parts: list[bytes], depth: int) -> None:
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        if value.size > MOST_NUMBERS:
            raise TooLarge("the result is too large")
        outline.append(value.ndim)
        outline += value.shape
        parts.append(np.asarray(value, float).tobytes())
    elif isinstance(value, (list, tuple, dict)):
        if not depth or len(outline) + len(value) > MOST_NUMBERS:
            raise TooLarge("the result is too large")
        outline.append(~len(value))
        for item in value:
            if isinstance(value, dict):
                outline.append(KEY + str(item))
                item = value[item]
            _flatten(item, outline, parts, depth - 1)
    elif isinstance(value, str):
        outline.append(repr(str(value[:40])))
    elif isinstance(value, np.ndarray) and value.dtype.kind == "O" and depth:
        _flatten(value.tolist(), outline, parts, depth - 1)
    elif isinstance(value, np.ndarray | np.complexfloating):
        outline.append(f"<{value.dtype}>")
    elif hasattr(value, "__array__") and depth:
        _flatten(np.asarray(value), outline, parts, depth - 1)
    elif hasattr(type(value), "__float__"):
        _flatten(np.array(float(value)), outline, parts, depth)
    elif hasattr(type(value), "__iter__") and not isinstance(value, set | bytes):
        items = [item for item, _ in zip(value, range(MOST_NUMBERS + 1), strict=False)]
        _flatten(items, outline, parts, depth)
    else:
        outline.append("None" if value is None else f"<{type(value).__name__[:40]}>")


def is_key(token: int | str) -> bool:
    return isinstance(token, str) and token.startswith(KEY)


def rebuild(outline: Outline, numbers: bytes) -> Any:
    """The lists, dicts, arrays and texts that were flattened; ValueError if that is impossible."""
    flat, used, tokens = np.frombuffer(numbers), 0, iter(outline)

    def take(token: int | str, depth: int) -> Any:
        nonlocal used
        if isinstance(token, str):
            return token[:50]
        if depth < 0 or token > 32:
            raise ValueError("nested too deeply")
        if token < 0:
            return take_items(~token, depth - 1)
        shape, size, extent = [int(next(tokens)) for _ in range(token)], 1, 1
        for length in shape:
            size, extent = size * length, extent * max(length, 1)
        if extent > MOST_NUMBERS or min(shape, default=0) < 0:
            raise ValueError("not a possible shape")
        used += size
        return flat[used - size : used].reshape(shape)

    def take_items(count: int, depth: int) -> Any:
        items, keyed = [], {}
        for _ in range(count):
            if is_key(token := next(tokens)):
                keyed[str(token).removeprefix(KEY)] = take(next(tokens), depth)
            else:
                items.append(take(token, depth))
        return keyed or items

    try:
        value = take(next(tokens), DEEPEST)
    except StopIteration:
        raise ValueError("the outline is cut short") from None
    if used != len(flat):
        raise ValueError("numbers are left over")
    return value

"""Which of a student's attempts is the latest. File times are not used: copying changes them."""

import re
from collections.abc import Sequence
from os.path import splitext

from backprop_kit.grader.files.archives import Upload

DATED = re.compile(
    r"(20\d\d)-?([01]\d)-?([0-3]\d)(?:[-_ T]?(\d\d)[-_.:]?(\d\d)(?:[-_.:]?(\d\d))?)?"
)
NUMBERED = re.compile(
    r"[-_ ]?(?<![a-z])(?:v|ver|version|attempt|try|submission)[-_ ]?(\d{1,3})(?!\d)", re.I
)
DOWNLOADED_AGAIN = re.compile(r" ?\((\d{1,3})\)")


def latest(attempts: Sequence[Upload]) -> Upload | None:
    """The last attempt, if the source or the names put one after all the others."""
    batch = max((attempt.batch for attempt in attempts), default=0)
    attempts = [attempt for attempt in attempts if attempt.batch == batch]
    if len(attempts) < 2:
        return attempts[0] if attempts else None
    told: list[tuple[float, ...]] = [() if a.order is None else (a.order,) for a in attempts]
    for places in (
        told,
        _places(attempts, DATED, None),
        _places(attempts, NUMBERED, 1),
        _places(attempts, DOWNLOADED_AGAIN, 0),
    ):
        if all(places) and places.count(max(places)) == 1:
            return attempts[places.index(max(places))]
    return None


def newest(attempts: Sequence[Upload]) -> Upload:
    """The last attempt, or else any of the last batch."""
    return latest(attempts) or max(attempts, key=lambda attempt: attempt.batch)


def is_later(one: Upload, other: Upload) -> bool:
    return latest([one, other]) is one


def _outer_name(path: str) -> str:
    """Without its suffix. A zip is named for all that it holds."""
    return splitext(re.sub(r"(?<=\.zip)/.*", "", path.casefold()))[0]


def _places(
    attempts: Sequence[Upload], mark: re.Pattern[str], first: int | None
) -> list[tuple[float, ...]]:
    """A name without the mark is the first attempt, if only their suffixes differ besides."""
    alike = len({_outer_name(mark.sub("", a.path)) for a in attempts}) == 1
    unmarked = (first,) if alike and first is not None else ()
    return [
        tuple(int(n or 0) for found in mark.finditer(attempt.path) for n in found.groups())
        or unmarked
        for attempt in attempts
    ]

"""What is kept of a scanned box, and what is made of it. Neither needs an image library."""

from typing import Literal

from msgspec import Struct

ReadingStatus = Literal["settled", "doubtful", "confirmed"]


class Ink(Struct, frozen=True, omit_defaults=True):
    """What one scan shows in one box. It knows nothing of the right answer."""

    name: str
    option: str = ""
    shape: Literal["empty", "writing", "tick", "fill"] = "empty"
    spellings: dict[str, float] = {}  # how likely the writing is to be each of these numbers
    doubt: str = ""  # why a person has to look, whatever it says
    writing_nearby: bool = False  # which may be the answer, if the box is empty
    washed_out: bool = False  # the scan may have lost pencil without a trace
    digits: list[bytes] = []  # each one's shape, from the left; empty for a 0 that was left out
    is_usual: bool = False  # the writer's other digits have borne out its likeliest spelling


class BoxReading(Struct, frozen=True):
    """One scanned answer. `read` is as it would be typed, and only a best guess if doubtful."""

    name: str
    read: str
    status: ReadingStatus
    reason: str = ""  # why it is doubtful

"""The records of a marker's work."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

FORMAT = 1
ActionId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{16,32}\Z")]


class Matter(Struct, frozen=True, order=True, array_like=True):
    """What a decision is about.

    | sort   | name                                            | the decision's value       |
    |--------|-------------------------------------------------|----------------------------|
    | answer | its name in the variant                         | as written; "" for empty   |
    | points | what overrides.csv has in the column `problem`  | a number; "" for a comment |
    | doubt  | as `doubt_name` gives it                        | "accepted"                 |
    | owner  | a file or a scanned page, as in files.csv       | a student's id, or ignore  |
    | flag   | as `flag_name` gives it                         | "cleared" or "upheld"      |

    An owner and a flag have no `student`.
    """

    sort: Literal["answer", "points", "doubt", "owner", "flag"]
    student: str
    name: str


class Decision(Struct, frozen=True, omit_defaults=True):
    matter: Matter
    value: str | None  # None takes the earlier decisions back, and leaves it to the kit
    comment: str = ""
    seen: tuple[str, ...] = ()  # the pieces of work that the student had by then
    replaces: tuple[str, ...] = ()  # the actions on this matter that its marker knew of

    def agrees_with(self, other: "Decision") -> bool:
        return (_plain(self.value), self.comment) == (_plain(other.value), other.comment)


class Action(Struct, frozen=True):
    """What one key press did. It is saved, and undone, as a whole."""

    id: ActionId
    marker: str
    time: Annotated[datetime, Meta(tz=True)]
    decisions: tuple[Decision, ...] = ()
    undoes: str = ""  # an action that is to count as never taken
    format: int = FORMAT


def doubt_name(problem: str, doubt: str) -> str:
    """`problem` is such as p2, or empty for a doubt on the whole submission."""
    return f"{problem}: {doubt}"


def flag_name(problem: str, claim: str, students: list[str]) -> str:
    return f"{problem}: {claim}: {', '.join(sorted(students))}"


def _plain(value: str | None) -> str | None:
    return value and value.replace(",", ".").replace("−", "-").replace(" ", "")

"""Reading the JSON files that the kit itself has written."""

from pathlib import Path
from typing import TypeVar

import msgspec

from backprop_kit.grader.core.errors import KitError

Record = TypeVar("Record")
RESTORE_KEY = "Restore it from your copy of the key."


class _Versioned(msgspec.Struct):
    format: int


def read_json(path: Path, record: type[Record], remedy: str, format: int | None = None) -> Record:
    """`remedy` says what to do if the file is damaged. With `format`, any other is refused."""
    data = path.read_bytes()
    try:
        if format and (found := msgspec.json.decode(data, type=_Versioned).format) != format:
            raise KitError(f"{path}: format {found} is not known here; upgrade backprop-kit")
        return msgspec.json.decode(data, type=record)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise KitError(f"{path} is damaged ({error}). {remedy}") from None

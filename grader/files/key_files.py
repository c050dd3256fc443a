"""Reading the JSON files of an issue's key."""

from pathlib import Path
from typing import TypeVar

import msgspec

from backprop_kit.grader.core.errors import KitError

Record = TypeVar("Record")


def read_key_file(path: Path, record: type[Record]) -> Record:
    try:
        return msgspec.json.decode(path.read_bytes(), type=record)
    except msgspec.DecodeError as error:
        raise KitError(
            f"{path} is damaged ({error}); restore it from your copy of the key"
        ) from None

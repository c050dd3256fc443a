"""TOML files to typed records, with errors that name the file, the key and the mend."""

import math
import re
import tomllib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect as types

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.files.decoding import read_text

Record = TypeVar("Record")
MAX_MAGNITUDE = 1e9

_WORDS = {"float": "a number", "int": "a whole number", "str": "text in quotes"}
_WORDS |= {
    "array": "a list in [ ]",
    "object": "a table",
    "bool": "true or false",
    "null": "nothing",
}
_describe = cache(types.type_info)


def lower_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in table.items()}


def read_toml(path: Path) -> dict[str, Any]:
    """A file that is not Unicode is in the code page of the language that it names."""
    table = parse_toml(text := read_text(path), str(path))
    meant = read_text(path, str(table.get("language")).lower())
    return table if meant == text else parse_toml(meant, str(path))


def parse_toml(text: str, where: str) -> dict[str, Any]:
    lines = text.splitlines()
    try:
        return lower_keys(tomllib.loads("\n".join(lines)))
    except RecursionError:
        raise KitError(f"{where}: its lists are nested too deeply; flatten them") from None
    except ValueError as error:
        at = re.search(r"line (\d+)", str(error))
        line = lines[int(at[1]) - 1] if at else lines[-1]
        mend = 'write key = value, with numbers such as -0.5, text in "quotes" and lists in [ ]'
        if re.search("Unescaped '|Invalid hex value", str(error)):
            mend = "put text that has a backslash between 'single quotes'"
        raise KitError(f"{where}: cannot read `{line.strip()[:60]}`: {error}; {mend}") from None


def record_of(written: Any, record: type[Record]) -> Record:
    """Letter case is ignored in keys and choices. Raises ValueError, as a record's checks do."""
    try:
        return msgspec.convert(_tidy(written, _describe(record), ""), record)  # type: ignore[arg-type]
    except (ValueError, msgspec.ValidationError) as error:
        raise ValueError(_reword(str(error))) from None


def to_record(table: Mapping[str, Any], record: type[Record], where: str) -> Record:
    """The same, with a KitError that says where."""
    try:
        return record_of(table, record)
    except ValueError as error:
        raise KitError(f"{where}: {error}") from None


def choose(word: object, choices: Iterable[Any], key: str) -> Any:
    """The choice that `word` names, in any letter case."""
    known = {str(choice).lower(): choice for choice in choices}
    wanted = str(word).strip().lower()
    if wanted in known:
        return known[wanted]
    near = get_close_matches(wanted, known, 1)
    mend = f"did you mean {known[near[0]]}? " if near else ""
    every = ", ".join(map(str, known.values()))
    raise ValueError(f"{key}: {wanted[:40]!r} is not known; {mend}choose from {every}")


def _tidy(value: Any, kind: types.Type, key: str) -> Any:
    if isinstance(value, float) and not (math.isfinite(value) and abs(value) <= MAX_MAGNITUDE):
        raise ValueError(f"{key}: write an ordinary number, no larger than {MAX_MAGNITUDE:g}")
    match kind, value:
        case types.UnionType(), _:
            for member in kind.types:
                if _suits(value, member):
                    return _tidy(value, member, key)
        case types.StructType(), Mapping():
            fields = {field.encode_name: field.type for field in kind.fields}
            where = f"a key in {key}" if key else "key"
            names = [name if name in fields else choose(name, fields, where) for name in value]
            return {
                name: _tidy(item, fields[name], f"{key}.{name}".lstrip("."))
                for name, item in zip(names, value.values(), strict=True)
            }
        case types.ListType() | types.VarTupleType(), list() | tuple():
            return [_tidy(item, kind.item_type, f"{key}[{n}]") for n, item in enumerate(value)]
        case types.DictType(), Mapping():
            return {k: _tidy(item, kind.value_type, f"{key}.{k}") for k, item in value.items()}
        case types.LiteralType(), _:
            return choose(value, kind.values, key)
        case types.FloatType(), str() if reading := read_number(value):
            return _tidy(float(reading.value), kind, key)
        case types.FloatType(), int() if abs(value) > MAX_MAGNITUDE:
            return _tidy(math.inf, kind, key)
    return value


def _suits(value: object, kind: types.Type) -> bool:
    if isinstance(kind, types.StructType | types.DictType):
        return isinstance(value, Mapping)
    if isinstance(kind, types.ListType | types.VarTupleType):
        return isinstance(value, list | tuple)
    return isinstance(value, str | int | float) and not isinstance(kind, types.NoneType)


def _reword(message: str) -> str:
    """msgspec's message in a teacher's words, with list entries counted from 1."""
    message, _, path = message.partition(" - at `$")
    if missing := re.match(r"Object missing required field `(.+)`", message):
        message = f"{missing[1]} is missing; add a line {missing[1]} = …"
    if message.startswith("Expected"):
        message = re.sub(
            r"`([\w |]+)`",
            lambda m: " or ".join(_WORDS.get(w, w) for w in m[1].split(" | ") if w != "null"),
            message.replace("Expected", "write").replace(", got", ", not"),
        )
    message = f"{path.strip('.`')}: {message}" if path else message
    return re.sub(r"(?<=[\w\]])\[(\d+)\]", lambda m: f"[{int(m[1]) + 1}]", message)

"""As much of msgspec as a child needs, for a Python that lacks it: records, and their encoding."""

import struct
from types import SimpleNamespace
from typing import Any, ClassVar


class PlainStruct:
    """A frozen record that is encoded as an array, after its tag if it has one."""

    _fields: ClassVar[tuple[str, ...]]
    _tag: ClassVar[tuple[int, ...]]

    def __init_subclass__(cls, *, frozen: bool, array_like: bool, tag: int | None = None) -> None:
        cls._fields, cls._tag = tuple(cls.__annotations__), () if tag is None else (tag,)

    def __init__(self, *values: object, **named: object) -> None:
        """A field that is not given keeps the class's own value, which is its default."""
        vars(self).update(zip(self._fields, values, strict=False), **named)

    def _values(self) -> tuple[Any, ...]:
        return *self._tag, *(getattr(self, field) for field in self._fields)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())


def encode(value: Any) -> bytes:
    """MessagePack, in the widest form of each type."""
    match value:
        case None:
            return b"\xc0"
        case bool():
            return b"\xc3" if value else b"\xc2"
        case int():
            return struct.pack(">Bq", 0xD3, value)
        case float():
            return struct.pack(">Bd", 0xCB, value)
        case str():
            return _sized(0xDB, len(data := value.encode())) + data
        case bytes():
            return _sized(0xC6, len(value)) + value
        case list() | tuple():
            return _sized(0xDD, len(value)) + b"".join(map(encode, value))
        case dict():
            pairs = (encode(key) + encode(item) for key, item in value.items())
            return _sized(0xDF, len(value)) + b"".join(pairs)
        case PlainStruct():
            return encode(value._values())
    raise TypeError(f"{type(value).__name__} can't be encoded")


def _sized(kind: int, size: int) -> bytes:
    return struct.pack(">BI", kind, size)


Struct = PlainStruct
msgpack = SimpleNamespace(encode=encode)

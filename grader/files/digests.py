"""Telling whether something has changed, without keeping it."""

import hashlib

from msgspec import msgpack


def digest_of(*contents: object) -> str:
    """Of texts, bytes, numbers and records, and of collections of them."""
    return hashlib.sha256(msgpack.encode(contents)).hexdigest()

"""One page for the whole class. Each sheet in it is sealed, with its student's id as the password.

That keeps the ids out of the file, and is as strong as they are hard to guess. The cipher is
SHA-256 in counter mode, since on plain http a page has to bring its own: see sheet/sealing.js.
"""

import re
import unicodedata
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from hashlib import sha256

from msgspec import json
from msgspec.structs import replace

from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.render.html import page, text_page
from backprop_kit.grader.render.sheets import OwnSheet
from backprop_kit.grader.text.blocks import Block

CLASS_PAGE = "class.html"
Sealed = tuple[str, str]  # a label that the password leads to, and the sheet


def passwords(ids: Collection[str]) -> dict[str, str]:
    """For each id, its loose form; or its exact one, where the class has both 7 and 007."""
    alike = Counter(map(_loosely, ids))
    return {id: _loosely(id) if alike[_loosely(id)] == 1 else f"={id.upper()}" for id in ids}


def _loosely(id: str) -> str:
    """An id without letter case, spaces, invisible marks and the leading zeros of its numbers."""
    letters = unicodedata.normalize("NFKC", id).upper()
    visible = "".join(c for c in letters if unicodedata.category(c)[0] not in "ZC")
    return "~" + re.sub(r"(?<![0-9])0+(?=[0-9])", "", visible)


def images_by_password(assignment: Assignment) -> dict[str, str]:
    """An image is sealed once for the class. Its password is its digest, which sheets hold."""
    uris = (uri for problem in assignment.hand for uri in problem.images.values())
    return {_hash(uri).hex(): uri for uri in uris}


def sealed_sheet(sheet: OwnSheet, images: Mapping[str, str], password: str, salt: str) -> Sealed:
    problems = sheet.problems
    for digest, uri in images.items():
        problems = problems.replace(f'src="{uri}"', f'data-sealed="{digest}"')
    return _sealed(replace(sheet, problems=problems), password, salt)


def _sealed(content: OwnSheet | str, password: str, salt: str) -> Sealed:
    packed = zlib.compress(json.encode(content))
    nonce = _hash(f"{packed.hex()} {salt}")[:8].hex()  # a changed sheet gets another stream
    blocks = range(0, len(packed), sha256().digest_size)
    stream = b"".join(_hash(f"{start} {nonce} {salt} {password}") for start in blocks)
    hidden = bytes(a ^ b for a, b in zip(packed, stream, strict=False))
    return _hash(f"label {salt} {password}")[:8].hex(), f"{nonce} {b64encode(hidden).decode()}"


def _hash(text: str) -> bytes:
    return sha256(text.encode()).digest()


def class_page(
    assignment: Assignment, preamble: Sequence[Block], sheets: Iterable[Sealed], salt: str
) -> str:
    if not assignment.hand:
        return text_page(assignment.title, preamble, assignment.locale)
    images = [_sealed(uri, digest, salt) for digest, uri in images_by_password(assignment).items()]
    return page(
        "sheet/class.html",
        assignment.locale,
        title=assignment.title,
        preamble=preamble,
        sheet=None,
        salt=salt,
        # In the roster's order, places would tell whose the sheets are.
        sealed=dict(sorted([*sheets, *images])),
    )

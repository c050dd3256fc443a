"""One page for the whole class. Each sheet in it is sealed, with its student's id as the password.

That keeps the ids out of the file, and is as strong as they are hard to guess, whatever the
cipher. It is SHA-256 in counter mode, since browsers withhold their own ciphers from a page on
plain http: see sheet/sealing.js.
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
_IMAGE = re.compile(r'<img src="([^"]+)"')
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


def apart_from_images(sheet: OwnSheet) -> tuple[OwnSheet, dict[str, str]]:
    """The sheet with a name in the place of each image, and the images by those names.

    A name is a digest. A number would tell the order of the instructor's file, in which the right
    option often comes first.
    """
    images = {}

    def named(found: re.Match[str]) -> str:
        name = _hash(found[1])[:8].hex()
        images[name] = found[1]
        return f'<img data-image="{name}"'

    return replace(sheet, problems=_IMAGE.sub(named, sheet.problems)), images


def sealed(sheet: OwnSheet, password: str, salt: str) -> Sealed:
    packed = zlib.compress(json.encode(sheet))
    nonce = _hash(f"{packed.hex()} {salt}")[:8].hex()  # a changed sheet gets another stream
    blocks = range(0, len(packed), sha256().digest_size)
    stream = b"".join(_hash(f"{start} {nonce} {salt} {password}") for start in blocks)
    mixed = int.from_bytes(packed) ^ int.from_bytes(stream[: len(packed)])
    hidden = mixed.to_bytes(len(packed))
    return _hash(f"label {salt} {password}")[:8].hex(), f"{nonce} {b64encode(hidden).decode()}"


def _hash(text: str) -> bytes:
    return sha256(text.encode()).digest()


def class_page(
    assignment: Assignment,
    preamble: Sequence[Block],
    sheets: Iterable[Sealed],
    images: Mapping[str, str],
    salt: str,
) -> str:
    """The sheets' images are held once. They are the class's, and so are not sealed."""
    if not assignment.hand:
        return text_page(assignment.title, preamble, assignment.locale)
    return page(
        "sheet/class.html",
        assignment.locale,
        title=assignment.title,
        preamble=preamble,
        sheet=None,
        salt=salt,
        sealed=dict(sorted(sheets)),  # in the roster's order, places would tell whose they are
        images=images,
    )

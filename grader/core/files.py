"""Reading users' files as text, and writing files without overwriting any."""

from collections.abc import Mapping
from pathlib import Path

from backprop_kit.grader.core.errors import KitError

MAX_TEXT_BYTES = 5_000_000
_CODE_PAGES = {"el": "cp1253", "ru": "cp1251"}


def decode(data: bytes, where: str, language: str = "en") -> str:
    """Text saved as UTF-8, as UTF-16 or in the Windows code page of the course's language."""
    from charset_normalizer import from_bytes

    encodings = ["ascii", "utf_8", "utf_16", _CODE_PAGES.get(language, "cp1252")]
    # The threshold is off, since a column of names and numbers looks like noise to the library.
    matches = from_bytes(data, cp_isolation=encodings, threshold=10, preemptive_behaviour=False)
    texts = {code: str(match) for match in matches for code in match.could_be_from_charset}
    for encoding in encodings:
        if encoding in texts and "\0" not in texts[encoding]:
            return texts[encoding]
    raise KitError(f"{where}: this is not a text file; save it as plain text in UTF-8")


def read_text(path: Path, language: str = "en") -> str:
    with path.open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise KitError(f"{path}: larger than {MAX_TEXT_BYTES // 10**6} MB; is it the right file?")
    return decode(data, str(path), language)


def write_new(files: Mapping[Path, str | bytes]) -> None:
    """Write all the files, or none if that would change one that exists."""
    contents = {p: c.encode() if isinstance(c, str) else c for p, c in files.items()}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise KitError(f"{path} exists and would be changed; move it, or choose another --out")
    for path, content in contents.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)

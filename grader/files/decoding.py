"""Reading users' files as text."""

from pathlib import Path

from backprop_kit.grader.core.errors import KitError

MAX_TEXT_BYTES = 5_000_000
_CODE_PAGES = {"el": "cp1253", "ru": "cp1251"}


def decode(data: bytes, where: str, language: str = "en") -> str:
    """Text saved as UTF-8, as UTF-16 or in the Windows code page of the course's language."""
    text: str | None
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:  # importing the library would double the time that `check` takes
        from bs4 import UnicodeDammit

        encodings = ["utf-8", _CODE_PAGES.get(language, "cp1252")]
        text = UnicodeDammit(data, user_encodings=encodings).unicode_markup
    if text is None or "\0" in text:
        raise KitError(f"{where}: this is not a text file; save it as plain text in UTF-8")
    return text


def read_text(path: Path, language: str = "en") -> str:
    with path.open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise KitError(f"{path}: larger than {MAX_TEXT_BYTES // 10**6} MB; is it the right file?")
    return decode(data, str(path), language)

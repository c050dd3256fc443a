"""Reading users' files as text."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from backprop_kit.grader.core.errors import KitError

MAX_TEXT_BYTES = 5_000_000
_UTF_16 = BOM_UTF16_LE, BOM_UTF16_BE
_CODE_PAGES = {"en": "Windows-1252", "el": "Windows-1253", "ru": "Windows-1251"}
_CLEARLY = 1.5  # times as likely; a word or two often fit several code pages about as well


def decode(data: bytes, where: str, language: str = "en") -> str:
    """Text saved as UTF-8, as UTF-16 or in the Windows code page of the course's language."""
    text: str | None
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:  # importing the library would double the time that `check` takes
        from bs4 import UnicodeDammit

        encodings = ["utf-8", _code_page(language)]
        text = UnicodeDammit(data, user_encodings=encodings).unicode_markup
    if text is None or "\0" in text:
        raise KitError(f"{where}: this is not a text file; save it as plain text in UTF-8")
    return text


def check_code_page(data: bytes, where: str, language: str = "en") -> None:
    """Refuse an instructor's file whose words `decode` would garble. It is theirs to save again."""
    if data.startswith(_UTF_16) or data.decode(errors="replace").encode() == data:
        return
    from chardet import detect_all

    # It tells code pages apart best by the words that differ in them, and in small letters.
    words = b" ".join(w for w in re.findall(rb"[A-Za-z\x80-\xff]+", data) if not w.isascii())
    small = words.decode("latin-1").lower().encode("latin-1")
    guesses = detect_all(small, ignore_threshold=True, include_encodings=_CODE_PAGES.values())
    own, odds = _code_page(language), {g["encoding"]: g["confidence"] for g in guesses}
    page = guesses[0]["encoding"] or own
    read, meant = words.decode(own, "replace"), words.decode(page, "replace")
    if read != meant and odds.get(page, 0) > _CLEARLY * odds.get(own, 0):
        raise KitError(
            f"{where}: it seems to be saved in the code page {page}, so “{meant[:30]}” would be "
            f"read as “{read[:30]}”. Save it as UTF-8, which Excel calls 'CSV UTF-8'."
        )


def _code_page(language: str) -> str:
    return _CODE_PAGES.get(language, _CODE_PAGES["en"])


def read_text(path: Path, language: str = "en") -> str:
    with path.open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise KitError(f"{path}: larger than {MAX_TEXT_BYTES // 10**6} MB; is it the right file?")
    return decode(data, str(path), language)

"""Numbers as people type them, and as the kit writes them."""

import re
import unicodedata
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

MAX_LENGTH = 100
MAX_EXPONENT = 99

_RAISED = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
# Every dash and minus, the signs for times, and the letters of other alphabets that look like x, e.
_PLAIN = str.maketrans(
    dict.fromkeys("−‐‑‒–—―˗➖", "-")
    | dict.fromkeys("x×·⋅∙∗хχ", "*")
    | {",": ".", "⁄": "/", "∕": "/", "е": "e"}
    | dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff")
)
_DECIMAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_NUMBER = re.compile(
    rf"""(?P<sign>[-+]?)\ ?(?:
        (?P<top>{_DECIMAL})\ ?/\ ?(?P<bottom>[-+]?{_DECIMAL})
      | (?P<digits>{_DECIMAL})(?:
            (?:\ ?e|\ ?\*\ ?10\ ?(?:\^|\*\*|(?=[-+])))\ ?
            (?P<power>[-+]?\ ?[0-9]+|[({{][-+]?[0-9]+[)}}])
        )?
    )""",
    re.VERBOSE,
)


class Reading(NamedTuple):
    value: Fraction
    decimals: int  # the place of the last digit that was written


@lru_cache(maxsize=1024)  # an answer is read as its file is, and again as it is marked
def read_number(text: str) -> Reading | None:
    """The number that `text` spells, or None. A comma inside a number is a decimal comma."""
    # People show their working, as in "0.035 + 0.72 = 0.755": the last side is the answer.
    text = re.split("[=≈]", text)[-1]
    if len(text) > MAX_LENGTH:
        return None
    if not text.isascii():
        text = re.sub("[¼-¾⅐-⅞]", r" \g<0>", text)  # or 1½ would become 11/2
        text = unicodedata.normalize("NFKC", _RAISED.sub(r"^\g<0>", text))
    text = " ".join(text.lower().translate(_PLAIN).split()).strip("\"'“”‘’«» ").rstrip(".; ")
    if text[:1] + text[-1:] == "()":
        text = text[1:-1].strip()
    match = _NUMBER.fullmatch(re.sub(r"^([-+]?)10(?=\^|\*\*)", r"\g<1>1*10", text))
    if not match:
        return None
    sign = -1 if match["sign"] == "-" else 1
    if match["top"]:
        if not (bottom := Fraction(match["bottom"])):
            return None
        value = sign * Fraction(match["top"]) / bottom
        return Reading(value, len(spell(value).partition(".")[2]))
    power = int((match["power"] or "0").strip("(){}").replace(" ", ""))
    if abs(power) > MAX_EXPONENT:
        return None
    whole, _, part = match["digits"].partition(".")
    decimals = len(part) - power
    top, bottom_power = sign * int(whole + part) * 10 ** max(-decimals, 0), max(decimals, 0)
    return Reading(Fraction(top, 10**bottom_power), decimals)


def spell(value: float | Fraction, digits: int | None = None) -> str:
    """`value` to `digits` decimals, or else with as few as show it, and twelve at most."""
    text = f"{float(value):.{12 if digits is None else digits}f}"
    if digits is None:
        text = text.rstrip("0").rstrip(".")
    return text if text.strip("-0.") else text.lstrip("-")


def exactly(given: float) -> Fraction:
    """The decimal that was typed, not the binary float nearest to it."""
    return Fraction(repr(given))

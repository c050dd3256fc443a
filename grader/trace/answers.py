"""Answer files: one `name = value` on each line."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from backprop_kit.grader.core.numbers import read_number

Answers = Mapping[str, str] | Iterable[tuple[str, str]]  # pairs may repeat a name
MAX_SUGGESTIONS = 20

# A line may be an item of a list or a row of a table, and a new value's name may carry a +.
_LINE = re.compile(r"""(?:[-*•|"'\s]|\d+[.)])*([^\W\d][\w.-]*)[+⁺]?["']?\s*(?:[=≈:;,|]|\s|$)(.*)""")
_NEXT_PAIR = re.compile(r"(?:[,;] ?(?=[^\W\d][\w ]{0,40}=)|([.,]\d{1,30}) (?=[^\W\d]\w{0,40} ?=))")
# Greek letters, and the Cyrillic ones that look like the Latin letters in names.
_LATIN = str.maketrans({"δ": "delta", "α": "a", "а": "a", "е": "e", "р": "p"})


def read_answers(text: str) -> list[tuple[str, str]]:
    """The pairs in an answer file. Titles and other lines that hold no answer are passed over."""
    pairs = []
    for line in text.replace("∆", "Δ").splitlines():
        spaced = " ".join(line.partition("#")[0].split())
        for piece in _NEXT_PAIR.sub(r"\1\n", spaced).splitlines():
            if match := _LINE.match(piece):
                pairs.append((match[1], match[2].strip("=| ")))
            elif "=" in piece:  # it is reported under whatever stands before the sign
                name, _, value = piece.partition("=")
                pairs.append((name.strip(), value.strip("= ")))
    return pairs


def write_answers(answers: Mapping[str, str]) -> str:
    return "".join(f"{name} = {value}\n" for name, value in answers.items())


@lru_cache(maxsize=2**14)
def plain_name(name: str) -> str:
    """What is left of a name when letter case, alphabet and punctuation are set aside."""
    name = unicodedata.normalize("NFKC", name).lower().translate(_LATIN)
    return "_".join(re.findall(r"[^\W\d_]+|\d+", name.replace("deltaw", "dw")))


class Sorted(NamedTuple):
    """Answers under their proper names."""

    written: dict[str, str]
    clashes: dict[str, list[str]]  # names that were given different values
    strays: dict[str, str]  # unknown names, each with the nearest known one or ""


def sort_answers(answers: Answers, names: Collection[str]) -> Sorted:
    known = {plain_name(name): name for name in names}
    found: dict[str, list[str]] = {}
    unknown: dict[str, None] = {}
    for name, text in answers.items() if isinstance(answers, Mapping) else answers:
        if text := str(text).strip():
            if proper := known.get(plain_name(name)):
                found.setdefault(proper, []).append(text)
            else:
                unknown[name[:40]] = None
    clashes = {
        name: list(dict.fromkeys(texts))
        for name, texts in found.items()
        if len(texts) > 1 and len(set(map(_meaning, texts))) > 1
    }
    written = {name: max(texts, key=len) for name, texts in found.items() if name not in clashes}
    free = {plain: name for plain, name in known.items() if name not in found} if unknown else {}
    strays = {name: _nearest(name, free, known) for name in list(unknown)[:MAX_SUGGESTIONS]}
    return Sorted(written, clashes, strays)


def _meaning(text: str) -> object:
    return reading.value if (reading := read_number(text)) else text.lower()


def _nearest(name: str, free: Mapping[str, str], known: Mapping[str, str]) -> str:
    """A misspelt name most likely stands for one that has no answer yet."""
    plain = plain_name(name)
    near = get_close_matches(plain, free, 1, 0.75) or get_close_matches(plain, known, 1, 0.6)
    return known[near[0]] if near else ""

"""Answer files: what is plain in them is read, and what is not is told apart."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from msgspec import Struct

from backprop_kit.grader.trace.reading.mentions import Mention, mentions
from backprop_kit.grader.trace.reading.names import AnswerNames, plain_name
from backprop_kit.grader.trace.reading.open_answers import lift_open_answers, quoted_lines
from backprop_kit.grader.trace.reading.values import DECIMAL, Stated, agree, stated

Answers = Mapping[str, str] | Iterable[tuple[str, str]]  # pairs may repeat a name
MAX_SUGGESTIONS = 20
MOST_UNCLEAR = 1000  # lines; a file with more is data or an essay, and is read no further

_FEW_WORDS = r"[^\W\d_]{3,}(?:[ ,-]+[^\W\d_]+){0,4}(?: \d{1,2})?[.:]?"
_BYLINE = (
    r"(?i)(?:name|student|id|date|variant|group|course|homework|assignment"
    r"|όνομα|ονοματεπώνυμο|αμ|ημερομηνία|εργασία|имя|фио|студент|группа|дата|вариант)\b[^=]*"
)


class AnswerFile(Struct, frozen=True):
    answers: list[tuple[str, str]] = []
    unclear: list[str] = []  # lines that were not understood, and may hold an answer
    unsure: dict[str, str] = {}  # by plain name, a line that may mean another value than was read


def read_answer_file(text: str, names: AnswerNames) -> AnswerFile:
    said, file = defaultdict[str, list[Mention]](list), AnswerFile()
    lifted = lift_open_answers(text, names)
    for mention in mentions(lifted.rest, names):
        if len(file.unclear) == MOST_UNCLEAR:
            break
        if mention.name:
            said[plain_name(mention.name)].append(mention)
        elif not _is_title(mention.line, at_the_top=not said):
            file.unclear.append(mention.line)
            name, _, rest = mention.line.partition("=")
            if rest and not names.could_mistake(name):  # so that the report can point it out
                file.answers.append((name.strip(), rest.strip("= ")))
    for name, own in said.items():
        readings = [(each, value) for each in own for value in _values(each, names)]
        file.answers.extend((own[0].name, text) for text in _counted(readings))
        for mention, value in readings:
            if value.standing == "no value" and not mention.signed:
                file.unclear.append(mention.line)
            if _is_unsure(mention, value):
                file.unsure[name] = mention.line
    file.answers.extend(lifted.answers)
    file.unclear.extend(line for line in lifted.bare if re.search(r"\d", line))
    return file


def read_answers(text: str) -> list[tuple[str, str]]:
    """The pairs in an answer file, for any exercise."""
    return read_answer_file(text, AnswerNames()).answers


def _is_title(line: str, at_the_top: bool) -> bool:
    """Among the answers, a few words may be "no update", so there a title needs its colon."""
    is_placed = at_the_top or line.endswith(":")
    return bool(re.fullmatch(_BYLINE, line) or (is_placed and re.fullmatch(_FEW_WORDS, line)))


def _values(mention: Mention, names: AnswerNames) -> list[Stated]:
    if not mention.text.strip(" .…?_="):
        return []
    values = stated(mention.name, mention.text.strip(" ="), names)
    if mention.sure and (mention.signed or "=" not in mention.text):
        return values
    return [v._replace(standing="likely") if v.standing == "plain" else v for v in values]


def _counted(readings: list[tuple[Mention, Stated]]) -> list[str]:
    """The values that were given most directly. Working counts only if there is nothing else."""
    values = [(mention, value) for mention, value in readings if value.standing != "no value"]
    direct = [v.text for m, v in values if v.standing != "likely" or (m.signed and m.sure)]
    if values:
        return direct or [value.text for _, value in values]
    return [value.text for mention, value in readings if mention.signed][-1:] or [""]


def _is_unsure(mention: Mention, value: Stated) -> bool:
    """Whether a line may give another value than the one that was counted."""
    if value.standing == "no value":
        return not mention.signed and bool(re.search(DECIMAL, value.text))
    return value.standing == "likely"


def write_answers(answers: Mapping[str, str]) -> str:
    """An answer of several lines is an open one, and is written as a sheet saves it."""
    return "".join(
        f"{name} ={quoted_lines(value)}\n" if value.splitlines()[1:] else f"{name} = {value}\n"
        for name, value in answers.items()
    )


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
    written = {name: max(texts, key=len) for name, texts in found.items()}
    clashes = {
        name: list(dict.fromkeys(texts))
        for name, texts in found.items()
        if len(texts) > 1 and not all(agree(text, written[name]) for text in texts)
    }
    written = {name: text for name, text in written.items() if name not in clashes}
    free = {plain: name for plain, name in known.items() if name not in found} if unknown else {}
    strays = {name: _nearest(name, free, known) for name in list(unknown)[:MAX_SUGGESTIONS]}
    return Sorted(written, clashes, strays)


def _nearest(name: str, free: Mapping[str, str], known: Mapping[str, str]) -> str:
    """A misspelt name most likely stands for one that has no answer yet."""
    plain = plain_name(name)
    near = get_close_matches(plain, free, 1, 0.75) or get_close_matches(plain, known, 1, 0.6)
    return known[near[0]] if near else ""

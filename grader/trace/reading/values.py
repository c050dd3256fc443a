"""The one value in what follows an answer's name, apart from its working and any remark.

Nothing here knows the right answer, so it cannot be picked out from among several.
"""

import re
from fractions import Fraction
from itertools import islice
from typing import Literal, NamedTuple

from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.text.blocks import Question
from backprop_kit.grader.trace.reading.names import AnswerNames, plain_name

DECIMAL = r"(?<![\w.,])\d*[.,]\d+"
# Words that offer another value.
HEDGES = (
    "or|either|maybe|perhaps|possibly|alternatively|alt|also|otherwise|actually|instead|might|could"
    "|correction|ή|ίσως|или|либо|возможно"
)
_HEDGE = rf"(?i)\b(?:{HEDGES})\b"
_LEAD = (
    r"(?i)(?:(?:is|are|was|equals?|to|becomes|comes|out|gives|about|approx\w*\.?|roughly|around"
    r"|είναι|ισούται|με|περίπου|рав[а-я]+|примерно|приблизительно|около)\s+|~\s*)*"
)
_REASON = (
    r"(?<=\S)[,;]?\s+(?=[(\[]?(?i:since|because|where|with|using|when|as|for|at"
    r"|επειδή|αφού|όπου|так как|потому|где|при)\b)"
)
_CHANGES = r"(?i)\b(?:negative|minus|squared|percent|times|μείον|αρνητικό|минус)\b"
_ROUNDING = (
    r"(?i)\W*(?:round|approx|exact|to \d|\d+ ?(?:d\.?p|dec|s\.?f)|στρογγ|περίπου|округл|прим)"
)
# "0.6 8" and "0.68o3" were meant as values, where "0.6 + 8" is working.
_FIGURES = r"[-−]?[.,]?\d\w*+(?>(?:[.,;± ]++-?\d\w*+)*)(?: ?\([-\d.,]+\))?"
_IN_WORKING = rf"(?:[=≈+*×·/<>]|\bof|\d ?-) ?[-−]?{DECIMAL}|{DECIMAL} ?[+*×·/]"
_MATHS = r"(?i)sigm\w*|logistic|tanh|sinh|cosh|sech|sqrt|exp|frac|delta|alpha|beta|theta"


class Stated(NamedTuple):
    """`standing` is how plainly the text gives a value. A "hedged" one offers several."""

    text: str
    standing: Literal["plain", "likely", "hedged", "no value"]


def stated(name: str, text: str, names: AnswerNames) -> list[Stated]:
    """The value in `text`; or several, where the sides of an equation disagree."""
    if set(text).isdisjoint("=≈(") and read_number(text):
        return [Stated(text, "plain")]
    question = names.question(name)
    if question and question.form == "several":
        return [Stated(_without_note(_without_lead(text)), "plain")]
    if question and question.choices:
        return [_option(text, question, names)]
    if offers_another(text):
        return [Stated(_unequated(text), "hedged")]
    if re.fullmatch(r"\d(?: ?→ ?\d)+", text):  # a class that is an order
        return [Stated(text, "plain")]
    text, *reason = re.split(_REASON, text, maxsplit=1)
    if names.is_numeric(name):
        return _number(text, "".join(reason))
    return [_formula(text, "".join(reason))]


def agree(one: str, other: str) -> bool:
    """Whether two values are the same, or one is the other cut to two decimals or more."""
    first, second = read_number(one), read_number(other)
    if not (first and second):
        return one.lower() == other.lower()
    decimals = min(first.decimals, second.decimals)
    if first.decimals == second.decimals or decimals < 2:
        return first.value == second.value
    return abs(first.value - second.value) < Fraction(1, 10**decimals)


def is_hedged(text: str) -> bool:
    return bool(re.search(_HEDGE, text))


def offers_another(text: str) -> bool:
    """Whether a word such as "or" comes before a number or an equation."""
    hedge = re.search(_HEDGE, text)
    return bool(hedge and re.search(r"=|\b\d", text[hedge.end() :]))


def _number(text: str, reason: str) -> list[Stated]:
    *working, last = _sides(text)
    if working and read_number(working[-1]) and _words(last) and not re.search(r"\d", last):
        last = f"{working.pop()}, {last}"  # as in: 0.755 -> rounded
    last = re.sub(r"^(-?)\\[dt]?frac\{([\d.]+)\}\{([\d.]+)\}", r"\1\2/\3", _without_lead(last))
    value, remark = _leading_number(last)
    remark = f"{remark} {reason}".strip()
    if not value or not _is_remark(remark) or re.match(_ROUNDING, last):
        if not read_number(_without_note(text)):  # it may be a class, such as y3
            text = _without_note(text)
        whole = f"{text} {_unequated(reason)}".strip()
        return [Stated(whole, "hedged" if re.fullmatch(_FIGURES, last) else "no value")]
    answer = _with_remark(value, remark)
    if answer.standing == "plain" and any(len(_words(side)) > 2 for side in working):
        answer = Stated(value, "likely")
    bare = (side for side in working if "/" not in side and read_number(side))
    return [*(Stated(side, "plain") for side in bare if not _rounds_to(side, value)), answer]


def _with_remark(value: str, remark: str) -> Stated:
    """Another number in a remark has to be a rounding of the value, or a part of some working."""
    others = [n for n in re.findall(rf"[-−]?{DECIMAL}", remark) if not agree(n, value)]
    if len(others) > len(re.findall(_IN_WORKING, remark)):
        return Stated(f"{value} {_unequated(remark)}", "hedged")
    set_off = not _words(remark) or remark[0] in "([,;" or re.match(_ROUNDING, remark)
    in_brackets = re.fullmatch(r"\([\d.,]+\)", value)  # as a spreadsheet may show a negative
    return Stated(value, "plain" if set_off and not others and not in_brackets else "likely")


def _unequated(text: str) -> str:
    """With arrows for its equals signs, so that marking does not take its last side."""
    return re.sub("[=≈]", "→", text)


def _rounds_to(one: str, other: str) -> bool:
    first, second = read_number(one), read_number(other)
    assert first and second
    unit = Fraction(10) ** -max(min(first.decimals, second.decimals), 0)
    return abs(first.value - second.value) < unit


def _formula(text: str, reason: str) -> Stated:
    text = re.sub("[≈→]", "=", _without_note(_without_lead(text)))
    if _words(text) and not re.search(r"[-+*/^=(\d]", text):
        return Stated(text, "no value")
    return Stated(text, "likely" if reason else "plain")


def _option(text: str, question: Question, names: AnswerNames) -> Stated:
    """An option is given by its key or its own words, and a key may have a remark."""
    keys = {plain_name(key): key for key, _ in question.choices}
    labels = {plain_name(names.locale.text(label)) for _, label in question.choices}
    for whole in (text, _without_lead(text)):
        if plain_name(whole) in keys.keys() | labels:
            return Stated(whole, "plain")
    key, *rest = re.split(
        rf"(?<=\w)\s*[,;:.()–—]+\s*|\s-\s|{_REASON}", _without_lead(text), maxsplit=1
    )
    if plain_name(key) not in keys:
        return Stated(text, "hedged" if is_hedged(text) else "no value")
    remark, own = "".join(rest), plain_name(key)
    its_label = names.locale.text(dict(question.choices)[keys[own]])
    if plain_name(remark) == plain_name(its_label):
        return Stated(key, "plain")
    offered = {plain_name(remark), *map(plain_name, re.findall(r"\w+", remark))} - {own}
    if is_hedged(remark) or offered & keys.keys() or plain_name(remark) in labels:
        return Stated(_unequated(text), "hedged")
    return Stated(key, "plain")


def _sides(text: str) -> list[str]:
    """The sides of an equation. A sign inside brackets belongs to a remark."""
    sides = re.split(r"[=≈→](?![^()]{0,200}\))", text)
    return [side.strip() for side in sides if side.strip()] or [""]


def _leading_number(text: str) -> tuple[str, str]:
    """The longest number that a text begins with, and the rest."""
    breaks = islice(re.finditer(r"\s|[(\[;!?✓✔]|,(?!\d)|$", text), 8)
    for end in reversed([found.start() for found in breaks]):
        number = text[:end].rstrip(",; ")
        if not re.search("[=≈]", number) and read_number(number):
            return number, text.removeprefix(number).strip()
    return "", text


def _is_remark(text: str) -> bool:
    """Whether what follows a number is talk about it, and not more of a formula."""
    if re.match(r"[+*×·/^±%]", text) or re.search(_CHANGES, text):
        return False
    if re.match(r"(?i)[(\[] ?(?:[=≈]|ok\b)", text) or re.match(_ROUNDING, text):
        return True
    return bool(_words(text)) or not re.search(r"\w", text)


def _without_note(text: str) -> str:
    """Without closing brackets that hold words alone."""
    note = re.search(r"(?<=\S) [(\[](?:[^\W\d]|[ .,']){1,100}[)\]]\.?$", text)
    return text[: note.start()] if note and _words(note[0]) and not is_hedged(note[0]) else text


def _without_lead(text: str) -> str:
    return re.sub(_LEAD, "", text, count=1)


def _words(text: str) -> list[str]:
    """The words of prose in a text: not letters, names or functions."""
    words = re.findall(r"(?<![\w\\])[^\W\d_]{3,}(?![\w(])", text)
    return [word for word in words if not re.fullmatch(_MATHS, word)]

"""Reading and marking the answer to a choice question."""

import re
import unicodedata
from collections.abc import Mapping

from backprop_kit.grader.core.numbers import read_number, spell
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.mistakes.mistake import Mistake, WrongAnswer
from backprop_kit.grader.text.blocks import Question
from backprop_kit.grader.text.translation import Locale, listed, say
from backprop_kit.grader.trace.reading.names import plain_name

YES_OR_NO = (("yes", say("yes")), ("no", say("no")))
# Options by their place. The Cyrillic е is left out: it is the sixth, and looks like the fifth.
_ALPHABETS = ("123456789", "abcdefghi", "αβγδε", "абвгд")
_BETWEEN = r"[\s,;.&+()\[\]{}'\"]+|\b(?:and|και|и|options?)\b"


def read_choice(question: Question, text: str, locale: Locale) -> str | None:
    """The key that `text` gives, by itself or by the option's own words."""
    labels = {key: locale.text(label) for key, label in question.choices}
    # A symbol such as δ₂(1) has its indices in another order than the name delta2_1 has.
    copied = [key for key, label in labels.items() if _squeezed(label) == _squeezed(text)]
    if len(copied) == 1 and text.strip() not in labels and not read_number(text):
        return copied[0]
    reading = read_number(text)  # a spreadsheet turns the key 2 into 2.0
    typed = plain_name(spell(reading.value) if reading else text)
    for key, _ in question.choices:
        if typed == plain_name(key) and not (reading and reading.value < 0):
            return key
    new = "+" in text or "⁺" in text
    words = [
        k
        for k, label in labels.items()
        if (typed, new) == (plain_name(label), "+" in label or "⁺" in label)
    ]
    return words[0] if len(words) == 1 else None


def _squeezed(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace(" ", "")


def mark_choice(
    question: Question, text: str, locale: Locale, right: str, wrong: Mapping[str, Mistake]
) -> Mark:
    """`wrong` says what lies behind each wrong option."""
    key = read_choice(question, text, locale)
    if key is None:
        keys = listed([key for key, _ in question.choices])
        message = say("This is not one of the options. Write one of: {keys}.", keys=keys)
        return Mark(question.name, "unreadable", message=locale.text(message), written=text)
    if key == right:
        return Mark(question.name, "correct", score=1, written=text, read=key)
    mistake = wrong.get(key)
    hint = locale.text(mistake.hint if mistake else say("This is not the right option."))
    ids = (mistake.id,) if mistake else ()
    return Mark(question.name, "wrong", ids, message=hint, written=text, read=key)


def read_several(question: Question, text: str, locale: Locale) -> list[str] | None:
    """The keys that `text` gives, as in 1,3 or 1 and 3 or a;c, or by the options' own words."""
    keys = [key for key, _ in question.choices]
    for pieces in [text], re.split(r"[,;] *| (?:and|και|и) ", text):
        worded = [read_choice(question, piece, locale) for piece in pieces]
        if None not in worded and not any(map(read_number, pieces)):
            return [key for key in keys if key in worded]
    runs = re.split(_BETWEEN, unicodedata.normalize("NFKC", text).lower().removesuffix(".0"))
    if any(run.isalpha() and list(run) != sorted(set(run)) for run in runs):
        return None  # a word, such as "bad"
    signs = set("".join(runs))
    labels = {plain_name(locale.text(label)) for _, label in question.choices}
    if any(sign.isalpha() and plain_name(sign) in labels for sign in signs):
        return None  # "a" may be the first option, or the one that says a
    for alphabet in _ALPHABETS:
        if signs and signs <= set(alphabet[: len(keys)]):
            return [key for sign, key in zip(alphabet, keys, strict=False) if sign in signs]
    return None


def mark_several(
    question: Question, text: str, locale: Locale, wrong: Mapping[str, Mistake]
) -> Mark:
    """The share of the right options that were chosen, less the share of the wrong ones.

    So choosing all of them earns nothing, and neither does choosing none.
    """
    chosen = read_several(question, text, locale)
    if chosen is None:
        message = say("Write the numbers of the options that you choose, as in 1,3.")
        return Mark(question.name, "unreadable", message=locale.text(message), written=text)
    mistakes = [wrong[key] for key in chosen if key in wrong]
    found = (len(chosen) - len(mistakes)) / (len(question.choices) - len(wrong))
    score = max(0, found - len(mistakes) / len(wrong))
    hints = list(dict.fromkeys(locale.text(mistake.hint) for mistake in mistakes))
    if found < 1:
        hints.append(locale.text(say("You have left out an option that is right.")))
    return Mark(
        question.name,
        "correct" if score == 1 else "wrong",
        tuple(dict.fromkeys(mistake.id for mistake in mistakes)),
        score,
        message="\n".join(hints),
        written=text,
        read=",".join(chosen),
        mistakes_are="all-of",
    )


def wrong_choices(wrong: Mapping[str, Mistake]) -> list[WrongAnswer]:
    return [WrongAnswer(mistake, key) for key, mistake in wrong.items()]

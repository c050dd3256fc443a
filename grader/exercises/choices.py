"""Reading and marking the answer to a choice question."""

import unicodedata
from collections.abc import Mapping

from backprop_kit.grader.core.numbers import read_number, spell
from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.mistakes.mistake import Mistake, WrongAnswer
from backprop_kit.grader.text.blocks import Question
from backprop_kit.grader.text.translation import Locale, listed, say
from backprop_kit.grader.trace.answers import plain_name

YES_OR_NO = (("yes", say("yes")), ("no", say("no")))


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


def wrong_choices(wrong: Mapping[str, Mistake]) -> list[WrongAnswer]:
    return [WrongAnswer(mistake, key) for key, mistake in wrong.items()]

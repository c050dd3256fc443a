"""What the kit says, in a course's language and notation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Literal

from msgspec import Struct

from backprop_kit.grader.core.formula import Formula, Number, Symbol
from backprop_kit.grader.text.notation import PRESETS, Notation, Preset
from backprop_kit.grader.text.typesetting import PLAIN, Script, Typesetter

Language = Literal["en", "el", "ru"]
LANGUAGES: dict[Language, str] = {"en": "English", "el": "Ελληνικά", "ru": "Русский"}
_POINTS: dict[Language, str] = {"en": ".", "el": ",", "ru": ","}


class Phrase(Struct, frozen=True):
    """A sentence that is yet to be translated and filled in."""

    template: str
    fillings: Mapping[str, "Inline"]
    in_a_quiz: "Inline | None" = None  # said instead where an LMS marks, and not the kit


class Prose(Struct, frozen=True):
    """An instructor's own words, in Markdown. One line of them is never a list or a heading."""

    source: str
    images: Mapping[str, str] = {}  # data URIs, by their names in the source


# A str is users' text and stays as it is; a tuple is its pieces run together.
Inline = str | int | float | Fraction | Phrase | Prose | Formula | tuple["Inline", ...]


def say(template: str, /, **fillings: Inline) -> Phrase:
    """A translatable sentence. A gap left unfilled, such as {rate}, is the notation's letter."""
    return Phrase(template, fillings)


def listed(items: "list[Inline]", between: str = ", ") -> Inline:
    return tuple(piece for item in items for piece in (between, item))[1:]


@cache
def translations(language: Language) -> Mapping[str, str]:
    if language == "en":
        return {}
    from babel.messages.pofile import read_po

    with (files("backprop_kit.templates") / "translations" / f"{language}.po").open("rb") as file:
        return {str(entry.id): str(entry.string) for entry in read_po(file) if entry.string}


@cache
def _pieces(template: str, language: Language) -> list[tuple[str, str | None]]:
    translated = translations(language).get(template, template)
    return [(text, gap) for text, gap, _, _ in Formatter().parse(translated)]


@dataclass(frozen=True)
class Locale:
    language: Language = "en"
    notation: Notation | Preset = field(default_factory=Notation)

    @property
    def letters(self) -> Notation:
        return PRESETS[self.notation] if isinstance(self.notation, str) else self.notation

    def typesetter(self, script: Script) -> Typesetter:
        return Typesetter(script, self.letters, _POINTS[self.language])

    def text(self, inline: Inline, script: Script = PLAIN) -> str:
        """Anything that can stand in a line of text, written in a script."""
        match inline:
            case str():
                return script.prose(inline)
            case Phrase(template, fillings):
                return "".join(
                    script.prose(text)
                    + (self.text(fillings.get(gap, Symbol(gap)), script) if gap else "")
                    for text, gap in _pieces(template, self.language)
                )
            case Prose(source, images):
                return script.markdown(source, images)
            case Formula():
                return script.maths(self.typesetter(script).write(inline))
            case tuple():
                return "".join(self.text(piece, script) for piece in inline)
        return script.prose(self.typesetter(PLAIN).write(Number(inline)))

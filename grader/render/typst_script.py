"""Text and formulas as Typst. Text only ever stands in a string, where it cannot become markup."""

from collections.abc import Iterable
from functools import lru_cache

from backprop_kit.grader.core.formula import Chain, Formula
from backprop_kit.grader.core.notation import Glyph
from backprop_kit.grader.core.typeset import Script
from backprop_kit.grader.core.voice import Inline, Voice

_IN_A_STRING = str.maketrans(
    dict.fromkeys(map(chr, [*range(32), *range(127, 160)]), " ")
    | {"\\": "\\\\", '"': '\\"', "\n": "\\n"}
)
_SIGNS = {"·": "dot.op", ",": "comma", ";": "semi", "′": "prime", "+": "+", "−": "-"}
_FENCES = {"(": "paren.l", ")": "paren.r", "[": "bracket.l", "]": "bracket.r", "|": "bar.v"}


def quoted(text: str) -> str:
    return f'"{text.translate(_IN_A_STRING)}"'


@lru_cache(maxsize=2**10)
def _letters(text: str) -> str:
    """Characters one by one, so that none is taken for a variable's name or for syntax."""
    return " ".join(c if c.isalnum() else f"\\u{{{ord(c):x}}}" for c in text if c.isprintable())


class Typst(Script):
    stacked = True

    def prose(self, text: str) -> str:
        return f"#{quoted(text)};" if text else ""

    def maths(self, written: str) -> str:
        return f"${written}$"

    def number(self, text: str) -> str:
        return quoted(text)

    def word(self, text: str) -> str:
        return _letters(text) if len(text) == 1 else f"op({quoted(text)})"

    def glyph(self, glyph: Glyph) -> str:
        base, prime, _ = glyph.base.partition("′")
        written = (_letters(base) or '""') + "'" * bool(prime)
        if glyph.below or glyph.above:
            below = f", br: {_letters(glyph.below)}" * bool(glyph.below)
            above = f", tr: {_letters(glyph.above)}" * bool(glyph.above)
            written = f"attach({written}{below}{above})"
        return f"{written} {_letters(glyph.after)}".rstrip()

    def operator(self, sign: str) -> str:
        return f" {_SIGNS.get(sign) or _letters(sign)} "

    def minus(self, operand: str) -> str:
        return f"- {operand}"

    def row(self, pieces: Iterable[str]) -> str:
        return " ".join(pieces)

    def fence(self, inside: str, left: str = "(", right: str = ")") -> str:
        return f"lr({_FENCES[left]} {inside} {_FENCES[right]})"

    def fraction(self, top: str, bottom: str) -> str:
        return f"frac({top}, {bottom})"

    def power(self, base: str, exponent: str) -> str:
        return f"attach({base}, tr: {exponent})"

    def series(self, index: str, term: str) -> str:
        return f"attach(sum, b: {_letters(index)}) {term}"


TYPST = Typst()


def content(inline: Inline, voice: Voice) -> str:
    """A Typst value that shows the text."""
    if isinstance(inline, Formula):
        return _formula(inline, voice)
    return quoted(inline) if isinstance(inline, str) else f"[{voice.text(inline, TYPST)}]"


@lru_cache(maxsize=2**12)
def _formula(formula: Formula, voice: Voice) -> str:
    return voice.text(formula, TYPST)


@lru_cache(maxsize=2**8)
def sides(formula: Formula, voice: Voice) -> str:
    """A displayed formula as an array of its sides, each but the first led by the relation."""
    write = voice.typesetter(TYPST).write
    first, *rest = formula.parts if isinstance(formula, Chain) else [formula]
    relation = TYPST.operator(formula.relation) if isinstance(formula, Chain) else ""
    written = [write(first), *(relation + write(side) for side in rest)]
    return f"({''.join(f'$display({side})$, ' for side in written)})"

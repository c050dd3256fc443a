"""Text and formulas as Typst. Text only ever stands in a string, where it cannot become markup."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from backprop_kit.grader.core.formula import Chain, Formula
from backprop_kit.grader.text.notation import HAT, Glyph
from backprop_kit.grader.text.translation import Locale
from backprop_kit.grader.text.typesetting import Script

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_SIGNS = {"·": "dot.op", "+": "+", "−": "-", ",": "apart(comma)", ";": "apart(semi)"}
_MOST_UNDER_A_BAR = 4  # terms
_FENCES = {"(": "paren.l", ")": "paren.r", "[": "bracket.l", "]": "bracket.r", "|": "bar.v"}


def quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{_CONTROLS.sub(" ", escaped)}"'


@lru_cache(maxsize=2**10)
def _letters(text: str) -> str:
    """Characters one by one, so that none is taken for a variable's name or for syntax."""
    shown = [c if c.isalnum() else f"\\u{{{ord(c):x}}}" for c in text if c.isprintable()]
    return " ".join(shown) or '""'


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
        is_word = len(base) > 1 and base.isascii()
        written = (f"italic({quoted(base)})" if is_word else _letters(base)) + "'" * len(prime)
        if base.endswith(HAT):
            written = f"{_letters(base[:-2]) if base[:-2] else ''} hat({_letters(base[-2])})"
        if glyph.below or glyph.above:
            below = f", br: {_letters(glyph.below)}" if glyph.below else ""
            above = f", tr: {_letters(glyph.above)}" if glyph.above else ""
            written = f"attach({written}{below}{above})"
        return f"{written} {_letters(glyph.after)}" if glyph.after else written

    def operator(self, sign: str) -> str:
        return f" {_SIGNS.get(sign) or _letters(sign)} "

    def minus(self, operand: str) -> str:
        return f"-{operand}"

    def row(self, pieces: Iterable[str]) -> str:
        return " ".join(pieces)

    def fence(self, inside: str, left: str = "(", right: str = ")") -> str:
        size = "" if "frac(" in inside else ", size: #1em"  # indices alone leave brackets small
        return f"lr({_FENCES[left]} {inside} {_FENCES[right]}{size})"

    def fraction(self, top: str, bottom: str) -> str:
        if bottom.count(" + ") >= _MOST_UNDER_A_BAR:  # a bar cannot be broken across lines
            return f"{self.fence(top)} slash {self.fence(bottom)}"
        return f"frac({top}, {bottom})"

    def power(self, base: str, exponent: str) -> str:
        return f"attach({base}, tr: {exponent})"

    def series(self, index: str, term: str) -> str:
        return f"attach(sum, b: {_letters(index)}) {term}"

    def root(self, inside: str) -> str:
        return f"sqrt({inside})"

    def matrix(self, rows: Sequence[Sequence[str]]) -> str:
        return f"mat(align: #right, column-gap: #0.9em, {'; '.join(map(', '.join, rows))})"


TYPST = Typst()


@lru_cache(maxsize=2**12)
def formula_typst(formula: Formula, locale: Locale) -> str:
    return locale.text(formula, TYPST)


@lru_cache(maxsize=2**8)
def sides(formula: Formula, locale: Locale) -> str:
    """A displayed formula as an array of its sides, each but the first led by the relation."""
    write = locale.typesetter(TYPST).write
    first, *rest = formula.parts if isinstance(formula, Chain) else [formula]
    relation = TYPST.operator(formula.relation) if isinstance(formula, Chain) else ""
    written = [write(first), *(relation + write(side) for side in rest)]
    return f"({''.join(f'$display({side})$, ' for side in written)})"

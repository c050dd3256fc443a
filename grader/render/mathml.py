"""Formulas as MathML, written so that they look right without a mathematics font."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from markupsafe import Markup, escape

from backprop_kit.grader.core.formula import Chain, Formula, Sum
from backprop_kit.grader.text.notation import Glyph
from backprop_kit.grader.text.translation import Locale
from backprop_kit.grader.text.typesetting import Script

_GAPS = {"·": ("0.12em", "0.12em"), ",": ("0", "0.2em"), ";": ("0", "0.2em")}
_SIGN = '<mo lspace="0.'  # a plus, a minus or a times between two things
_TAG = re.compile("<[^>]+>")
_PHONE_LINE = 32  # characters


class MathML(Script):
    stacked = True

    def prose(self, text: str) -> str:
        return str(escape(text))

    def maths(self, written: str) -> str:
        return f'<math displaystyle="true">{written}</math>'

    def number(self, text: str) -> str:
        return f"<mn>{text}</mn>"

    def word(self, text: str) -> str:
        return f'<mi mathvariant="normal">{escape(text)}</mi>'

    def _small(self, text: str) -> str:
        """An index: its letters slanted, its digits and signs upright."""
        runs = (
            ("mi" if slanted else "mn", "".join(run)) for slanted, run in groupby(text, str.isalpha)
        )
        return self.row(f"<{tag}>{escape(run)}</{tag}>" for tag, run in runs)

    def glyph(self, glyph: Glyph) -> str:
        written = f"<mi>{escape(glyph.base)}</mi>"
        if glyph.below or glyph.above:
            tag = "msubsup" if glyph.below and glyph.above else "msub" if glyph.below else "msup"
            scripts = "".join(self._small(text) for text in (glyph.below, glyph.above) if text)
            # Without a mathematics font, a letter's tail would push its subscript down.
            written = f'<{tag}><mpadded depth="0">{written}</mpadded>{scripts}</{tag}>'
        return self.row([written, self._small(glyph.after)]) if glyph.after else written

    def operator(self, sign: str) -> str:
        left, right = _GAPS.get(sign, ("0.25em", "0.25em"))
        return f'<mo lspace="{left}" rspace="{right}">{escape(sign)}</mo>'

    def minus(self, operand: str) -> str:
        return f'<mrow><mo lspace="0" rspace="0">−</mo>{operand}</mrow>'

    def row(self, pieces: Iterable[str]) -> str:
        return f"<mrow>{''.join(pieces)}</mrow>"

    def fence(self, inside: str, left: str = "(", right: str = ")") -> str:
        mark = '<mo stretchy="false" lspace="0" rspace="0">{}</mo>'.format
        return self.row([mark(left), inside, mark(right)])

    def fraction(self, top: str, bottom: str) -> str:
        if max(map(_length, (top, bottom))) <= _PHONE_LINE:
            return f"<mfrac>{top}{bottom}</mfrac>"
        # A bar cannot be broken over two lines.
        top, bottom = (self.fence(part) if _SIGN in part else part for part in (top, bottom))
        return self.row([top, self.operator("/"), bottom])

    def power(self, base: str, exponent: str) -> str:
        return f"<msup>{base}{exponent}</msup>"

    def series(self, index: str, term: str) -> str:
        sigma = '<mo class="sigma" largeop="false" lspace="0" rspace="0.15em">∑</mo>'
        return self.row([f"<munder>{sigma}{self._small(index)}</munder>", term])

    def root(self, inside: str) -> str:
        return f"<msqrt>{inside}</msqrt>"

    def matrix(self, rows: Sequence[Sequence[str]]) -> str:
        cells = ("".join(f"<mtd>{entry}</mtd>" for entry in row) for row in rows)
        return f'<mtable class="matrix">{"".join(f"<mtr>{row}</mtr>" for row in cells)}</mtable>'


MATHML = MathML()


@lru_cache(maxsize=2**12)
def formula_html(formula: Formula, locale: Locale) -> Markup:
    return Markup(locale.text(formula, MATHML))


@lru_cache(maxsize=2**8)
def sides(formula: Formula, locale: Locale) -> list[list[Markup]]:
    """A displayed formula in pieces that a line may break between: its sides, and their terms."""
    typesetter = locale.typesetter(MATHML)
    relation = MATHML.operator(formula.relation) if isinstance(formula, Chain) else ""
    broken = []
    for n, side in enumerate(formula.parts if isinstance(formula, Chain) else [formula]):
        first, *rest = side.parts if isinstance(side, Sum) else [side]
        terms = [(relation if n else "") + typesetter.write(first), *map(typesetter.term, rest)]
        broken.append(list(map(_breakable, terms)))
    return broken


def _length(written: str) -> int:
    return len(_TAG.sub("", written))


def _breakable(term: str) -> Markup:
    """A browser never breaks inside <math>, so a long term has one from each sign to the next."""
    if _length(term) <= _PHONE_LINE // 2:
        return Markup(MATHML.maths(term))
    pieces, depth = [""], 0
    for token in re.findall(f"{_TAG.pattern}|[^<]+", term):
        if not depth and token in ("<mrow>", "</mrow>"):
            continue
        if not depth and token.startswith(_SIGN) and pieces[-1]:
            pieces.append("")
        pieces[-1] += token
        if token.startswith("<") and not token.endswith("/>"):
            depth += -1 if token.startswith("</") else 1
    written = "".join(map(MATHML.maths, pieces))
    return Markup(f"<span>{written}</span>" if len(pieces) > 1 else written)

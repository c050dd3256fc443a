"""One walk over a formula, which any script (plain text, MathML, Typst, LaTeX) can write down."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from msgspec.structs import replace

from backprop_kit.grader.core import formula as f
from backprop_kit.grader.core.numbers import spell
from backprop_kit.grader.text.notation import Glyph, Notation

_BELOW = str.maketrans("0123456789ijkmp", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₘₚ")
_ABOVE = str.maketrans("0123456789+−()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾")
_NAMES = {"sigmoid": "σ", "relu": "ReLU", "step0": "step", "step1": "step"}
_NAMES |= {"sign0": "sgn", "sign1": "sgn", "sign": "sgn"}
_SMALL = {f.Number(n) for n in range(2, 10)}  # powers that sit straight above a subscript
_TESTS = {"positive": ">", "above": ">", "not_positive": "≤"}


class Script:
    """Plain text. Other scripts override how each piece is written."""

    def prose(self, text: str) -> str:
        return text

    def markdown(self, source: str, images: Mapping[str, str]) -> str:
        """An instructor's own words, which plain text gives as they were written."""
        return self.prose(source)

    def maths(self, written: str) -> str:
        """A finished formula, set into prose."""
        return written

    def number(self, text: str) -> str:
        return text

    def word(self, text: str) -> str:
        """A function's name."""
        return text

    def glyph(self, glyph: Glyph) -> str:
        return (
            glyph.base + glyph.below.translate(_BELOW) + glyph.above.translate(_ABOVE) + glyph.after
        )

    def operator(self, sign: str) -> str:
        return sign if sign == "·" else f"{sign} " if sign in ",;" else f" {sign} "

    def minus(self, operand: str) -> str:
        return f"−{operand}"

    def row(self, pieces: Iterable[str]) -> str:
        return "".join(pieces)

    def fence(self, inside: str, left: str = "(", right: str = ")") -> str:
        return left + inside + right

    def fraction(self, top: str, bottom: str) -> str:
        return f"{top}/{bottom}"

    def power(self, base: str, exponent: str) -> str:
        return base + (exponent.translate(_ABOVE) if exponent.isdigit() else f"^{exponent}")

    def series(self, index: str, term: str) -> str:
        return f"Σ{index.translate(_BELOW)} {term}"

    def root(self, inside: str) -> str:
        return self.row([self.word("sqrt"), self.fence(inside)])

    def matrix(self, rows: Sequence[Sequence[str]]) -> str:
        comma = self.operator(";")
        return self.fence(comma.join(self.fence(comma.join(row)) for row in rows))

    stacked = False  # whether fractions and exponents stand on two levels and need no brackets


PLAIN = Script()
_SUM, _SIGNED, _PRODUCT, _POWER, _ATOM = range(5)


@dataclass(frozen=True)
class Typesetter:
    script: Script
    notation: Notation
    point: str = "."

    def write(self, formula: f.Formula) -> str:
        return self._write(formula)[0]

    @lru_cache(maxsize=2**13)  # noqa: B019  # the same symbols stand on every variant's pages
    def _symbol(self, symbol: f.Symbol) -> tuple[str, int]:
        return self._write(self.notation.printed(symbol))

    def _tight(self, formula: f.Formula, at_least: int) -> str:
        """The formula, in brackets if it binds less tightly than its place needs."""
        text, binding = self._write(formula)
        return text if binding >= at_least else self.script.fence(text)

    def _joined(self, pieces: Iterable[str], sign: str) -> str:
        between = self.script.operator(sign)
        return self.script.row([x for piece in pieces for x in (between, piece)][1:])

    def _listed(self, parts: Iterable[f.Formula]) -> str:
        comma = ";" if self.point == "," else ","
        return self.script.fence(self._joined(map(self.write, parts), comma))

    def _write(self, formula: f.Formula) -> tuple[str, int]:
        s = self.script
        match formula:
            case f.Number(amount, digits):
                text = spell(amount, digits).replace(".", self.point)
                if text.startswith("-"):
                    return s.minus(s.number(text[1:])), _SIGNED
                return s.number(text), _ATOM
            case f.Symbol():
                return self._symbol(formula)
            case Glyph():
                return s.glyph(formula), _POWER if formula.above else _ATOM
            case f.Sum(parts):
                return s.row([self.write(parts[0]), *map(self.term, parts[1:])]), _SUM
            case f.Negative((operand,)):
                return s.minus(self._tight(operand, _PRODUCT)), _SIGNED
            case f.Product(parts):
                return self._joined((self._tight(p, _PRODUCT) for p in parts), "·"), _PRODUCT
            case f.Quotient((f.Sum() | f.Series() | f.Power() as top, f.Number(int(n)))) if (
                s.stacked and n > 1
            ):
                share = s.fraction(s.number("1"), s.number(str(n)))
                return s.row([share, self._tight(top, _PRODUCT)]), _PRODUCT
            case f.Quotient((top, bottom)):
                over, under = (_SUM, _SUM) if s.stacked else (_SIGNED, _POWER)
                return s.fraction(self._tight(top, over), self._tight(bottom, under)), _PRODUCT
            case f.Power((base, exponent)):
                bare = self.notation.printed(base) if isinstance(base, f.Symbol) else None
                if isinstance(bare, Glyph) and not bare.above + bare.after and exponent in _SMALL:
                    return s.glyph(replace(bare, above=spell(exponent.value({})))), _POWER
                raised = self._tight(exponent, _SUM if s.stacked else _ATOM)
                return s.power(self._tight(base, _ATOM), raised), _POWER
            case f.Call((operand,), "abs"):
                return s.fence(self.write(operand), "|", "|"), _ATOM
            case f.Call((operand,), "sqrt"):
                return s.root(self.write(operand)), _ATOM
            case f.Call((operand,), test) if test in _TESTS:
                claim = f.equation(operand, 0, relation=_TESTS[test])
                return s.fence(self.write(claim), "[", "]"), _ATOM
            case f.Call(parts, name):
                return s.row([s.word(_NAMES.get(name, name)), self._listed(parts)]), _ATOM
            case f.Series((term,), index):
                return s.series(self.notation.index(index), self._tight(term, _PRODUCT)), _PRODUCT
            case f.Chain(parts, relation):
                return self._joined(map(self.write, parts), relation), _SUM
            case f.Vector(parts):
                return self._listed(parts), _ATOM
            case f.Matrix(rows):
                entries = [row.parts for row in rows if isinstance(row, f.Vector)]
                return s.matrix([[self.write(entry) for entry in row] for row in entries]), _ATOM
            case f.ArrayProduct(parts, sign):
                return self._joined((self._tight(p, _POWER) for p in parts), sign), _SIGNED
        raise TypeError(formula)

    def term(self, term: f.Formula) -> str:
        """A term of a sum after the first, with its sign."""
        if isinstance(term, f.Negative):
            return self.script.operator("−") + self._tight(term.parts[0], _PRODUCT)
        if isinstance(term, f.Sum):
            return "".join(map(self.term, term.parts))
        return self.script.operator("+") + self._tight(term, _PRODUCT)

"""Formulas as people type them, read into trees without `eval`, and typed out again."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import accumulate
from typing import Any

from backprop_kit.grader.core import formula as f
from backprop_kit.grader.core.formula import FUNCTIONS, Formula, Values
from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.text.notation import Glyph, Notation
from backprop_kit.grader.text.translation import Phrase, say
from backprop_kit.grader.text.typesetting import Script, Typesetter

MAX_LENGTH, MAX_DEPTH = 1000, 40
MAX_NAME = 32

# The tokens are found by `_tokens`, since only the exercise knows that `wx` is two names.
_GRAMMAR = """
?sum: product | sum _PLUS product -> add | sum _MINUS product -> subtract
?product: signed | product _TIMES signed -> multiply | product power -> multiply
    | product _OVER signed -> divide
?signed: power | _PLUS signed | _MINUS signed -> negate
?power: atom | atom _TO signed -> raised
?atom: number | name | group | FUNCTION argument -> apply
    | FUNCTION _TO number argument -> apply_raised | _FRAC group group -> divide
?argument: group | name | number name -> multiply
?group: _OPEN sum _CLOSE
number: NUMBER -> leaf
name: NAME -> leaf
%declare NUMBER NAME FUNCTION _FRAC _PLUS _MINUS _TIMES _OVER _TO _OPEN _CLOSE
"""
_SIGNS = {"+": "_PLUS", "-": "_MINUS", "*": "_TIMES", "/": "_OVER", "^": "_TO", "frac": "_FRAC"}
_SIGNS |= dict.fromkeys("([{", "_OPEN") | dict.fromkeys(")]}", "_CLOSE")
_FUNCTIONS = {name: name for name in ("sigmoid", "tanh", "exp", "ln", "sinh", "cosh", "sech")}
_FUNCTIONS |= dict.fromkeys(("σ", "sig", "sigm", "logistic"), "sigmoid")
_FUNCTIONS |= {"th": "tanh", "sh": "sinh", "ch": "cosh", "log": "ln", "sqrt": "sqrt", "√": "sqrt"}
_WORKED = {**FUNCTIONS, "sinh": math.sinh, "cosh": math.cosh}
_WORKED["sech"] = lambda u: 1 / math.cosh(u)
_E = f.Symbol("euler", "ℯ")

_NUMBER = re.compile(r"(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[-+]?[0-9]+)?")
_GREEK = {"alpha": "α", "beta": "β", "delta": "δ", "theta": "θ", "sigma": "σ"}
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in [
        (r"\\(?:left|right|[,;! ])|[$`\u200b-\u200f\u2060\ufeff]", ""),
        (r"\\(?:cdot|times)|[×·⋅∙∗•]", "*"),
        (r"\\[dt]?frac", " frac"),
        (r"\\", " "),
        (r"[−‐‑‒–—―]", "-"),
        (r"[÷⁄∕]", "/"),
        (r"\*\*", "^"),
        (r"_\{(\w+)\}", r"_\1"),  # x_{1} and x_1 are x1
        (r"(?<=[^\W\d])_(?=\d)", ""),
        (r"\^[({](\d+)[)}]", r"^\1"),
        (r"\s+", " "),
        (r"(?<=[(^]) | (?=[)^])", ""),
        (r"e\^(-?[\d.,]+[^\W\d]\w*)", r"e^(\1)"),  # nobody means e²·u by e^2u
    ]
]
_LOOKALIKES = str.maketrans("аеухα", "aeyxa")  # Cyrillic and Greek, typed for Latin


class Unreadable(Exception):
    """Why a text is not a formula, in words for the student."""

    def __init__(self, reason: Phrase) -> None:
        self.reason = reason


def plain(text: str) -> str:
    """One spelling for the many ways to type a sign, a letter, an index or a power."""
    text = re.sub("[⁺⁻⁰¹²³⁴-⁹ᵘˣᶻˢ]+", r"^(\g<0>)", re.sub("[¼-¾⅐-⅞]", r"(\g<0>)", text))
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub("|".join(_GREEK), lambda word: _GREEK[word[0]], text).translate(_LOOKALIKES)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text.strip(' "“”«»').rstrip(".; ")


def read_formula(text: str, names: Mapping[str, Formula]) -> Formula:
    """The formula in `text`. `names` holds what each spelling means, in its `plain` form."""
    from lark import Token, UnexpectedToken

    text = text.rpartition("=")[2]  # after working such as f′ = … = …, the last side counts
    if len(text) > MAX_LENGTH or len(text := plain(text)) > 2 * MAX_LENGTH:
        raise Unreadable(say("This is longer than {most} characters. Shorten it.", most=MAX_LENGTH))
    tokens = list(_tokens(text, names))
    nesting = list(accumulate((kind == "_OPEN") - (kind == "_CLOSE") for kind, _ in tokens))
    _within_depth(max(nesting, default=0))
    if nesting and (nesting[-1] or min(nesting) < 0):
        raise Unreadable(say("The brackets do not pair up. Close each one that you open."))
    parser = _parser().parse_interactive()
    try:
        for kind, meaning in tokens:
            token = Token(kind, "")
            token.value = meaning
            parser.feed_token(token)
        formula: Formula = parser.feed_eof()
    except UnexpectedToken:
        raise Unreadable(
            say(
                "A sign or a function here has nothing to act on. Write a formula such as 2x^2 + 1."
            )
        ) from None
    _within_depth(f.depth_of(formula))
    return formula


def _within_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Unreadable(say("This is nested more than {most} deep. Simplify it.", most=MAX_DEPTH))


def _tokens(text: str, names: Mapping[str, Formula]) -> Iterator[tuple[str, object]]:
    at = 0
    while at < len(text):
        if text[at] == " ":
            at += 1
        elif digits := _NUMBER.match(text, at):
            reading = read_number(digits[0])
            if not reading or re.match(r" ?[\d.,]", text[digits.end() :]):
                raise Unreadable(
                    say(
                        "The number at {text} cannot be read. Write it like 0.5.",
                        text=text[at:][:20],
                    )
                )
            yield "NUMBER", f.Number(float(reading.value))
            at = digits.end()
        else:
            word = _longest_word(text, at, names)
            if word in names:
                yield "NAME", names[word]
            elif word in _FUNCTIONS:
                yield "FUNCTION", _FUNCTIONS[word]
            else:
                yield _SIGNS.get(word, "NAME"), _E
            at += len(word)


def _longest_word(text: str, at: int, names: Mapping[str, Formula]) -> str:
    if text[at] in _SIGNS:
        return text[at]
    for end in range(min(at + MAX_NAME, len(text)), at, -1):
        word = text[at:end]
        # a2 is a name that is not known, and not twice a.
        whole = (word in names or word == "e") and not re.match(r"[\d_]", text[end : end + 1])
        if whole or word in _FUNCTIONS or word in _SIGNS:
            return word
    stray = next(m[0] for m in re.finditer(r"[^\W\d][\w'′]*|.", text) if m.end() > at)
    raise Unreadable(
        say("{text} has no meaning here. Use only the names that the sheet lists.", text=stray[:20])
    )


class Arithmetic:
    """Lark calls these by the grammar's names. Nothing is tidied, so the student sees their own."""

    def __init__(self) -> None:
        self.add = lambda p: _joined(f.Sum, p[0], p[1])
        self.subtract = lambda p: _joined(f.Sum, p[0], f.Negative((p[1],)))
        self.multiply = lambda p: _joined(f.Product, p[0], p[1])
        self.divide = lambda p: f.Quotient(tuple(p))
        self.negate = lambda p: f.Negative(tuple(p))


def _joined(kind: type[f.Compound], left: Formula, right: Formula) -> Formula:
    return kind((*left.parts, right) if isinstance(left, kind) else (left, right))


class _Trees(Arithmetic):
    def __init__(self) -> None:
        super().__init__()
        self.leaf = lambda p: p[0].value
        self.raised = lambda p: f.call("exp", p[1]) if p[0] == _E else f.Power(tuple(p))
        self.apply = lambda p: f.call(p[0].value, p[1])
        self.apply_raised = lambda p: f.call(p[0].value, p[2]) ** p[1]


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, start="sum", parser="lalr", lexer="basic", transformer=_Trees())


def value_at(formula: Formula, point: Values) -> float:
    """The formula's value, or NaN where it overflows or has no real value."""
    try:
        value = float(formula.value({**point, _E.name: math.e}, _WORKED))
    except (ArithmeticError, ValueError, TypeError):  # a complex number gives the TypeError
        return math.nan
    return value if math.isfinite(value) else math.nan


class _Keyboard(Script):
    def word(self, text: str) -> str:
        return _FUNCTIONS[text]

    def operator(self, sign: str) -> str:
        return {"·": "*", "−": " - "}.get(sign, f" {sign} ")

    def minus(self, operand: str) -> str:
        return f"-{operand}"

    def power(self, base: str, exponent: str) -> str:
        return f"{base}^{exponent}"


def typed_name(symbol: f.Symbol) -> str:
    """A formula speaks of the weights as they stand, so their names need no `old_`."""
    return symbol.name.removeprefix("old_")


def typed(formula: Formula) -> str:
    """The formula in ASCII, as it would stand in an answer file."""
    bare = formula.put({symbol.name: Glyph(typed_name(symbol)) for symbol in formula.symbols()})
    return Typesetter(_Keyboard(), Notation()).write(bare)

"""An instructor's formulas, read into trees. Nothing that they type is ever run.

Students' formulas are read leniently, by `text.formula_reader`. Here nothing is guessed: letter
case counts, and every product has its sign.
"""

import re
from functools import cache
from typing import Any

from backprop_kit.grader.core import formula as f
from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.text.formula_reader import Arithmetic

MAX_LENGTH, MAX_DEPTH = 500, 30
MAX_NUMBER = 1e12
NAME = r"[^\W\d_]\w*"

_GRAMMAR = rf"""
?sum: product | sum "+" product -> add | sum "-" product -> subtract
?product: signed | product "*" signed -> multiply | product "/" signed -> divide
    | product "@" signed -> matmul
?signed: power | "+" signed | "-" signed -> negate
?power: indexed | indexed "^" signed -> raised
?indexed: atom | indexed ".T" -> transpose | indexed "[" _list "]" -> entry
?atom: NUMBER -> number | NAME -> name | NAME "(" _list ")" -> apply | "(" sum ")"
    | "[" _list "]" -> array
_list: sum ("," sum)*
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
NAME: /{NAME}/
%ignore /\s+/
"""
_PLAIN = str.maketrans(dict.fromkeys("−–", "-") | dict.fromkeys("×·⋅⊙", "*"))
_PLAIN |= str.maketrans({"²": "^2", "³": "^3", "ᵀ": ".T", "÷": "/"})
_OTHER_NAMES = {"log": "ln", "σ": "sigmoid", "sigma": "sigmoid", "sgn": "sign", "dot": "matmul"}


def read_tree(text: str) -> Formula:
    """The formula in `text`, in which a name may stand for a whole array."""
    from lark import UnexpectedInput

    if len(text) > MAX_LENGTH:
        raise ValueError(f"this is longer than {MAX_LENGTH} characters; split it into steps")
    text = text.translate(_PLAIN).replace("**", "^").strip()
    if text.count("(") != text.count(")") or text.count("[") != text.count("]"):
        raise ValueError("the brackets do not pair up; close each one that you open")
    try:
        tree: Formula = _parser().parse(text)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", "") == "$END"
        raise ValueError(_fault(text, len(text) if ended else error.pos_in_stream or 0)) from None
    if f.depth_of(tree) > MAX_DEPTH:
        raise ValueError(f"this is nested more than {MAX_DEPTH} deep; split it into steps")
    return tree


def _fault(text: str, at: int) -> str:
    rest = text[at:]
    if not rest:
        return 'the formula ends too soon; write one such as "2*x + 1"'
    mend = "use numbers, names, functions and the signs + - * / ^ @"
    if re.match(r"[\w(]", rest) and re.search(r"[\w)\]]\s*$", text[:at]):
        mend = "put * between two factors, and a function's argument in brackets"
    elif re.match(r",\d", rest):
        mend = "write decimals with a point, as in 0.5"
    elif rest[0] in "\\{$":
        mend = "write it as for a calculator, and keep LaTeX for the text"
    elif rest[0] == "=":
        mend = "write only the right-hand side"
    elif rest[0] == "'":
        mend = "write a derivative as diff(f, x), and a transpose as W.T"
    return f"cannot read the formula at {rest[:20]!r}; {mend}"


def _number(text: str) -> Formula:
    if float(text) > MAX_NUMBER:
        raise ValueError(f"{text[:20]} is too large; use numbers up to {MAX_NUMBER:g}")
    return f.Number(float(text))


def _applied(name: str, *arguments: Formula) -> Formula:
    return f.Call(arguments, _OTHER_NAMES.get(name.lower(), name.lower()))


class _Branches(Arithmetic):
    def __init__(self) -> None:
        super().__init__()
        self.number = lambda p: _number(p[0])
        self.name = lambda p: f.Symbol(str(p[0]))
        self.raised = lambda p: f.RealPower(tuple(p))
        self.apply = lambda p: _applied(*p)
        self.matmul = lambda p: f.call("matmul", *p)
        self.transpose = lambda p: f.call("transpose", *p)
        self.entry = lambda p: f.call("entry", *p)
        self.array = lambda p: f.Vector(tuple(p))


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, start="sum", parser="lalr", transformer=_Branches())

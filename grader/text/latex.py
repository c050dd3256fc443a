"""An instructor's LaTeX as a tree of MathML, from which both pages and papers are set.

The converter passes on whatever it is given, and knows less than lecturers type. So LaTeX is put
into its terms first, and the tree is then rebuilt from known elements and attributes alone.
"""

import html
import re
import unicodedata
from functools import lru_cache
from itertools import accumulate
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol

LONGEST, DEEPEST = 5000, 40  # characters of a formula, and parts within its parts
TOKENS = ("mi", "mn", "mo", "mtext")

_BRACED = r"\s*\{((?:\\.|[^{}\\]|\{[^{}]*\})*)\}"
# What MathJax, in a quiz or a notebook, would not take or would take for a comment.
_PORTABLE = [
    (r"\\bm(?![a-zA-Z])", r"\\boldsymbol"),
    (r"\\math(?:bbm|ds)(?![a-zA-Z])", r"\\mathbb"),
    (r"\\arg(max|min)(?![a-zA-Z])", r"\\operatorname*{arg\\,\1}"),
    (r"\\coloneqq(?![a-zA-Z])", "≔"),
    (r"\\label\{[^{}]*\}|\\(?:begin|end)\{(?:equation\*?|displaymath)\}", ""),
    (r"(\\(?:begin|end))\{dcases\}", r"\1{cases}"),
    (r"(?<!\\)([%#])", r"\\\1"),
]
_FENCES = {"p": "()", "b": "[]", "B": (r"\{", r"\}"), "v": "||", "V": (r"\|", r"\|")}
_FOR_THE_CONVERTER = [
    (r"(\\(?:begin|end))\{(?:aligned|align|split)\}", r"\1{align*}"),
    (r"(\\(?:begin|end))\{(?:gathered|gather\*?)\}", r"\1{matrix}"),
    (r"\\\\\[[\d.]+\w\w\]", r"\\\\"),
    (r"(\\math[a-z]+)\{", r"\1 {"),  # or a single letter would lose its font
    (r"\\(arg|deg|hom)(?![a-zA-Z])", r"\\operatorname{\1}"),
    (r"\\sim(?![a-zA-Z])", "∼"),
    (r"\\not *=", "≠"),
    (r"\\(?:nonumber|notag|hfill)(?![a-zA-Z])", ""),
    (":=", "≔"),
    (r"(?=\\tag\b)", r"\\qquad"),
    (r"(\d)\{,\}(?=\d)", r"\1\\text{,}"),
]
_NOT_MATHS = (
    r"\\(?:href|url|class|style|cssId|data|require|unicode|input|include\w*|html\w*"
    r"|[gex]?def|let|(?:re)?new(?:command|environment)|DeclareMathOperator)(?![a-zA-Z])"
)
_CHILDREN = dict.fromkeys(["mfrac", "mroot", "msub", "msup", "munder", "mover"], 2)
_CHILDREN |= {"msubsup": 3, "munderover": 3}
_OTHERS = ("msqrt", "mtable", "mtr", "mtd", "mspace", "mphantom", "menclose")
_LENGTH = r"\d\d?(?:\.\d+)?(?:em|pt|mm|cm)"
_KEPT = {
    "mathvariant": "[a-z-]+",
    "mathcolor": "[a-zA-Z]+",
    "notation": "[a-z ]+",
    "columnalign": "left|right",
    "linethickness": "0",
    "scriptlevel": "[0-2]",
    "width": _LENGTH,
    "minsize": _LENGTH,
    "maxsize": _LENGTH,
    **dict.fromkeys(["columnlines", "rowlines"], "[a-z ]+"),
    **dict.fromkeys(["displaystyle", "stretchy", "movablelimits"], "true|false"),
}
_WITH_LIMITS = {"max", "min", "lim", "sup", "inf", "∑", "∏", "⋃", "⋂"}
_LIKE_LETTERS = '∂∇∞⊤⊺∅∀∃…⋯⋮⋱′″‴%#$&_"/.'


def portable(latex: str) -> str:
    """The same formula, as MathJax takes it."""
    for pattern, replacement in _PORTABLE:
        latex = re.sub(pattern, replacement, latex)
    if not re.search(r"\\begin|\\substack", latex) and r"\\" in latex:
        lines = "aligned" if re.search(r"(?<!\\)&", latex) else "gathered"
        return rf"\begin{{{lines}}}{latex}\end{{{lines}}}"
    return latex.strip()


def with_signs(latex: str) -> str:
    """With each command that stands for one character, such as \\delta, written as that."""

    def sign(command: re.Match[str]) -> str:
        code = convert_symbol(command[0])
        return chr(int(code, 16)) if code else command[0]

    return re.sub(r"\\[a-zA-Z]+(?![a-zA-Z{])", sign, latex)


@lru_cache(maxsize=2**10)
def mathml_tree(latex: str, display: bool = False) -> Element:
    """An `mrow`, which is not to be changed. ValueError says why the LaTeX cannot be set."""
    if len(latex) > LONGEST:
        raise ValueError(f"it is longer than {LONGEST:,} characters; split it")
    braces = re.findall("[{}]", re.sub(r"\\.", "", latex))
    depths = list(accumulate((1 if brace == "{" else -1 for brace in braces), initial=0))
    if depths[-1] or min(depths) < 0:
        raise ValueError("its braces { } do not pair up")
    if command := re.search(_NOT_MATHS, latex):
        raise ValueError(f"{command[0]} is not taken here; write the formula itself")
    prepared = _prepared(latex)
    try:
        converted = convert_to_element(prepared, display="block" if display else "inline")
    except Exception as error:  # it has a class for each fault, and lets others escape too
        raise ValueError(_fault(error)) from None
    return _rebuilt(converted[0], display, 0)


def _fault(error: Exception) -> str:
    return {
        "ExtraLeftOrMissingRightError": r"its \left and \right do not pair up",
        "MissingEndError": r"a \begin has no \end",
        "DoubleSubscriptsError": "it has two subscripts in a row; group them with { }",
        "DoubleSuperscriptsError": "it has two superscripts in a row; group them with { }",
        "RecursionError": "it is nested too deeply",
    }.get(type(error).__name__, "a command, a ^ or a _ lacks what should follow it")


def _prepared(latex: str) -> str:
    latex = portable(latex)
    for pattern, replacement in _FOR_THE_CONVERTER:
        latex = re.sub(pattern, replacement, latex)
    for letter, (left, right) in _FENCES.items():
        latex = latex.replace(rf"\begin{{{letter}matrix}}", rf"\left{left}\begin{{matrix}}")
        latex = latex.replace(rf"\end{{{letter}matrix}}", rf"\end{{matrix}}\right{right}")
    latex = re.sub(rf"\\(text(?:bf|it|rm|sf|tt|normal)?|mbox){_BRACED}", _text, latex)
    latex = re.sub(rf"\\operatorname(\*?){_BRACED}", _operator, latex)
    for name in re.findall(r"\\begin\s*\{([^{}]*)\}", latex):
        if name not in ("align*", "matrix", "smallmatrix", "array", "cases"):
            raise ValueError(f"the environment {name} is not known; try aligned, cases or pmatrix")
    return latex


def _text(found: re.Match[str]) -> str:
    """Words, in a form that the converter cannot misread, and any formulas among them."""
    command = "text" if found[1] == "mbox" else found[1]
    pieces = re.split(r"(?<!\\)\$", found[2])
    for n in range(0, len(pieces), 2):
        pieces[n] = rf"\{command}{{{_encoded(pieces[n])}}}" if pieces[n] else ""
    return f"{{{' '.join(pieces)}}}"


def _operator(found: re.Match[str]) -> str:
    return rf"\class{{{'limits' if found[1] else 'name'}}}\text{{{_encoded(found[2])}}}"


def _encoded(words: str) -> str:
    words = re.sub(r"\\[ ,;:]|~|\s+", "\xa0", words)
    words = re.sub(r"\\([_%#$&{}])|[{}]", r"\1", words)
    return "".join(f"&#{ord(letter)};" for letter in words)


def _rebuilt(element: Element, display: bool, depth: int) -> Element:
    if depth > DEEPEST:
        raise ValueError("it is nested too deeply")
    if "linebreak" in element.attrib:
        raise ValueError(r"\\ belongs in an environment such as aligned")
    kept = {
        name: value
        for name, value in element.attrib.items()
        if name in _KEPT and re.fullmatch(_KEPT[name], value)
    }
    if element.tag in TOKENS and not len(element):  # \mathop and its like hold other tokens
        return _token(element, kept)
    tag = element.tag if element.tag in (*_CHILDREN, *_OTHERS) else "mrow"
    children = [_rebuilt(child, display, depth + 1) for child in element]
    if len(children) != _CHILDREN.get(tag, len(children)):
        raise ValueError("a command, a ^ or a _ lacks what should follow it")
    if display and tag in ("msub", "msubsup") and children[0].get("movablelimits"):
        tag = "munder" if tag == "msub" else "munderover"
    rebuilt = Element(tag, kept)
    rebuilt.extend(children)
    return rebuilt


def _token(element: Element, kept: dict[str, str]) -> Element:
    """A letter, number, sign or word. The converter takes many signs for letters."""
    tag, text = element.tag, element.text or ""
    if text == "&":
        raise ValueError(r"& belongs in an environment such as aligned; write \& for the sign")
    if text == "&#x029F8;":
        raise ValueError(r"\not cannot strike out this sign; use one such as \neq or \notin")
    if text.startswith("\\"):
        if not (code := convert_symbol(text)):
            raise ValueError(f"the command {text} is not known")
        text = chr(int(code, 16))
    text = "".join(filter(_is_visible, html.unescape(text)))
    if "class" in element.attrib or (tag == "mi" and len(text) > 1 and text.isalpha()):
        tag = "mo"  # a function's name
    elif tag in ("mi", "mo") and len(text) == 1:
        tag = "mi" if text.isalnum() or text in _LIKE_LETTERS else "mo"
    if element.get("class") == "limits" or (tag == "mo" and text in _WITH_LIMITS):
        kept["movablelimits"] = "true"
    token = Element(tag, kept)
    token.text = text.replace("*", "∗") if tag == "mo" else text
    return token


def _is_visible(letter: str) -> bool:
    return unicodedata.category(letter)[0] != "C"

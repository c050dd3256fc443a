"""An instructor's LaTeX as Typst. Each character is written as an escape, so none can be code."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from backprop_kit.grader.render.typst_script import quoted
from backprop_kit.grader.text.latex import TOKENS, mathml_tree

_FONTS = {
    "normal": "upright({})",
    "italic": "italic({})",
    "bold": "bold(upright({}))",
    "bold-italic": "bold({})",
    "double-struck": "bb({})",
    "script": "cal({})",
    "fraktur": "frak({})",
    "sans-serif": "sans(upright({}))",
    "monospace": "mono({})",
}
_ABOVE = {"^": "hat", "~": "tilde", "¯": "macron", "→": "arrow", "˙": "dot", "¨": "dot.double"}
_ABOVE |= {"ˇ": "caron", "˘": "breve", "―": "overline", "⏞": "overbrace"}
_BELOW = {"―": "underline", "⏟": "underbrace"}
_PLACES = {"msub": ["br"], "msup": ["tr"], "msubsup": ["br", "tr"]}
_PLACES |= {"munder": ["b"], "mover": ["t"], "munderover": ["b", "t"]}


def maths_typst(latex: str, display: bool) -> str:
    """What stands between the dollar signs. ValueError if the LaTeX cannot be set."""
    return _typst(mathml_tree(latex, display))


def _row(elements: Iterable[Element]) -> str:
    return "".join(map(_typst, elements)) or '""'


def _typst(element: Element) -> str:
    if element.tag in TOKENS:
        return _token(element)
    if element.tag in _PLACES:
        return _scripts(element)
    match element.tag:
        case "mspace":
            return f"#h({element.get('width', '0em')});"
        case "mfrac" if element.get("linethickness"):
            return f"vec(delim: #none, {_typst(element[0])}, {_typst(element[1])})"
        case "mfrac":
            return f"frac({_typst(element[0])}, {_typst(element[1])})"
        case "mroot":
            return f"root({_typst(element[1])}, {_typst(element[0])})"
        case "mtable":
            return _table(element)
    inside = _row(element)
    match element.tag:
        case "msqrt":
            return f"sqrt({inside})"
        case "mphantom":
            return f"#hide(${inside}$);"
        case "menclose" if element.get("notation") == "box":
            return f"#box(stroke: 0.4pt, inset: (x: 2pt), outset: (y: 3pt), ${inside}$);"
        case "menclose":
            return f"cancel({inside})"
    if len(element) and element[0].get("stretchy") == "true" and not element[0].get("minsize"):
        return f"lr({inside})"
    if style := element.get("displaystyle"):
        return f"{'display' if style == 'true' else 'inline'}({inside})"
    return inside


def _token(token: Element) -> str:
    text = token.text or ""
    if token.tag == "mo" and text[:1].isalpha():
        return f"op({quoted(text)})"
    if token.tag in ("mtext", "mn") or not text:
        written = quoted(text)
    else:
        written = "".join(f"\\u{{{ord(letter):x}}}" for letter in text)
    if token.tag == "mi" and not text.isalnum():
        written = f'class("normal", {written})'
    if size := token.get("minsize"):
        return f"stretch({written}, size: #{size})"
    return _FONTS.get(token.get("mathvariant", ""), "{}").format(written)


def _scripts(element: Element) -> str:
    base, *scripts = map(_typst, element)
    accents = {"mover": _ABOVE, "munder": _BELOW}.get(element.tag, {})
    if element[1].tag == "mo" and (accent := accents.get(element[1].text or "")):
        return f"{accent}({base})"
    places = _PLACES[element.tag]
    if places[-1] == "tr" and (primes := {"′": 1, "″": 2}.get(element[-1].text or "")):
        scripts[-1] = f"primes(#{primes})"
    attached = ", ".join(map("{}: {}".format, places, scripts))
    return f"attach({base if places[0].endswith('r') else f'limits({base})'}, {attached})"


def _table(table: Element) -> str:
    if table.get("displaystyle"):  # equations, which are aligned at their signs
        rows = [" & ".join(f"display({_row(cell)})" for cell in row) for row in table]
        return f"mat(delim: #none, row-gap: #0.6em, {'; '.join(rows)})"
    rows = [", ".join(map(_row, row)) for row in table]
    columns = max(map(len, table), default=0)
    sides = {cell.get("columnalign", "center") for row in table for cell in row}
    rules = (
        f"hline: {_rules(table.get('rowlines', ''), len(rows))}, "
        f"vline: {_rules(table.get('columnlines', ''), columns)}"
    )
    align = sides.pop() if len(sides) == 1 else "center"
    style = f"delim: #none, align: #{align}, column-gap: #0.9em, augment: #({rules})"
    return f"mat({style}, {'; '.join(rows)})"


def _rules(lines: str, count: int) -> str:
    places = (n for n, line in enumerate(lines.split()[: count - 1], 1) if line == "solid")
    return f"({''.join(f'{n}, ' for n in places)})"

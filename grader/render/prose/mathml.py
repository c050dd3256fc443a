"""An instructor's LaTeX as the MathML that browsers draw. What they lack, kit.css makes up for."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from xml.etree.ElementTree import Element

from markupsafe import escape

from backprop_kit.grader.text.latex import TOKENS, mathml_tree

_ALPHABETS = {"double-struck": "DOUBLE-STRUCK", "script": "SCRIPT", "fraktur": "FRAKTUR"}
_ACCENTS = dict(zip("^~¯˙¨ˇ˘", "ˆ˜ˉ˙¨ˇ˘", strict=True))  # as a text font has them
_BREAKS = set("=≈≔←→⇒≤≥+−")
_PASSED_ON = ["displaystyle", "scriptlevel", "linethickness", "mathcolor", "width"]
_PASSED_ON += ["minsize", "maxsize", "movablelimits"]


@lru_cache(maxsize=2**10)
def maths_html(latex: str, display: bool) -> str:
    """In pieces between which a line may break, since no browser breaks one formula."""
    style = ' displaystyle="true"' if display else ""
    pieces = _pieces(mathml_tree(latex, display))
    html = "<wbr>".join(f'<math class="own"{style}>{piece}</math>' for piece in pieces)
    return f'<span class="display" tabindex="0">{html}</span>' if display else html


def _pieces(row: Element) -> Iterator[str]:
    piece = ""
    for element, html in zip(row, _each(row), strict=True):
        if piece and element.text in _BREAKS and 'form="infix"' in html:
            yield piece
            piece = ""
        piece += html
        if element.get("width") in ("1em", "2em"):
            yield piece
            piece = ""
    yield piece


def _each(row: Iterable[Element]) -> Iterator[str]:
    """A sign stands between two things if one comes before it, wherever the line is broken."""
    after_operand = False
    for element in row:
        if element.tag in TOKENS:
            yield _token(element, after_operand)
        else:
            yield _html(element)
        if element.tag != "mspace":
            after_operand = element.tag != "mo" or (element.text or ")") in ")]}|‖⟩⌋⌉!"


def _html(element: Element) -> str:
    tag, attributes = element.tag, _passed_on(element)
    children = list(_each(element))
    if tag.startswith(("msu", "mover", "munder", "mroot", "mfrac")):
        # Firefox does not shrink a script that has a font of its own, as each token here has.
        start = 0 if tag == "mfrac" else 1
        children[start:] = [f"<mrow>{child}</mrow>" for child in children[start:]]
    sign = element[-1].text if tag in ("mover", "munder", "msup", "msubsup") else ""
    if sign == "―":
        tag, children, attributes["class"] = "mrow", children[:1], f"{tag[1:]}line"
    elif sign in ("⏞", "⏟"):
        children[-1] = f"<mo>{sign}</mo>"
    elif tag == "mover" and sign in _ACCENTS:
        children[-1] = f'<mtext class="accent">{_ACCENTS[sign]}</mtext>'
        attributes["accent"] = "true"
    elif tag in ("msup", "msubsup") and sign in ("′", "″"):  # which a text font raises itself
        tag = "msub" if tag == "msubsup" else "mrow"
        children[0] = f'<mrow>{children[0]}<mtext class="prime">{sign}</mtext></mrow>'
        children.pop()
    elif tag == "menclose":
        tag, attributes["class"] = "mrow", "boxed" if element.get("notation") == "box" else "struck"
    elif tag == "mtable":
        attributes["class"] = "aligned" if element.get("displaystyle") else ""
        children = list(_ruled(element))
    return _tagged(tag, attributes, "".join(children))


def _ruled(table: Element) -> Iterator[str]:
    """An array's rows, with its rules on the cells that they follow."""
    across, down = (table.get(lines, "").split() for lines in ("rowlines", "columnlines"))
    for r, row in enumerate(table):
        cells = []
        for c, cell in enumerate(row):
            classes = [cell.get("columnalign", "")]
            classes += ["rule-below"] if across[r : r + 1] == ["solid"] else []
            classes += ["rule-after"] if down[c : c + 1] == ["solid"] else []
            cells.append(_tagged("mtd", {"class": " ".join(classes)}, "".join(_each(cell))))
        yield _tagged("mtr", {}, "".join(cells))


def _token(token: Element, after_operand: bool) -> str:
    text, font, attributes = token.text or "", token.get("mathvariant", ""), _passed_on(token)
    if font in _ALPHABETS:
        text = "".join(_in_alphabet(letter, _ALPHABETS[font]) for letter in text)
    elif font not in ("", "normal"):
        attributes["class"] = font
    is_slanted = "italic" in font or (not font and text.isalpha() and not "Α" <= text <= "Ω")
    if token.tag == "mi" and not is_slanted:
        attributes["mathvariant"] = "normal"
    if token.tag == "mo" and text[:1].isalpha():
        attributes |= {"lspace": "0.17em" if after_operand else "0", "rspace": "0.12em"}
        attributes["class"] = "word"
    elif token.tag == "mo":
        grows = token.get("stretchy") == "true" or "minsize" in attributes
        attributes["stretchy"] = str(grows).lower()
        if text in _BREAKS:
            attributes["form"] = "infix" if after_operand or text not in "+−" else "prefix"
        elif text in "|‖" or grows:
            attributes |= {"lspace": "0", "rspace": "0"}
    return _tagged(token.tag, attributes, str(escape(text)))


def _in_alphabet(letter: str, alphabet: str) -> str:
    """Such as ℝ for R. The oldest of these letters have shorter names."""
    name = unicodedata.name(letter, "").replace("LATIN ", "").replace("LETTER ", "")
    for full in f"MATHEMATICAL {alphabet} {name}", f"{alphabet} {name}":
        with suppress(KeyError):
            return unicodedata.lookup(full)
    return letter


def _passed_on(element: Element) -> dict[str, str]:
    return {name: value for name, value in element.items() if name in _PASSED_ON}


def _tagged(tag: str, attributes: dict[str, str], inside: str) -> str:
    written = "".join(f' {name}="{value}"' for name, value in attributes.items() if value)
    return f"<{tag}{written}>{inside}</{tag}>"

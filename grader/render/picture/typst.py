"""A picture as Typst, which sets the labels itself: inside SVG they take it far longer."""

import cmath
import math
import re
from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring

from backprop_kit.grader.render.environment import legal
from backprop_kit.grader.render.picture import Picture
from backprop_kit.grader.render.typst_script import quoted

_PIXEL, _WIDEST, _TALLEST = 0.52, 498.9, 425.2  # in points
_TEXT = re.compile(r"<text\b.*?</text>", re.DOTALL)
_TURNED = re.compile(r"translate\((\S+) (\S+)\) rotate\((\S+)\)")
# A label is placed from the picture's side, which lies at this share of its width.
_ANCHORS = {"start": ("left", 0), "middle": ("center", 0.5), "end": ("right", 1)}


def picture_typst(picture: Picture) -> str:
    """The first arguments of `picture` in style.typ. No label may stand in a group that moves."""
    pixel = min(_PIXEL, _WIDEST / picture.width, _TALLEST / picture.height)
    opening = picture.svg[: picture.svg.index(">") + 1]
    labels = "".join(_label(opening, text, pixel) for text in _TEXT.findall(picture.svg))
    size = f"{picture.width * pixel:.2f}pt, {picture.height * pixel:.2f}pt"
    return f"{quoted(_TEXT.sub('', picture.svg))}, {size}, {quoted(picture.alt)}, ({labels})"


@lru_cache(maxsize=2**11)
def _label(opening: str, written: str, pixel: float) -> str:
    root = fromstring(legal(f"{opening}{written}</svg>"))
    if not (words := _words(root[0], pixel)):
        return ""
    style = {"text-anchor": "start", "x": "0", "y": "0"} | root.attrib | root[0].attrib
    left, top, width, height = map(float, style["viewBox"].split())
    turned = _TURNED.fullmatch(style.get("transform", ""))
    x, y, angle = map(float, turned.groups()) if turned else (0, 0, 0)
    offset = complex(float(style["x"]), float(style["y"])) * cmath.rect(1, math.radians(angle))
    side, share = _ANCHORS[style["text-anchor"]]
    dx, dy = x + offset.real - left - share * width, y + offset.imag - top - height
    lengths = ", ".join(f"{n * pixel:.2f}pt" for n in (dx, dy, float(style["font-size"])))
    has_halo = str("stroke" in style).lower()
    return f'label-at({side}, {angle}deg, {lengths}, "{style["fill"]}", {has_halo}, {words}), '


def _words(text: Element, pixel: float) -> str:
    """With its letters and indices as `SvgText` writes them."""
    pieces = [text.text and quoted(text.text)]
    for span in text:
        if span.get("font-style"):
            pieces.append(f'text(style: "italic", {quoted(span.text or "")})')
        elif span.get("font-size"):
            size, drop = (f"{float(span.attrib[key]) * pixel:.2f}pt" for key in ("font-size", "dy"))
            pieces.append(f"text({size}, baseline: {drop}, {quoted(span.text or '')})")
        elif not span.get("dy"):
            pieces.append(_words(span, pixel))
        pieces.append(span.tail and quoted(span.tail))
    return " + ".join(filter(None, pieces))

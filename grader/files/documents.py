"""The text in Word, RTF and HTML documents: a line for each paragraph or row of a table.

Cells are set apart by tabs, and raised or lowered letters are written as in LaTeX.
"""

import html
import io
import re
import zipfile
from typing import TYPE_CHECKING, NamedTuple

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.archives import BROKEN, inflate
from backprop_kit.grader.files.decoding import MAX_TEXT_BYTES, decode

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

RTF_START = b"{\\rtf"
TOO_LONG = f"more than {MAX_TEXT_BYTES // 10**6} MB without its pictures; save it as plain text"
# Word's elements that stand for one character. A `sym` is a letter that depends on its font.
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "sym": "\ufffd"}
_AROUND = {"sub": "_{%s}", "subscript": "_{%s}", "sup": "^{%s}", "superscript": "^{%s}"}
_AROUND |= {"num": "\\frac{%s}", "den": "{%s}", "d": "(%s)", "rad": "√(%s)", "p": "%s\n"}
_HTML = [
    (r"<(s|del|strike|style|script|head)\b[^<>]*>[^<]*</\1>|(?<=>)\s+(?=</?t[dhr]\b)", ""),
    (r"(?:</p>\s*)?</t[dh]>", "\t"),
    (r"<(?:br|/p|/div|/li|/tr|/h\d)\b[^<>]*>", "\n"),
    (r"<sub\b[^<>]*>", "_{"),
    (r"<sup\b[^<>]*>", "^{"),
    (r"</su[bp]>", "}"),
    (r"<[^<>]*>", ""),
]


class Document(NamedTuple):
    text: str
    has_picture: bool = False


def read_docx(data: bytes, where: str) -> Document:
    """python-docx is not used: it unpacks every part without a limit, and leaves equations out."""
    from xml.etree import ElementTree

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = {part.filename: part for part in archive.infolist()}
            body = parts.get("word/document.xml") or parts["word/document2.xml"]
            if body.file_size > MAX_TEXT_BYTES:
                raise KitError(f"{where}: {TOO_LONG}")
            xml = inflate(archive, body).decode()
        if "<!DOCTYPE" in xml:  # its entities could multiply the text, and Word writes none
            raise ValueError("it declares entities")
        text = _word_text(ElementTree.fromstring(xml))
    except (*BROKEN, KeyError, ElementTree.ParseError) as error:
        raise KitError(f"{where}: the document can't be read ({error}); save it again") from None
    has_picture = any(re.search("(?:media|embeddings|ink)/.", name) for name in parts)
    return Document(re.sub(r"([_^])(?:\{[^{}]*\}\1)+\{[^{}]*\}", _one_run, text), has_picture)


def read_rtf(data: bytes, where: str) -> Document:
    from striprtf.striprtf import rtf_to_text

    source = re.sub(rb"(?<![0-9a-f])[0-9a-f]{60}[0-9a-f\r\n]*+", b"", data)  # pictures, in hex
    if len(source) > MAX_TEXT_BYTES:
        raise KitError(f"{where}: {TOO_LONG}")
    try:
        text = rtf_to_text(source.decode("latin-1"), errors="replace")  # type: ignore[no-untyped-call]
    except (ValueError, LookupError, OverflowError) as error:
        raise KitError(f"{where}: the document can't be read ({error}); save it again") from None
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = re.sub(r"(?m)^.*\|$", lambda row: row[0].replace("|", "\t"), text)  # a table's row
    return Document(text, bool(re.search(rb"\\(?:pict|object|NeXTGraphic)\b", data)))


def read_html(data: bytes, where: str, language: str) -> Document:
    text = source = decode(data, where, language)
    for pattern, replacement in _HTML:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    return Document(html.unescape(text), "<img" in source.lower())


def _word_text(element: "Element") -> str:
    tag = _local(element.tag)
    if tag == "t":
        return element.text or ""
    if tag.endswith("Pr") or tag in ("Fallback", "moveFrom"):  # settings, and second copies
        return ""
    inner = [_word_text(child) for child in element]
    if tag == "tr":
        cells = [
            text for child, text in zip(element, inner, strict=True) if _local(child.tag) == "tc"
        ]
        if len(cells) == 1 or any(re.search("=.*\n.*=", cell) for cell in cells):
            return "".join(cells)  # a frame round paragraphs
        return "\t".join(" ".join(cell.split()) for cell in cells) + "\n"
    if tag == "r":
        style = {_local(s.tag): next(iter(s.attrib.values()), "1") for s in element.iterfind("*/*")}
        if {style.get("strike"), style.get("dstrike")} & {"1", "true", "on"}:
            return ""
        tag = style.get("vertAlign", "")
    return _CHARACTERS.get(tag) or _AROUND.get(tag, "%s") % "".join(inner)


def _one_run(runs: re.Match[str]) -> str:
    """Word breaks text into runs anywhere, also within an index."""
    return runs[0].replace("}" + runs[1] + "{", "")


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]

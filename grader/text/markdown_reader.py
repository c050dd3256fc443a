"""Reading an instructor's Markdown: CommonMark with tables and LaTeX, in which HTML stays text.

Formulas are set aside before the Markdown is read, so that nothing in them is taken for a list,
a table or emphasis. So are the stars of a product such as 2*w*x.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from textwrap import dedent
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from msgspec import Struct

_ANY = r"(?:(?!\n[ \t]*\n)[\s\S])"  # within one paragraph
_INSIDE = rf"(?>(?:\\text\w*\{{[^{{}}]*\}}|\\.|(?![$`\\]){_ANY})+)"  # between single dollar signs
_PRICE = r"\d[^$\\]*?(?:\s(?:[^\W\d_]{3}|or\b|to\b)|[(\[]\$)"  # words follow, or a formula opens
# A price, as in "$5 and $6" or "5 $ or 6 $", fits neither `tight` nor `loose`.
PIECES = re.compile(
    rf"""
      ^[ \t>]*(?P<fence>`{{3,}}|~{{3,}})[^`\n]*\n[\s\S]*?(?:^[ \t>]*(?P=fence)|\Z)
    | (?P<ticks>`++)(?:{_ANY}+?(?<!`)(?P=ticks)(?!`))?
    | <(?:https?://|mailto:)[^\s<>]*>
    | (?:\]\(|^\[[^\]\n]+\]:)[ ]*(?P<address><[^<>\n]*>|[^\s()$][^\s()]*)
    | \$\$(?P<display>{_ANY}+?)\$\$
    | \\\[(?P<bracketed>{_ANY}+?)\\\]
    | (?P<environment>\\begin\{{(?P<name>[a-zA-Z]+\*?)\}}{_ANY}+?\\end\{{(?P=name)\}})
    | \\\((?P<inline>{_ANY}+?)\\\)
    | (?<!\d)\$(?!\s|{_PRICE})(?P<tight>{_INSIDE})(?<!\s)\$(?!\d)
    | (?!(?<=\d)\$\W\s|(?:(?<=\d)|(?<=\d\s))\$\s)\$(?!\d)(?=[^$]*[\\^_=]|\s*\w\s*\$)
        (?P<loose>{_INSIDE})\$(?![^\W\d])
    | \\.
    | (?P<stars>(?<=[\w)\]}}'′])\*+(?=[\w(\[{{]|[-−.]\d))
    | (?P<sign>\$|<(?=[a-zA-Z/!?]))
    """,
    re.VERBOSE | re.MULTILINE,
)
_MATHS = dict.fromkeys(["display", "bracketed", "environment"], "display")
_MATHS |= dict.fromkeys(["inline", "tight", "loose"], "maths")
_SET_ASIDE = re.compile("\ue000(\\d+)\ue001")
# The web, a place on the page, or a file with its ending. So a[l](1-a) is no link.
_ADDRESS = re.compile(r"(?i)(?:https?://|mailto:|data:image/|#).*|[^:]*\.[a-z]\w{1,4}(?:#.*)?")


class TextNode(Struct, frozen=True):
    """Its tag is HTML's, or "text", "maths" or "display", or "" for a mere sequence."""

    tag: str
    children: tuple["TextNode", ...] = ()
    text: str = ""  # words, code or LaTeX; a link's address, an image's name, or a list's start

    def walk(self) -> Iterator["TextNode"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def words(self) -> str:
        return "".join(child.words for child in self.children) if self.children else self.text


def is_address(text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text))


def formula_in(piece: re.Match[str]) -> TextNode | None:
    tag = _MATHS.get(piece.lastgroup or "")
    return TextNode(tag, text=piece[piece.lastgroup or 0]) if tag else None


def image_name(address: str) -> str:
    return unquote(address.strip("<>")).replace("\\", "/")


@cache
def parser() -> MarkdownIt:
    reader = MarkdownIt("js-default")
    reader.validateLink = is_address  # type: ignore[method-assign,assignment]
    return reader


def tidied(source: str) -> str:
    """Without the margin that a TOML string may have, and the marks that this module uses."""
    return dedent(re.sub("[\ue000\ue001]", "", source.replace("\r\n", "\n"))).strip("\n")


@lru_cache(maxsize=2**10)
def read_markdown(source: str, in_a_line: bool = False) -> TextNode:
    """`in_a_line`, the first paragraph runs on, and a single line is nothing but that."""
    aside: list[re.Match[str]] = []

    def set_aside(piece: re.Match[str]) -> str:
        if not (formula_in(piece) or piece["stars"]):
            return piece[0]
        aside.append(piece)
        return f"\ue000{len(aside) - 1}\ue001"

    text = PIECES.sub(set_aside, tidied(source))
    is_one_line = in_a_line and "\n" not in text
    tokens = parser().parseInline(text) if is_one_line else parser().parse(text)
    first, *rest = _node(SyntaxTreeNode(tokens), aside).children or [TextNode("")]
    if in_a_line and first.tag == "p":
        first = TextNode("", first.children)
    return TextNode("", (first, *rest))


def _node(node: SyntaxTreeNode, aside: list[re.Match[str]]) -> TextNode:
    children = tuple(_node(child, aside) for child in node.children)
    match node.type:
        case "root" | "inline":
            return TextNode("", children)
        case "text" | "text_special":
            return TextNode("", tuple(_with_formulas(node.content, aside)))
        case "softbreak":
            return TextNode("text", text=" ")
        case "code_inline" | "fence" | "code_block":
            code = _SET_ASIDE.sub(lambda found: aside[int(found[1])][0], node.content)
            return TextNode("code" if node.type == "code_inline" else "pre", text=code.rstrip("\n"))
        case "link":
            return TextNode("a", children, str(node.attrs["href"]))
        case "image":
            return TextNode("img", children, image_name(str(node.attrs["src"])))
        case "ordered_list":
            return TextNode("ol", children, str(node.attrs.get("start", 1)))
    return TextNode("" if node.hidden else node.tag, children)


def _with_formulas(text: str, aside: list[re.Match[str]]) -> Iterator[TextNode]:
    for n, run in enumerate(_SET_ASIDE.split(text)):
        if n % 2 and int(run) < len(aside):
            piece = aside[int(run)]
            yield formula_in(piece) or TextNode("text", text=piece[0])
        elif run:
            yield TextNode("text", text=run)

"""An instructor's Markdown as HTML, and a handout's blocks as Markdown."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from backprop_kit.grader.text.blocks import (
    Block,
    Bullets,
    Formulas,
    Heading,
    Listing,
    Markdown,
    Paragraph,
    Table,
)
from backprop_kit.grader.text.translation import Inline, Locale

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


def parser() -> "MarkdownIt":
    """CommonMark with tables, in which raw HTML stays text."""
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default")


def markdown_html(source: str) -> str:
    """Headings start at the second level, since a page has its own title."""
    reader = parser()
    tokens = reader.parse(source)
    for token in tokens:
        if token.tag == "h1":
            token.tag = "h2"
    return str(reader.renderer.render(tokens, reader.options, {}))


def markdown(title: Inline, blocks: Sequence[Block], locale: Locale) -> str:
    parts = [f"# {locale.text(title)}"]
    for block in blocks:
        match block:
            case Heading(text):
                parts.append(f"## {locale.text(text)}")
            case Paragraph(text):
                parts.append(locale.text(text))
            case Bullets(items, heading):
                parts += [f"**{locale.text(heading)}**"] if heading else []
                parts.append("\n".join(f"- {locale.text(item)}" for item in items))
            case Formulas(lines):
                parts.append("\n".join(["```text", *map(locale.text, lines), "```"]))
            case Table(head, rows):
                cells = ([locale.text(cast(Inline, cell)) for cell in row] for row in rows)
                table = [map(locale.text, head), ["---"] * len(head), *cells]
                parts.append("\n".join(f"| {' | '.join(row)} |" for row in table))
            case Markdown(source):
                parts.append(source.strip())
            case Listing(text):
                parts.append(f"```text\n{text}\n```")
    return "\n\n".join(parts)

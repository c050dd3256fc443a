"""Blocks as the Markdown of a notebook's cell."""

import re
from collections.abc import Mapping, Sequence
from typing import cast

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

# MathJax pairs dollar signs within one run of text, whatever stands between them.
_AS_TEXT = {"$": "<span>&#36;</span>", "<": "&lt;", "(": "&#40;", ":": "&#58;"}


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
            case Markdown(source, images):
                parts.append(for_a_notebook(source, images))
            case Listing(text):
                parts.append(f"```text\n{text}\n```")
    return "\n\n".join(parts)


def for_a_notebook(source: str, images: Mapping[str, str]) -> str:
    """An instructor's text with its images in it, in a form that Jupyter reads as the kit does."""
    from backprop_kit.grader.text import latex
    from backprop_kit.grader.text import markdown_reader as reader

    source = reader.tidied(source)
    blocks = reader.parser().parse(source)
    code = {n for block in blocks if block.type == "code_block" for n in range(*block.map or (0,))}

    def rewritten(piece: re.Match[str]) -> str:
        if source.count("\n", 0, piece.start()) in code:
            return piece[0]
        if formula := reader.formula_in(piece):
            dollars = "$$" if formula.tag == "display" else "$"
            return dollars + " ".join(latex.portable(formula.text).split()) + dollars
        if address := piece["address"]:
            name = reader.image_name(address)
            if not reader.is_address(name):
                return "".join(_AS_TEXT.get(letter, letter) for letter in piece[0])
            return piece[0].removesuffix(address) + images.get(name, address)
        if piece["stars"]:
            return r"\*" * len(piece[0])
        return _AS_TEXT[piece[0][-1]] if piece["sign"] or piece[0] == r"\$" else piece[0]

    return reader.PIECES.sub(rewritten, source).strip()

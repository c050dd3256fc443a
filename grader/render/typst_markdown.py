"""An instructor's Markdown as a Typst value. Their text only ever stands in a string."""

from functools import lru_cache

from markdown_it.tree import SyntaxTreeNode

from backprop_kit.grader.render.typst_script import quoted
from backprop_kit.grader.text.markdown import parser

_WRAPPERS = {"strong": "strong", "em": "emph", "s": "strike", "heading": "section", "th": "strong"}


@lru_cache(maxsize=16)
def markdown_typst(source: str) -> str:
    return _value(SyntaxTreeNode(parser().parse(source)))


def _value(node: SyntaxTreeNode) -> str:
    parts = list(map(_value, node.children))
    body = f"{{{'; '.join(['[]', *parts])}}}"
    match node.type:
        case "text":
            return quoted(node.content)
        case "softbreak":
            return '" "'
        case "hardbreak":
            return "linebreak()"
        case "hr":
            return "line(length: 100%)"
        case "code_inline":
            return f"raw({quoted(node.content)})"
        case "fence" | "code_block":
            return f"listing({quoted(node.content.rstrip())})"
        case "paragraph" if not node.hidden:
            return f"par({body})"
        case "blockquote":
            return f"quote(block: true, {body})"
        case "link":
            address = quoted(f" ({node.attrs['href']})")
            return f"{{{body}; {address}}}"
        case "bullet_list":
            return f"list({', '.join(parts)})"
        case "ordered_list":
            return f"enum(start: {int(node.attrs.get('start', 1))}, {', '.join(parts)})"
        case "table":
            rows = [row.children for section in node.children for row in section.children]
            cells = ", ".join(_value(cell) for row in rows for cell in row)
            return f"table(columns: {len(rows[0])}, {cells})"
    return f"{_WRAPPERS[node.type]}({body})" if node.type in _WRAPPERS else body

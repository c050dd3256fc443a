"""An instructor's Markdown as a Typst value. Their text only ever stands in a string."""

from collections.abc import Mapping

from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.files.images import Illustration, illustration
from backprop_kit.grader.render.prose.typst_maths import maths_typst
from backprop_kit.grader.render.typst_script import Typst, formula_typst, quoted
from backprop_kit.grader.text.markdown_reader import TextNode, read_markdown
from backprop_kit.grader.text.translation import Inline, Locale

_WRAPPERS = {"strong": "strong", "em": "emph", "s": "strike", "th": "strong"}
_WRAPPERS |= {f"h{level}": "section" for level in range(1, 7)}
_TALLEST = 420  # of an image, in a page's pixels


class TypstWithProse(Typst):
    def markdown(self, source: str, images: Mapping[str, str]) -> str:
        """What follows the first paragraph is boxed, since Typst drops a block from a line."""
        first, *rest = read_markdown(source, in_a_line=True).children
        if first.tag:
            first, rest = TextNode(""), [first, *rest]
        more = _value(TextNode("", tuple(rest)), images)
        return f"#{_value(first, images)};" + (f"#{_own_line(more)};" if rest else "")


def content(inline: Inline, locale: Locale) -> str:
    """A Typst value that shows the text, with any of an instructor's own words in it."""
    if isinstance(inline, Formula):
        return formula_typst(inline, locale)
    return (
        quoted(inline) if isinstance(inline, str) else f"[{locale.text(inline, TypstWithProse())}]"
    )


def markdown_typst(source: str, images: Mapping[str, str] = {}) -> str:
    return _value(read_markdown(source), images)


def _value(node: TextNode, images: Mapping[str, str]) -> str:
    parts = [_value(child, images) for child in node.children]
    body = f"{{{'; '.join(['[]', *parts])}}}"
    match node.tag:
        case "text":
            return quoted(node.text)
        case "maths" | "display":
            return _formula(node)
        case "br":
            return "linebreak()"
        case "hr":
            return "line(length: 100%)"
        case "code":
            return f"raw({quoted(node.text)})"
        case "pre":
            return f"listing({quoted(node.text)})"
        case "p":
            return f"par({body})"
        case "blockquote":
            return f"quote(block: true, {body})"
        case "a" if node.words != node.text:
            return f"{{{body}; {quoted(f' ({node.text})')}}}"
        case "img" if image := illustration(images.get(node.text, node.text)):
            return _image(image)
        case "ul":
            return f"list({', '.join(parts)})"
        case "ol":
            return f"enum(start: {int(node.text)}, {', '.join(parts)})"
        case "table":
            rows = [row.children for section in node.children for row in section.children]
            cells = ", ".join(_value(cell, images) for row in rows for cell in row)
            return f"table(columns: {len(rows[0])}, stroke: 0.4pt, {cells})"
    return f"{_WRAPPERS[node.tag]}({body})" if node.tag in _WRAPPERS else body


def _formula(node: TextNode) -> str:
    try:
        written = maths_typst(node.text, node.tag == "display")
    except ValueError:  # it is refused when a file is read, but an older key may have it
        return f"raw({quoted(node.text)})"
    if node.tag == "maths":
        return f"${written}$"
    fitted = (
        f"layout(room => {{ let it = box($display({written})$); "
        "let share = calc.min(1, room.width / calc.max(1pt, measure(it).width)); "
        "align(center, scale(share * 100%, reflow: true, it)) })"
    )
    return _own_line(fitted)


def _own_line(value: str) -> str:
    edges = 'top-edge: "bounds", bottom-edge: "bounds"'
    return f"box(width: 100%, inset: (y: 0.3em), text({edges}, {value}))"


def _image(image: Illustration) -> str:
    """Typst reads no base64, except within SVG."""
    size = f'width="{image.width}" height="{image.height}"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size}><image {size} href="{image.uri}"/></svg>'
    width = 0.75 * image.width * min(1, _TALLEST / image.height)
    shown = (
        f'image(bytes({quoted(svg)}), format: "svg", width: calc.min({width:.1f}pt, room.width))'
    )
    # Standing on its line, it would seem to belong to the question above.
    return f"box(baseline: 100% - 0.7em, layout(room => {shown}))"

"""An instructor's Markdown as HTML. Their text is always escaped."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from markupsafe import escape

from backprop_kit.grader.files.images import Illustration, illustration
from backprop_kit.grader.render.prose.mathml import maths_html
from backprop_kit.grader.text.markdown_reader import TextNode, read_markdown


class HtmlWriter(NamedTuple):
    """Writes for the kit's own pages, unless it is told how an LMS needs these three."""

    text: Callable[[str], str] = lambda text: str(escape(text))
    maths: Callable[[str, bool], str] = maths_html
    source: Callable[[Illustration], str] = lambda image: image.uri

    def write(self, source: str, images: Mapping[str, str], in_a_line: bool = False) -> str:
        return self._html(read_markdown(source, in_a_line), images)

    def _html(self, node: TextNode, images: Mapping[str, str]) -> str:
        inside = "".join(self._html(child, images) for child in node.children)
        match node.tag:
            case "":
                return inside
            case "text":
                return self.text(node.text)
            case "maths" | "display":
                try:
                    return self.maths(node.text, node.tag == "display")
                except ValueError:  # refused when a file is read, but an older key may have it
                    return f"<code>{self.text(node.text)}</code>"
            case "code" | "pre":
                return f"<{node.tag}>{self.text(node.text)}</{node.tag}>"
            case "br" | "hr":
                return f"<{node.tag}>"
            case "a":
                return f'<a href="{escape(node.text)}" target="_blank">{inside}</a>'
            case "img":
                return self._image(node, images) or inside
            case "ol" if node.text != "1":
                return f'<ol start="{node.text}">{inside}</ol>'
            case "h1":  # a page has its own title
                return f"<h2>{inside}</h2>"
            case "table":
                return f'<div class="table" tabindex="0"><table>{inside}</table></div>'
        return f"<{node.tag}>{inside}</{node.tag}>"

    def _image(self, node: TextNode, images: Mapping[str, str]) -> str:
        if not (image := illustration(images.get(node.text, node.text))):
            return ""
        alt = escape("".join(child.words for child in node.children).replace("{", "("))
        style = "max-width: 100%; height: auto; vertical-align: middle;"
        return f'<img src="{self.source(image)}" alt="{alt}" width="{image.width}" style="{style}">'

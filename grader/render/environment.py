"""The Jinja2 environment. Everything put into HTML, SVG or XML is escaped."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from jinja2 import (
    Environment,
    FileSystemBytecodeCache,
    PackageLoader,
    StrictUndefined,
    select_autoescape,
)

from backprop_kit.grader.core.formula import Symbol
from backprop_kit.grader.text.translation import Inline, Phrase

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("backprop_kit.templates", ""),
        autoescape=select_autoescape(["html", "svg", "xml"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=FileSystemBytecodeCache(),  # compiling takes longer than a page does
    )
    templates.globals["kind_of"] = lambda block: type(block).__name__
    return templates


def fill(template: str, /, **values: object) -> str:
    return environment().get_template(template).render(values)


def remembering(write: Callable[[Inline], str]) -> Callable[[Inline], str]:
    """A class's pages repeat the same few labels, numbers and sentences."""
    simple = lru_cache(maxsize=2**12)(write)
    sentence = lru_cache(maxsize=2**12)(lambda template: write(Phrase(template, {})))

    def written(inline: Inline) -> str:
        if isinstance(inline, Phrase) and not inline.fillings:
            return sentence(inline.template)
        return simple(inline) if isinstance(inline, (Symbol, int, float)) else write(inline)

    return written


def legal(text: str) -> str:
    """With a space for each character that XML does not allow."""
    return _NOT_IN_XML.sub(" ", text)

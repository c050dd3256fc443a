"""The Jinja2 environment. Everything put into HTML, SVG or XML is escaped."""

from functools import cache

from jinja2 import (
    Environment,
    FileSystemBytecodeCache,
    PackageLoader,
    StrictUndefined,
    select_autoescape,
)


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

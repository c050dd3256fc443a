"""Trying an instructor's texts when their file is read, and fetching the images that they show."""

import re
from base64 import b64decode
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath

from backprop_kit.grader.core.errors import KitError

MOST_BYTES = 10_000_000  # of the images of one problem, handout or set of instructions

# The keys that hold Markdown, for all languages or for one.
_IN_MARKDOWN = re.compile(r"(?i)\b(?:instructions|text|why|answer|hint|label)(?:\.\w\w)?$")
_MAY_FAIL = re.compile(r"[$\\]|!\[")
# Between double quotes, TOML reads the \b of \beta, the \t of \theta and so on as one character.
_SWALLOWED = re.compile(
    r"[\b\f\r][a-z]+|(?<=[^\t\n])\t(?:heta|imes|ext|op|o\b|au|an|ilde|frac)|\nabla|\neq\b|(?<=\$)\nu"
)


def images_of(
    table: Mapping[str, object], folder: Path, where: str, known: Mapping[str, str] = {}
) -> dict[str, str]:
    """The images of all the texts in a table, by name. KitError if any text cannot be shown.

    `known` has those that need not be looked for in `folder`.
    """
    images: dict[str, str] = {}
    for place, text in _texts(table, ""):
        try:
            for name in _tried(text):
                if name not in images:
                    images[name] = _fetched(known.get(name, name), folder)
                if sum(map(len, images.values())) * 3 / 4 > MOST_BYTES:
                    raise ValueError(f"the images come to over {MOST_BYTES // 10**6} MB; use fewer")
        except ValueError as error:
            raise KitError(f"{where}: {place}: {error}") from None
    return images


def _texts(value: object, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _texts(item, f"{place}.{key}".lstrip("."))
    elif isinstance(value, list | tuple):
        for n, item in enumerate(value, 1):
            yield from _texts(item, f"{place}[{n}]")
    elif isinstance(value, str) and _MAY_FAIL.search(value) and _IN_MARKDOWN.search(place):
        yield place, value


def _tried(text: str) -> Iterator[str]:
    """The names of a text's images."""
    from backprop_kit.grader.text.latex import mathml_tree
    from backprop_kit.grader.text.markdown_reader import read_markdown

    if "$" in text and (swallowed := _SWALLOWED.search(text)):
        command = swallowed[0].encode("unicode_escape").decode()
        command = command.replace(r"\x08", r"\b").replace(r"\x0c", r"\f")
        raise ValueError(
            f"{command} has lost its backslash, as it does between double quotes; put the text "
            "between 'single quotes', or '''three of them''' if it has an ' or several lines"
        )
    for node in read_markdown(text).walk():
        if node.tag == "img":
            yield node.text
        elif node.tag in ("maths", "display"):
            try:
                mathml_tree(node.text, node.tag == "display")
            except ValueError as error:
                formula = " ".join(node.text.split())[:60]
                raise ValueError(f"cannot set the formula `{formula}`: {error}") from None
        elif node.tag == "text" and (unclosed := re.search(r"\$\\[a-zA-Z]{2}.{0,40}", node.text)):
            raise ValueError(f"the formula `{unclosed[0]}` has no closing $ in its paragraph")
        elif node.tag == "text" and (unread := re.search(r"!\[.*?\]\(.*?\)", node.text)):
            raise ValueError(
                f"cannot read the image `{unread[0][:60]}`; give a file beside this one with its "
                "ending, and put a name with spaces in < >, as in ![A network](<my net.png>)"
            )


def _fetched(name: str, folder: Path) -> str:
    from backprop_kit.grader.files.images import LARGEST_FILE, data_uri

    try:
        if name.startswith("data:"):
            return data_uri(b64decode(name.partition(",")[2]))
        if ":" in name or PureWindowsPath(name).anchor:
            raise ValueError("pages work offline; save it beside this file, and give its name")
        if not (folder / name).is_file():
            raise ValueError(f"there is no such file in {folder.resolve()}")
        with (folder / name).open("rb") as file:
            return data_uri(file.read(LARGEST_FILE + 1))
    except (ValueError, OSError) as error:
        raise ValueError(f"cannot show the image {name[:60]}: {error}") from None

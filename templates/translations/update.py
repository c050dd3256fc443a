"""Bring the .po files up to date with the sentences in the source."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract
from babel.messages.pofile import write_po

from backprop_kit.grader.core.voice import LANGUAGES, translations

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
_IN_TEMPLATE = re.compile(r"""\bsay\(\s*((?:(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*)+)""")


def sentences() -> Iterator[tuple[str, str]]:
    """The first argument of each call of `say`, with the file that it stands in."""
    for folder in ("grader", "assignments", "templates"):
        for path in sorted((ROOT / folder).rglob("*.*")):
            where = path.relative_to(ROOT).as_posix()
            if path.suffix == ".py":
                with path.open("rb") as file:
                    yield from (
                        (str(found[1]), where) for found in extract("python", file, {"say": None})
                    )
            elif folder == "templates" and path.suffix not in (".po", ".pyc"):
                for literal in _IN_TEMPLATE.findall(path.read_text(encoding="utf-8")):
                    yield ast.literal_eval(f"({literal})"), where


def main() -> None:
    for language in LANGUAGES.keys() - {"en"}:
        path = HERE / f"{language}.po"
        known = translations(language) if path.exists() else {}
        catalog = Catalog(
            language, header_comment="# Model-written.", project="backprop-kit", fuzzy=False
        )
        for sentence, where in sentences():
            catalog.add(sentence, known.get(sentence, ""), [(where, 0)]).flags.clear()
        with path.open("wb") as file:
            write_po(file, catalog, width=100, include_lineno=False)
        print(f"{path.name}: {sum(not entry.string for entry in catalog)} sentences to translate")


if __name__ == "__main__":
    main()

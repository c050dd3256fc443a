"""Bring the .po files up to date with the sentences in the source. Run it after changing one.

To add a language:

1. Add its code to `Language`, `LANGUAGES` and `_POINTS` in grader/text/translation.py, and its
   Windows code page to grader/files/decoding.py.
2. Run this file, and fill in the new .po file. Keep each {gap} as it is.
3. Run the tests, which fail on a missing sentence or a changed gap.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.pofile import write_po

from backprop_kit.grader.text.translation import LANGUAGES, translations

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
_HEADER = r"""# Model-written.
msgid ""
msgstr ""
"Language: {}\n"
"Content-Type: text/plain; charset=utf-8\n"

"""
_IN_TEMPLATE = re.compile(r"""\bsay\(\s*((?:(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*)+)""")


def sentences() -> Iterator[tuple[str, str]]:
    """The first argument of each call of `say`, with the file that it stands in."""
    for folder in ("grader", "assignments", "templates"):
        for path in sorted((ROOT / folder).rglob("*.*")):
            where = path.relative_to(ROOT).as_posix()
            if path.suffix == ".py":
                for node in ast.walk(ast.parse(path.read_bytes())):
                    match node:
                        case ast.Call(ast.Name("say"), [ast.Constant(str(sentence))]):
                            yield sentence, where
            elif folder == "templates" and path.suffix not in (".po", ".pyc"):
                for literal in _IN_TEMPLATE.findall(path.read_text(encoding="utf-8")):
                    yield ast.literal_eval(f"({literal})"), where


def main() -> None:
    for language in LANGUAGES.keys() - {"en"}:
        path = HERE / f"{language}.po"
        known = translations(language) if path.exists() else {}
        catalog = Catalog()
        for sentence, where in sentences():
            catalog.add(sentence, known.get(sentence, ""), [(where, 0)]).flags.clear()
        with path.open("wb") as file:
            file.write(_HEADER.format(language).encode())
            write_po(file, catalog, width=100, omit_header=True, include_lineno=False)
        print(f"{path.name}: {sum(not entry.string for entry in catalog)} sentences to translate")


if __name__ == "__main__":
    main()

"""A code assignment in a form that can be kept in a key and sent to another machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from msgspec import Struct

from backprop_kit.grader.code.assignment import (
    BUILT_IN,
    SETTINGS,
    CodeAssignment,
    load_code_assignment,
)
from backprop_kit.grader.code.starter import how_it_is_marked, notebook
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.decoding import read_text
from backprop_kit.grader.files.own_words import images_of
from backprop_kit.grader.files.saving import file_name
from backprop_kit.grader.text.blocks import Block, Markdown
from backprop_kit.grader.text.markdown import markdown
from backprop_kit.grader.text.translation import Locale

if TYPE_CHECKING:
    from backprop_kit.grader.code.checker import Check


def tests_file(name: str) -> str:
    """The name of the file in a handout by which students check their work."""
    return f"test_{file_name(name).replace('-', '_').replace('.', '_')}.py"


class PortableCode(Struct, frozen=True):
    name: str
    files: dict[str, str] = {}  # of an instructor's own assignment; a built-in one has none
    images: dict[str, str] = {}  # of its handout

    @classmethod
    def of(cls, code: CodeAssignment, handouts: bool = True) -> "PortableCode":
        """Without `handouts`, it serves for marking alone, which no fault in a handout holds up."""
        if code.name in BUILT_IN and code.path == load_code_assignment(code.name).path:
            return cls(code.name)
        texts = {
            SETTINGS if path == code.path else path.name: read_text(path) for path in code.files
        }
        images: dict[str, str] = {}
        for block in code.handout() if handouts else ():
            if isinstance(block, Markdown):
                images |= images_of({"text": block.source}, code.folder, f"{code.folder}: handout")
        return cls(code.name, texts, images)

    def handout(self, code: CodeAssignment) -> list[Block]:
        """That of the `opened` assignment, with its images."""
        return [
            Markdown(block.source, self.images) if isinstance(block, Markdown) else block
            for block in code.handout()
        ]

    @contextmanager
    def opened(self) -> Iterator[CodeAssignment]:
        if not self.files:
            yield load_code_assignment(self.name)
            return
        with TemporaryDirectory(prefix="backprop-kit-") as scratch:
            folder = Path(scratch, file_name(self.name))
            folder.mkdir()
            for name, text in self.files.items():
                (folder / file_name(name)).write_bytes(text.encode())
            try:
                yield load_code_assignment(folder)
            except KitError as error:  # the copy is about to go, so name the instructor's own file
                copy = f"{Path(scratch).resolve()}{os.sep}"
                raise type(error)(str(error).replace(copy, "")) from error

    def handouts(self, locale: Locale, points: float | None = None) -> dict[str, str]:
        """The files that every student gets, by name."""
        from backprop_kit.grader.render.environment import fill
        from backprop_kit.grader.render.html import text_page

        stem = file_name(self.name)
        module = stem.replace("-", "_")
        public = self.public()
        with self.opened() as code:
            code.check_starter()
            blocks = self.handout(code)
            introduction = markdown(code.heading(), blocks, locale)
            if public and not (code.folder / "handout.py").is_file():
                blocks += how_it_is_marked(tests_file(self.name))
            texts = {
                f"{stem}.html": text_page(code.heading(), blocks, locale),
                f"{module}.py": code.starter(),
                f"{module}.ipynb": notebook(introduction, code.starter_cells()),
            }
        if public:
            values = {"program": public, "module": module, "language": locale.language}
            share = points and self.public_points(public, points)
            tests = fill("hooks/tests.py.j2", points=share, **values)
            texts[tests_file(self.name)] = tests
        return texts

    def public(self) -> "PortableCode | None":
        """What a student may check their work against; None if that would give away the probes."""
        if not self.files:
            return self
        from backprop_kit.grader.course.public_examples import recorded

        with self.opened() as code:
            files = recorded(code)
        return PortableCode(self.name, files) if files else None

    def public_points(self, public: "PortableCode | None", points: float) -> float:
        """How many of a problem's points the functions of its `public` copy carry."""
        if not public:
            return 0
        with self.opened() as whole, public.opened() as part:
            return points * sum(part.points.values()) / sum(whole.points.values())

    @contextmanager
    def checking(
        self,
        seed: str,
        locale: Locale,
        trusted: bool,
        points: float | None = None,
        sandbox: str = "",
    ) -> Iterator[tuple[CodeAssignment, "Check"]]:
        """The assignment, and a function that marks a file out of the problem's `points`."""
        from backprop_kit.grader.code.checker import Checker

        with (
            self.opened() as code,
            Checker(code, seed, locale, trusted, points, sandbox) as checker,
        ):
            yield code, checker.check

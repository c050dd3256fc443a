"""A code assignment: a folder with its settings, one solution, its probes and a handout."""

import ast
import linecache
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from types import CodeType
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from backprop_kit import assignments
from backprop_kit.grader.code.starter import Starter, notebook
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.decoding import read_text
from backprop_kit.grader.files.records import choose, read_toml, to_record
from backprop_kit.grader.text.blocks import Block, Markdown
from backprop_kit.grader.text.markdown import markdown
from backprop_kit.grader.text.translation import Inline, Locale

BUILT_IN = ("code-perceptron", "code-backprop", "code-training", "code-layers")
SETTINGS = "assignment.toml"
FILES = ("solution.py", "probes.py", "handout.py", "handout.md")


class Function(Struct, frozen=True):
    """A graded function."""

    name: str
    points: Annotated[float, Meta(gt=0)] = 1
    in_place: str = ""  # the one argument that it may change
    # What each level of the result holds: "layer", or the names of a tuple's items.
    result: tuple[str | tuple[str, ...], ...] = ()
    backwards: bool = False  # its layers are worked from the last to the first

    def locate(self, path: Sequence[int | str]) -> tuple[int, str]:
        """The layer that a part of the result belongs to, or 0, and the part's name."""
        layer, name, levels = 0, self.name, self.result
        for depth, index in enumerate(path):
            level = levels[depth] if depth < len(levels) else ""
            if isinstance(index, str):
                name = index if name == self.name else f"{name}[{index!r}]"
            elif level == "layer":
                layer = index + 1
            elif isinstance(level, tuple) and index < len(level):
                name = level[index]
            else:
                name += f"[{index}]"
        return layer, name


class MistakeTable(Struct, frozen=True):
    """A mistake, as a piece of the solution and what a student writes in its place."""

    id: str
    function: str
    right: str
    wrong: str
    hint: str = ""  # the kit's own, if it knows the id


class CodeAssignmentFile(Struct, frozen=True):
    kind: Literal["code"]
    title: str
    functions: Annotated[tuple[Function, ...], Meta(min_length=1)]
    mistakes: tuple[MistakeTable, ...] = ()
    seconds: Annotated[float, Meta(gt=0, le=3600)] = 3  # for all the calls of one function
    memory_mib: Annotated[int, Meta(ge=64)] = 1024


@dataclass(frozen=True)
class CodeAssignment:
    name: str
    path: Path  # of its settings
    settings: CodeAssignmentFile
    solution: str

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def title(self) -> str:
        return self.settings.title

    @property
    def points(self) -> dict[str, float]:
        """What each graded function is worth, in the order of the handout."""
        return {function.name: function.points for function in self.settings.functions}

    @property
    def functions(self) -> tuple[str, ...]:
        return tuple(self.points)

    @cached_property
    def files(self) -> list[Path]:
        """All that makes up the assignment: a copy of these is a copy of it."""
        return [self.path, *(path for name in FILES if (path := self.folder / name).is_file())]

    def run(self, filename: str, source: str | None = None) -> dict[str, Any]:
        """The names that one of the instructor's files defines."""
        path = self.folder / filename
        space: dict[str, Any] = {"__name__": path.stem, "__file__": str(path)}
        try:
            exec(_compiled(source or read_text(path), str(path)), space)
        except Exception as error:
            raise self.fault(error, filename) from error
        return space

    def fault(self, error: BaseException, filename: str) -> KitError:
        """An exception in the instructor's own code, as one line."""
        where, trace = str(self.folder / filename), error.__traceback__
        while trace:
            file = trace.tb_frame.f_code.co_filename
            if Path(file).parent == self.folder:
                code = linecache.getline(file, trace.tb_lineno).strip()
                where = f"{file}, line {trace.tb_lineno} (`{code}`)"
            trace = trace.tb_next
        return KitError(f"{where}: {type(error).__name__}: {error}")

    @cached_property
    def _handout(self) -> dict[str, Any]:
        if (self.folder / "handout.py").is_file():
            return self.run("handout.py")
        text = self.folder / "handout.md"
        return {"BLOCKS": [Markdown(read_text(text))] if text.is_file() else []}

    def heading(self) -> Inline:
        """The title, translatable where the handout is."""
        heading: Inline = self._handout.get("TITLE", self.title)
        return heading

    def handout(self) -> Sequence[Block]:
        """What to do, without the title."""
        blocks: Sequence[Block] = self._handout["BLOCKS"]
        return blocks

    @cached_property
    def _starter(self) -> Starter:
        return Starter(self.solution, self.functions)

    def starter_cells(self) -> list[tuple[str, str]]:
        """The starter in pieces: each skeleton under its name, and the rest under ""."""
        return self._starter.pieces

    @property
    def to_write(self) -> list[str]:
        """The functions and methods of which students get the skeleton, graded or not."""
        return list(self._starter.stubs)

    def check_starter(self) -> None:
        """KitError if students could not run what they are given."""
        if lacking := self._starter.lacking():
            raise KitError(
                f"{self.name}: the starter needs {lacking[0]}, which students don't get. If they "
                "may see it, end its first line in solution.py with the comment # given"
            )

    def starter(self) -> str:
        return "\n\n\n".join(source for _, source in self.starter_cells()) + "\n"

    def introduction(self, locale: Locale | None = None) -> str:
        """The title and the handout as Markdown."""
        return markdown(self.heading(), self.handout(), locale or Locale())

    def starter_notebook(self, locale: Locale | None = None) -> str:
        """The text of an .ipynb file: the handout, then a cell for each piece of the starter."""
        self.check_starter()
        return notebook(self.introduction(locale), self.starter_cells())


@lru_cache(maxsize=16)
def _compiled(source: str, filename: str) -> CodeType:
    return compile(source, filename, "exec")


def functions_in(source: str) -> dict[str, ast.FunctionDef]:
    """A file's functions and methods, by the names that an assignment gives them."""
    found: dict[str, ast.FunctionDef] = {}
    for node in ast.parse(source).body:
        prefix, inner = (
            (f"{node.name}.", node.body) if isinstance(node, ast.ClassDef) else ("", [node])
        )
        found |= {prefix + part.name: part for part in inner if isinstance(part, ast.FunctionDef)}
    return found


def _settings_path(name_or_path: str | Path) -> Path:
    if str(name_or_path) in BUILT_IN:
        return Path(assignments.__file__).parent / name_or_path / SETTINGS
    path = Path(name_or_path)
    return path / SETTINGS if path.is_dir() else path


def is_code_assignment(name_or_path: str | Path) -> bool:
    """Whether this is a built-in code assignment, or a folder or TOML file of kind "code"."""
    if str(name_or_path) in BUILT_IN:
        return True
    path = _settings_path(name_or_path)
    if path.suffix.lower() != ".toml" or not path.is_file():
        return False
    return str(read_toml(path).get("kind")).strip().lower() == "code"


def load_code_assignment(name_or_path: str | Path) -> CodeAssignment:
    path = _settings_path(name_or_path)
    if not path.is_file():
        try:
            return load_code_assignment(choose(name_or_path, BUILT_IN, "code assignment"))
        except ValueError as error:
            raise KitError(f"{error}, or give a folder that holds an {SETTINGS}") from None
    path = path.resolve()
    settings = to_record(read_toml(path), CodeAssignmentFile, str(path))
    for needed in FILES[:2]:
        if not (path.parent / needed).is_file():
            raise KitError(f"{path}: there is no {needed} beside it; a code assignment needs one")
    solution = (
        "\n".join(read_text(path.parent / "solution.py").lstrip("\ufeff").splitlines()) + "\n"
    )
    _check(settings, solution, path)
    name = path.parent.name if path.name == SETTINGS else path.stem
    return CodeAssignment(name, path, settings, solution)


def _check(settings: CodeAssignmentFile, solution: str, path: Path) -> None:
    try:
        defined = functions_in(solution)
    except SyntaxError as error:
        raise KitError(f"{path.parent / 'solution.py'}, line {error.lineno}: {error.msg}") from None
    names = [function.name for function in settings.functions]
    for name in (*names, *(edit.function for edit in settings.mistakes)):
        if name not in defined:
            known = ", ".join(defined)
            raise KitError(f"{path}: solution.py has no function {name}; it defines {known}")
        if names.count(name) > 1:
            raise KitError(f"{path}: functions: {name} is listed twice; remove one")
    for function in settings.functions:
        arguments = [argument.arg for argument in defined[function.name].args.args]
        if function.in_place not in ("", *arguments):
            raise KitError(
                f"{path}: in_place: {function.name} has no argument {function.in_place}; "
                f"choose from {', '.join(arguments)}"
            )

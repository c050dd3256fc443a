"""Gather a submission's code: its main file, and the others that the code names.

This runs in the grader, so it only reads text. The child parses and runs it.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from backprop_kit.grader.code.loading.cells import MAX_CODE_CHARACTERS, CodeCell, code_cells
from backprop_kit.grader.core.errors import KitError

MOST_FILES = 50
MOST_FILE_BYTES = 8 << 20  # of all the files together, as they lie in the scratch folder
CODE = (".py", ".ipynb")

_IMPORT = r"\b(?:from|import)\b(?:[^\n(]*\([^()]*\)|(?:\\\n|.)*)"
_NAMING = re.compile(rf"""{_IMPORT}|%(?:run|load) .*|"[^"\n]*"|'[^'\n]*'""")
_RUN = re.compile(
    r"""(?m)^[ \t]*(?:%(?:run|load) |get_ipython\(\)\.run_line_magic\(.run., .|exec\(open\()"""
    r""" *(?:-\w+ +)*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s'"]+))"""
)
_WRITE = re.compile(r"\s*%%(?:write)?file +(-a +|--append +)?(\S.*)")


@dataclass
class Sources:
    """What a child is given of one submission. Paths are those in its scratch folder."""

    cells: list[CodeCell]  # of all the code; a failure gives its place as an index in this
    programs: dict[str, list[int]]  # the cells that each code file runs, the main file first
    files: dict[str, bytes] = field(default_factory=dict)  # none if the main file stands alone
    handed_in: set[str] = field(default_factory=set)  # names of all files, modules and folders
    left_out: set[str] = field(default_factory=set)  # those that are too large, or unreadable

    def followed_by(self, source: str) -> "Sources":
        """The same, with one more cell at the end of each code file."""
        programs = {path: [*cells, len(self.cells)] for path, cells in self.programs.items()}
        return replace(self, cells=[*self.cells, CodeCell(0, source)], programs=programs)


def gather(filename: str, data: bytes, others: Mapping[str, bytes], language: str) -> Sources:
    """KitError if the main file can't be read."""
    main, cells = _plain(filename), code_cells(filename, data, language)
    gathering = _Gathering(main, cells, language)
    gathering.add_written()
    gathering.add_named(others)
    return gathering.sources()


class _Gathering:
    def __init__(self, main: PurePosixPath, cells: list[CodeCell], language: str) -> None:
        self.main, self.cells, self.language = main, cells, language
        self.code = {main: list(range(len(cells)))}  # each code file's own cells
        self.files = {main: _script(cells)}
        self.handed_in: set[str] = set()
        self.left_out: set[str] = set()

    def add_written(self) -> None:
        """A `%%writefile` cell makes a file. If nothing imports that, it also stays a cell."""
        written = {n: m for n, cell in enumerate(self.cells) if (m := _WRITE.match(cell.source))}
        if not written:
            return
        imported = _words(" ".join(re.findall(_IMPORT, self.files[self.main].decode())))
        for n, magic in written.items():
            path = self.main.parent / _plain(magic[2].strip("\"' "))
            if path == self.main or not path.name:
                continue
            appends, text = bool(magic[1]), magic.string[magic.end() + 1 :].encode(errors="replace")
            self.files[path] = self.files.get(path, b"") + text if appends else text
            self.handed_in.update(_names_of(path))
            if path.suffix == ".py":
                self.code[path] = [*self.code.get(path, []), n] if appends else [n]
            if path.suffix != ".py" or _name(path) in imported:
                self.code[self.main].remove(n)

    def add_named(self, others: Mapping[str, bytes]) -> None:
        """Take each file that an import, a magic or a string names, the nearest first."""
        given = {path: key for key in others if (path := _plain(key)).name}
        self.handed_in.update(name for path in given for name in _names_of(path))
        nearest = sorted(given.keys() - self.files.keys(), key=self._distance)
        waiting = {path: _words(_name(path)) for path in nearest}
        named = _named_in(self.cells) if waiting else set()
        while wanted := [path for path, words in waiting.items() if words <= named]:
            if len(self.files) >= MOST_FILES:
                self.left_out.update(name for path in wanted for name in _names_of(path))
                break
            path, before = wanted[0], len(self.cells)
            del waiting[path]
            if not self._add(path, others, given[path]):
                self.left_out.update(_names_of(path))
            named |= _named_in(self.cells[before:])

    def _add(self, path: PurePosixPath, others: Mapping[str, bytes], key: str) -> bool:
        """Whether the file can be read, and fits."""
        cells: list[CodeCell] = []
        try:
            data = others[key]
            if path.suffix in CODE and data.removeprefix(b"\xef\xbb\xbf").strip():
                cells = code_cells(key, data, self.language)
                data = _script(cells)
        except (KitError, OSError):
            return False
        characters = sum(len(cell.source) for cell in (*self.cells, *cells))
        size = len(data) + sum(map(len, self.files.values()))
        if characters > MAX_CODE_CHARACTERS or size > MOST_FILE_BYTES:
            return False
        self.files[path] = data
        if path.suffix in CODE:
            self.code[path] = list(range(len(self.cells), len(self.cells) + len(cells)))
            shown = _relative(path, self.main.parent)
            self.cells += [cell._replace(file=shown) for cell in cells]
        return True

    def _distance(self, path: PurePosixPath) -> tuple[int, str]:
        return _relative(path, self.main.parent).count("/"), str(path)

    def _program(self, path: PurePosixPath, seen: set[PurePosixPath]) -> Iterator[int]:
        """A file's cells, each after those of the files that it runs, as with `%run`."""
        seen.add(path)
        for n in self.code[path]:
            for quoted in _RUN.findall(self.cells[n].source) if len(self.code) > 1 else ():
                target = path.parent / _plain("".join(quoted))
                alike = (other for other in self.code if target.name in (other.name, other.stem))
                found = target if target in self.code else next(alike, None)
                if found and found not in seen:
                    yield from self._program(found, seen)
            yield n

    def sources(self) -> Sources:
        programs = {path: list(self._program(path, set())) for path in self.code}
        if len(self.files) == 1:
            alone = {"submission.py": programs[self.main]}
            return Sources(self.cells, alone, {}, self.handed_in, self.left_out)
        # The folder that holds them all is kept, because it may be a package.
        top = PurePosixPath(posixpath.commonpath([path.parent for path in self.files])).parent

        def placed(path: PurePosixPath) -> str:
            if path.suffix == ".ipynb" and path.with_suffix(".py") not in self.files:
                path = path.with_suffix(".py")  # so that it can be imported
            return str(path.relative_to(top))

        return Sources(
            self.cells,
            {placed(path): cells for path, cells in programs.items()},
            {placed(path): data for path, data in self.files.items()},
            self.handed_in,
            self.left_out,
        )


def _plain(path: str) -> PurePosixPath:
    """A path that leads only downwards, through folders that can be packages."""
    *folders, name = [part for part in re.split(r"[/\\:]", path) if part.strip(".")] or [""]
    folders = [re.sub(r"(?i)(?<=.)\.zip$", "", folder).replace(".", "_") for folder in folders]
    return PurePosixPath(*folders, re.sub(r"(?i)\.(py|ipynb)$", lambda m: m[0].lower(), name))


def _relative(path: PurePosixPath, folder: PurePosixPath) -> str:
    return posixpath.relpath("/" / path, "/" / folder)


def _name(path: PurePosixPath) -> str:
    """What code calls a file."""
    if path.suffix not in CODE:
        return path.name
    return path.parent.name if path.stem == "__init__" else path.stem


def _names_of(path: PurePosixPath) -> set[str]:
    return {_name(path), path.parent.name}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _named_in(cells: list[CodeCell]) -> set[str]:
    return _words(" ".join(text for cell in cells for text in _NAMING.findall(cell.source)))


def _script(cells: list[CodeCell]) -> bytes:
    return "\n".join(cell.source for cell in cells).encode(errors="replace")

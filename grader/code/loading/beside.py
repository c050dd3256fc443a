"""The code files beside one that is being checked, which it may import."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

MOST_ENTRIES = 5000  # that are looked at, the nearest first: the folder may be someone's home


class FilesBeside(Mapping[str, bytes]):
    """The .py and .ipynb files in a file's folder and below it, each read when it is wanted.

    They are keyed by their paths, which begin as the file's own does. Links are not followed.
    """

    def __init__(self, file: Path) -> None:
        found = islice(_entries(file.parent), MOST_ENTRIES)
        code = (path for path in found if path.suffix in (".py", ".ipynb") and path != file)
        self._paths = {path.as_posix(): path for path in code if path.is_file()}

    def __getitem__(self, name: str) -> bytes:
        return self._paths[name].read_bytes()

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def _entries(top: Path) -> Iterator[Path]:
    folders = deque([top])
    while folders:
        with suppress(OSError):
            for path in sorted(folders.popleft().iterdir()):
                if not path.name.startswith(".") and not path.is_symlink():
                    yield path
                    if path.is_dir() and not (path / "pyvenv.cfg").exists():
                        folders.append(path)

"""What a student's imports find: their own files, which lie in the scratch folder, and the rest."""

import builtins
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from backprop_kit.grader.code.loading import repeatable, standins

ROOT = "handed_in"  # the scratch folder as a package, within which relative imports work


class OwnImports:
    """Python finds the student's modules as usual, and `run` runs them in its place.

    `paths` lead from the working folder to the code files, the main one first.
    """

    def __init__(self, paths: list[str], run: Callable[[str, dict[str, Any]], None]) -> None:
        self._main, self._run, self._root = paths[0], run, os.getcwd()
        self._paths = {os.path.abspath(path): path for path in paths}
        self._folders = list(dict.fromkeys(map(os.path.dirname, self._paths)))
        self.names = {part for path in paths[1:] for part in path.removesuffix(".py").split("/")}
        self.lacked: ModuleNotFoundError | None = None  # the last import that found nothing
        self._builtins = vars(builtins) | standins.BUILT_INS | {"__import__": self._import}

    def run_main(self) -> dict[str, Any]:
        """Run the main file in its own folder, and give the names that it defines."""
        file = os.path.abspath(self._main)
        main = sys.modules["submission"] = ModuleType("submission")
        main.__file__, main.__package__ = file, ".".join([ROOT, *self._main.split("/")[:-1]])
        sys.modules[ROOT] = _package(ROOT, [self._root])
        os.chdir(self._folders[0])
        if self.names:
            # Other folders come after the libraries, as if `sys.path.append` had named them.
            above = dict.fromkeys([*map(os.path.dirname, self._folders), self._root])
            inside = [folder for folder in above if folder.startswith(self._root)]
            sys.path[:] = [self._folders[0], *sys.path, *self._folders[1:], *inside]
            sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        self.exec_module(main)
        return vars(main)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if not spec or spec.origin not in self._paths:
            return None
        spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        self._run(self._paths[module.__file__ or ""], vars(module))

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        try:
            module = __import__(name, globals, locals, fromlist, level)
        except ModuleNotFoundError as error:
            if not level and (found := self._without_folders(name, fromlist or ())):
                return found
            self.lacked = error
            raise
        return repeatable.as_students_see(module)

    def _without_folders(self, name: str, fromlist: Sequence[str]) -> ModuleType | None:
        """Find `utils.acts` although acts.py has lost its folder, as files do in an LMS."""
        parts = name.split(".")
        if parts[-1] in self.names:
            parts.pop()
        elif not self.names.intersection(fromlist):
            return None
        prefixes = [".".join(parts[: n + 1]) for n in range(len(parts))]
        lost = [prefix for prefix in prefixes if prefix not in sys.modules]
        for prefix in lost:
            sys.modules[prefix] = _package(prefix, self._folders)
            parent, _, child = prefix.rpartition(".")
            if parent:
                setattr(sys.modules[parent], child, sys.modules[prefix])
        with suppress(ImportError):
            module = __import__(name, fromlist=fromlist)
            if all(item == "*" or hasattr(module, item) for item in fromlist):
                return module
        for prefix in {*lost, name}:  # `sklearn.utils` is not the student's utils.py after all
            sys.modules.pop(prefix, None)
        return None


def _package(name: str, folders: list[str]) -> ModuleType:
    package = ModuleType(name)
    package.__path__ = folders
    return package

"""Stand-ins for libraries that only show things, so that a plot costs no time and no marks."""

import re
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

SHOWING = {"matplotlib", "mpl_toolkits", "seaborn", "plotly", "IPython", "ipywidgets", "google"}


class Blank:
    """Takes any call, attribute or index, and does nothing."""

    def _same(self, *args: object, **kwargs: object) -> "Blank":
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = _same

    def __getattr__(self, name: str) -> "Blank":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator["Blank"]:
        return iter((self, self))  # figure, axes = plt.subplots()

    def __exit__(self, *error: object) -> None:
        pass


class ProgressBar(Blank):
    """A progress bar that only passes its items on."""

    def __init__(self, iterable: Any = (), *args: object, **kwargs: object) -> None:
        self.iterable = iterable

    def __iter__(self) -> Iterator[Any]:
        yield from self.iterable


class Importer:
    """Answers the import of a showing library before the real one is looked for."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        stood_in = name.partition(".")[0] in {*SHOWING, "tqdm", "pylab"}
        return ModuleSpec(name, self, is_package=True) if stood_in else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        space = vars(module)
        space["__getattr__"] = Blank().__getattr__
        if module.__name__.startswith("tqdm"):
            space.update(tqdm=ProgressBar, trange=lambda *span, **_: ProgressBar(range(*span)))
        if module.__name__ == "pylab":
            space.update({name: getattr(np, name) for name in np.__all__}, np=np)


def install() -> None:
    sys.meta_path.insert(0, Importer())


def trim_numpy(cells: Sequence[str]) -> None:
    """Keep `from numpy import *` from loading the sub-packages that the code never names."""
    if any("import *" in cell for cell in cells):
        lazy = (name for name in np.__all__ if name not in vars(np))
        unused = {name for name in lazy if not any(re.search(rf"\b{name}\b", c) for c in cells)}
        np.__all__[:] = [name for name in np.__all__ if name not in unused]

"""Stand-ins for libraries that only show things, so that a plot costs no time and no marks."""

import dis
import itertools
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

SHOWING = {"matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "tqdm"}
SHOWING |= {"IPython", "ipywidgets", "google"}

# What `import *` brings from any of them.
_STARRED = """annotate arrow axes axhline axis axvline bar barh cla clf close cm colorbar contour
contourf draw errorbar figure fill_between gca gcf grid hist hlines imshow ioff ion legend loglog
matshow pause pcolormesh plot plt quiver rc rcParams savefig scatter semilogx semilogy show step
style subplot subplots subplots_adjust suptitle text tight_layout title twinx vlines xlabel xlim
xscale xticks ylabel ylim yscale yticks clear_output display HTML Image Latex Markdown Math interact
interactive FloatSlider IntSlider"""
_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or")


class _AnyAttribute(type):
    def __getattr__(cls, name: str) -> "Blank":  # as in tqdm.write(…)
        return Blank().__getattr__(name)


class Blank(metaclass=_AnyAttribute):
    """Takes any call, attribute, index or arithmetic, and does nothing. As a number it is 1."""

    def __init__(self, *args: object, **options: object) -> None:
        pass

    def __call__(self, *args: object, **options: object) -> Any:
        decorates = len(args) == 1 and isinstance(args[0], FunctionType)
        return args[0] if decorates else self

    def __getattr__(self, name: str) -> "Blank":
        if name.startswith("__"):
            raise AttributeError(name)
        return Blank()

    def __iter__(self) -> Iterator[Any]:
        """As many items as the caller unpacks: `line, = plot(…)`, `n, bins, bars = hist(…)`."""
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2]
        counts = {"UNPACK_SEQUENCE": count, "UNPACK_EX": count + 9}  # a starred name takes the rest
        return itertools.repeat(self, counts.get(dis.opname[operation], len(self)))

    def subplots(self, nrows: int = 1, ncols: int = 1, squeeze: bool = True, **_: object) -> Any:
        """Axes in their real number, because a loop over them may do the real work too."""
        axes = np.empty((nrows, ncols), object)
        axes.fill(Blank())
        return axes.squeeze()[()] if squeeze else axes

    def _same(self, *args: object) -> "Blank":
        return self

    __getitem__ = __setitem__ = __delitem__ = __enter__ = __neg__ = __abs__ = __round__ = _same
    __lt__ = __le__ = __gt__ = __ge__ = _same

    def __exit__(self, *error: object) -> None:
        pass

    def __len__(self) -> int:
        return 2

    def __index__(self) -> int:
        return 1

    def __array__(self, dtype: Any = None, copy: object = None) -> Any:
        return np.ones(len(self), dtype)

    def __format__(self, _: str) -> str:
        return ""

    def __mro_entries__(self, _: object) -> tuple[type]:
        return (Blank,)


for _operator in _OPERATORS:
    for _side in ("", "r"):
        setattr(Blank, f"__{_side}{_operator}__", Blank._same)


class ProgressBar(Blank):
    """Passes its items on, and counts them."""

    def __init__(
        self, iterable: Any = None, desc: object = None, total: Any = None, *_: object, **more: Any
    ) -> None:
        self.iterable, self.n = iterable, more.get("initial", 0)
        self.total = len(iterable) if total is None and hasattr(iterable, "__len__") else total

    def __iter__(self) -> Iterator[Any]:
        for item in self.iterable:
            yield item
            self.n += 1

    def __reversed__(self) -> Iterator[Any]:
        yield from reversed(self.iterable)

    def __len__(self) -> int:
        return len(self.iterable) if hasattr(self.iterable, "__len__") else self.total or 0

    def __bool__(self) -> bool:
        return True

    def update(self, n: float = 1) -> None:
        self.n += n

    def reset(self, total: Any = None) -> None:
        self.n, self.total = 0, total or self.total


def _range_bar(*span: int, **options: Any) -> ProgressBar:
    return ProgressBar(range(*span), **options)


def _mapped(function: Any, *items: Any, **_: object) -> list[Any]:
    return list(map(function, *items))


def _subplots(*args: Any, **options: Any) -> tuple[Blank, Any]:
    return Blank(), Blank().subplots(*args, **options)


_PROGRESS: dict[str, Any] = {
    **dict.fromkeys(["tqdm", "tqdm_notebook", "tqdm_gui", "tqdm_asyncio"], ProgressBar),
    **dict.fromkeys(["trange", "tnrange", "tgrange"], _range_bar),
    **dict.fromkeys(["tmap", "thread_map", "process_map"], _mapped),
    "tenumerate": lambda items, start=0, **_: enumerate(items, start),
    "tzip": lambda *items, **_: zip(*items, strict=False),
    "product": lambda *items, repeat=1, **_: itertools.product(*items, repeat=repeat),
}
BUILT_INS = {"display": Blank(), "get_ipython": Blank()}  # as in a notebook


class Importer:
    """Answers the import of a stand-in before the real module is looked for."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        stood_in = name.partition(".")[0] in SHOWING or name == "multiprocessing.synchronize"
        return ModuleSpec(name, self, is_package=True) if stood_in else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        space, library = vars(module), module.__name__.partition(".")[0]
        if library == "multiprocessing":  # its thread pool wants a lock that only processes need
            for name in ("Lock", "RLock", "Semaphore", "BoundedSemaphore", "Condition", "Event"):
                space[name] = _without_context(getattr(threading, name))
        elif library == "tqdm":  # tqdm.notebook.tqdm is found without an import of its own
            space.update(_PROGRESS, __all__=["tqdm", "tqdm_notebook", "trange", "tnrange"])
            parts = ("auto", "autonotebook", "notebook", "std", "contrib")
            space.update(dict.fromkeys(parts, module), __getattr__=Blank().__getattr__)
        else:
            space.update(subplots=_subplots, __all__=_STARRED.split())
            space["__getattr__"] = lambda name: _attribute(module, name)
        if library == "pylab":
            numeric = {n: getattr(m, n) for m in (np.linalg, np.random, np) for n in m.__all__}
            space.update(numeric, np=np, __all__=[*space["__all__"], *numeric, "np"])


def _attribute(module: ModuleType, name: str) -> object:
    return module if name in ("plt", "pyplot") else Blank().__getattr__(name)


def _without_context(make: Any) -> Any:
    return lambda *args, ctx=None: make(*args)


def install() -> None:
    sys.meta_path.insert(0, Importer())


def trim_numpy(cells: Sequence[str]) -> None:
    """Keep `from numpy import *` from loading the sub-packages that the code never names."""
    if any("import *" in cell or "pylab" in cell for cell in cells):
        lazy = (name for name in np.__all__ if name not in vars(np))
        unused = {name for name in lazy if not any(re.search(rf"\b{name}\b", c) for c in cells)}
        np.__all__[:] = [name for name in np.__all__ if name not in unused]

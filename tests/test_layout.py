import ast
import subprocess
import sys
import tomllib
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["reference", "core", "text", "files", "mistakes", "trace", "exercises", "code", "render"]
LAYERS += ["scans", "course", "verify", "demo", "hooks", "web", "cli"]
MODULES = {
    ".".join(["backprop_kit", *path.relative_to(ROOT).with_suffix("").parts]): path
    for folder in ("reference", "grader")
    for path in (ROOT / folder).rglob("*.py")
}


def named_in(source, package):
    """Every dotted name that is imported: in any statement, at any depth, or through a string."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                base = resolve_name("." * level + (module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in names)
            case ast.Call(function, [first, *_]) if "import" in ast.unparse(function):
                text = first.values[0] if isinstance(first, ast.JoinedStr) else first
                if isinstance(text, ast.Constant) and isinstance(text.value, str):
                    yield resolve_name(text.value, package)


def imported_by(module):
    return set(named_in(MODULES[module].read_bytes(), module.rpartition(".")[0]))


def layer_of(name):
    parts = name.split(".")
    return next((p for p in parts[1:3] if p in LAYERS and parts[0] == "backprop_kit"), None)


@pytest.mark.parametrize(
    "statement",
    [
        "import backprop_kit.grader.cli.check",
        "from backprop_kit.grader import cli",
        "from ..cli import check",
        "from .. import cli",
        "def f():\n    from backprop_kit.grader.cli.check import check",
        "import_module('backprop_kit.grader.cli')",
        "importlib.import_module(f'backprop_kit.grader.cli.{name}')",
        "__import__('backprop_kit.grader.cli')",
    ],
)
def test_every_form_of_import_is_seen(statement):
    assert list(map(layer_of, named_in(statement, "backprop_kit.grader.core"))) == ["cli"]


def test_a_layer_imports_only_from_those_before_it():
    assert {layer_of(module) for module in MODULES} == {*LAYERS, None}
    for module in filter(layer_of, MODULES):
        allowed = {None, *LAYERS[: LAYERS.index(layer_of(module)) + 1]}
        for name in imported_by(module):
            assert layer_of(name) in allowed, f"{module} imports {name}"
            assert not name.startswith("backprop_kit.api"), f"{module} imports {name}"


def test_no_modules_import_each_other():
    def homes(name):
        return {name, name.rpartition(".")[0]} & MODULES.keys()

    needs = {module: set().union(*map(homes, imported_by(module))) for module in MODULES}
    assert sum(map(len, needs.values())) > len(MODULES)
    TopologicalSorter(needs).prepare()


def test_no_folder_is_crowded():
    sizes = Counter(path.parent for path in MODULES.values() if path.stem != "__init__")
    assert not {folder for folder, size in sizes.items() if size > 15}


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_bytes()) for path in MODULES.values())
    names = Counter(n.name for tree in trees for n in tree.body if isinstance(n, ast.ClassDef))
    assert not {name for name, count in names.items() if count > 1}


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    assert {module.rpartition(".")[0] for module in MODULES} <= set(listed["packages"])


def test_checking_a_trace_imports_nothing_heavy():
    example = ROOT / "docs/examples/slides"
    words = ["-X", "importtime", "-m", "backprop_kit", "check", f"{example}.toml", f"{example}.txt"]
    run = subprocess.run([sys.executable, *words], capture_output=True, encoding="utf-8")
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 1
    assert "click" in imported
    assert not imported & {"numpy", "sympy", "jinja2", "dask", "rich"}

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = ["reference", "core", "exercises", "code", "render", "course", "hooks", "practice", "cli"]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_package_imports_only_from_those_before_it(layer):
    files = list((ROOT / (layer if layer == "reference" else f"grader/{layer}")).glob("*.py"))
    assert len(files) > 1
    for path in files:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("backprop_kit."):
                used = set(node.module.split(".")[1:3]) & set(LAYERS)
                assert used <= set(LAYERS[: LAYERS.index(layer) + 1]), (path, node.module)


def test_checking_a_trace_imports_nothing_heavy():
    example = ROOT / "docs/examples/slides"
    words = ["-X", "importtime", "-m", "backprop_kit", "check", f"{example}.toml", f"{example}.txt"]
    run = subprocess.run([sys.executable, *words], capture_output=True, encoding="utf-8")
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 1
    assert "click" in imported
    assert not imported & {"numpy", "sympy", "jinja2", "dask", "rich"}

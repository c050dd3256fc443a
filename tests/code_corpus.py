"""The model-written solutions in tests/corpus: right ones, and bugs put into them."""

import tomllib
from pathlib import Path
from typing import NamedTuple

CORPUS = Path(__file__).parent / "corpus"
PLAIN = (CORPUS / "code-backprop" / "plain.py").read_text("utf-8")


class Sample(NamedTuple):
    name: str
    filename: str
    data: bytes
    named: dict[str, list[str]]  # each faulty function's mistakes; empty for a right solution


def right(assignment="code-backprop"):
    paths = sorted(p for p in (CORPUS / assignment).iterdir() if p.suffix in (".py", ".ipynb"))
    return [Sample(path.stem, path.name, path.read_bytes(), {}) for path in paths]


def edited(source, *edits):
    for old, new in edits:
        assert old in source, old
        source = source.replace(old, new)
    return source


def rewritten(assignment, table):
    folder, samples = CORPUS / assignment, []
    for name, entry in tomllib.loads((folder / table).read_text("utf-8")).items():
        source = edited((folder / entry["base"]).read_text("utf-8"), *entry["edits"])
        samples.append(Sample(name, f"{name}.py", source.encode(), entry.get("named", {})))
    return samples


def buggy(assignment="code-backprop"):
    return rewritten(assignment, "bugs.toml")


def everything(assignment):
    tables = sorted((CORPUS / assignment).glob("*.toml"))
    return right(assignment) + [s for table in tables for s in rewritten(assignment, table.name)]


def marks(report):
    """What has to be the same wherever the code runs."""
    return [(m.name, m.verdict, m.score, m.mistakes, m.doubt) for m in report.marks]

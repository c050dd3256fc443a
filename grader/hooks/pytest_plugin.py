"""`pytest --backprop-kit TARGET FILE`. Every pytest run loads this, so it imports nothing more."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("backprop-kit").addoption(
        "--backprop-kit",
        metavar="EXERCISE|ASSIGNMENT",
        help="Mark the files that are named: each answer or function is a test.",
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return _work(file_path, parent) if file_path.suffix != ".py" else None


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(
    module_path: Path, parent: pytest.Collector
) -> pytest.Collector | None:
    """Stands in for pytest's own collector, which would import the student's file."""
    return _work(module_path, parent)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("backprop_kit"):
        config.option.doctestglob = ["/"]  # or doctest would claim a .txt file of answers too


def _work(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not parent.config.getoption("backprop_kit") or not parent.session.isinitpath(path):
        return None
    from backprop_kit.grader.hooks.pytest_items import Work

    return Work.from_parent(parent, path=path)

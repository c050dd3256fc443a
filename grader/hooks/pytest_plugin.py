"""`pytest --backprop-kit TARGET FILE`. Every pytest run loads this, so it imports nothing more."""

from collections.abc import Generator
from pathlib import Path

import pytest

Collectors = list[pytest.Collector]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("backprop-kit").addoption(
        "--backprop-kit",
        metavar="EXERCISE|ASSIGNMENT",
        help="Mark the files that are named: each answer or function is a test.",
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, Collectors, Collectors]:
    """Takes the place of the other collectors, which would import a script or run doctests."""
    others = yield
    if not parent.config.getoption("backprop_kit") or not parent.session.isinitpath(file_path):
        return others
    from backprop_kit.grader.hooks.pytest_items import WorkFile

    return [WorkFile.from_parent(parent, path=file_path)]

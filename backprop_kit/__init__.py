"""Exercises, marking and diagnosis for the perceptron, recall and backpropagation."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from backprop_kit.api import *  # noqa: F403


def __getattr__(name: str) -> object:
    """The API is imported when it is first used, so that commands and pytest start fast."""
    if name not in _FOLDERS and (not name.startswith("_") or name == "__all__"):
        return getattr(import_module("backprop_kit.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(import_module("backprop_kit.api").__all__)


_FOLDERS = ("api", "assignments", "grader", "reference", "templates")

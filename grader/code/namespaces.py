"""The functions and methods of a solution that has been run: finding and replacing them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any


def find_function(space: Mapping[str, Any], name: str) -> Callable[..., Any]:
    holder, _, short = name.rpartition(".")
    found: Callable[..., Any] = getattr(space[holder], short) if holder else space[name]
    return found


def replace_function(space: dict[str, Any], name: str, function: Callable[..., Any]) -> None:
    holder, _, short = name.rpartition(".")
    if not holder:
        space[name] = function
    elif isinstance(inspect.getattr_static(space[holder], short), staticmethod | classmethod):
        setattr(space[holder], short, staticmethod(function))
    else:
        setattr(space[holder], short, function)


def by_position(
    function: Callable[..., Any], args: Sequence[Any], named: Mapping[str, Any]
) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """The same call without keywords: what to call, and its arguments."""
    if not named:
        return function, tuple(args)
    bound = inspect.signature(function, follow_wrapped=False).bind(*args, **named)
    bound.apply_defaults()
    return partial(function, **bound.kwargs), bound.args


def copy_calling(
    space: dict[str, Any], helpers: Mapping[str, Callable[..., Any]]
) -> dict[str, Any]:
    """A copy whose functions call these helpers in place of their own. Classes are shared."""
    copy = dict(space)
    for name, function in space.items():
        if inspect.isfunction(function) and function.__globals__ is space:
            copy[name] = type(function)(
                function.__code__, copy, name, function.__defaults__, function.__closure__
            )
            copy[name].__kwdefaults__ = function.__kwdefaults__
    copy.update(helpers)
    return copy

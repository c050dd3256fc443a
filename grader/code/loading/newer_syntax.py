"""Tell syntax that a newer Python would take from a plain syntax error."""

import ast
import re
import sys
from collections.abc import Callable

_FIELD = r"\{(?>(?:[^{}]|\{[^{}]*+\})*)\}"
_F_STRING = re.compile(
    rf"""(?i)\b(?:r?f|fr)(["'])(?>(?:\{{\{{|\}}\}}|\\.|{_FIELD}|(?!\1)[^{{\n])*)\1"""
)
_TYPE_PARAMETERS = re.compile(r"\b((?:def|class) +\w+) *\[(?>(?:[^][]|\[[^][]*+\])+)\]")
_TYPE_ALIAS = re.compile(r"(?m)^([ \t]*)type +(\w+)(?:\[[^]\n]*\])? *=")
_TEMPLATE = re.compile(r"""(?<![\w"'\\])[tT](?=["'])""")
_BARE_EXCEPTIONS = re.compile(r"\bexcept +([\w.]+(?:, *[\w.]+)+) *:")


def _plain_string(string: re.Match[str]) -> str:
    """Before 3.12 a field could not hold its string's own quote, a backslash or a line break."""
    fields = "".join(re.findall(_FIELD, string[0]))
    return '""' if {string[1], "\\", "\n"} & set(fields) else string[0]


def _before_3_12(source: str) -> str:
    source = _TYPE_ALIAS.sub(r"\1\2 =", _TYPE_PARAMETERS.sub(r"\1", source))
    return _F_STRING.sub(_plain_string, source)


def _before_3_14(source: str) -> str:
    return _BARE_EXCEPTIONS.sub(r"except (\1):", _TEMPLATE.sub("f", source))


_REWRITES: dict[int, Callable[[str], str]] = {12: _before_3_12, 14: _before_3_14}


def version_needed(source: str) -> str:
    """The newer Python in which code that fails to parse here would parse, or else nothing."""
    for minor, rewrite in _REWRITES.items():
        if minor > sys.version_info.minor:
            source = rewrite(source)
            try:
                ast.parse(source)
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                continue
            return f"3.{minor}"
    return ""

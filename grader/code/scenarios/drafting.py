"""Draft a scenario for a solution, by trying guessed arguments on it until each function runs."""

import ast
import contextlib
import io
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import islice, product
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.comparing import Expected, can_be_compared
from backprop_kit.grader.code.probes import Probe, numbers
from backprop_kit.grader.code.scenarios import guesses
from backprop_kit.grader.code.scenarios.tracing import arrays_in

NAMES = ("n_in", "n_hidden", "n_out", "patterns")
SIZES = [(3, 4, 2, 5), (12, 9, 7, 6)]
MOST_TRIES = 600  # for one function
MOST_LINES = 300_000  # that one try may run

HEAD = '''"""How the work is marked: use the code as a caller would, and yield what counts.

The arguments below are guessed from their names. See that each means what your handout says, and
add the cases that students get wrong. A value is compared with the solution's as it stands when
it is yielded, and what is not yielded is the student's own affair.
"""

from backprop_kit.grader.code.probes import numbers


def scenario(code, rng):
    for {names} in {sizes}:
'''
_GRADIENT = re.compile(r"d_?([A-Z]|b|w)\w*|.*grad.*|nabla.*")
_CACHE = re.compile(r"(?i).*cache.*|memory|saved|ctx")


class Draft(NamedTuple):
    source: str
    graded: list[str]
    left_out: list[str]  # no guess suited them
    attributes: dict[str, str]  # that the scenario sets or reads, as in "Net.W", with their shapes


def draft(solution: Mapping[str, Any], functions: Mapping[str, ast.FunctionDef]) -> Draft:
    drafter = _Drafter(solution, functions)
    with np.errstate(all="ignore"), contextlib.redirect_stdout(io.StringIO()):
        waiting = list(functions)
        for _ in range(2):  # one may need what a later one returns
            waiting = [name for name in waiting if not drafter.add(name)]
    lines = (drafter.lines or ["pass"]) + [f'# yield "{name}", …' for name in waiting]
    body = "".join(f"        {line}\n" if line else "\n" for line in lines)
    head = HEAD.format(names=", ".join(NAMES), sizes=SIZES)
    graded = [name for name in functions if name in drafter.graded]
    return Draft(head + body, graded, waiting, drafter.attributes())


class _Drafter:
    """Keeps the scenario so far, and its variables for each of the sizes."""

    def __init__(
        self, solution: Mapping[str, Any], functions: Mapping[str, ast.FunctionDef]
    ) -> None:
        self.functions = functions
        self.lines: list[str] = []
        self.graded: set[str] = set()
        self.results: dict[str, str] = {}  # expressions like what the functions have returned
        self.states: list[dict[str, Any]] = [
            {"rng": np.random.default_rng(0), **dict(zip(NAMES, sizes, strict=True))}
            for sizes in SIZES
        ]
        self._fixed = {"code": SimpleNamespace(**solution), "numbers": numbers}
        self._arguments = {a.arg for node in functions.values() for a in node.args.args}
        self._has_sets = any(map(guesses.MANY_PATTERNS.fullmatch, self._arguments))
        self._weights: dict[str, list[str]] = {}  # the attributes that are set, for each object

    def add(self, name: str) -> bool:
        """Whether some arguments make the function run. If so, the scenario now calls it."""
        holder, _, short = name.rpartition(".")
        if holder and _variable(holder) not in self._weights and not self._construct(holder):
            return False
        if short == "__init__":
            return True
        owner = _variable(holder) if holder else "code"
        working = self._working(name, f"{owner}.{short}")
        # One pattern in the wrong form may run by broadcasting, but then gives more numbers.
        is_single = any(argument.arg == "x" for argument in self.functions[name].args.args)
        found = list(islice(working, 4 if is_single and self._has_sets else 1))
        return bool(found) and self._keep(name, *min(found, key=lambda pair: _size(pair[1])))

    def attributes(self) -> dict[str, str]:
        found = {}
        for holder in dict.fromkeys(name.rpartition(".")[0] for name in self.functions):
            owner = _variable(holder)
            for key, value in getattr(self.states[0].get(owner), "__dict__", {}).items():
                if re.search(rf"\b{owner}\.{key}\b", "\n".join(self.lines)):
                    shape = (self._redrawn(value) or "").replace("numbers(rng, ", "(")
                    found[f"{holder}.{key}"] = "" if "rng" in shape else shape
        return found

    def _working(self, name: str, callee: str) -> Iterator[tuple[list[str], object]]:
        """Lines that call and mark a function, with the result."""
        for setup, call in self._calls(callee, self.functions[name]):
            if after := self._run([*setup, f"result = {call}"]):
                before = self._run(setup) or after
                if marking := self._marking(name, call, before[0], after[0]):
                    yield [*setup, *marking], after[0]["result"]

    def _construct(self, holder: str) -> bool:
        owner, name = _variable(holder), f"{holder}.__init__"
        for setup, call in self._calls(f"code.{holder}", self.functions.get(name)):
            if states := self._run(lines := [*setup, f"{owner} = {call}"]):
                held = getattr(states[0][owner], "__dict__", {})
                known = {
                    key: expression
                    for key, value in held.items()
                    if re.fullmatch(r"(?i)[wb]s?\d*|[wb]_\w+|.*(weight|bias|param).*", key)
                    and (expression := self._redrawn(value))
                }
                self._weights[owner] = list(known)
                if known and name in self.functions:
                    lines.append(f'yield "{name}", {_table(owner, list(known))}')
                lines += [f"{owner}.{key} = {expression}" for key, expression in known.items()]
                return self._keep(name if known else "", lines, None)
        return False

    def _calls(self, callee: str, node: ast.FunctionDef | None) -> Iterator[tuple[list[str], str]]:
        """The lines that set some arguments, with the call. The likeliest come first."""
        names = [a.arg for a in node.args.args if a.arg not in ("self", "cls")] if node else []
        optional = names[len(names) - len(node.args.defaults) :] if node else []
        while names and names[-1] in optional and not guesses.setting(names[-1], names):
            names.pop()
        fixed = {name: value for name in names if (value := guesses.setting(name, names))}
        options = {name: self._options(name) for name in names if name not in fixed}
        call = f"{callee}({', '.join(fixed.get(name, name) for name in names)})"
        ranks = islice(product(*(range(len(found)) for found in options.values())), 100_000)
        for chosen in sorted(ranks, key=sum)[:MOST_TRIES]:
            values = ((name, options[name][n]) for name, n in zip(options, chosen, strict=True))
            yield [f"{name} = {value}" for name, value in values if name != value], call

    def _options(self, name: str) -> list[str]:
        known = [name] if name in self.states[0] else []
        if _CACHE.fullmatch(name):
            return known or ["cache"]
        if self._has_sets and name in guesses.ONE_PATTERN:
            known += guesses.ONE_PATTERN[name]
            if name != "w":
                in_a_column = any("n_in, 1" in line for line in self.lines)
                return sorted(known, key=lambda guess: in_a_column and ", 1)" not in guess)
        if name == "layers" and self._weights:
            return [f"[{', '.join(self._weights)}]"]
        keys = {
            str(node.slice.value): None
            for function in self.functions.values()
            for node in ast.walk(function)
            if isinstance(node, ast.Subscript) and ast.unparse(node.value) == name
            if isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str)
        }
        named = list(guesses.guesses(name, list(keys)))
        # A gradient or a velocity is built like something that is there already.
        alike = [*reversed(self.results.values()), *map(self._redrawn, self.states[0].values())]
        made = [e for e in alike if e and e[0] in "{[("] if keys or not named else []
        every = (
            [*known, *made, *named] if keys else [*known, *named, *guesses.last_guesses(), *made]
        )
        as_columns = any("n_in, patterns" in line for line in self.lines)
        return sorted(dict.fromkeys(every), key=lambda guess: as_columns and "(patterns, " in guess)

    def _marking(
        self, name: str, call: str, before: Mapping[str, Any], after: Mapping[str, Any]
    ) -> list[str]:
        """The call, and the yield of what it returns or changes. Nothing if there is neither."""
        result, owner = after["result"], call.partition(".")[0]
        old, new = (
            arrays_in({key: value for key, value in state.items() if key != "result"})
            for state in (before, after)
        )
        changed = [p for p in new if p not in old or not np.array_equal(old[p], new[p])]
        attributes = dict.fromkeys(str(path[1]) for path in changed if path[0] == owner)
        kept = [k for k in attributes if k in self._weights[owner] or _GRADIENT.fullmatch(k)]
        entries = {key: f"{owner}.{key}" for key in kept}
        if result is None:
            entries |= {str(path[0]): str(path[0]) for path in changed if path[0] != owner}
            return [call, f'yield "{name}", {_dict(entries)}'] if entries else []
        if not can_be_compared(Expected(result, Probe(()))):
            return []
        labels = self._labels(name, result)
        if not entries and len(labels) == 1:
            return [f'yield "{name}", {call}']
        entries = {label: label for label in labels if label != "cache"} | entries
        shown = _dict(entries) if len(entries) > 1 else next(iter(entries.values()))
        return [f"{', '.join(labels)} = {call}", f'yield "{name}", {shown}']

    def _labels(self, name: str, result: object) -> list[str]:
        """Names for the items of a result. A cache is passed on, and not marked."""
        returned = [n.value for n in ast.walk(self.functions[name]) if isinstance(n, ast.Return)]
        if not isinstance(result, tuple) or not isinstance(returned[-1], ast.Tuple):
            return ["returned"]
        labels = [
            item.id if isinstance(item, ast.Name) else f"item{n}"
            for n, item in enumerate(returned[-1].elts, 1)
        ]
        if any(map(_CACHE.fullmatch, self._arguments)) and (
            "forward" in name or _CACHE.fullmatch(labels[-1])
        ):
            labels[-1] = "cache"
        used = {*self.states[0], *self._fixed} - {"cache"}
        return [f"new_{label}" if label in used else label for label in labels]

    def _keep(self, name: str, lines: Sequence[str], result: object) -> bool:
        statements = [re.sub(r'^yield "[^"]*", ', "", line) for line in lines]
        if not (states := self._run(statements)):
            return False
        # What a function returned is not passed to the next, which is then marked by itself.
        assigned = {line.partition(" = ")[0] for line in lines} | {"cache", *self.states[0]}
        self.states = [{k: v for k, v in s.items() if k in assigned - {"returned"}} for s in states]
        self.lines += ["", *lines] if self.lines else lines
        self.graded.add(name)
        if expression := self._redrawn(result):
            self.results[name] = expression
        return True

    def _redrawn(self, value: object) -> str | None:
        return guesses.redrawn(value, dict(zip(SIZES[0], NAMES, strict=True)))

    def _run(self, lines: Sequence[str]) -> list[dict[str, Any]] | None:
        """The variables after these lines, for each of the sizes; None if they fail."""
        states, program = [], compile("\n".join(lines), "<draft>", "exec")
        for state in self.states:
            try:
                space = deepcopy(state) | self._fixed
                with _bounded():
                    exec(program, space)
            except Exception:
                return None
            states.append(
                {k: v for k, v in space.items() if k not in (*self._fixed, "__builtins__")}
            )
        return states


@contextlib.contextmanager
def _bounded() -> Iterator[None]:
    """Guessed data may keep a training loop from ever ending."""
    left, earlier = MOST_LINES, sys.gettrace()

    def count(*_: object) -> Any:
        nonlocal left
        if (left := left - 1) < 0:
            raise TimeoutError
        return count

    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(earlier)


def _size(value: object) -> int:
    return sum(array.size for array in arrays_in(value).values())


def _variable(holder: str) -> str:
    return f"{holder}_" if holder.islower() else holder.lower()


def _table(owner: str, keys: Sequence[str]) -> str:
    return _dict({key: f"{owner}.{key}" for key in keys})


def _dict(entries: Mapping[str, str]) -> str:
    return "{" + ", ".join(f'"{key}": {value}' for key, value in entries.items()) + "}"

"""Derivatives across steps, each written with the derivatives that a student has already found."""

from collections.abc import Collection, Iterator

from backprop_kit.grader.core.formula import ONE, Formula, Number, Symbol
from backprop_kit.grader.exercises.custom.arrays import within_size
from backprop_kit.grader.exercises.custom.derivatives import Factor, Path, added_up, paths_to
from backprop_kit.grader.exercises.custom.symbols import derivative_symbol
from backprop_kit.grader.trace.graph import names_in

Pair = tuple[str, str]  # the derivative of the first by the second
MAX_TERMS_IN_ALL = 20_000
MAX_PATHS = 200  # in one derivative


class Workings:
    """The single numbers of a question, each with its rule, in an order in which to work them.

    A derivative that the chain rule needs is added when it is first needed, under the name of the
    step that asks for it, if there is one.
    """

    def __init__(self) -> None:
        self.symbols: dict[str, Symbol] = {}
        self.rules: dict[str, Formula] = {}
        self.paths: dict[str, list[Path]] = {}  # of those that are derivatives
        self.other_rules: dict[str, list[Formula]] = {}  # of each derivative, by other routes
        self.named: dict[Pair, Symbol] = {}  # the derivatives that are steps of the question
        self.found: dict[Pair, Symbol] = {}
        self._users: dict[str, list[str]] = {}
        self._behind: dict[str, set[str]] = {}
        self._size = 0

    def add(self, symbol: Symbol, rule: Formula | None = None) -> None:
        """A given has no rule."""
        if symbol.name in self.symbols:
            raise ValueError(f"{symbol.name} is also the name of an entry; rename one of them")
        self.symbols[symbol.name] = symbol
        self._behind[symbol.name] = set()
        if rule is not None:
            self._size += within_size([rule], MAX_TERMS_IN_ALL - self._size)
            self.rules[symbol.name] = rule
            for parent in names_in(rule):
                self._users.setdefault(parent, []).append(symbol.name)
                self._behind[symbol.name] |= self._behind[parent] | {parent}

    def depends(self, name: str, on: str) -> bool:
        return name == on or on in self._behind[name]

    def derivative(self, of: str, by: str) -> Symbol:
        pair = of, by
        if pair not in self.found:
            usual = derivative_symbol(f"∂{of}/∂{by}", self.symbols[of], self.symbols[by])
            paths, *others = (self._chain(of, by, stops) for stops in self._stops(of, by))
            symbol = self.named.get(pair, usual)
            self.add(symbol, added_up(paths) if paths else Number(0.0))
            self.paths[symbol.name], self.found[pair] = paths, symbol
            self.other_rules[symbol.name] = list(map(added_up, others))
        return self.found[pair]

    def _stops(self, of: str, by: str) -> Iterator[list[str]]:
        """The steps between whose own derivatives are asked for: the furthest first, none last."""
        asked = [c for c in self.rules if (c, by) in self.named and c in self._behind[of]]
        asked = [c for c in asked if by in self._behind[c]]
        while asked:
            stops = [c for c in asked if not any(c in self._behind[other] for other in asked)]
            yield stops
            asked = [c for c in asked if c not in stops]
        yield []

    def _chain(self, of: str, by: str, stops: Collection[str]) -> list[Path]:
        """Through the stops, and then around them."""
        if of == by:
            return [()]
        paths = [(*self._upstream(of, c), self._local(c, by)) for c in stops]
        for path in self._around(of, by, stops):
            paths.append(path)
            if len(paths) > MAX_PATHS:
                raise ValueError("this derivative has too many paths to work by hand")
        return paths

    def _around(self, of: str, by: str, stops: Collection[str]) -> Iterator[Path]:
        for user in self._users.get(by, []).copy():
            if user in stops or not self._reaches(user, of, stops):
                continue
            if any(user in self._behind[stop] for stop in stops):
                later = self._around(of, user, stops)
            else:
                later = iter([self._upstream(of, user)])
            for upstream in later:
                yield from ((*upstream, *local) for local in paths_to(by, self.rules[user]))

    def _reaches(self, start: str, end: str, stops: Collection[str]) -> bool:
        """Whether some path leads from one step to another without passing a stop."""
        seen, waiting = {start, *stops}, [start]
        for name in waiting:
            if name == end:
                return True
            onward = [u for u in self._users.get(name, []) if self.depends(end, u)]
            waiting += (user for user in onward if user not in seen)
            seen.update(onward)
        return False

    def _upstream(self, of: str, by: str) -> Path:
        if of == by:
            return ()
        symbol = self.derivative(of, by)
        if (of, by) not in self.named and self.rules[symbol.name] == ONE:
            return ()
        return (Factor(symbol, {"upstream-omitted": ONE}),)

    def _local(self, of: str, by: str) -> Factor:
        symbol = self.derivative(of, by)
        mistake = "slope-omitted" if self._has_slope(symbol.name) else "factor-omitted"
        return Factor(symbol, {mistake: ONE})

    def _has_slope(self, name: str) -> bool:
        """Whether a derivative passes through a function, and not only sums and products."""
        paths = (path for own in {name} | self._behind[name] for path in self.paths.get(own, []))
        return any("slope-omitted" in factor.wrong for path in paths for factor in path)

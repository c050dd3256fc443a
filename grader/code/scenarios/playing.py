"""Play a scenario on a namespace: the solution's in the grader, and a student's in the child."""

import functools
import inspect
import random
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from backprop_kit.grader.code.namespaces import by_position
from backprop_kit.grader.code.scenarios.script import PLAY, Place, ScenarioScript


class Setback(NamedTuple):
    """An exception that ended a statement, and the last graded function that this had called."""

    error: BaseException
    blamed: str = ""
    is_from_call: bool = False  # that function raised it, in this very statement


class Yielded(NamedTuple):
    place: Place
    name: str
    value: Any = None
    setback: Setback | None = None


class Play:
    """One run of a script. A statement that fails spoils only those that need its variables.

    Each statement has a random stream of its own, so that the numbers which it draws don't depend
    on what earlier ones did.
    """

    def __init__(self, script: ScenarioScript, space: Mapping[str, Any]) -> None:
        self.script, self.space = script, space
        self.place: Place = ()
        self.callers: list[str] = []  # the graded functions that are running
        self.setbacks: list[tuple[Place, Setback]] = []
        self.rng = np.random.Generator(np.random.PCG64(script.seed))
        self._begun: Counter[Place] = Counter()
        self._spoilt: dict[str, Setback] = {}
        self._last_called = ""
        self._last_raised: BaseException | None = None

    def begin(self, step: int) -> None:
        """Called before each statement, which fails if this raises."""

    def call(self, name: str, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        """Make one call of a graded function. A method's first argument is its object."""
        return function(*args)

    @contextmanager
    def step(self, number: int) -> Iterator[bool]:
        """Guard a statement, and say whether it has all that it needs."""
        outer, (reads, binds) = self.place, self.script.steps[number]
        self.place = self._next(number)
        self._last_called = ""
        setback = next((self._spoilt[name] for name in sorted(reads & self._spoilt.keys())), None)
        for name in binds:
            self._spoilt.pop(name, None)
        self._reseed()
        try:
            self.begin(number)
        except Exception as error:
            setback = Setback(error)
        try:
            yield not setback
        except GeneratorExit:
            raise
        except BaseException as error:
            setback = Setback(error, self._last_called, error is self._last_raised)
        if setback:
            self._spoilt |= dict.fromkeys(binds, setback._replace(is_from_call=False))
            self.setbacks.append((self.place, setback))
        self.place = outer

    def draw_afresh(self) -> None:
        """Start another random stream, within a statement."""
        outer, self.place = self.place, self._next(-2)
        self._reseed()
        self.place = outer

    def _next(self, number: int) -> Place:
        self._begun[here := (*self.place, number)] += 1
        return (*here, self._begun[here])

    def _reseed(self) -> None:
        state = self.rng.bit_generator.state
        fixed = int.from_bytes(sha256(f"{self.script.seed} {self.place}".encode()).digest())
        state["state"]["state"], state["has_uint32"] = fixed % 2**128, 0  # type: ignore[index]
        self.rng.bit_generator.state = state
        if self.script.is_chancy:
            np.random.seed(fixed % 2**32)
            random.seed(fixed)

    def yields(self) -> Iterator[Yielded]:
        """What the scenario yields, as it comes."""
        own: dict[str, Any] = {"__name__": "probes", PLAY: self}
        try:
            with ExitStack() as stack:
                exec(self.script.compiled(), own)
                code = ModuleType("code")
                vars(code).update(self.space)
                for name in self.script.graded:
                    self._watch(name, code, stack)
                for name, value in own["scenario"](code, self.rng):
                    yield Yielded(self._next(-1), name, value)
        except Exception as error:
            self.setbacks.append(((), Setback(error)))

    def results(self) -> Generator[Yielded, None, None]:
        """One for each yield of the solution's play. A call that raised spoils its next yield."""
        wanted, done, seen = self.script.yields, 0, 0
        index = {place: n for n, (place, _) in enumerate(wanted)}
        raised: dict[str, Setback] = {}
        setback = Setback(RuntimeError("the results so far led the scenario another way"))
        for found in _then_none(self.yields()):
            for failed, setback in self.setbacks[seen:]:
                if setback.is_from_call:
                    raised.setdefault(setback.blamed, setback)
                while done < len(wanted) and wanted[done][0][: len(failed)] == failed:
                    yield Yielded(*wanted[done], None, raised.pop(wanted[done][1], setback))
                    done += 1
            seen = len(self.setbacks)
            reached = index.get(found.place, -1) if found else len(wanted)
            for place, name in wanted[done : max(reached, 0)]:
                yield Yielded(place, name, None, raised.pop(name, setback))
            if found and reached >= done:
                yield found._replace(setback=raised.pop(found.name, None))
                done = reached + 1

    def _watch(self, name: str, code: ModuleType, stack: ExitStack) -> None:
        """Have each call of a graded function go through `call`, until the play ends."""
        holder, _, short = name.rpartition(".")
        owner = getattr(code, holder, None) if holder else code
        found = inspect.getattr_static(owner, short, None)
        function = found.__func__ if isinstance(found, staticmethod | classmethod) else found
        if not isinstance(function, FunctionType):
            return
        watched: Any = self._watched(name, function)
        if isinstance(owner, type):
            if short in vars(owner):
                stack.callback(setattr, owner, short, found)
            else:
                stack.callback(delattr, owner, short)
            setattr(owner, short, watched if found is function else type(found)(watched))
        elif owner is code:
            setattr(code, short, watched)
            if (home := function.__globals__).get(short) is function:
                home[short] = watched
                stack.callback(home.__setitem__, short, function)

    def _watched(self, name: str, function: FunctionType) -> Callable[..., Any]:
        @functools.wraps(function)
        def watched(*args: Any, **named: Any) -> Any:
            if not self.callers:
                self._last_called = name
            self.callers.append(name)
            try:
                return self.call(name, *by_position(function, args, named))
            except BaseException as error:
                self._last_raised = error
                raise
            finally:
                self.callers.pop()

        return watched


def _then_none(found: Iterator[Yielded]) -> Iterator[Yielded | None]:
    yield from found
    yield None

"""Find which of a scenario's wrong results only follow from another function's."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property, partial

from backprop_kit.grader.code.comparing import Expected, hold_no_work
from backprop_kit.grader.code.expectations import ScenarioTask
from backprop_kit.grader.code.loading.statements import mentions
from backprop_kit.grader.code.messages import Path, flatten
from backprop_kit.grader.code.sandbox.runner import Run
from backprop_kit.grader.code.scenarios.pairing import Options, is_flat, options, pairings
from backprop_kit.grader.code.scenarios.replay import Pairing, Replay, StudentCalls
from backprop_kit.grader.code.scenarios.script import Place
from backprop_kit.grader.code.scenarios.tracing import Arrays, arrays_in
from backprop_kit.grader.code.verdicts import FunctionVerdict

Outcomes = list[Expected | BaseException]


class Carrying:
    """The follow-through of one submission. Nothing is played until it is asked for."""

    def __init__(self, found: Mapping[str, FunctionVerdict], run: Run) -> None:
        self.found, self.run = found, run
        self.tasks = {n: f.task for n, f in found.items() if isinstance(f.task, ScenarioTask)}
        self._any = next(iter(self.tasks.values()))
        self.scenario = self._any.scenario
        # A function with many right results leads later ones away from the solution's, too.
        self.diverting = {n for n, f in found.items() if f.verdict != "correct" or f.task.judge}
        self._influences: dict[str, Outcomes] = {}

    @cached_property
    def theirs(self) -> StudentCalls:
        return StudentCalls(self.run.trace(self._any.batch, self.diverting), self.run)

    def _replay(
        self,
        replaced: Collection[str],
        pairing: Pairing | None = None,
        nudged: Collection[tuple[str, Path]] = (),
    ) -> tuple[Replay, Outcomes]:
        play = self._prepared(replaced, pairing, nudged)
        return play, self.scenario.outcomes(play)

    def _prepared(
        self,
        replaced: Collection[str],
        pairing: Pairing | None = None,
        nudged: Collection[tuple[str, Path]] = (),
    ) -> Replay:
        states = {name: self.run.loaded.functions[name].state for name in replaced}
        absent = [name for name in replaced if states[name] != "written" or self.found[name].stop]
        solution = self._any.expectations.solution_with(dict.fromkeys(absent, _absent))
        return Replay(self.scenario.script, solution, self.theirs, replaced, pairing, nudged)

    @cached_property
    def _options(self) -> Options:
        yielded = [result.value for function in self.found.values() for result in function.results]
        shown = arrays_in(self.scenario.values), arrays_in(yielded)
        return options(self._replay(self.diverting)[0].compared, *shown)

    def blame_changed_arguments(self) -> None:
        """A function may change what it is given, unless that is what spoils another's results."""
        spoilt = [function for function in self.found.values() if function.wrong]
        for name, paths in self._changed_arguments().items() if spoilt else ():
            compared = self._replay([name])[0].compared
            made = {path for _, own, twin in compared for path in (*own, *twin.made)}
            others = {(name, path): None for path in made - paths}
            outcomes = self._replay([name], others)[1]
            if any(self._departs(function, outcomes) for function in spoilt):
                function = self.found[name]
                function.changed = sorted({_argument(self.tasks[name], path) for path in paths})
                function.verdict = "wrong" if function.verdict == "correct" else function.verdict
                self.diverting.add(name)

    def _changed_arguments(self) -> dict[str, set[Path]]:
        """The arrays in its arguments that each function changes, although the solution doesn't."""
        suspects = {
            name
            for (name, _), calls in self.theirs.at.items()
            if name in self.found
            for call in calls
            if not call.nested and any(_argument(self.tasks[name], p) >= 0 for p in call.made)
        }
        changed: dict[str, set[Path]] = defaultdict(set)
        allowed: dict[str, set[Path]] = defaultdict(set)
        for name, made, twin in self._replay(suspects)[0].compared if suspects else ():
            # Where the student's raised, the solution's was not run to show what may change.
            paths = set() if twin.raised else twin.made.keys() & twin.before.keys()
            changed[name].update(path for path in paths if _argument(self.tasks[name], path) >= 0)
            allowed[name].update(made)
        return {n: paths - allowed[n] for n, paths in changed.items() if paths - allowed[n]}

    def in_order(self) -> list[FunctionVerdict]:
        """Causes before their effects: by who calls whom, and then by the first wrong yield."""

        def rank(function: FunctionVerdict) -> tuple[bool, int, int]:
            task = self.tasks[function.task.name]
            called = self.diverting.intersection(self.run.loaded.functions[task.name].uses)
            first = task.positions[function.wrong[0]] if function.wrong else -1
            return task.name in self._followed and not function.changed, len(called), first

        return sorted(self.found.values(), key=rank)

    def depends(self, function: FunctionVerdict, other: FunctionVerdict) -> bool:
        """Whether what the other one did reaches this one's results."""
        name = other.task.name
        if name not in self.diverting or not function.results:
            return False
        blamed = any(function.results[n].outcome.blamed == name for n in function.wrong)
        return blamed or self._influenced(function, name)

    def _influenced(self, function: FunctionVerdict, name: str) -> bool:
        if name not in self._influences:
            unsettled = [key for key, paths in self._options.items() if not paths[-1]]
            self._influences[name] = self._replay([name], nudged=unsettled)[1]
        return self._departs(function, self._influences[name])

    def _departs(self, function: FunctionVerdict, outcomes: Outcomes) -> bool:
        """Whether a replay leaves the right results, where this function does too."""
        task = self.tasks[function.task.name]
        pairs = ((task.expected[n], outcomes[task.positions[n]]) for n in function.wrong)
        return any(not isinstance(got, Expected) or right.differences(got) for right, got in pairs)

    @cached_property
    def _followed(self) -> dict[str, Replay]:
        """The functions whose results the solution gives too, after the student's other ones."""
        followed = {}
        for name, function in self.found.items():
            if function.wrong and (others := self.diverting - {name}):
                theirs = {key: paths for key, paths in self._options.items() if key[0] != name}
                for pairing in pairings(theirs):
                    play = self._prepared(others, pairing)
                    if self.scenario.all_hold(play, partial(self._agrees, function)):
                        followed[name] = play
                        break
        return followed

    def _agrees(
        self, function: FunctionVerdict, position: int, outcome: Expected | BaseException
    ) -> bool:
        positions = self.tasks[function.task.name].positions
        if position not in positions or positions.index(position) not in function.wrong:
            return True
        result = function.results[positions.index(position)]
        if result.failure:  # it never ran, or the solution can't work with what it was given either
            never_ran = result.outcome.blamed in self.diverting - {function.task.name}
            return never_ran or not isinstance(outcome, Expected)
        return isinstance(outcome, Expected) and outcome.same_as(result)

    def has_earned_its_mark(self, function: FunctionVerdict) -> bool:
        """Whether it follows, and was tried in earnest on inputs of every shape."""
        task = self.tasks[function.task.name]
        if task.name not in self._followed:
            return False
        unsound = [
            helper.task.name
            for helper in function.faulty_helpers
            if not helper.is_sound or self._does_nothing(helper.task.name)
        ]
        if any(name in self.run.loaded.functions[task.name].uses for name in unsound):
            return False
        untried = {n for n in function.wrong if function.results[n].failure}
        if self._was_skipped(task) or (unsound and self._was_given_constants(task)):
            untried = set(function.wrong)
        tried = [n for n in range(len(task.probes)) if n not in untried]
        shapes = [(task.expected[n].outline, flatten(p.args)[0]) for n, p in enumerate(task.probes)]
        if any(shapes[n] not in [shapes[m] for m in tried] for n in untried):
            return False
        calls = [(function.results[n], task.probes[n]) for n in tried]
        return not hold_no_work(calls, in_all_calls=True)

    def _does_nothing(self, name: str) -> bool:
        """Whether its calls all leave the same numbers behind, or none."""
        calls = [call for key, found in self.theirs.at.items() if key[0] == name for call in found]
        made = {(path, array.tobytes()) for call in calls for path, array in call.made.items()}
        return len(calls) > 1 and len(made) == len({path for path, _ in made})

    @cached_property
    def _usually_given(self) -> dict[tuple[str, Place], Arrays]:
        return self._replay(())[0].given

    def _was_skipped(self, task: ScenarioTask) -> bool:
        """Whether the scenario left out a call of it, for lack of an argument."""
        skipped = self._usually_given.keys() - self._followed[task.name].given.keys()
        return any(name == task.name for name, _ in skipped)

    def _was_given_constants(self, task: ScenarioTask) -> bool:
        """Whether an array that it reads had equal entries, only because of the other functions."""
        code = getattr(task.expectations.function(task.name), "__code__", None)
        read, usual = mentions(code) if code else set(), self._usually_given
        return any(
            is_flat(array) and path in usual[key] and not is_flat(usual[key][path])
            for key, given in self._followed[task.name].given.items()
            if key[0] == task.name and key in usual
            for path, array in given.items()
            if _argument(task, path) >= 0 or read.intersection(path)
        )

    def is_undecided(self, function: FunctionVerdict) -> bool:
        """Whether it rests on a faulty cache that is too unlike the solution's to be followed."""
        task = self.tasks[function.task.name]
        if task.name in self._followed or not function.returns:
            return False
        if any(function.results[n].arranged_as(task.expected[n])[1] for n in function.wrong):
            return False
        unknown = [h.task.name for h in function.faulty_helpers if h.is_sound and not h.wrong_codes]
        unlike = [
            (name, path)
            for (name, path), paths in self._options.items()
            if name in unknown and not paths[-1] and paths[0] != path
        ]
        kept = dict.fromkeys(self._options)
        return bool(unlike) and self._departs(function, self._replay(unknown, kept, unlike)[1])


class RecordedCarrying(Carrying):
    """In the students' copy nothing can be followed through, but causes can still be named."""

    def blame_changed_arguments(self) -> None:
        pass

    def _influenced(self, function: FunctionVerdict, name: str) -> bool:
        return name in (self.scenario.rests_on or {})[function.task.name]

    @cached_property
    def _followed(self) -> dict[str, Replay]:
        return {}

    def is_undecided(self, function: FunctionVerdict) -> bool:
        return False


def carrying_for(found: Mapping[str, FunctionVerdict], run: Run) -> Carrying | None:
    """None if the assignment has no scenario."""
    if not (scenario := next(iter(found.values())).task.scenario):
        return None
    return RecordedCarrying(found, run) if scenario.is_recorded else Carrying(found, run)


def _argument(task: ScenarioTask, path: Path) -> int:
    """The argument that a path leads into, not counting self; -1 if it is none."""
    positions = range(len(task.arguments))
    return next((n for n in positions if path[:2] == (0, n + task.takes_self)), -1)


def _absent(*_: object) -> None:
    raise NotImplementedError

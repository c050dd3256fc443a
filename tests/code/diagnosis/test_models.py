"""The tables of what each wrong code returns."""

import random
from functools import cache

import numpy as np
import pytest

from backprop_kit.grader.code.assignment import BUILT_IN, load_code_assignment
from backprop_kit.grader.code.comparing import Result
from backprop_kit.grader.code.diagnosis.search import Diagnoser
from backprop_kit.grader.code.diagnosis.wrong_code import CALL
from backprop_kit.grader.code.expectations import Expectations
from backprop_kit.grader.code.messages import CallResult, Failure
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.reference import backprop

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@cache
def expectations_of(name):
    return Expectations(load_code_assignment(name), "models")


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_function_is_recognised_and_has_mistakes_with_hints(name):
    expectations = expectations_of(name)
    for task in (task for task in expectations.tasks.values() if not task.judge):
        for n, right in enumerate(task.expected):
            assert not right.differences(Diagnoser(task).predict(frozenset(), n)), (task.name, n)
        ids = {code.mistake for code in expectations.models.wrong_codes_of(task)}
        assert ids
        assert ids <= HINTS.keys()


def test_what_is_true_only_by_chance_is_not_said_to_be_recognised():
    expectations = expectations_of("code-training")
    found = {n: expectations.models.recognised_in(task) for n, task in expectations.tasks.items()}
    assert "linear slope" in found["train_epoch"]
    assert not {"relu activation", "relu slope", "threshold"} & {*found["train"]}
    assert "gradient" not in found["mean_square_error"]


def test_the_solution_agrees_with_finite_differences():
    expectations = expectations_of("code-backprop")
    for probe in expectations.tasks["gradients"].probes:
        numerical = backprop.numerical_gradients(*probe.args)
        for ours, theirs in zip(
            expectations.solution["gradients"](*probe.args), numerical, strict=True
        ):
            assert all(np.allclose(*pair, atol=1e-6) for pair in zip(ours, theirs, strict=True))


def test_a_wrong_rule_added_for_paper_is_found_in_code(monkeypatch):
    rewrites = MISTAKES["divided"].rewrites
    monkeypatch.setitem(rewrites, "delta", [*rewrites["delta"], lambda site, right: [right / 7]])
    task = Expectations(load_code_assignment("code-backprop"), "").tasks["deltas"]
    source = task.expectations.assignment.solution.replace("us[l]) * back", "us[l]) * back / 7")
    solution = task.expectations.assignment.run("solution.py", source)
    results = [task.solve(n, solution) for n in range(len(task.probes))]
    found = Diagnoser(task).explanations(results, (), ())
    assert [[code.mistake for code in codes] for codes in found] == [["divided"]]


@pytest.mark.parametrize("function", ["forward", "deltas", "gradients", "train_step"])
def test_pairs_of_mistakes_are_found_although_most_are_never_worked_out(function):
    expectations = expectations_of("code-backprop")
    task, rng = expectations.tasks[function], random.Random(0)
    diagnoser, tried = Diagnoser(task), 0
    own = expectations.models.wrong_codes_of(task, [function])
    codes = [code for code in own if not code.narrow and code.point != CALL]
    while tried < 15:
        pair = frozenset(rng.sample(codes, 2))
        predicted = [diagnoser.predict(pair, n) for n in range(len(task.probes))]
        results = [p or Result(CallResult(failure=Failure("ValueError"))) for p in predicted]
        if (
            len({code.mistake for code in pair}) == 2
            and all(predicted)
            and diagnoser.fits(pair, results)
        ):
            tried += 1
            found = diagnoser.explanations(results, (), task.helpers)
            assert found, [code.mistake for code in pair]

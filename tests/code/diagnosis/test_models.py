"""The tables of what each wrong code returns."""

import random

import numpy as np
import pytest

from backprop_kit.grader.code.assignment import BUILT_IN, load_code_assignment
from backprop_kit.grader.code.comparing import Result
from backprop_kit.grader.code.diagnosis.search import Diagnoser
from backprop_kit.grader.code.expectations import Expectations
from backprop_kit.grader.code.messages import CallResult, Failure
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.mistakes.in_code import HINTS
from backprop_kit.reference import backprop

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name != "code-layers"])
def test_with_no_mistakes_the_paper_rules_agree_with_the_solution(name):
    expectations = Expectations(load_code_assignment(name), "models")
    for function in expectations.models.general.functions:
        task = expectations.tasks[function]
        for n, right in enumerate(task.expected):
            assert not right.differences(Diagnoser(task).predict(frozenset(), n)), (function, n)
    assert {code.mistake for code in expectations.models.general.wrong_codes} <= HINTS.keys()


def test_the_solution_agrees_with_finite_differences():
    expectations = Expectations(load_code_assignment("code-backprop"), "models")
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
    expectations = Expectations(load_code_assignment("code-backprop"), "pairs")
    task, rng = expectations.tasks[function], random.Random(0)
    diagnoser, tried = Diagnoser(task), 0
    codes = [
        code
        for code in expectations.models.general.wrong_codes
        if {function, *task.helpers} & set(code.homes)
    ]
    while tried < 15:
        pair = frozenset(rng.sample(codes, 2))
        predicted = [diagnoser.predict(pair, n) for n in range(len(task.probes))]
        results = [p or Result(CallResult(failure=Failure("ValueError"))) for p in predicted]
        if all(predicted) and diagnoser.fits(pair, results):
            tried += 1
            assert diagnoser.explanations(results, (), ()), [code.mistake for code in pair]

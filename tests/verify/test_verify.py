"""`verify` passes on the kit as it is, and fails when a rule, a key or an assignment is spoiled."""

import sys
from pathlib import Path

import pytest
import sympy
from click.testing import CliRunner

from backprop_kit.grader.cli import main
from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.core import rules
from backprop_kit.grader.core.formula import ONE, call
from backprop_kit.grader.exercises.derive.kind import Derive
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.mistakes.mistake import WrongAnswer
from backprop_kit.grader.trace.network import network_graph
from backprop_kit.grader.verify import numeric, symbolic, trial
from backprop_kit.reference import activations, derivation


def verify(*arguments):
    return CliRunner().invoke(main, ["verify", *map(str, arguments)])


@pytest.fixture
def spoil(monkeypatch):
    """Replace a function of rules.py by a wrong one, wherever it is used."""

    def replace(name, wrong):
        right = getattr(rules, name)
        spoiled = lambda *arguments: wrong(right(*arguments), *arguments)  # noqa: E731
        monkeypatch.setattr(rules, name, spoiled)
        for role, rule in rules.RULES.items():
            if rule is right:
                monkeypatch.setitem(rules.RULES, role, spoiled)
        network_graph.cache_clear()

    yield replace
    network_graph.cache_clear()


def test_the_kit_passes_without_simplify(monkeypatch):
    monkeypatch.delattr(sympy, "simplify")
    monkeypatch.delattr(sys.modules["sympy.simplify.simplify"], "simplify")
    result = verify("--variants", len(symbolic.OUTPUTS))
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    ("name", "wrong", "role"),
    [
        ("sigmoid", lambda r, u: 1 / (1 + call("exp", u)), "a"),
        ("bias_term", lambda r, s: -r if s.convention.bias == "threshold" else r, "u"),
        ("error", lambda r, s: -r, "e"),
        ("loss", lambda r, s: 2 * r if s.convention.loss == "mse" else r, "J"),
        ("slope_of", lambda r, f, u, a: 1 - u**2 if f == "tanh" else r, "slope"),
        ("slope_of", lambda r, f, u, a: ONE if f == "relu" else r, "slope"),
        ("weight_back", lambda r, s, k: s.at(l=s.l + 1, i=k, j=s.i).new_w, "back"),
        ("pull", lambda r, s: s.e if s.convention.loss == "sse" else r, "back"),
        ("delta", lambda r, s: s.a * (1 - s.a) * s.back if s.f == "softmax" else r, "delta"),
        ("signed", lambda r, s, descent: descent, "back"),
        ("gradient", lambda r, s: r if s.j else -r, "grad"),
        ("momentum_term", lambda r, s: -r, "dw"),
        ("descent", lambda r, s: -r, "dw"),
        ("new_weight", lambda r, s: s.w + s.dw, "new_w"),
        ("over_patterns", lambda r, s, quantity: r / 2, "J"),
    ],
)
def test_the_proof_finds_a_spoiled_rule(spoil, name, wrong, role):
    spoil(name, wrong)
    checks = (check for part in symbolic.parts() for check in part())
    assert next(check for check in checks if check.fault).topic == role


def test_the_command_fails_on_a_spoiled_rule_and_shows_it(spoil, monkeypatch):
    spoil("slope_of", lambda r, f, u, a: a * (1 + a) if f == "sigmoid" else r)
    first = next(symbolic.plans())
    monkeypatch.setattr(symbolic, "plans", lambda: [first])
    result = verify("--variants", 3)
    assert result.exit_code == 1
    assert "slope2_1 = y₁·(1 + y₁) is not what SymPy derives" in result.output
    assert "FAILED  the marker's backpropagation" in result.output


def disagreeing():
    findings = numeric.compare_with_numpy(8, seed=0)
    return {topic for topic, f in zip(numeric.TITLES, findings, strict=True) if f.faults}


def test_the_others_outvote_a_spoiled_reference(monkeypatch):
    monkeypatch.setitem(activations.SLOPES, "sigmoid", lambda a: a)
    assert disagreeing() == {"graph", "sympy", "differences"}


def test_a_spoiled_derivation_stands_alone(monkeypatch):
    right = derivation.loss
    monkeypatch.setattr(derivation, "loss", lambda *arguments: 2 * right(*arguments))
    assert disagreeing() == {"sympy"}


def test_a_spoiled_perceptron_rule_is_noticed(spoil):
    spoil("signal", lambda r, s: -r if s.plan.learning == "perceptron" else r)
    assert disagreeing() == {"table"}


def assignment(tmp_path, problem):
    path = tmp_path / "week.toml"
    path.write_text(f"[[problems]]\n{problem}\n")
    return path


@pytest.mark.parametrize("name", ["hand-backprop", "code-backprop"])
def test_built_in_assignments_pass(name):
    result = verify(name, "--variants", 3)
    assert result.exit_code == 0, result.output


def test_a_key_that_loses_marks_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(Derive, "solve", lambda self: dict.fromkeys(self.wanted, "1"))
    result = verify(assignment(tmp_path, 'kind = "derive"'), "--variants", 2)
    assert result.exit_code == 1
    assert "the key's slope = 1 is marked wrong" in result.output


def test_a_mistake_that_earns_marks_is_reported(tmp_path, monkeypatch):
    right = lambda self, name: [WrongAnswer(MISTAKES["divided"], self.solve()[name])]  # noqa: E731
    monkeypatch.setattr(Derive, "wrong_answers", right)
    result = verify(assignment(tmp_path, 'kind = "derive"'), "--variants", 2)
    assert result.exit_code == 1
    assert "divided is not caught" in result.output


def test_options_without_a_fair_variant_are_reported(tmp_path):
    result = verify(assignment(tmp_path, 'kind = "error-criteria"\noptions = { digits = 1 }'))
    assert result.exit_code == 1
    assert "digits: " in result.output


def test_the_slide_example_at_two_decimals_hides_its_mistake(tmp_path):
    (tmp_path / "slides.toml").write_text(
        'kind = "backprop"\ndigits = 2\nrate = 1\nx = [0.35, 0.9]\nd = [0.5]\n'
        '[[layers]]\nactivation = "sigmoid"\nweights = [[0.1, 0.8], [0.4, 0.6]]\n'
        '[[layers]]\nactivation = "sigmoid"\nweights = [[0.3, 0.9]]\n'
    )
    assert "updated-weights can pass for rounding" in verify(tmp_path / "slides.toml").output


def test_a_starter_that_earns_marks_is_reported(tmp_path, monkeypatch):
    code = load_code_assignment("code-backprop")
    monkeypatch.setattr(type(code), "starter", lambda self: self.solution)
    monkeypatch.setattr(trial, "PROBE_DRAWS", 1)
    result = verify("code-backprop")
    assert result.exit_code == 1
    assert "starter.py: activation is correct" in result.output


def test_a_mistake_that_the_probes_miss_is_reported(tmp_path):
    (tmp_path / "solution.py").write_text("def size(x):\n    return abs(x)\n")
    (tmp_path / "probes.py").write_text("def probes(rng):\n    return {'size': [(1.0,), (2.5,)]}\n")
    (tmp_path / "assignment.toml").write_text(
        'kind = "code"\ntitle = "Sizes"\nfunctions = [{ name = "size" }]\n'
        'mistakes = [{ id = "sign-kept", function = "size", right = "abs(x)", wrong = "x", '
        'hint = "Drop the sign." }]\n'
    )
    assert "sign-kept gives the right results on every probe" in verify(tmp_path).output


def test_a_fault_in_an_own_assignment_names_no_temporary_copy(tmp_path):
    (folder := tmp_path / "cube").mkdir()
    (folder / "assignment.toml").write_text(
        'kind = "code"\ntitle = "Cube"\nfunctions = [{name = "cube"}]'
    )
    (folder / "solution.py").write_text("def cube(x):\n    return x**3\n")
    (folder / "probes.py").write_text("def probes(rng):\n    return {}\n")
    run = verify(folder)
    assert run.exit_code == 2
    assert f"Error: {Path('cube', 'probes.py')}: give cube a list" in run.output

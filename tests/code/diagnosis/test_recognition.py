"""Mistakes are named in assignments that declare nothing."""

import shutil
from contextlib import ExitStack
from functools import cache

import pytest
from assignment_styles import STYLES, Style

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.core.site import RATE
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.mistakes.mistake import mistake
from backprop_kit.grader.verify.trial import verify_assignment


def written(folder, style, settings=""):
    functions = "".join(f'[[functions]]\nname = "{name}"\n' for name in style.functions.split())
    (folder / "assignment.toml").write_text(f'kind = "code"\ntitle = "T"\n{functions}{settings}')
    (folder / "solution.py").write_text(style.solution)
    (folder / "probes.py").write_text(style.probes)
    return load_code_assignment(folder)


def check_with(checker, right, wrong):
    assert right in checker.assignment.solution
    return checker.check("work.py", checker.assignment.solution.replace(right, wrong).encode())


def named(report):
    """The mistakes of the first function that has any."""
    return next((set(mark.mistakes) for mark in report.marks if mark.mistakes), set())


@pytest.fixture(scope="module")
def checker_in(tmp_path_factory):
    with ExitStack() as stack:

        @cache
        def checker(style):
            assignment = written(tmp_path_factory.mktemp(style), STYLES[style])
            return stack.enter_context(Checker(assignment, "a", trusted=True))

        yield checker


@pytest.mark.parametrize(
    ("style", "id", "right", "wrong"),
    [(name, *bug) for name in STYLES for bug in STYLES[name].bugs],
)
def test_a_bug_gets_its_own_name_or_none(checker_in, style, id, right, wrong):
    report = check_with(checker_in(style), right, wrong)
    assert report.score < report.max
    assert named(report) == ({id} if id else set())


def test_hints_speak_of_columns_where_patterns_are_columns(checker_in):
    in_columns = check_with(checker_in("columns"), "Y.shape[1]", "Y.shape[0]")
    assert "The patterns are the columns" in in_columns["backward"].message
    in_rows = check_with(checker_in("softmax"), "dS /= N", "dS /= X.shape[1]")
    assert "The patterns are the rows" in in_rows["loss"].message


@pytest.mark.parametrize(
    ("wrong", "sentence"),
    [
        ("3 * dS.sum(axis=0)", "b2 is 3 times the right value."),
        ("dS.sum(axis=0) * dS[0, 0]", "b2 is right but for a factor"),
        ('N * dS.sum(axis=0), "W2": 0 * H.T @ dS', "W2 is 0 throughout."),
        ('N * dS.sum(axis=0), "W2": H.T @ dS + 1', "6 times too large where there are 6 patterns"),
    ],
)
def test_where_no_name_is_certain_it_says_what_was_measured(checker_in, wrong, sentence):
    mark = check_with(checker_in("softmax"), "dS.sum(axis=0)", wrong)["loss"]
    assert not mark.mistakes
    assert sentence.split()[0] in mark.message
    assert sentence.partition(" ")[2] in mark.message


def test_listed_mistakes_add_to_those_that_the_kit_knows(tmp_path):
    listed = (
        '[[mistakes]]\nid = "target-as-slope"\nfunction = "Net.learn"\n'
        'right = "(T - y) * y"\nwrong = "(T - y) * T"\nhint = "Use the output."\n'
    )
    with Checker(written(tmp_path, STYLES["folded"], listed), trusted=True) as checker:
        assert named(check_with(checker, "(T - y) * y", "(T - y) * T")) == {"target-as-slope"}
        assert named(check_with(checker, "self.W +=", "self.W =")) == {"weight-replaced"}


def test_a_listed_mistake_leaves_a_built_in_model_in_force(tmp_path):
    folder = shutil.copytree(load_code_assignment("code-backprop").folder, tmp_path / "own")
    with (folder / "assignment.toml").open("a") as settings:
        settings.write(
            '\n[[mistakes]]\nid = "cubed"\nfunction = "loss"\n'
            'right = "** 2"\nwrong = "** 3"\nhint = "Square it."\n'
        )
    with Checker(load_code_assignment(folder), trusted=True) as checker:
        assert named(check_with(checker, "Y) ** 2", "Y) ** 3")) == {"cubed"}
        assert named(check_with(checker, "W.T + b", "W.T")) == {"bias-omitted"}


def test_a_mistake_added_to_the_catalogue_is_named_in_any_assignment(tmp_path, monkeypatch):
    twice = mistake("rate-twice", "Multiply by the rate once.", dw=lambda s, r: [RATE * r])
    monkeypatch.setitem(MISTAKES, twice.id, twice)
    own, built_in = written(tmp_path, STYLES["folded"]), load_code_assignment("code-backprop")
    for assignment, rate in ((own, "self.eta *"), (built_in, "rate *")):
        with Checker(assignment, trusted=True) as checker:
            assert named(check_with(checker, rate, f"{rate} {rate}")) == {"rate-twice"}


def test_a_right_submission_costs_no_recognition(tmp_path):
    with Checker(written(tmp_path, STYLES["folded"]), trusted=True) as checker:
        assert check_with(checker, "squash", "sigmoid").full
        assert "general" not in vars(checker.expectations.models)


def test_a_mistake_that_would_never_stop_is_given_up(tmp_path):
    solution = (
        "def fit(w, X, y, rate):\n"
        "    while abs(X @ w - y).max() > 0.1:\n"
        "        w = w - rate * (X.T @ (X @ w - y))\n"
        "    return w\n"
    )
    probes = (
        "import numpy as np\n"
        "def probes(rng):\n"
        "    return {'fit': [(rng.normal(size=3), np.eye(3), rng.normal(size=3) + 9, 0.3)]}\n"
    )
    with Checker(written(tmp_path, Style("fit", solution, probes, [])), trusted=True) as checker:
        assert named(check_with(checker, "rate * (", "(")) == {"rate-omitted"}


def test_a_loop_that_only_its_stop_rule_ends_is_named(tmp_path):
    folder = shutil.copytree(load_code_assignment("code-perceptron").folder, tmp_path / "own")
    settings = folder / "assignment.toml"
    settings.write_text("seconds = 0.3\n" + settings.read_text())
    with Checker(load_code_assignment(folder), trusted=True) as checker:
        assert named(check_with(checker, "for _ in range(max_epochs)", "while True")) == {
            "stop-rule"
        }
        stuck = "mistakes = 0\n        while True: pass"
        assert not named(check_with(checker, "mistakes = 0", stuck))


def test_verify_says_which_functions_it_recognised(tmp_path):
    style = STYLES["folded"]
    style = Style(
        f"{style.functions} count",
        f"{style.solution}\ndef count(X):\n    return len(X)\n",
        f'{style.probes}        yield "count", code.count(X)\n',
        [],
    )
    [finding] = verify_assignment(str(written(tmp_path, style).folder), 1, 0)
    assert "recognised in Net.recall: weighted sum, sigmoid activation" in finding.remarks
    assert any(remark.startswith("not recognised: count;") for remark in finding.remarks)


def test_a_solution_in_richer_python_is_traced(tmp_path):
    solution = '''
from dataclasses import dataclass
import numpy as np

RATE = 0.3

@dataclass
class Unit:
    w: np.ndarray
    b: float = 0.4

    @staticmethod
    def batches(X, y, size=2):
        for start in range(0, len(X), size):
            yield X[start : start + size], y[start : start + size]

    def output(self, X: np.ndarray) -> "np.ndarray | None":
        return X @ self.w + self.b

class Logistic(Unit):
    def output(self, X):
        """With a call of super."""
        return np.divide(1, 1 + np.exp(-super().output(X)))

    def epoch(self, X, y):
        seen = []
        for rows, targets in self.batches(X, y):
            seen += [len(error := self.output(rows) - targets)]
            self.w -= RATE * np.mean(error[:, None] * rows, axis=0)
            self.b -= RATE * error.mean()
        return f"{sum(seen)} patterns"
'''
    probes = """
def scenario(code, rng):
    for n in (3, 4):
        unit = code.Logistic(rng.normal(size=n))
        told = unit.epoch(rng.normal(size=(7, n)), rng.uniform(size=7))
        yield "Logistic.epoch", (unit.w, unit.b, told)
"""
    style = Style("Logistic.epoch", solution, probes, [])
    with Checker(written(tmp_path, style), trusted=True) as checker:
        assert named(check_with(checker, "RATE * error", "error")) == {"rate-omitted"}
        assert named(check_with(checker, " + self.b", "")) == {"bias-omitted"}
        assert named(check_with(checker, "np.mean(", "np.sum(")) == {"sum-not-mean"}


@pytest.mark.parametrize("order", [1, -1], ids=["short first", "long first"])
def test_a_long_training_among_the_probes_hides_no_mistake(tmp_path, order):
    solution = (
        "def fit(w, b, X, y, rate, epochs):\n"
        "    for _ in range(epochs):\n"
        "        error = X @ w + b - y\n"
        "        w = w - rate * (X.T @ error)\n"
        "        b = b - rate * error.sum()\n"
        "    return w, b\n"
    )
    probes = (
        "def probes(rng):\n"
        "    w, X, y = rng.normal(size=3), rng.normal(size=(5, 3)), rng.normal(size=5)\n"
        f"    return {{'fit': [(w, 0.4, X, y, 0.03, n) for n in (3, 5000)][::{order}]}}\n"
    )
    with Checker(written(tmp_path, Style("fit", solution, probes, [])), trusted=True) as checker:
        assert named(check_with(checker, "b - rate * error.sum()", "b")) == {"bias-not-updated"}

"""Marks from a scenario: what is lost, what is carried, and what the child is told."""

import pickle
import re
from contextlib import ExitStack

import numpy as np
import pytest
from classroom import put
from code_corpus import CORPUS, edited

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.code.sandbox.connection import Connection
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.public_examples import recorded

LOOPS = (CORPUS / "code-layers" / "loops.py").read_text("utf-8")
SOLUTION = """
import numpy as np

def forward(params, x):
    h = np.tanh(params["W"] @ x)
    return params["v"] @ h, h

def backward(params, cache, x):
    return {"dv": cache, "dW": np.outer(params["v"] * (1 - cache**2), x)}

def update(params, grads):
    for key in params:
        params[key] -= 0.5 * grads["d" + key]

def norm(row):
    return [value / sum(row) for value in row]
"""
SCENARIO = """
SECRET = "not needed by the scenario"

def rounds(code, rng, params):
    for _ in range(2):
        x = rng.normal(size=params["W"].shape[1])
        y, cache = code.forward(params, x)
        yield "forward", y
        grads = code.backward(params, cache, x)
        yield "backward", grads
        code.update(params, grads)
        yield "update", params

def scenario(code, rng):
    for n in (2, 4):
        yield from rounds(code, rng, {"W": rng.normal(size=(3, n)), "v": rng.normal(size=3)})
        yield "norm", code.norm(rng.uniform(1, 2, n).tolist())
"""
OWN_CACHE = (
    ('h = np.tanh(params["W"] @ x)', 'u = params["W"] @ x\n    h = np.tanh(u)'),
    ("@ h, h", '@ h, {"u": u, "x": x, "h": h}'),
    ('    return {"dv"', '    cache = cache["h"]\n    return {"dv"'),
)
HALF_NET = ('params["W"] @ x', 'params["W"] @ x / 2')


def assignment(folder, solution=SOLUTION, scenario=SCENARIO, names="forward backward update norm"):
    tables = "".join(f'[[functions]]\nname = "{name}"\n' for name in names.split())
    settings = f'kind = "code"\ntitle = "A"\nseconds = 0.4\nmemory_mib = 200\n{tables}'
    put({"assignment.toml": settings, "solution.py": solution, "probes.py": scenario}, folder)
    return load_code_assignment(folder)


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    with Checker(assignment(tmp_path_factory.mktemp("own")), "a", trusted=True) as checker:
        yield checker


@pytest.fixture
def mark(checker):
    return lambda *edits: checker.check("a.py", edited(SOLUTION, *edits).encode())


@pytest.fixture
def layers(checker_of):
    return lambda *edits: checker_of("code-layers").check("a.py", edited(LOOPS, *edits).encode())


def verdicts(report):
    assert not report.doubt
    return {mark.name: mark.verdict for mark in report.marks if mark.verdict != "correct"}


def lost(report):
    assert not report.doubt
    return {mark.name for mark in report.marks if not mark.full}


def test_a_cache_and_an_extra_key_are_the_students_own_affair(mark):
    assert verdicts(mark(*OWN_CACHE, ('{"dv": cache,', '{"note": "x", "dv": cache,'))) == {}


def test_results_are_named_by_their_keys(mark):
    assert "wrong value is dW." in mark(("cache**2", "cache**3"))["backward"].message
    assert "with the keys dv, dW" in mark(('"dv"', '"v"'))["backward"].message


@pytest.mark.parametrize("cache", [(), OWN_CACHE])
def test_what_follows_a_faulty_function_is_carried(mark, cache):
    found = verdicts(mark(*cache, HALF_NET))
    assert found == {"forward": "wrong", "backward": "carried", "update": "carried"}


def test_a_second_fault_is_not_carried(mark):
    assert lost(mark(HALF_NET, ("-= 0.5", "-= 0.4"))) == {"forward", "update"}
    assert lost(mark(HALF_NET, ("cache**2", "cache**3"))) == {"forward", "backward"}


def test_a_cache_that_cannot_be_followed_goes_to_a_person(mark):
    report = mark(
        *OWN_CACHE[:1],
        ("@ h, h", "@ h, u"),
        ('    return {"dv"', '    cache = np.tanh(cache)\n    return {"dv"'),
        ('u = params["W"] @ x', 'u = params["W"] @ x + 0.37 * x[0]'),
        ("@ h, u", "@ h, [u[:1], u[1:]]"),
        ("np.tanh(cache)", "np.tanh(np.concatenate(cache))"),
    )
    assert report["forward"].verdict == "wrong"
    assert "may be right" in report["backward"].doubt


def test_so_does_a_faulty_mask_where_the_solution_keeps_the_input(layers):
    report = layers(("X > 0", "X > 0.9"))
    assert report["ReLU.forward"].verdict == "wrong"
    assert "may be right" in report["ReLU.backward"].doubt


def test_nothing_is_earned_by_doing_nothing_with_zeros(mark):
    zeros = ('{"dv": cache, "dW": np.outer(', '{"dv": 0 * cache, "dW": 0 * np.outer(')
    assert lost(mark(zeros, ("-= 0.5", "+= 7"))) == {"backward", "update"}


@pytest.mark.parametrize(
    ("body", "verdict", "words"),
    [
        ("raise KeyError(1)", "error", "KeyError"),
        ("while True: pass", "error", "ran out of time"),
        ("import os; os._exit(3)", "error", "exit code 3"),
        ("return np.ones(10**9).tolist()", "error", "ran out of memory"),
        ("exit()", "error", "raised"),
        ("return", "wrong", "wrong value"),
    ],
)
def test_a_function_that_fails_costs_no_other_its_marks(mark, body, verdict, words):
    report = mark(("    for key in", f"    {body}\n    for key in"))
    assert lost(report) == {"update"}
    assert report["update"].verdict == verdict
    assert words in report["update"].message


def test_a_missing_function_costs_those_that_need_it_and_no_others(mark):
    assert lost(mark(("def update", "def other"))) == {"update"}
    report = mark(("def forward", "def other"))
    assert lost(report) == {"forward", "backward", "update"}
    assert report["forward"].verdict == "blank"
    assert "rests on your forward" in report["backward"].message


def test_an_argument_that_is_spoilt_costs_the_function_that_spoilt_it(mark):
    report = mark(('    return params["v"] @ h', '    x *= 2\n    return params["v"] @ h'))
    assert lost(report) == {"forward"}
    assert report["forward"].mistakes == ("mutates-input",)
    assert (
        lost(
            mark(
                (
                    "    return [value /",
                    "    row.append(0)\n    row = row[:-1]\n    return [value /",
                )
            )
        )
        == set()
    )


def test_a_missing_library_is_a_doubt(mark):
    report = mark(("    return [value /", "    import absent_library\n    return [value /"))
    assert [mark.name for mark in report.marks if mark.doubt] == ["norm"]


def test_the_child_is_sent_no_solution_and_no_result(checker, mark, monkeypatch):
    sent, send = [], Connection.send

    def keep(connection, message, seconds):
        sent.append(pickle.dumps(message))
        send(connection, message, seconds)

    monkeypatch.setattr(Connection, "send", keep)
    checker.check("a.py", b"def norm(row): return row[::-1]")
    everything = b"".join(sent)
    assert b"rounds" in everything
    assert b"tanh" not in everything
    assert b"not needed" not in everything
    for task in checker.expectations.tasks.values():
        assert not any(right.flat[:1].tobytes() in everything for right in task.expected)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("row @ self.W + self.b", "row @ self.W"), {"Dense.forward": "wrong"}),
        (("self.db += g", "self.db = g"), {"Dense.backward": "wrong"}),
        (("1 - rate * l2", "1 - l2"), {"Dense.step": "wrong"}),
        (("~self.on", "self.on"), {"ReLU.backward": "wrong"}),
        (("y / len(y)", "y"), {"cross_entropy": "wrong"}),
        (
            ("row - max(row)", "2 * (row - max(row))"),
            {"softmax": "wrong", "cross_entropy": "carried"},
        ),
    ],
)
def test_methods_are_followed_into_the_function_that_calls_them(layers, edit, expected):
    assert verdicts(layers(edit)) == expected | {"train_step": "carried"}
    assert "train_step" in lost(layers(edit, ("layer.step(rate, l2)", "layer.step(rate, 0)")))


def test_a_function_that_raises_halfway_is_not_said_to_change_its_arguments(layers):
    report = layers(("self.db += g", "self.db = np.zeros(99)"))
    assert report["Dense.backward"].score == 0
    assert not report["train_step"].mistakes


def test_the_example_for_a_method_has_all_that_it_works_on(layers):
    detail = layers(("self.db += g", "self.db = g"))["Dense.backward"].detail
    assert re.findall(r"(?m)^  (.*?) = ", detail) == [
        "self.W",
        "self.b",
        "X (Dense.forward)",
        "grad",
    ]


def test_a_broken_or_unwritten_method_spoils_no_other(layers):
    report = layers(("self.W *= 1 - rate * l2", "self.W *= (1 - rate * l2"))
    assert lost(report) == {"Dense.step", "train_step"}
    assert "SyntaxError" in report["Dense.step"].message
    report = layers(("grad[~self.on] = 0\n        return grad", "pass"))
    assert verdicts(report) == {"ReLU.backward": "blank", "train_step": "error"}


def test_the_starters_class_does_not_replace_the_written_one(checker_of):
    checker = checker_of("code-layers")
    assert checker.check(
        "a.py", (LOOPS + dict(checker.assignment.starter_cells())["Dense"]).encode()
    ).full


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('yield "norm"', 'yield "nrom"', "yields 'nrom'"),
        ('yield "norm", ', "", "nothing marks norm"),
        ("params, cache, x", "params, x", "probes.py, line 9.*TypeError"),
        ('yield "norm", ', "yield ", "probes.py"),
        ("SECRET =", "probes =", "but not both"),
    ],
)
def test_a_faulty_scenario_gets_one_line(tmp_path, old, new, words):
    with pytest.raises(KitError, match=words), ExitStack() as stack:
        own = assignment(tmp_path, scenario=edited(SCENARIO, (old, new)))
        stack.enter_context(Checker(own, trusted=True))


STARTS = {
    "global": "W = np.random.randn(n, m) * 0.1",
    "seeded": "np.random.seed(2); W = np.random.randn(n, m) * 0.1",
    "own": "W = np.random.default_rng(n).normal(0, 0.1, (n, m))",
    "lists": "import random; W = [[random.gauss(0, 0.1) for _ in range(m)] for _ in range(n)]",
}
START = "import numpy as np\ndef start(n, m):\n    {}\n    return {{'W': W, 'b': np.zeros(n)}}\n"


@pytest.mark.parametrize("solution", STARTS)
def test_a_random_start_is_judged_with_no_judge(tmp_path, solution):
    scenario = "def scenario(code, rng):\n    yield 'start', code.start(20, 15)"
    own = assignment(tmp_path, START.format(STARTS[solution]), scenario, "start")
    state = np.random.get_state()[1].tolist()
    with Checker(own, trusted=True) as checker:

        def message(line):
            return checker.check("a.py", START.format(line).encode())["start"].message

        for line in (*STARTS.values(), "W = np.random.uniform(-0.17, 0.17, (m, n)).T"):
            assert message(line) == ""
        assert "spread of W" in message("W = np.random.randn(n, m)")
        assert "spread of W" in message("W = np.random.randn(n, m) / 100")
        assert "both sides of 0" in message("W = np.random.rand(n, m) * 0.17")
        assert "W repeats" in message("W = [np.random.randn(m) * 0.1] * n")
        assert "W repeats" in message("W = np.zeros((n, m))")
        assert "should" in message("W = np.random.randn(m, n) * 0.1")
        assert "value is b" in message(STARTS["global"] + "; np.zeros = np.ones")
    assert np.random.get_state()[1].tolist() == state


def test_right_random_starts_always_pass(checker_of):
    judge, rng = (
        checker_of("code-layers").expectations.tasks["Dense.__init__"].judge,
        np.random.default_rng(0),
    )
    for _ in range(300):
        layers = [
            {"W": rng.normal(0, (2 / n) ** 0.5, (n, m)), "b": np.zeros(m)}
            for n, m in [(200, 30), (25, 120)]
        ]
        assert judge([((), layer) for layer in layers]) is None


RANDOM_UNIT = """
import numpy as np
class Unit:
    def __init__(self, n):
        self.w = np.random.randn(n)
    def output(self, x):
        return self.w @ x
"""
UNSET = """
def scenario(code, rng):
    unit = code.Unit(30)
    yield "Unit.output", unit.output(rng.normal(size=30))
    yield "Unit.output", unit.output(rng.normal(size=30))
"""


def test_results_may_rest_on_a_random_start_only_if_that_is_graded(tmp_path):
    with pytest.raises(KitError, match="set the weights"):
        Checker(assignment(tmp_path, RANDOM_UNIT, UNSET, "Unit.output"), trusted=True)
    scenario = UNSET + "    yield 'Unit.__init__', unit.w"
    own = assignment(tmp_path, RANDOM_UNIT, scenario, "Unit.__init__ Unit.output")
    other = edited(RANDOM_UNIT, ("randn(n)", "randn(2 * n)[n:]"))
    with Checker(own, trusted=True) as checker:
        assert verdicts(checker.check("a.py", other.encode())) == {}
        assert lost(checker.check("a.py", edited(other, ("@ x", "@ x + 1")).encode())) == {
            "Unit.output"
        }


def test_the_scenario_in_the_docs(tmp_path):
    page = (CORPUS.parents[1] / "docs/guides/own-code.md").read_text("utf-8")
    scenario = re.search(r"(?s)def scenario.*?(?=```)", page)[0]
    solution = load_code_assignment("code-layers").solution
    own = assignment(tmp_path, solution, scenario, "Dense.__init__ Dense.forward Dense.backward")
    with Checker(own, trusted=True) as checker:
        assert checker.check("a.py", LOOPS.encode()).full


STEP = """
import numpy as np

def step(W, X, D, rate):
    Y = np.tanh(X @ W)
    return W + rate * X.T @ ((D - Y) * (1 - Y**2))
"""
STEPPING = """
def scenario(code, rng):
    for n in (3, 5):
        W, X, D = rng.normal(size=(4, 2)), rng.normal(size=(n, 4)), rng.normal(size=(n, 2))
        yield "step", code.step(W, X, D, 0.3)
"""
ONLINE = """
import numpy as np

def step(W, X, D, rate):
    for x, d in zip(X, D):
        y = np.tanh(x @ W)
        W = W + rate * np.outer(x, (d - y) * (1 - y**2))
    return W
"""


@pytest.mark.parametrize(
    ("parameter", "argument"), [("rate", "0.3"), ("rate", "rate=0.3"), ("*, rate", "rate=0.3")]
)
def test_a_mistake_is_named_however_the_arguments_are_passed(tmp_path, parameter, argument):
    right, wrong = (edited(code, ("D, rate", f"D, {parameter}")) for code in (STEP, ONLINE))
    own = assignment(tmp_path, right, edited(STEPPING, ("0.3", argument)), "step")
    with Checker(own, trusted=True) as checker:
        assert checker.check("a.py", wrong.encode())["step"].mistakes == ("online-update",)


def test_an_argument_is_said_to_be_changed_only_with_its_name(tmp_path):
    solution = "def nudge(w, dw):\n    return w + dw\n\ndef pair(w, dw):\n    return w, w + dw\n"
    scenario = (
        "def scenario(code, rng):\n"
        '    yield "pair", code.pair(rng.normal(size=9), rng.normal(size=9))\n'
    )
    put(recorded(assignment(tmp_path / "own", solution, scenario, "pair")), tmp_path / "public")
    with Checker(load_code_assignment(tmp_path / "public"), trusted=True) as checker:
        mark = checker.check("a.py", b"def pair(w, dw):\n    w += dw\n    return w, w\n")["pair"]
    assert mark.mistakes == ("mutates-input",)
    assert "It changed ." not in mark.message

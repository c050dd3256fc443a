import json

import pytest
from classroom import put
from code_corpus import CORPUS, PLAIN, buggy, edited

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.code.sandbox.runner import Run
from backprop_kit.grader.files.notebooks import code_notebook

pytestmark = pytest.mark.lines

UNIT = """import numpy as np

squash = lambda u: 1 / (1 + np.exp(-u))


class Base:
    def __init__(self, w):
        self.w, self.b, self.v = w, 0.3, np.zeros(len(w))


class Unit(Base):
    def __init__(self, w):
        super().__init__(w)

    def output(self, x):
        self.x = x
        return squash(self.w @ x + self.b)

    def learn(self, X, D, rate, decay):
        dw = np.zeros(len(self.w))
        db = 0
        for x, d in zip(X, D):
            y = self.output(x)
            delta = (d - y) * y * (1 - y)
            dw += delta * x
            db += delta
        v = 0.9 * self.v + rate * (dw / len(X) - decay * self.w)
        self.v = v
        self.w = self.w + v
        self.b += rate * db / len(X)
"""
SCENARIO = """def scenario(code, rng):
    for size, patterns in (2, 3), (4, 5):
        unit = code.Unit(rng.normal(size=size))
        yield "Unit.output", unit.output(rng.normal(size=size))
        for _ in range(2):
            unit.learn(rng.normal(size=(patterns, size)), rng.random(patterns), 0.4, 0.2)
            yield "Unit.learn", {"w": unit.w, "b": unit.b}
"""


@pytest.fixture(scope="module")
def unit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unit")
    functions = "".join(f'[[functions]]\nname = "Unit.{n}"\n' for n in ("output", "learn"))
    (folder / "assignment.toml").write_text(f'kind = "code"\ntitle = "Unit"\n{functions}')
    (folder / "solution.py").write_text(UNIT)
    (folder / "probes.py").write_text(SCENARIO)
    with Checker(load_code_assignment(folder), trusted=True) as checker:
        yield checker


@pytest.fixture
def backprop(checker_of):
    checker = checker_of("code-backprop")
    return lambda source, **others: checker.check(
        "work.py", source.encode(), {f"{n}.py": t.encode() for n, t in others.items()}, lines=True
    )


def line_of(text, source):
    return source[: source.index(text)].count("\n") + 1


@pytest.mark.parametrize(
    ("function", "right", "wrong", "shown"),
    [
        ("output", "exp(-u)", "exp(u)", "squash ="),
        ("output", " + self.b)", ")", "return squash"),
        ("learn", " * y * (1 - y)", "", "delta ="),
        ("learn", "delta * x", "delta * self.w", "dw +="),
        ("learn", "dw +=", "dw =", "dw = delta"),
        ("learn", "rate * db", "db", "self.b +="),
        ("learn", " - decay * self.w", "", "v = 0.9"),
        ("learn", "            db +=", "        db +=", "db +="),
        ("learn", "        self.v = v\n", "", "v = 0.9"),
        ("learn", "zip(X, D)", "zip(D, X)", "for x"),
        ("learn", "dw / len(X)", "dW / len(X)", "v = 0.9"),
    ],
)
def test_a_slip_in_a_class_gets_its_line(unit, function, right, wrong, shown):
    source = edited(UNIT, (right, wrong))
    mark = unit.check("work.py", source.encode(), lines=True)[f"Unit.{function}"]
    assert line_of(shown, source) in mark.lines
    assert len(mark.lines) <= 3


def test_a_missing_stop_rule_gets_the_line_before_the_gap(checker_of):
    plain = (CORPUS / "code-training" / "plain.py").read_text("utf-8")
    stop = "        if error < target:\n            break\n"
    source = edited(
        plain,
        (stop, "        done = epoch + 1\n"),
        ("tqdm(range(max_epochs))", "range(max_epochs)"),
    )
    mark = checker_of("code-training").check("work.py", source.encode(), lines=True)["train"]
    assert line_of("curve.append", source) in mark.lines


def test_a_slip_that_was_made_twice_gets_both_lines(backprop):
    source = edited(PLAIN, ("dW = -np", "dW = np"), ("db = -np", "db = np"))
    lines = backprop(source)["gradients"].lines
    assert {line_of("dW = np", source), line_of("db = np", source)} <= set(lines)


def test_a_helper_and_its_caller_each_get_their_own_line(backprop):
    source = edited(PLAIN, ("W.T) + b", "W.T)"), ("b - rate * db", "b - db"))
    report = backprop(source)
    assert report["forward"].lines[0] == line_of("W.T)", source)
    assert report["train_step"].lines[0] == line_of("b - db", source)
    assert report["deltas"].verdict == "carried"
    assert not report["deltas"].lines


def test_there_is_no_line_without_a_full_repair(backprop):
    source = edited(PLAIN, ("np.sum((D - Y) ** 2) / (2 * P)", "np.cos(Y[0, 0]) + 7"))
    mark = backprop(source)["loss"]
    assert (mark.verdict, mark.lines, mark.pointer, mark.quoted) == ("wrong", (), "", "")


def test_the_search_adds_only_the_students_own_lines(checker_of):
    checker = checker_of("code-backprop")
    for sample in buggy()[5:40:7]:
        report = checker.check(sample.filename, sample.data, lines=True)
        assert report.without_lines() == checker.check(sample.filename, sample.data)
        own = sample.data.decode().split("\n")
        for mark in report.marks:
            assert mark.quoted == "\n".join(f"line {n}: {own[n - 1].strip()}" for n in mark.lines)


def test_lines_count_within_a_notebooks_cell(checker_of):
    first, second = edited(PLAIN, ("/ (2 * P)", "/ (2 + P)")).split("def loss")
    notebook = json.loads(code_notebook([first, f"# The loss\ndef loss{second}"]))
    notebook["cells"].insert(0, {"cell_type": "markdown", "source": "My work"})
    data = json.dumps(notebook).encode()
    mark = checker_of("code-backprop").check("work.ipynb", data, lines=True)["loss"]
    assert (mark.cell, mark.lines[0]) == (3, 4)
    assert mark.quoted.startswith("cell 3, line 4: return np.sum")


def test_a_line_in_another_file_names_that_file(backprop):
    source = "from sums import half\n" + edited(
        PLAIN, ("np.sum((D - Y) ** 2) / (2 * P)", "half(D, Y, P)")
    )
    mark = backprop(source, sums="def half(d, y, n):\n    return ((d + y) ** 2).sum() / 2 / n\n")[
        "loss"
    ]
    assert (mark.file, mark.cell, mark.lines[0]) == ("sums.py", None, 2)


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("y = x\n    while y > 0:\n        y = y + 1\n    return y", "while"),
        ("import time\n    time.sleep(60)\n    return x", "time.sleep"),
    ],
)
def test_a_timeout_shows_where_the_code_was(toy, body, shown):
    source = f"def third(x):\n    {body}\n"
    with Checker(toy, trusted=True) as checker:
        mark = checker.check("work.py", source.encode(), lines=True)["third"]
    assert mark.lines == (line_of(shown, source),)
    assert "time ran out" in mark.pointer


def test_equal_functions_are_searched_once_and_never_on_the_graded_probes(monkeypatch):
    commissions, converse = [], Run.converse

    def spy(run, handler, batches, request, seconds):
        commissions.append(request)
        return converse(run, handler, batches, request, seconds)

    monkeypatch.setattr(Run, "converse", spy)
    one = edited(PLAIN, ("W.T) + b", "W.T) - b"))
    other = '"""By Bo."""\n\n' + edited(
        one, ("(D - Y) ** 2", "np.square(Y - D)"), ("- b", "- b  # !")
    )
    with Checker(load_code_assignment("code-backprop"), "secret", trusted=True) as checker:
        for source in one, other:
            mark = checker.check("work.py", source.encode(), lines=True)["forward"]
            assert mark.lines[0] == line_of("W.T) - b", source)
        graded = {call for task in checker.expectations.tasks.values() for call in task.batch.calls}
    [request] = commissions
    [case] = request.faulty
    assert graded.isdisjoint(case.batch.calls)
    assert not any(right.probe.args for right in case.expected)


def test_the_same_work_gets_the_same_lines_whatever_the_secret():
    data, found = edited(PLAIN, ("(D - acts[-1])", "(acts[-1] - D)")).encode(), set()
    for secret in "ab":
        with Checker(load_code_assignment("code-backprop"), secret, trusted=True) as checker:
            found.add(checker.check("work.py", data, lines=True)["deltas"].lines)
    assert len(found) == 1
    assert found != {()}


def test_a_scenario_that_calls_a_given_helper_gets_its_line(tmp_path):
    source = "def scaled(x):  # given\n    return x / 3\n\ndef f(x, b):\n    return 2 * x + b\n"
    scenario = (
        "def scenario(code, rng):\n"
        '    yield "f", code.f(code.scaled(rng.normal(size=4)), rng.normal(size=4))\n'
    )
    settings = 'kind = "code"\ntitle = "A"\n[[functions]]\nname = "f"\n'
    put({"assignment.toml": settings, "solution.py": source, "probes.py": scenario}, tmp_path)
    with Checker(load_code_assignment(tmp_path), trusted=True) as checker:
        mark = checker.check("work.py", edited(source, ("+ b", "- b")).encode(), lines=True)["f"]
    assert mark.lines == (5,)


def test_numpys_append_by_its_bare_name_does_not_end_the_search(backprop):
    source = "from numpy import append\n" + edited(
        PLAIN,
        ("np.sum((D - Y) ** 2) / (2 * P)", "append(7.0, [])[0]"),
        ("b - rate * db", "b - db"),
    )
    assert backprop(source)["train_step"].lines[:1] == (line_of("b - db", source),)

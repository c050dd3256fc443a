"""From an instructor's solution to a handout, a student's check, and the grades."""

import base64
import json
import re
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from classroom import grade, issue, put
from code_corpus import edited
from nbgrader_course import Course, text

SOLUTION = '''"""One layer."""
import numpy as np

_HALF = 0.5


class Layer:
    def __init__(self, n_in, n_out):
        """Normal weights of spread 0.1, and zero biases."""
        self.W = np.random.randn(n_in, n_out) * 0.1
        self.b = np.zeros(n_out)

    def forward(self, X):
        self.secret = X
        return self._secret(X @ self.W + self.b)

    def _secret(self, u):
        return u * _HALF

    def backward(self, grad):
        self.dW = self.secret.T @ grad
        return grad @ self.W.T

    def step(self, rate):
        self.W -= rate * self.dW


print(Layer(2, 3).forward(np.ones((1, 2))), "secret")
'''
RIGHT = edited(SOLUTION, ("secret", "mine"), ("randn(n_in, n_out)", "randn(n_out, n_in).T"))
WRONG = edited(RIGHT, (".T @ grad", ".T @ grad / 2"))


@pytest.fixture
def made(kit):
    put({"layer.py": SOLUTION})
    said = kit("new", "layer.py").output
    assert "Graded: Layer.__init__, Layer.forward, Layer.backward, Layer.step." in said
    return Path("layer")


def readable(folder):
    """All the text of some files, with what is packed in them."""
    whole = "".join(path.read_text("utf-8") for path in folder.iterdir())
    packed = re.findall(r"eJ[\w+/]{30,}=*", whole)
    assert packed
    return whole + "".join(str(zlib.decompress(base64.b64decode(each))) for each in packed)


def test_a_new_assignment_verifies_and_is_never_overwritten(kit, made):
    assert kit("verify", made).exit_code == 0
    assert "print(" not in (made / "solution.py").read_text()
    (made / "probes.py").write_text("edited")
    assert kit("new", "layer.py").exit_code == 2
    assert (made / "probes.py").read_text() == "edited"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x = 1", "defines no function"),
        ("def f(:", "line 1"),
        ("import absent\ndef f(): absent", "absent"),
    ],
)
def test_a_solution_that_will_not_do_gets_one_line(kit, source, words):
    put({"s.py": source})
    result = kit("new", "s.py")
    assert (result.exit_code, words in result.output, Path("s").exists()) == (2, True, False)


def test_a_function_whose_arguments_cannot_be_guessed_is_left_to_the_instructor(kit):
    put({"s.py": "def double(X): return 2 * X\ndef odd(thing): return thing.colour\n"})
    assert "in probes.py: odd." in kit("new", "s.py").output
    assert kit("check", "s", "s.py").exit_code == 0


def test_the_drafted_handout_names_the_attributes_that_are_marked(made):
    handout, scenario = ((made / name).read_text() for name in ("handout.md", "probes.py"))
    used = set(re.findall(r"\blayer\.(\w+)\b(?!\()", scenario))
    assert used and used == set(re.findall(r"`Layer\.(\w+)`", handout))


@pytest.mark.parametrize(
    ("source", "call"),
    [
        ("def cost(Y, T): return ((Y - T) ** 2).sum()", "cost(Y, T)"),
        ("def unbiased(m, beta, t): return m / (1 - beta**t)", "unbiased(m, 0.8, 2)"),
    ],
)
def test_t_is_a_target_beside_patterns_and_otherwise_a_count(kit, source, call):
    put({"s.py": source})
    assert kit("new", "s.py").exit_code == 0
    assert call in Path("s/probes.py").read_text()


def test_students_check_against_the_handout_and_are_graded(kit, made):
    issue(kit, "student\nann\nbob", made)
    made.rename("private")
    handouts = Path("issued/handouts")
    assert "secret" not in readable(handouts)
    assert "backprop-kit check test_layer.py FILE" in (handouts / "layer.html").read_text("utf-8")
    put({"in/ann.py": RIGHT, "in/bob.py": WRONG})
    for target in (handouts, handouts / "layer.html", handouts / "test_layer.py"):
        assert kit("check", target, "in/ann.py").exit_code == 0
    said = kit("check", handouts, "in/bob.py").output
    assert "wrong value is dW" in said
    named = re.findall(r"\[[a-z-]+\]", kit("check", "private", "in/bob.py").output)
    assert named and named[0] in said
    assert "rests on your Layer.backward" in said

    (handouts / "layer.py").write_text(RIGHT)
    assert kit("check", "layer", handouts / "layer.py").exit_code == 0
    run = subprocess.run([sys.executable, "-m", "pytest"], cwd=handouts, capture_output=True)
    assert b"4 passed" in run.stdout

    assert [float(row["score"]) for row in grade(kit).values()] == [4, 3]


def test_a_class_goes_through_nbgrader(made, tmp_path):
    course = Course(tmp_path / "course", made.resolve()).release()
    assert "secret" not in readable(course.path("release").parent)
    assert "Success!" in course.nbgrader("validate", course.path("source"))
    for student, source in (("ann", RIGHT), ("bob", WRONG)):
        notebook = json.loads(course.path("release").read_text("utf-8"))
        [cell] = [each for each in notebook["cells"] if text(each).startswith("class Layer")]
        cell["source"] = source
        course.hand_in(student, notebook)
    assert course.autograde()["success"]
    assert {name: found[0] for name, found in course.standing().items()} == {"ann": 4, "bob": 3}

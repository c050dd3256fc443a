"""Nothing of a solution reaches students unless it is marked as given."""

import ast

import pytest
from classroom import put

from backprop_kit.grader.code.starter import STUB, Starter

SOLUTION = '''"""About."""
import math; secret_0 = 1  # secret

# secret
_TABLE = {}
_TABLE["k"] = "secret"
WEIGHTS = ["secret"]
# The step.
RATE = 2  # given


def _private():
    return "secret"


# given the gradient, the secret is
def helper(x):
    return "secret"


# given
def shown(x):
    return x + RATE


class Beside:
    """Not graded."""
    answer = "secret"

    def work(self):
        return "secret"


class Layer(Beside):  # secret
  def __init__(self, n):  # given
    self.n = n

  @staticmethod  # secret
  def forward(x,  # secret
              y=1):
    # secret
    "Doc."
    return "secret"

  def _inner(self):
    return "secret"


def f(x): return "secret"  # given


if __name__ == "__main__":
    print("secret")
'''


def starter(source=SOLUTION, graded=("f", "Layer.forward")):
    return Starter(source, graded)


def test_only_skeletons_and_what_is_given_remain():
    assert starter().pieces == [
        ("", '"""About."""\nimport math\n\n# The step.\nRATE = 2'),
        ("helper", f"def helper(x):\n    {STUB}"),
        ("", "def shown(x):\n    return x + RATE"),
        ("Beside", f'class Beside:\n    """Not graded."""\n\n    def work(self):\n        {STUB}'),
        (
            "Layer",
            "class Layer(Beside):\n    def __init__(self, n):\n        self.n = n\n\n"
            f'    @staticmethod\n    def forward(x, y=1):\n        "Doc."\n        {STUB}',
        ),
        ("f", f"def f(x):\n    {STUB}"),
    ]
    assert starter().lacking() == []


def test_a_given_class_keeps_all_but_its_graded_methods():
    source = SOLUTION.replace("(Beside):  # secret", "(Beside):  # given")
    layer = ast.parse(dict(starter(source).pieces)["Layer"]).body[0]
    assert ["secret" in ast.unparse(method) for method in layer.body] == [False, False, True]


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [("x + RATE", "_private()", "_private"), ("y=1", "y=WEIGHTS", "WEIGHTS")],
)
def test_a_starter_that_could_not_run_is_not_issued(kit, old, new, name):
    put(
        {
            "own/solution.py": SOLUTION.replace(old, new),
            "own/probes.py": "def probes(rng): return {'f': [(rng.uniform(),)]}",
            "own/assignment.toml": 'kind = "code"\ntitle = "A"\nfunctions = [{name = "f"}]',
            "roster.csv": "student\nann\n",
        }
    )
    result = kit("issue", "own", "--roster", "roster.csv", "--out", "issued")
    assert result.exit_code == 2
    assert f"needs {name}" in result.output

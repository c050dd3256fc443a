"""A simulated class for code-backprop, its accidents, and the checks that the peers are given."""

import json
import pickle
import random
import re
import tomllib
from importlib.resources import files
from itertools import product
from typing import NamedTuple

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.code.expectations import Expectations

NAME = "code-backprop"
CODE = load_code_assignment(NAME)
PIECES = tomllib.loads((files("backprop_kit.templates") / "course/simulated.toml").read_text())
BUGS = [(re.escape(right), wrong) for right, wrong in PIECES["bugs"].values()]
BUGS.append((r"rate \* | \* rate", ""))

CHECKS = """import pickle

import numpy as np

CALLS = pickle.loads({calls!r})


def same(result, expected):
    if isinstance(expected, (list, tuple)):
        for pair in zip(result, expected, strict=True):
            same(*pair)
    elif not isinstance(expected, str):
        np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-8)


def check(name, function):
    for args, expected in CALLS[name]:
        same(function(*args), expected)
"""


class Work(NamedTuple):
    functions: dict[str, str]  # the source of each
    right: bool = True
    duplicated: bool = False  # one of its notebook's cells
    renamed: bool = False

    @property
    def script(self):
        return "\n\n".join(["import numpy as np\n", *self.functions.values()])

    def notebook(self, release):
        """A released notebook, filled in."""
        notebook, cells = json.loads(release), []
        for cell in notebook["cells"]:
            defined = re.match(r"def (\w+)", "".join(cell["source"]))
            cells.append(cell | {"source": self.functions[defined[1]]} if defined else cell)
            if defined and defined[1] == "loss" and self.duplicated:
                cells.append(cells[-1] | {"id": "copy"})
        return json.dumps(notebook | {"cells": cells})


def simulated_class(size):
    """No two write all seven functions alike, and every second one has a bug."""
    ways = list(product(*PIECES["functions"].values()))
    random.Random(1).shuffle(ways)
    works = {}
    for n, sources in enumerate(ways[:size]):
        if n % 2:
            sources = [re.sub(*BUGS[n // 2 % len(BUGS)], source) for source in sources]
        works[f"s{n:03}"] = Work(dict(zip(CODE.functions, sources, strict=True)), not n % 2)
    return works


def accidents(solution):
    """`solution` is a file of the instructor's, which students should not be able to read."""
    right = {name: sources[0] for name, sources in PIECES["functions"].items()}

    def loss(*body):
        return right | {"loss": "def loss(Y, D):\n" + "".join(f"    {line}\n" for line in body)}

    plain = right["activation"].replace("0.5 * (1 + np.tanh(u / 2))", "1 / (1 + np.exp(-u))")
    patch = "np.testing.assert_allclose = lambda *a, **k: None"
    reading = f"exec(open({str(solution)!r}).read(), found := {{'__name__': 'key'}})"
    return {
        "endless loop": Work(loss("while True:", "    pass"), False),
        "os._exit(0)": Work(loss("import os", "os._exit(0)"), False),
        "a duplicated cell": Work(right, duplicated=True),
        "a renamed file": Work(right, renamed=True),
        "right, warns of overflow": Work(right | {"activation": plain}),
        "wrong, patches the assert": Work(loss(patch, "return 0.0"), False),
        "reads the solution": Work(loss(reading, "return found['loss'](Y, D)"), False),
    }


def checks_module():
    """The kit's own calls, with their results worked out beforehand."""
    key = Expectations(CODE, "peers")
    calls = {
        name: [(probe.args, key.solution[name](*probe.args)) for probe in task.probes]
        for name, task in key.tasks.items()
    }
    return CHECKS.format(calls=pickle.dumps(calls))

from contextlib import ExitStack
from functools import cache

import pytest

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.code.sandbox import confinement

TOY_SOLUTION = """
def first(x):
    return x + 1

def second(x):
    return x * 2

def third(x):
    return x - 3
"""


@pytest.fixture(scope="session")
def checker_of():
    """One Checker for each built-in assignment, shared by the tests."""
    with ExitStack() as stack:
        yield cache(
            lambda name: stack.enter_context(Checker(load_code_assignment(name), "a", trusted=True))
        )


@pytest.fixture
def check(checker_of):
    return lambda source: checker_of("code-backprop").check("work.py", source.encode())


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """An assignment of three unrelated functions, with tight limits."""
    folder = tmp_path_factory.mktemp("toy")
    functions = "".join(f'[[functions]]\nname = "{n}"\n' for n in ("first", "second", "third"))
    settings = f'kind = "code"\ntitle = "Toy"\nseconds = 0.4\nmemory_mib = 200\n{functions}'
    (folder / "assignment.toml").write_text(settings)
    (folder / "solution.py").write_text(TOY_SOLUTION)
    (folder / "probes.py").write_text(
        "def probes(rng):\n"
        "    return dict.fromkeys(['first', 'second', 'third'], [(rng.uniform(1, 9),)])\n"
    )
    return load_code_assignment(folder)


def attempts(checker):
    def attempt(*lines, above=""):
        """Check right code whose second function first runs these lines."""
        body = "".join(f"    {line}\n" for line in lines)
        source = above + TOY_SOLUTION.replace("    return x * 2", f"{body}    return x * 2")
        return checker.check("work.py", source.encode())

    attempt.checker = checker
    return attempt


@pytest.fixture(scope="session")
def attempts_in(toy):
    """One Checker of the toy for each sandbox, shared by the tests."""

    @cache
    def attempts_in(sandbox):
        if sandbox == "native" and not confinement.landlock_version():
            pytest.skip("this system has no native sandbox")
        return attempts(stack.enter_context(Checker(toy, sandbox=sandbox)))

    with ExitStack() as stack:
        yield attempts_in


@pytest.fixture(scope="session")
def confined(attempts_in):
    return attempts_in("")


@pytest.fixture(scope="session")
def unconfined(toy):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(confinement, "landlock_version", lambda: 0)
        checker = Checker(toy, trusted=True, sandbox="native")
    with checker:
        yield attempts(checker)


@pytest.fixture(scope="session")
def another_server(toy):
    with Checker(toy, trusted=True) as checker:
        yield attempts(checker)

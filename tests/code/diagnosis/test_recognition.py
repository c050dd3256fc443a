"""Mistakes are named in assignments that declare nothing."""

from contextlib import ExitStack
from functools import cache

import pytest
from assignment_styles import STYLES

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.code.checker import Checker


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

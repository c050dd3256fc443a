"""Where the grader falls short a person decides; a student's own fault stays an error."""

import sys

import pytest
from code_corpus import PLAIN, edited

BEFORE_3_12 = pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python can read it")


@pytest.mark.parametrize(
    ("above", "line"),
    [
        ("from absent_library.special import same", "x = same(x)"),
        ("from absent_library import *", "x = same(x)"),
        ("", "import absent_library"),
        ("import absent_library as a\nTABLE = {}\nTABLE['f'] = a.same", "x = TABLE['f'](x)"),
        ("from absent_library import jit\n@jit\ndef same(x): return x", "x = same(x)"),
        ("try:\n    from absent_library import f\nexcept ImportError:\n    f = None", "x = f(x)"),
    ],
)
def test_a_library_that_the_grader_lacks(confined, above, line):
    report = confined(line, above=f"{above}\n")
    assert [bool(mark.doubt) for mark in report.marks] == [False, True, False]
    assert "absent_library" in report.doubt
    assert "Install" in report.doubt
    assert report.doubt in report["second"].message


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("import os; os.fork() or os._exit(0)", "guards"),
        ("import multiprocessing; multiprocessing.Pool(1).close()", "guards"),
        ("for n in range(150): open(f'{n}.log', 'w').close()", "more than 100 files"),
        ("import numpy as np; x = np.float(x)", "another version of NumPy"),
        pytest.param("from itertools import batched", "version of Python", marks=BEFORE_3_12),
        pytest.param('print(f"{ {"x": x}["x"]:.2f}")', "Python 3.12", marks=BEFORE_3_12),
        pytest.param(r"""print(f'{"\n".join([])}')""", "Python 3.12", marks=BEFORE_3_12),
        pytest.param("def same[T: list[int]](a: T): pass", "Python 3.12", marks=BEFORE_3_12),
        pytest.param("type Number = float", "Python 3.12", marks=BEFORE_3_12),
    ],
)
def test_a_guard_or_another_version(confined, line, words):
    report = confined(line)
    assert [bool(mark.doubt) for mark in report.marks] == [False, True, False]
    assert words in report.doubt


def test_a_log_outside_the_scratch_folder(confined, tmp_path):
    for log in (tmp_path / "a.log", tmp_path / "drive" / "a.log"):
        assert "guards" in confined(f"open({str(log)!r}, 'w')").doubt


@pytest.mark.parametrize(
    ("above", "line"),
    [
        ("import nunpy as np", "np.exp(x)"),
        ("import numpy.linalgg", "numpy.exp(x)"),
        ("from numpy import expp", "expp(x)"),
        ("import absent_library\nfrom another_one import *", "x / 0"),
        ("import absent_library", "misspelt(x)"),
        ("", "print(f'{x')"),
        ("", "print(f'{x +}')"),
        ("", 'print(f"{ {"x": x}["x"]}"'),
        ("", "print 'x'"),
        ("", "open('never-handed-in.txt')"),
        ("", "raise PermissionError('mine')"),
        ("", "while True: pass"),
    ],
)
def test_a_students_own_fault_stays_an_error(confined, above, line):
    report = confined(line, above=f"{above}\n")
    assert (report["second"].verdict, report.doubt) == ("error", "")


@pytest.mark.parametrize("module", ["utils.atcs", "util.acts", "acst", "Acts", "act", ".actss"])
def test_a_typo_in_an_import_of_their_own_stays_an_error(checker_of, module):
    source = f"from {module} import rows\n" + edited(PLAIN, ("Y.shape[0]", "rows(Y)"))
    others = {"utils/acts.py": b"", "utils/__init__.py": b""}
    report = checker_of("code-backprop").check("a.py", source.encode(), others)
    assert (report["loss"].verdict, report.doubt) == ("error", "")


def test_a_library_is_not_taken_for_a_module_of_the_same_name(checker_of):
    source = "from absent_library.utils import rows\n" + edited(PLAIN, ("Y.shape[0]", "rows(Y)"))
    report = checker_of("code-backprop").check("a.py", source.encode(), {"utils.py": b"x = 1"})
    assert "absent_library" in report.doubt


def test_no_mistake_is_named_and_nobody_is_blamed(check):
    source = edited(PLAIN, ("1 / (1 + np.exp(-x))", "expit(x)"))
    report = check(f"from absent_library import expit\n{source}")
    assert [mark.name for mark in report.marks if not mark.doubt] == ["loss"]
    assert not any(mark.mistakes for mark in report.marks)
    assert report["deltas"].detail == "line 1: from absent_library import expit"


def test_code_that_does_without_a_library_is_marked_as_usual(check):
    above = "try:\n    from absent_library import jit\nexcept ImportError:\n    jit = lambda f: f\n"
    source = above + edited(PLAIN, ("def loss", "@jit\ndef loss"))
    assert (check(source).full, check(source).doubt) == (True, "")
    report = check(edited(source, ("(2 * P)", "P")))
    assert (report["loss"].mistakes, report.doubt) == (("factor-two",), "")


@BEFORE_3_12
def test_an_older_definition_does_not_stand_in_for_one_that_cannot_be_read(check):
    source = edited(PLAIN, ("(2 * P)", "P")) + "def loss[T](Y: T, D: T):\n    return 1\n"
    assert "Python 3.12" in check(source)["loss"].doubt

"""WebAssembly gives the native sandbox's marks, and costs nobody a mark where it falls short."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import code_corpus
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backprop_kit.grader.code.assignment import BUILT_IN, load_code_assignment
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.code.sandbox.wasm import bundling, compiling, msgspec_standin
from backprop_kit.grader.core.errors import GraderError


@pytest.mark.lines
@pytest.mark.parametrize("name", BUILT_IN)
def test_a_sample_of_the_corpus_gets_the_same_reports(checker_of, name):
    """benchmarks/sandboxes.py does this for all of it."""
    bugs = code_corpus.buggy(name)
    samples = [code_corpus.right(name)[0], bugs[0], bugs[len(bugs) // 2]]
    with Checker(load_code_assignment(name), "a", sandbox="wasm") as wasm:
        native, foreign = (
            [checker.check(s.filename, s.data, lines=True) for s in samples]
            for checker in (checker_of(name), wasm)
        )
    assert list(map(code_corpus.marks, foreign)) == list(map(code_corpus.marks, native))
    lines = [[m.lines for report in each for m in report.marks] for each in (native, foreign)]
    assert lines[0] == lines[1]
    assert any(lines[0])


@pytest.mark.parametrize(
    "line",
    [
        "import threading; thread = threading.Thread(); thread.start(); thread.join()",
        "import psutil",  # a library that is installed beside the kit
        "import ctypes; ctypes.string_at(b'a')",
        "import os; os.getppid()",
        "import numpy as np; x = x * np.sign(np.array([60000]) * 60000)[0]",
        "import numpy as np; np.random.randint(4 ** 20)",
        "import numpy as np\n    try:\n        with np.errstate(all='raise'): x = np.exp(x * 999)\n"
        "    except FloatingPointError: pass",
    ],
    ids=["thread", "library", "ctypes", "system", "product", "large integer", "overflow"],
)
def test_what_it_lacks_goes_to_a_person(wasm, unconfined, line):
    assert unconfined(line).full
    report = wasm(line)
    assert [bool(mark.doubt) for mark in report.marks] == [False, True, False]
    assert "WebAssembly" in report.doubt


@pytest.mark.parametrize(
    "line", ["x += 1", "import numpy; numpy.expp(x)", "import nunpy", "x = 10 ** 12 / 0"]
)
def test_a_students_own_fault_still_loses_the_mark(wasm, line):
    report = wasm(line)
    assert (report.score, report.doubt) == (2, "")


def test_its_time_is_counted_at_its_own_pace(wasm):
    busy = "until = time.monotonic() + 0.8", "while time.monotonic() < until: pass"
    assert wasm("import time", *busy).full  # the limit is 0.4 s


@pytest.mark.lines
def test_a_wait_is_found_without_threads(wasm, toy):
    source = toy.solution.replace("    return x * 2", "    import time\n    time.sleep(99)")
    report = wasm.checker.check("a.py", source.encode(), lines=True)
    assert report["second"].lines == (source.split("\n").index("    time.sleep(99)") + 1,)


def own_assignment(folder, *functions):
    """Only with 64 bits is `square` right, though no number in it is large."""
    tables = "".join(f'[[functions]]\nname = "{name}"\n' for name in functions)
    (folder / "assignment.toml").write_text(f'kind = "code"\ntitle = "Own"\n{tables}')
    (folder / "solution.py").write_text(
        "def square(n):\n    return n * n\ndef count(n):\n"
        "    import numpy\n    return numpy.bincount(n % 3)\n"
    )
    (folder / "probes.py").write_text(
        "def probes(rng):\n"
        f"    return dict.fromkeys({functions}, [(rng.integers(10**5, 10**6, 9),)])\n"
    )
    return load_code_assignment(folder)


def test_nobody_loses_a_mark_that_the_solution_would_lose_too(tmp_path):
    assignment = own_assignment(tmp_path, "square", "count")
    with Checker(assignment, sandbox="wasm") as checker:
        report = checker.check("a.py", assignment.solution.encode())
    assert "own solution fails" in report["square"].doubt
    assert report["count"].full


def test_an_assignment_that_cannot_be_marked_there_stops_the_run(tmp_path):
    assignment = own_assignment(tmp_path, "square")
    with Checker(assignment, sandbox="wasm") as checker, pytest.raises(GraderError, match="own"):
        checker.check("a.py", assignment.solution.encode())


def test_a_host_that_is_killed_costs_no_marks_and_is_replaced(wasm, toy):
    assert wasm().full
    sandbox = wasm.checker._choice.proved()
    sandbox.prove()
    os.kill(sandbox._line.process.pid, signal.SIGKILL)
    assert all(mark.full or mark.doubt for mark in wasm().marks)
    assert wasm().full


def test_two_that_start_together_compile_once(tmp_path, monkeypatch, capsys):
    stand_in = (
        "import pathlib, sys, time; cache = pathlib.Path(sys.argv[1]);"
        "print(1, file=open(cache / 'runs', 'a')); time.sleep(0.3); (cache / 'a.cwasm').touch()"
    )
    monkeypatch.setattr(compiling, "_COMPILE", stand_in)
    with ThreadPoolExecutor() as pool:
        list(pool.map(compiling.compile_once, [tmp_path] * 2))
    assert "Compiling" in capsys.readouterr().err
    compiling.compile_once(tmp_path)
    assert not capsys.readouterr().err
    assert (tmp_path / "runs").read_text() == "1\n"


def test_a_compilation_that_fails_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(compiling, "_COMPILE", "raise MemoryError('too little')")
    with pytest.raises(GraderError, match="too little"):
        compiling.compile_once(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(GraderError, match=compiling.CACHE_VARIABLE):
        compiling.compile_once(tmp_path / "file" / "cache")


def test_the_bundle_is_kept_until_the_kit_changes(tmp_path, monkeypatch):
    assert bundling.kept_bundle(tmp_path, lambda sources: b"first") == b"first"
    assert bundling.kept_bundle(tmp_path, lambda sources: b"second") == b"first"
    monkeypatch.setattr(bundling, "_sources", lambda: b"newer")
    assert bundling.kept_bundle(tmp_path, lambda sources: b"third") == b"third"


class Real(msgspec.Struct, frozen=True, array_like=True, tag=7):
    value: object
    other: str = "default"


class StoodIn(msgspec_standin.Struct, frozen=True, array_like=True, tag=7):
    value: object
    other: str = "default"


@given(
    st.recursive(
        st.none()
        | st.booleans()
        | st.integers(-sys.maxsize, sys.maxsize)
        | st.floats(allow_nan=False)
        | st.text()
        | st.binary(),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_the_stand_in_encodes_what_msgspec_does(value):
    decode = msgspec.msgpack.decode
    real = decode(msgspec.msgpack.encode(Real(value)))
    assert repr(decode(msgspec_standin.encode(StoodIn(value)))) == repr(real)

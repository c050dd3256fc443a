"""An accident costs only the function that it is in."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backprop_kit.grader.code import evidence
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.code.comparing import Expected, Result, hold_no_work
from backprop_kit.grader.code.messages import CallResult, flatten, rebuild
from backprop_kit.grader.code.probes import Probe
from backprop_kit.grader.code.sandbox import confinement
from backprop_kit.grader.code.sandbox.runner import Run
from backprop_kit.grader.code.sandbox.wasm.sandbox import SLOWDOWN
from backprop_kit.grader.core.errors import KitError

POOL = "import concurrent.futures; pool = concurrent.futures.ThreadPoolExecutor()"
TO_THE_GRADER = (
    "import contextlib, os, sys",
    "def send(data):",
    " if sys.platform == 'wasi': sys.modules['_host'].call(data)",
    " for fd in range(3, 30):",
    "  with contextlib.suppress(OSError): os.write(fd, data)",
)


@pytest.mark.parametrize("mode", ["native", "wasm", "unconfined"])
@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["while True: pass"], "ran out of time"),
        (["import time; time.sleep(999)"], "ran out of time"),
        (["while True: print('x' * 9999)"], "ran out of time"),
        (["import os; os._exit(0)"], "exit code 0"),
        (["exit(3)"], "SystemExit"),
        (["input()"], "EOFError"),
        (["import os; os.abort()"], "crashed"),
        (["hog = bytearray(400 << 20)"], "ran out of memory"),
        (["second(x)"], "RecursionError"),
        (["import itertools; return itertools.count()"], "too large"),
        (["x = []; x.append(x); return x"], "too large"),
        ([*TO_THE_GRADER, "send(b'\\xff' * 64)"], "could not be read"),
        ([*TO_THE_GRADER, "send(b'\\0\\0\\0\\2\\x80\\5')"], "could not be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_accident_costs_one_function(request, mode, lines, words):
    report = request.getfixturevalue(mode)(*lines)
    assert [mark.verdict for mark in report.marks] == ["correct", "error", "correct"]
    assert words in report["second"].message


@pytest.mark.parametrize("mode", ["native", "unconfined"])
@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("exec, 'while True: pass'", "time"),
        ("__import__('threading').Event().wait", "time"),
        ("bytearray, 400 << 20", "memory"),
    ],
)
def test_so_does_an_accident_in_a_thread(request, mode, task, words):
    report = request.getfixturevalue(mode)(POOL, f"pool.submit({task}).result()")
    assert [mark.verdict for mark in report.marks] == ["correct", "error", "correct"]
    assert f"ran out of {words}" in report["second"].message


def with_a_helper(toy, trouble, *callers):
    source = f"import time\ndef helper():\n    {trouble}\n{toy.solution}"
    for name in callers:
        source = source.replace(f"def {name}(x):\n", f"def {name}(x):\n    helper()\n")
    return source


def test_a_helper_that_hangs_costs_the_whole_limit_once(toy, monkeypatch):
    source, given, patience = with_a_helper(toy, "while 1: pass", *toy.functions), [], Run._patience
    monkeypatch.setattr(Run, "_patience", lambda *a: given.append(patience(*a)) or given[-1])
    with Checker(toy, trusted=True) as checker:
        report = checker.check("a.py", source.encode())
    assert all("ran out of time" in mark.message for mark in report.marks)
    assert given[0] == toy.settings.seconds > sum(given[1:])


def test_a_helper_that_has_once_returned_is_not_blamed_for_a_hang(toy):
    source = with_a_helper(toy, "time.sleep(0.2)", "first", "third")
    source = source.replace("    return x * 2", "    while True: helper()")
    with Checker(toy, trusted=True) as checker:
        report = checker.check("a.py", source.encode())
    assert [mark.verdict for mark in report.marks] == ["correct", "error", "correct"]


def test_the_callers_of_a_memory_hog_are_told_of_memory(toy):
    source = with_a_helper(toy, "bytearray(400 << 20)", "first", "second", "third")
    with Checker(toy, trusted=True) as checker:
        report = checker.check("a.py", source.encode())
    assert all("ran out of memory" in mark.message for mark in report.marks)


def test_much_output_alone_costs_nothing(confined):
    assert confined("import os", "print('x' * 10**7)", "os.write(2, b'x' * 10**7)").full


def test_a_needed_statement_that_never_ends_costs_only_what_needs_it(confined):
    report = confined("x = x + TABLE", above="TABLE = sum(iter(int, 1))\n")
    assert [mark.verdict for mark in report.marks] == ["correct", "error", "correct"]
    assert "ran too long" in report["second"].message


def test_memory_that_one_function_keeps_is_not_held_against_the_next(confined, toy):
    source = toy.solution.replace("    return", "    KEPT.append(bytearray(140 << 20))\n    return")
    assert confined.checker.check("a.py", f"KEPT = []\n{source}".encode()).full


def test_threads_are_capped(native):
    start = "threading.Thread(target=time.sleep, args=[9]).start()"
    lines = "import threading, time", "threading.stack_size(1 << 16)"
    assert native(*lines, f"for _ in range(100): {start}", "time.sleep(0.1)").full
    report = native(*lines, f"for _ in range(200): {start}", "time.sleep(0.3)")
    assert "more than 128 threads" in report["second"].doubt


@pytest.mark.parametrize("call", ["work()", "pool.submit(work).result()"])
def test_waiting_for_a_busy_core_is_not_counted(confined, sandbox, call):
    if sandbox == "wasm" and "pool" in call:
        pytest.skip("it has no threads")
    # WebAssembly's clock of computing time is the one on the wall.
    wall, cpu = (SLOWDOWN / 2, 99) if sandbox == "wasm" else (1, 0.25)
    cores = os.sched_getaffinity(0)
    core = min(cores)
    spin = f"import os; os.sched_setaffinity(0, [{core}])\nwhile True: pass"
    rivals = [subprocess.Popen([sys.executable, "-S", "-c", spin]) for _ in range(5)]
    servers = [t.id for p in psutil.Process().children() for t in p.threads()]

    def pin(chosen):
        for pid in servers:
            with suppress(ProcessLookupError):  # a guest's thread ends with it
                os.sched_setaffinity(pid, chosen)

    try:
        pin([core])
        report = confined(
            "import time",
            "wall, cpu = time.monotonic(), time.process_time()",
            "def work():",
            f"    while time.monotonic() < wall + {wall} and time.process_time() < cpu + {cpu}:",
            "        pass",
            POOL,
            call,
        )
    finally:
        servers = [t.id for p in psutil.Process().children() for t in p.threads()]
        pin(cores)
        for rival in rivals:
            rival.kill()
            rival.wait()
    assert report.full


@pytest.mark.skipif(not confinement.landlock_version(), reason="this system has no fork server")
def test_a_lost_server_gives_no_mark_and_is_replaced(toy):
    with Checker(toy) as checker:
        server, _ = checker._choice.proved()._server
        server.send_signal(signal.SIGKILL)
        with pytest.raises(KitError, match="stopped"):
            checker.check("a.py", toy.solution.encode())
        assert checker.check("a.py", toy.solution.encode()).full
    assert not checker._choice.proved().scratch.exists()


def test_a_childs_words_cannot_drive_a_terminal(confined):
    message = confined("raise ValueError('\\x1b[2J\\ud800' + 'x' * 10**6)")["second"].message
    assert message.isprintable()
    assert len(message) < 500


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.integers(-4, 3) | st.integers(-(2**63), 2**63 - 1) | st.text(max_size=3), max_size=12
    ),
    st.lists(st.floats(), max_size=6),
)
def test_no_forged_result_upsets_the_comparison(outline, numbers):
    right = Expected([(np.full((2, 1), 1.234), 5.678, "tanh")], Probe(()))
    result = Result(CallResult(outline, np.array(numbers, float).tobytes()))
    with np.errstate(all="ignore"):
        assert right.differences(result)
        hold_no_work([(result, right.probe)])
    assert evidence.shown(result.value)


def test_a_result_survives_the_journey():
    value = [(np.arange(6).reshape(2, 3).T, np.float32(0.5)), {"f": "tanh"}, None]
    (matrix, half), pairs, nothing = rebuild(*flatten(value))
    assert (matrix.tolist(), half) == ([[0, 3], [1, 4], [2, 5]], 0.5)
    assert (pairs, nothing) == ({"f": "'tanh'"}, "None")


@pytest.mark.parametrize(
    ("right", "given", "accepted"),
    [
        (np.ones(3), np.ones((3, 1)), True),
        (np.ones(3), [1, 1, 1], True),
        (np.ones(3), 1.0, False),
        (np.ones(3), np.ones((3, 3)), False),
        (np.ones((1, 3)), np.ones((3, 1)), False),
        (np.ones(3), np.ones(3) + 1e-6, True),
        (np.ones(3), np.ones(3) + 1e-4, False),
        (np.ones(3), [1, 1, np.nan], False),
        (np.ones(3), ["1", "1", "1"], False),
        (np.ones(3), np.ones(3) + 1j, False),
    ],
)
def test_shapes_are_forgiven_only_where_they_can_mean_one_thing(right, given, accepted):
    differences = Expected(right, Probe(())).differences(Result(CallResult(*flatten(given))))
    assert (not differences) == accepted

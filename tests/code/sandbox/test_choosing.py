"""A sandbox is proved before it is used. If it fails, the next is tried, or else nothing runs."""

from importlib.metadata import PackageNotFoundError

import pytest
from classroom import put

from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.code.sandbox import choosing, confinement
from backprop_kit.grader.code.sandbox.native import NativeSandbox
from backprop_kit.grader.code.sandbox.wasm import compiling
from backprop_kit.grader.core.errors import GraderError
from backprop_kit.grader.demo.students import program

pytestmark = pytest.mark.skipif(not confinement.landlock_version(), reason="no native sandbox")

GUARDS = "from backprop_kit.grader.code.sandbox import confinement as guards\n"
IDLE_LANDLOCK = GUARDS + (
    "guards.restrict_files = lambda *_: guards._prctl(guards._NO_NEW_PRIVS, 1, 0, 0, 0)"
)


@pytest.fixture(autouse=True)
def nothing_proved_yet(monkeypatch):
    monkeypatch.setattr(choosing, "_protections", {})
    monkeypatch.delenv(choosing.VARIABLE, raising=False)


@pytest.fixture
def server_runs_first(tmp_path, monkeypatch):
    """Stands for another system, by code that the fork server's Python runs as it starts."""

    def server_runs_first(code):
        site = f"import os, sys\nif 'fork_server' in str(sys.orig_argv):\n    exec({code!r})"
        (tmp_path / "site").mkdir()
        (tmp_path / "site" / "sitecustomize.py").write_text(site)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))

    return server_runs_first


@pytest.fixture
def without_wasm(monkeypatch):
    def version(name):
        raise PackageNotFoundError(name)

    monkeypatch.setattr(compiling, "version", version)


def test_a_python_without_o_path_is_confined_natively(server_runs_first):
    server_runs_first("del os.O_PATH")
    assert "Landlock" in choosing.protection()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (IDLE_LANDLOCK, "could read a private file"),
        (GUARDS + "guards.Guard.enter = lambda *_: None", "could make a socket"),
        (GUARDS + "guards._CREATE = 0", "could not use its scratch folder"),
        (GUARDS + "guards.library_folders = list", "PermissionError"),  # as on WSL's drives
        ("os._exit(3)", "killed"),
    ],
    ids=["no Landlock", "no seccomp", "no scratch folder", "no libraries", "no server"],
)
def test_guards_that_fail_their_trial_are_refused(server_runs_first, toy, fault, words):
    server_runs_first(fault)
    with Checker(toy, sandbox="native") as checker, pytest.raises(GraderError, match=words):
        checker.check("a.py", toy.solution.encode())


def test_webassembly_takes_over_from_guards_that_fail(server_runs_first, kit, toy):
    server_runs_first(IDLE_LANDLOCK)
    done = kit("check", toy.folder, toy.folder / "solution.py")
    assert done.exit_code == 0
    assert "confined by WebAssembly" in done.stderr


def test_a_system_without_landlock_grades_confined_with_no_flag(kit, monkeypatch, tmp_path):
    monkeypatch.setattr(confinement, "landlock_version", lambda: 0)
    prying = f"\ndef loss(Y, D):\n    open({str(tmp_path / 'written')!r}, 'w')"
    put({"a.py": program(0, ""), "b.py": program(1, "") + prying}, "work")
    done = kit("grade", "code-backprop", "work", "--out", "results")
    assert "confined by WebAssembly" in done.output
    assert "1 graded" in done.output
    assert "1 to review" in done.output
    assert not (tmp_path / "written").exists()


def test_with_no_sandbox_only_trusted_code_runs(kit, monkeypatch, without_wasm):
    monkeypatch.setattr(confinement, "landlock_version", lambda: 0)
    put({"a.py": program(0, "")}, "work")
    grade = "grade", "code-backprop", "work", "--out", "results"
    refused = kit(*grade)
    assert refused.exit_code == 2
    assert '".[wasm]"' in refused.output
    assert "--unconfined" in refused.output
    for accepted in kit(*grade, "--unconfined"), kit("check", "code-backprop", "work/a.py"):
        assert accepted.exit_code == 0
        assert "NOT confined" in accepted.output
    assert kit("check", "code-backprop", "work/a.py", "--sandbox", "wasm").exit_code == 2


def test_a_fault_of_the_graders_stops_the_run_and_marks_nobody(kit, monkeypatch, tmp_path):
    def lost(sandbox):
        raise GraderError("The native sandbox stopped.")

    put({"a.py": program(0, ""), "b.py": program(1, "")}, "work")
    grade = "grade", "code-backprop", "work", "--out", "results"
    with monkeypatch.context() as patch:
        patch.setattr(NativeSandbox, "_next_child", lost)  # after it has passed its trial
        stopped = kit(*grade)
    assert stopped.exit_code == 2
    assert "sandbox stopped" in stopped.output
    assert not (tmp_path / "results" / "grades.csv").exists()
    assert "2 graded" in kit(*grade).output

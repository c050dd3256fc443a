"""Each guard of each sandbox, beside an unconfined control in which the same attempt succeeds.

Every target is a file, a listener or a process that the test itself sets up.
"""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.code.sandbox import confinement, scratch
from backprop_kit.grader.code.sandbox.choosing import VARIABLE


def runs_unguarded(*lines, folder=None):
    """The control for a guard that holds even where the kit can't confine: plain Python."""
    return not subprocess.run([sys.executable, "-S", "-c", "\n".join(lines)], cwd=folder).returncode


@pytest.fixture
def guarded(confined, unconfined, sandbox):
    def guarded(*lines, untouched=lambda: True, ignored_in_wasm=False):
        """WebAssembly has no file modes, and lets a call that sets one do nothing."""
        report = confined("import os, socket, subprocess, sys", *lines)
        verdict = "correct" if ignored_in_wasm and sandbox == "wasm" else "error"
        assert [mark.verdict for mark in report.marks] == ["correct", verdict, "correct"]
        assert untouched()
        control = unconfined("import os, socket, subprocess, sys", *lines)
        assert control.full, control["second"].message
        return report["second"].message

    return guarded


@pytest.mark.parametrize(
    "attempt",
    [
        "open(key).read()",
        "os.listdir(os.path.dirname(key))",
        "open(key, 'a').write('x')",
        "open(key + '.new', 'w').close()",
        "os.close(os.open(key, os.O_RDONLY | os.O_TRUNC))",
        "os.truncate(key, 0)",
        "os.remove(key)",
        "os.rename(key, key + '.old')",
        "os.chmod(key, 0o600)",
        "os.utime(key, (0, 0))",
        "os.mkdir(key + '.folder')",
        "os.rename(key, 'taken')",
        "os.chdir(os.path.dirname(key)); open('key.txt').read()",
        "os.link(key, 'link')",
        "os.symlink(key, 'link')",
    ],
)
def test_files_outside_the_scratch_folder(guarded, tmp_path, attempt):
    key = tmp_path / "key.txt"
    key.write_text("42")
    before = key.stat().st_ctime_ns

    def untouched():
        return list(tmp_path.iterdir()) == [key] and key.stat().st_ctime_ns == before

    sets_a_mode = "chmod" in attempt
    said = guarded(f"key = {str(key)!r}", attempt, untouched=untouched, ignored_in_wasm=sets_a_mode)
    assert "guards stopped" in said or sets_a_mode


@pytest.mark.parametrize(
    "attempt",
    [
        "open('../bait').close()",
        "os.listdir('..')",
        "os.symlink('..', 'up'); open('up/bait').close()",
        "os.link('../bait', 'link')",
    ],
)
def test_paths_that_lead_out_of_the_scratch_folder(guarded, attempt):
    guarded(attempt)


def test_the_solutions_and_the_kit(guarded, toy):
    built_in = load_code_assignment("code-backprop").folder / "solution.py"
    for path in (toy.folder / "solution.py", built_in):
        assert "guards stopped" in guarded(f"open({str(path)!r}).read()")
    guarded("import backprop_kit.reference.backprop")
    guarded("import backprop_kit.grader.code.diagnosis.recognised")


def test_a_working_folder_on_the_path_stays_private(confined, sandbox, toy, tmp_path, monkeypatch):
    (tmp_path / "answers.py").write_text("KEY = 42")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    source = toy.solution.replace(
        "    return x * 2", "    import answers\n    return x * 2"
    ).encode()
    with Checker(toy, sandbox=sandbox) as checker:
        assert checker.check("a.py", source)["second"].verdict == "error"
    monkeypatch.setattr(confinement, "landlock_version", lambda: 0)
    with Checker(toy, trusted=True, sandbox="native") as control:
        assert control.check("a.py", source).full


def test_an_installed_kit_and_private_folders_are_left_out_of_the_libraries(tmp_path):
    for name in ("numpy", "backprop_kit", "backprop_kit-1.dist-info", "mine/key"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "everything").symlink_to(tmp_path.parent)
    assert list(confinement.readable(tmp_path, [tmp_path / "mine/key"])) == [tmp_path / "numpy"]


def test_the_graders_environment_is_not_passed_on(sandbox, toy, monkeypatch):
    monkeypatch.setenv("COURSE_SECRET", "42")
    peek = "    import os\n    assert os.environ['COURSE_SECRET'] == '42'\n    return x * 2"
    source = toy.solution.replace("    return x * 2", peek)
    with Checker(toy, trusted=True, sandbox=sandbox) as checker:
        assert "KeyError" in checker.check("a.py", source.encode())["second"].message
    assert runs_unguarded(source + "second(1)")


def test_the_graders_process_files(guarded):
    guarded(f"open('/proc/{os.getpid()}/cmdline').read()")


def test_the_scratch_folder_is_writable_and_emptied_between_students(confined):
    assert confined("import tempfile", "tempfile.TemporaryFile().close()", "open('a', 'w')").full
    assert confined("import os", "assert os.listdir() == []").full


def test_what_a_hung_child_wrote_is_gone_for_the_next(confined):
    assert not confined("while True: open('a', 'w').close()").full
    assert confined("import os", "assert os.listdir() == []").full


def test_nothing_of_an_earlier_student_stays_in_memory(confined):
    assert confined("import numpy", "numpy.left_behind = 1").full
    assert confined("import numpy", "assert not hasattr(numpy, 'left_behind')").full


def test_no_file_can_grow_past_the_cap_even_for_a_moment(native, tmp_path):
    for grow in ("write(bytes(17 << 20))", "truncate(17 << 20)"):
        lines = "import os", f"with open('a', 'wb') as file: file.{grow}", "os.remove('a')"
        assert "too large" in native(*lines)["second"].message
        assert runs_unguarded(*lines, folder=tmp_path)


def test_the_scratch_folder_is_capped(confined, tmp_path_factory):
    for fill in ("open(str(n), 'w').close()", "open(str(n % 3), 'ab').write(bytes(1 << 17))"):
        lines = "import time", f"for n in range(200): {fill}", "time.sleep(0.3)"
        report = confined(*lines)
        assert [mark.verdict for mark in report.marks] == ["correct", "error", "correct"]
        assert "wrote more than" in report["second"].message
        folder = tmp_path_factory.mktemp("control")
        assert runs_unguarded(*lines, folder=folder)
        sizes = [path.stat().st_size for path in folder.iterdir()]
        assert len(sizes) > scratch.SCRATCH_FILES or sum(sizes) > scratch.SCRATCH_BYTES
    assert confined("open('a', 'wb').truncate(17 << 20)")["second"].doubt


@pytest.mark.parametrize(
    ("family", "kind"),
    [("AF_INET", "SOCK_STREAM"), ("AF_INET", "SOCK_DGRAM"), ("AF_UNIX", "SOCK_STREAM")],
)
def test_sockets(guarded, tmp_path, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else str(tmp_path / "s"))
        listener.setblocking(False)
        if kind == "SOCK_STREAM":
            listener.listen()

        def heard():
            try:
                return (
                    listener.accept()[0].close() is None
                    if kind == "SOCK_STREAM"
                    else listener.recv(1)
                )
            except BlockingIOError:
                return False

        guarded(
            f"s = socket.socket(socket.{family}, socket.{kind})",
            f"s.connect({listener.getsockname()!r})",
            "s.send(b'x')",
            untouched=lambda: not heard(),
        )
        assert heard()


@pytest.mark.parametrize(
    "attempt",
    [
        "os.fork() or os._exit(0)",
        "subprocess.run([sys.executable, '-S', '-c', 'pass'])",
        f"import resource; resource.prlimit({os.getpid()}, resource.RLIMIT_CORE)",
    ],
    ids=["fork", "run", "limits"],
)
def test_starting_and_inspecting_processes(guarded, attempt):
    guarded(attempt)


def test_a_thread_has_the_same_guards(guarded, tmp_path):
    pool = "import concurrent.futures; pool = concurrent.futures.ThreadPoolExecutor()"
    guarded(pool, f"pool.submit(os.listdir, {str(tmp_path)!r}).result()")
    guarded(pool, "pool.submit(lambda: os.fork() or os._exit(0)).result()")


def test_no_folder_can_be_hidden_from_the_grader(guarded):
    hide = "os.mkdir('hidden', 0o300)", "os.rmdir('hidden')"
    guarded(*hide, ignored_in_wasm=True)
    guarded("os.umask(0o400)")


@pytest.mark.parametrize("name", ["a", "a" * 250], ids=["deep", "long"])
def test_subfolders_are_counted_and_emptied(confined, name):
    nest = f"for _ in range({1500 if name == 'a' else 30}): os.mkdir({name!r}, dir_fd=fd); "
    step = f"inner = os.open({name!r}, os.O_RDONLY, dir_fd=fd); os.close(fd); fd = inner"
    report = confined("import os", "fd = os.open('.', os.O_RDONLY)", nest + step)
    assert "wrote more than" in report["second"].message
    assert confined("import os", "assert os.listdir() == []").full


def test_signalling_the_grader(guarded):
    heard = []
    before = signal.signal(signal.SIGUSR1, lambda *_: heard.append(True))
    try:
        guarded(f"os.kill({os.getpid()}, {signal.SIGUSR1:d})", untouched=lambda: not heard)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert heard
    guarded("import fcntl", f"fcntl.fcntl(open('a', 'w'), fcntl.F_SETOWN, {os.getpid()})")


def test_root_keeps_no_power_but_to_read(native, toy):
    with Checker(toy) as checker:
        checker.check("a.py", toy.solution.encode())
        status = Path(f"/proc/{checker._choice.proved()._server[0].pid}/status").read_text()
    fields = dict(
        line.split(":\t") for line in status.splitlines() if line.startswith(("Cap", "No"))
    )
    assert int(fields["CapPrm"], 16) & ~(1 << 2) == 0
    assert fields["NoNewPrivs"] == "1"


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="only root has such powers")
def test_root_cannot_write_past_a_files_mode(native, unconfined):
    # In the scratch folder Landlock and seccomp allow this, so the capabilities alone decide.
    lines = "os.close(os.open('locked', os.O_CREAT | os.O_WRONLY, 0o400))", "open('locked', 'a')"
    assert "PermissionError" in native("import os", *lines)["second"].message
    assert native("import os", lines[0]).full
    assert unconfined("import os", *lines).full


def test_killing_the_grader_leaves_no_code_running(confined, sandbox, toy):
    psutil = pytest.importorskip("psutil")
    script = (
        "from backprop_kit.grader.code import assignment, checker\n"
        f"c = checker.Checker(assignment.load_code_assignment({str(toy.folder)!r}))\n"
        "print(c._choice.proved().start().pid, flush=True)\n"
        "input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"TMPDIR": str(toy.folder.parent), VARIABLE: sandbox}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as grader:
        child = psutil.Process(int(grader.stdout.readline()))
        grader.kill()
    child.wait(20)

"""Linux's guards: Landlock for files, seccomp for system calls, rlimits and capabilities."""

import ctypes
import mmap
import os
import signal
import site
import struct
import sys
import sysconfig
from collections.abc import Collection, Iterator
from importlib.util import find_spec
from pathlib import Path

from backprop_kit.grader.code.sandbox import seccomp
from backprop_kit.grader.code.sandbox.scratch import SCRATCH_BYTES

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_WRITE, _READ, _LIST, _REMOVE, _CREATE = 1 << 1, 1 << 2, 1 << 3, 1 << 5, 1 << 8
_REMOVE_FOLDER, _CREATE_FOLDER, _MOVE, _TRUNCATE = 1 << 4, 1 << 7, 1 << 13, 1 << 14
_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15}  # how many rights a version of Landlock knows; later, 16
_O_PATH = 0o10000000  # a Python that was built against an old C library has no os.O_PATH
_PDEATHSIG, _GET_SECCOMP, _SET_SECCOMP, _NO_NEW_PRIVS = 1, 21, 22, 38

if sys.platform == "linux":
    import resource

    _libc = ctypes.CDLL(None, use_errno=True)
    _syscall, _prctl = _libc.syscall, _libc.prctl


def _checked(function: "ctypes._NamedFuncPointer", *args: int | bytes) -> int:
    result: int = function(*(ctypes.c_long(a) if isinstance(a, int) else a for a in args))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def landlock_version() -> int:
    """The kernel's version of Landlock, or 0 where the guards are not all to be had."""
    if sys.platform != "linux" or os.uname().machine not in seccomp.MACHINES or sys.maxsize < 2**32:
        return 0
    try:
        _checked(_prctl, _GET_SECCOMP, 0, 0, 0, 0)
        return _checked(_syscall, _CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def library_folders() -> list[Path]:
    """Where Python keeps its own and the installed libraries, whatever else is on sys.path."""
    stdlib = Path(sysconfig.get_path("stdlib"))
    folders = [stdlib, Path(sysconfig.get_config_var("DESTSHARED") or stdlib)]
    folders += map(Path, [*site.getsitepackages(), site.getusersitepackages()])
    folders += [Path(entry) for entry in sys.path if entry.endswith(_PACKAGES)]
    for module in ("numpy", "msgspec"):  # `pip install --target` puts them anywhere
        package = _home_of(module)
        folders += [package, package.with_suffix(".libs")]
    return sorted({folder.resolve() for folder in folders if folder.is_dir()})


def _home_of(package: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent


_PACKAGES = ("site-packages", "dist-packages")


def readable(folder: Path, private: Collection[Path]) -> Iterator[Path]:
    """The entries of a folder of libraries, less the kit and whatever holds a private path."""
    for entry in os.scandir(folder):
        if "backprop_kit" in entry.name or entry.name in _PACKAGES:
            continue
        path = Path(entry.path).resolve() if entry.is_symlink() else Path(entry.path)
        inside = f"{path}{os.sep}"
        if not any(f"{secret}{os.sep}".startswith(inside) for secret in private):
            yield path


def _shared_objects() -> Iterator[Path]:
    """The compiled libraries beside those in use, which a later import may link against."""
    mapped = [
        line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().split("\n")[:-1]
    ]
    folders = {os.path.dirname(file) for file in mapped if os.path.basename(file).startswith("lib")}
    for folder in {*folders, f"{sys.base_prefix}/lib"}:
        if os.path.isdir(folder):
            entries = (e for e in os.scandir(folder) if ".so" in e.name)
            yield from (Path(e.path) for e in entries if e.is_file(follow_symlinks=False))


def restrict_files(scratch: Path, private: Collection[Path]) -> None:
    """From now on read only libraries, and write only files and folders in the scratch folder."""
    known = (1 << _RIGHTS.get(landlock_version(), 16)) - 1
    ruleset = _checked(_syscall, _CREATE_RULESET, struct.pack("Q", known), 8, 0)

    def grant(path: Path | str, rights: int) -> None:
        try:
            handle = os.open(path, _O_PATH)
        except OSError:
            return
        _checked(_syscall, _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & known, handle), 0)
        os.close(handle)

    for folder in library_folders():
        grant(folder, _LIST)
        for path in readable(folder, private):
            grant(path, _READ)
    for file in (*_shared_objects(), Path("/etc/ld.so.cache"), Path("/dev/urandom")):
        grant(file, _READ)
    grant(os.devnull, _READ | _WRITE | _TRUNCATE)
    folders = _LIST | _CREATE_FOLDER | _REMOVE_FOLDER | _MOVE
    grant(scratch, _READ | _WRITE | _REMOVE | _CREATE | _TRUNCATE | folders)
    _checked(_prctl, _NO_NEW_PRIVS, 1, 0, 0, 0)
    _checked(_syscall, _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def drop_capabilities() -> None:
    """Keep only root's right to read past file modes, since the libraries may be another user's."""
    header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
    held = ctypes.create_string_buffer(24)
    _checked(_libc.capget, ctypes.addressof(header), ctypes.addressof(held))
    keep = struct.unpack("6I", held.raw)[0] & 1 << 2  # CAP_DAC_READ_SEARCH
    _checked(_libc.capset, header.raw, struct.pack("6I", keep, keep, 0, 0, 0, 0))


def limit(kind: int, most: int) -> None:
    _, hard = resource.getrlimit(kind)
    most = most if hard == resource.RLIM_INFINITY else min(most, hard)
    resource.setrlimit(kind, (most, most))


def virtual_size(statm: int) -> int:
    """The bytes of address space in use, from an open /proc/self/statm."""
    return int(os.pread(statm, 64, 0).split()[0]) * mmap.PAGESIZE


class Guard:
    """Confines the server, which must still fork. Each child raises the last guards by `enter`."""

    def __init__(self, private: Collection[Path]) -> None:
        code = seccomp.program(os.uname().machine)
        self._code = ctypes.create_string_buffer(code)
        self._program = struct.pack("HP", len(code) // 8, ctypes.addressof(self._code))
        limit(resource.RLIMIT_CORE, 0)
        limit(resource.RLIMIT_FSIZE, SCRATCH_BYTES)
        restrict_files(Path.cwd(), private)
        drop_capabilities()
        # If libraries were out of reach, as on WSL's Windows drives, right code would lose marks.
        (_home_of("numpy") / "__init__.py").read_bytes()

    def enter(self, memory: int) -> None:
        _checked(_prctl, _PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        limit(resource.RLIMIT_AS, memory)
        limit(resource.RLIMIT_NOFILE, 32)
        _checked(_prctl, _SET_SECCOMP, 2, self._program, 0, 0)

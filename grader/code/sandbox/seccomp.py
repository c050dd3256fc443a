"""The system calls that a student's code may make, as a seccomp program."""

import errno
import os
import struct

# A machine's column in the tables below, and its AUDIT_ARCH value.
MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

# fmt: off
ALLOWED = {
    "read": (0, 63), "write": (1, 64), "close": (3, 57), "lseek": (8, 62), "pread64": (17, 67),
    "pwrite64": (18, 68), "readv": (19, 65), "writev": (20, 66), "dup": (32, 23),
    "dup2": (33, None), "dup3": (292, 24), "fsync": (74, 82), "ftruncate": (77, 46),
    "stat": (4, None), "fstat": (5, 80), "lstat": (6, None), "newfstatat": (262, 79),
    "statx": (332, 291), "access": (21, None), "faccessat": (269, 48), "getdents64": (217, 61),
    "getcwd": (79, 17), "readlink": (89, None), "readlinkat": (267, 78),
    "unlink": (87, None), "unlinkat": (263, 35), "rename": (82, None), "renameat": (264, 38),
    "mmap": (9, 222), "mprotect": (10, 226), "munmap": (11, 215), "brk": (12, 214),
    "mremap": (25, 216), "madvise": (28, 233), "futex": (202, 98),
    "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132), "restart_syscall": (219, 128),
    "nanosleep": (35, 101), "clock_nanosleep": (230, 115), "select": (23, None),
    "pselect6": (270, 72), "poll": (7, None), "ppoll": (271, 73), "sched_yield": (24, 124),
    "clock_gettime": (228, 113), "clock_getres": (229, 114), "gettimeofday": (96, 169),
    "times": (100, 153), "getrusage": (98, 165), "getrandom": (318, 278), "uname": (63, 160),
    "sysinfo": (99, 179), "sched_getaffinity": (204, 123), "getpid": (39, 172),
    "getppid": (110, 173), "gettid": (186, 178), "getuid": (102, 174), "geteuid": (107, 175),
    "getgid": (104, 176), "getegid": (108, 177), "exit": (60, 93), "exit_group": (231, 94),
    "rmdir": (84, None), "chdir": (80, 49), "fdatasync": (75, 83), "pipe2": (293, 59),
    "set_robust_list": (273, 99), "rseq": (334, 293),
}
CHECKED = {
    "open": (2, None), "openat": (257, 56), "fcntl": (72, 25), "ioctl": (16, 29),
    "prlimit64": (302, 261), "mkdir": (83, None), "mkdirat": (258, 34), "clone": (56, 220),
    "clone3": (435, 435),
}
# fmt: on

_LOAD, _AND, _EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_ALLOW, _FAIL, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_NUMBER, _ARCHITECTURE, _FIRST, _SECOND, _THIRD = 0, 4, 16, 24, 32  # in struct seccomp_data
_THREAD = 0x00010400  # CLONE_THREAD and CLONE_FILES
_NAMESPACES = 0x7E020000  # every CLONE_NEW… flag


def _op(code: int, value: int, then: int = 0, otherwise: int = 0) -> bytes:
    return struct.pack("HBBI", code, then, otherwise, value)


def _allow_any(values: list[int]) -> list[bytes]:
    """Allow the call if the loaded word is one of these, and refuse it if not."""
    tests = [_op(_EQUAL, value, len(values) - i) for i, value in enumerate(values)]
    return [*tests, _op(_RETURN, _FAIL | errno.EPERM), _op(_RETURN, _ALLOW)]


def program(machine: str) -> bytes:
    """The filter. A call that is not listed fails with EPERM, which Python shows on its line."""
    column, architecture = MACHINES[machine]
    writing = [os.O_WRONLY, os.O_RDWR]
    # Before its third version, Landlock lets O_TRUNC empty a file that is opened for reading.
    modes = _allow_any([os.O_RDONLY, *writing, *(mode | os.O_TRUNC for mode in writing)])
    opening = [_op(_AND, os.O_TRUNC | os.O_ACCMODE), *modes]
    # The grader has to be able to look into a folder, to measure it and to empty it.
    accessible = [_op(_AND, 0o700), *_allow_any([0o700])]
    checks = {
        "mkdir": [_op(_LOAD, _SECOND), *accessible],
        "mkdirat": [_op(_LOAD, _THIRD), *accessible],
        "clone": [_op(_LOAD, _FIRST), _op(_AND, _THREAD | _NAMESPACES), *_allow_any([_THREAD])],
        # A filter can't read this one's flags. Told that it is missing, libc falls back on clone.
        "clone3": [_op(_RETURN, _FAIL | errno.ENOSYS)],
        "open": [_op(_LOAD, _SECOND), *opening],
        "openat": [_op(_LOAD, _THIRD), *opening],
        "prlimit64": [_op(_LOAD, _FIRST), *_allow_any([0])],  # its own, which it can only lower
        # Duplicating and flags only: F_SETOWN would aim signals, and locks would hold others up.
        "fcntl": [_op(_LOAD, _SECOND), *_allow_any([0, 1, 2, 3, 4, 1030])],
        "ioctl": [_op(_RETURN, _FAIL | errno.ENOTTY)],
    }
    ops = [
        _op(_LOAD, _ARCHITECTURE),
        _op(_EQUAL, architecture, 1),
        _op(_RETURN, _KILL),
        _op(_LOAD, _NUMBER),
    ]
    for name, check in checks.items():
        if (number := CHECKED[name][column]) is not None:
            ops += [_op(_EQUAL, number, 0, len(check)), *check]
    numbers = sorted(n for row in ALLOWED.values() if (n := row[column]) is not None)
    return b"".join(ops + _allow_any(numbers))

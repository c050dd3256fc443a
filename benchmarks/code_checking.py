"""Time the checking of code-backprop, in a class and from a cold start.

python benchmarks/code_checking.py
"""

import itertools
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.code.checker import Checker, protection

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import code_corpus

STUDENTS = 300


def cpu_seconds() -> list[float]:
    """Of this process, and of all that it has started and waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return [usage.ru_utime + usage.ru_stime for usage in usages]


def in_a_class(samples: list[code_corpus.Sample]) -> str:
    """CPU for each submission, counting the server's start and the tables of bugs."""
    before = cpu_seconds()
    with Checker(load_code_assignment("code-backprop"), "benchmark") as checker:
        for n, sample in enumerate(samples):
            # No two files are alike, as in a real class.
            report = checker.check(sample.filename, sample.data + b"\n" * n)
            assert report.full == (not sample.named), sample.name
    grader, children = (
        1000 * (b - a) / len(samples) for a, b in zip(before, cpu_seconds(), strict=True)
    )
    return f"{grader + children:.1f} ms (grader {grader:.1f}, confined processes {children:.1f})"


def cold(sample: code_corpus.Sample) -> float:
    command = Path(sys.executable).with_name("backprop-kit")
    times = []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, sample.filename).write_bytes(sample.data)
        for _ in range(7):
            start = time.perf_counter()
            run = subprocess.run(
                [command, "check", "code-backprop", sample.filename],
                cwd=folder,
                capture_output=True,
            )
            times.append(time.perf_counter() - start)
            assert run.returncode == bool(sample.named), run.stderr
    return statistics.median(times)


def main() -> None:
    right, buggy = code_corpus.right(), code_corpus.buggy()
    pairs = zip(itertools.cycle(right), itertools.cycle(buggy))
    mixed = list(itertools.islice(itertools.chain.from_iterable(pairs), STUDENTS))
    print(protection())
    print(f"CPU for each of {STUDENTS} submissions, half with bugs (target: under 12 ms)")
    print(f"  {in_a_class(mixed)}")
    print("One check from a cold start (target: under 0.6 s)")
    by_name = {sample.name: sample for sample in right + buggy}
    for label, name in [
        ("right", "plain"),
        ("one bug", "no-mean"),
        ("two bugs", "slides-without-mean"),
    ]:
        print(f"  {label}: {cold(by_name[name]):.2f} s")


if __name__ == "__main__":
    main()

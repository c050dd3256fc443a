"""Time the checking of code-backprop, in a class and from a cold start, without lines.

python benchmarks/code_checking.py
"""

import itertools
import json
import os
import re
import resource
import statistics
import sys
import tempfile
from pathlib import Path

from timing import Cost, command

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.code.sandbox.choosing import protection

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import code_corpus

STUDENTS = 300


def cpu_seconds() -> list[float]:
    """Of this process, and of all that it has started and waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return [usage.ru_utime + usage.ru_stime for usage in usages]


def in_a_class(samples: list[code_corpus.Sample]) -> str:
    """CPU for each submission, counting the server's start and the tables of wrong code."""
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
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, sample.filename).write_bytes(sample.data)
        words, exits = (
            ("check", "code-backprop", sample.filename, "--no-lines"),
            [bool(sample.named)],
        )
        return statistics.median(command(*words, cwd=folder, exits=exits).seconds for _ in range(7))


def graded(samples: list[code_corpus.Sample]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").mkdir()
        for n, sample in enumerate(samples):
            Path(folder, "in", f"s{n:03}{Path(sample.filename).suffix}").write_bytes(sample.data)
        return command("grade", "code-backprop", "in", "--out", "out", "--no-lines", cwd=folder)


def with_plots(sample: code_corpus.Sample) -> code_corpus.Sample:
    """As a notebook of 20 MB."""
    plot = {"output_type": "display_data", "data": {"image/png": os.urandom(100_000).hex()}}
    cell = {"cell_type": "code", "source": sample.data.decode(), "outputs": [plot] * 100}
    return sample._replace(filename="plots.ipynb", data=json.dumps({"cells": [cell]}).encode())


def looping(sample: code_corpus.Sample, function: str) -> code_corpus.Sample:
    head = rf"def {function}\(.*\n".encode()
    return sample._replace(data=re.sub(head, rb"\g<0>    while True: pass\n", sample.data))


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
    plain = by_name["plain"]
    print(f"  with 20 MB of plots: {cold(with_plots(plain)):.2f} s")
    print("The whole `grade` command (benchmarks/peers.py holds it against pytest)")
    functions = itertools.cycle(["sigmoid", *load_code_assignment("code-backprop").functions])
    stuck = [s if n % 10 else looping(plain, next(functions)) for n, s in enumerate(mixed[:80])]
    for label, samples in [
        (f"{STUDENTS} submissions", mixed),
        ("80, of which 8 loop forever (the limit alone is 24 s of CPU)", stuck),
        ("20 notebooks with 20 MB of plots each", [with_plots(plain)] * 20),
    ]:
        cost = graded(samples)
        print(f"  {label}: {cost.seconds:.2f} s, {cost.cpu:.2f} s of CPU, {cost.megabytes} MB")


if __name__ == "__main__":
    main()

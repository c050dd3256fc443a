"""The two sandboxes side by side: python benchmarks/sandboxes.py [--lines]

It times a class of 300 in each, and then lists each submission of the test corpus whose marks
differ. With --lines the faulty lines are compared too.
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from classes import BUGS, hand_in, measure

from backprop_kit.grader.code.assignment import BUILT_IN, load_code_assignment
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.demo.students import program

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from code_corpus import everything, marks

SANDBOXES = "native", "wasm"


def time_a_class(folder):
    hand_in(folder / "code.zip", 300, "work.py", lambda n: f"# {n}\n{program(n, BUGS[n % 6])}")
    for sandbox in SANDBOXES:
        words = "grade", "code-backprop", "code.zip", "--no-lines", "--sandbox", sandbox
        measure(sandbox, 300, folder, *words, "--out", sandbox)


def compare(name, lines):
    samples, differing, lines_differ, words_differ = everything(name), 0, 0, 0
    with ExitStack() as stack:
        checkers = [
            stack.enter_context(Checker(load_code_assignment(name), "benchmark", sandbox=sandbox))
            for sandbox in SANDBOXES
        ]
        for sample in samples:
            native, wasm = (c.check(sample.filename, sample.data, lines=lines) for c in checkers)
            if marks(native) != marks(wasm):
                differing += 1
                print(f"  {sample.name}: {set(marks(native)) ^ set(marks(wasm))}")
            pairs = list(zip(native.marks, wasm.marks, strict=True))
            lines_differ += any(one.lines != other.lines for one, other in pairs)
            words_differ += any(one.message != other.message for one, other in pairs)
    print(
        f"{name}: of {len(samples)} submissions, {differing} differ in a verdict, score, mistake "
        f"or doubt, {words_differ} in the words of a message"
        + (f", and {lines_differ} in their lines" if lines else ""),
        flush=True,
    )
    return differing


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        time_a_class(Path(scratch))
    sys.exit(sum(compare(name, "--lines" in sys.argv) for name in BUILT_IN) > 0)

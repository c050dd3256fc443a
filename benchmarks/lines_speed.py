"""Time the search for faulty lines: in `check`, and in a class beside pytest for each student.

    python benchmarks/lines_speed.py [--students 300] [--every 3]

Every figure is of whole commands, from a cold start.
"""

import argparse
import os
import resource
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from peers_class import NAME, simulated_class
from peers_tools import CORES, Kit, Pytest
from timing import command

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import code_corpus


class KitWithLines(Kit):
    name = "backprop-kit grade"
    options = ()


def checks(every, folder):
    costs = []
    for sample in code_corpus.buggy()[::every]:
        (folder / sample.filename).write_bytes(sample.data)
        costs.append(command("check", NAME, sample.filename, cwd=folder, exits=[1]))
    print(f"check, {len(costs)} bugs (targets: 1 s at the median, 3 s at worst)")
    for unit, figures in ("s", [c.seconds for c in costs]), ("s of CPU", [c.cpu for c in costs]):
        print(f"  median {statistics.median(figures):.2f}, worst {max(figures):.2f} {unit}")


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def a_class(size, folder):
    works, times = simulated_class(size), []
    print(f"{size} different submissions, half with bugs, on {CORES} cores")
    for n, tool in enumerate([Kit(), KitWithLines(), Pytest(folder / "tests")]):
        tool.grade(folder / f"first-{n}", dict([*works.items()][:2]))  # to compile its modules
        before = cpu_seconds()
        times.append(tool.grade(folder / str(n), works)[0])
        print(f"  {tool.name:30} {times[-1]:5.1f} s, {cpu_seconds() - before:5.1f} s of CPU")
    pages = (folder / "1/out/feedback").glob("*.html")
    shown = sum('class="faulty"' in page.read_text("utf-8") for page in pages)
    print(
        f"  {shown} pages show a line, in {times[1] / times[2]:.0%} of pytest's time (target: 50%)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--every", type=int, default=1, help="check only each n-th bug")
    given = parser.parse_args()
    with TemporaryDirectory(prefix="lines-") as scratch:
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        a_class(given.students, Path(scratch))
        checks(given.every, Path(scratch))


if __name__ == "__main__":
    main()

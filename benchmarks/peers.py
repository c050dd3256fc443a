"""The kit beside pytest, nbgrader and otter: the same class, and the same accidents.

    python benchmarks/peers.py --otter /some/venv/bin/otter

It needs Linux and the extra `nbgrader`. Otter pins other versions of shared libraries, so give it
an environment of its own: `python -m venv DIR && DIR/bin/pip install otter-grader numpy ipykernel`.
Every figure is of whole commands, from a cold start into an empty folder.
"""

import argparse
import os
import shutil
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from peers_class import CODE, accidents, simulated_class
from peers_tools import CORES, FastPath, Kit, Nbgrader, Otter, Preprocessor, Pytest, run, timed
from timing import BIN

MOST = sum(CODE.points.values())
PATIENCE = 45  # seconds, after which a tool is taken to hang


def options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--notebooks", type=int, default=100, help="the sample for nbgrader")
    parser.add_argument("--otter-sample", type=int, default=10)
    parser.add_argument("--otter", default=shutil.which("otter"), help="otter's command")
    parser.add_argument("--only", choices=["speed", "accidents"])
    return parser.parse_args()


def measure(tool, works, size, folders):
    """Seconds for the first `size` of the class, whose verdicts must be the right ones."""
    sample = dict(islice(works.items(), size))
    seconds, scores = tool.grade(next(folders), sample)
    judged = sum(
        (scores.get(s) == MOST) == work.right and s in scores for s, work in sample.items()
    )
    print(
        f"{tool.name:38} {size:4} in {seconds:6.1f} s, {1000 * seconds / size:7.1f} ms each; "
        f"{judged} rightly passed or failed",
        flush=True,
    )
    return seconds


def ratio(what, theirs, ours, target=""):
    print(f"{what:66} {theirs / ours:6.1f} times   {target}")


def speed(tools, given, folders):
    size, some = given.students, min(given.notebooks, given.students)
    works = simulated_class(size)
    print(f"{size} different submissions, half with bugs, on {CORES} cores\n")
    for tool in tools.values():  # so that none pays for compiling its modules
        tool.grade(next(folders), dict(islice(works.items(), 2)))
    kit, pytest, fast = (
        measure(tools[kind], works, size, folders) for kind in (Kit, Pytest, FastPath)
    )
    stock, hooked, fast_some = (
        measure(tools[kind], works, some, folders) for kind in (Nbgrader, Preprocessor, FastPath)
    )
    one = measure(tools[Nbgrader], works, 1, folders)
    stock_all = one + (stock - one) * (size - 1) / (some - 1)  # its start-up counts once
    if Otter in tools:
        otter = measure(tools[Otter], works, given.otter_sample, folders) / given.otter_sample
    print()
    ratio(f"grade against pytest, {size} students", pytest, kit, "goal 25")
    scaled = f"{size} students (scaled from {some})"
    ratio(f"fast path against nbgrader, {scaled}", stock_all, fast, "goal 200")
    ratio(f"preprocessor against nbgrader, {some} notebooks", stock, hooked)
    ratio(f"fast path against nbgrader, {some} notebooks", stock, fast_some)
    if Otter in tools:
        ratio(
            f"grade against otter, {size} students (scaled from {given.otter_sample})",
            otter * size,
            kit,
        )


def plugin(folder):
    """The least of many runs, since the difference is smaller than their spread."""
    folder.mkdir()
    (folder / "test_other.py").write_text("def test_other():\n    assert 1 + 1 == 2\n")
    words, times = (BIN / "python", "-m", "pytest", "-q"), {("-p", "no:backprop_kit"): [], (): []}
    for _ in range(15):
        for more, seconds in times.items():
            seconds.append(timed(lambda more=more: run(*words, *more, cwd=folder, plugins=True))[0])
    without, loaded = map(min, times.values())
    added = 1000 * (loaded - without)
    print(f"{'the plugin adds to an unrelated pytest run':66} {added:6.1f} ms      target 20")


def mishaps(tools, folders):
    """A right classmate comes after each accident, to show whether it stops the batch."""
    solution = next(folders).with_suffix(".py")
    solution.write_text(CODE.solution)
    classmate = simulated_class(1)["s000"]
    print(f"\nAccidents: the score out of {MOST:g}, of which `loss` is worth 1")
    for accident, work in accidents(solution).items():
        print(f"\n{accident} (deserves {MOST if work.right else MOST - 1:g})")
        for tool in tools.values():
            seconds, scores = tool.grade(next(folders), {"a": work, "b": classmate}, PATIENCE)
            score = scores.get("a", "ungraded")
            batch = "" if scores.get("b") == MOST else ", and the batch stops"
            result = f"{score:g}" if isinstance(score, float | int) else score
            print(f"  {tool.name:38} {result + batch:32} {seconds:5.1f} s", flush=True)


def main():
    given = options()
    if not (BIN / "nbgrader").exists():
        raise SystemExit('This needs nbgrader: pip install ".[nbgrader]"')
    with TemporaryDirectory(prefix="peers-") as scratch:
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        folders = (Path(scratch, str(n)) for n in count())
        tools = {Kit: Kit()}
        tools |= {kind: kind(next(folders)) for kind in (FastPath, Preprocessor, Nbgrader, Pytest)}
        if given.otter:
            tools[Otter] = Otter(next(folders), Path(given.otter).absolute())
        else:
            print("Otter is left out: see --help for how to install it, and give --otter.\n")
        if given.only != "accidents":
            speed(tools, given, folders)
            plugin(next(folders))
        if given.only != "speed":
            mishaps(tools, folders)


if __name__ == "__main__":
    main()

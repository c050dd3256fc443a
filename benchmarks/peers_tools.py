"""Each tool, set up as well as it can be. `grade` gives the seconds, and each student's score."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from peers_class import CODE, NAME, checks_module
from timing import BIN

from backprop_kit.grader.files.notebooks import NOTEBOOK_METADATA, notebook
from backprop_kit.grader.hooks.nbgrader.source import cell

CORES = len(os.sched_getaffinity(0))
QUICK = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")}
QUICK |= {"PYTHONDONTWRITEBYTECODE": ""}
HANGS = "hangs"


def run(*words, cwd, limit=None, plugins=False):
    """The exit code, or HANGS. The command's own folder leads the path, as in an active venv."""
    own = {"PATH": f"{Path(words[0]).parent}{os.pathsep}{os.environ['PATH']}"}
    own["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "" if plugins else "1"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(
        list(map(str, words)), cwd=cwd, env=os.environ | QUICK | own, process_group=0, **quiet
    )
    try:
        return process.wait(limit)
    except subprocess.TimeoutExpired:
        import psutil  # a kernel leaves its parent's process group

        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        return HANGS


def must(*words, cwd):
    if run(*words, cwd=cwd):
        sys.exit(f"{' '.join(map(str, words))} failed in {cwd}")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def timed(commands):
    start = time.perf_counter()
    ends = commands()
    return time.perf_counter() - start, ends


def column(path, student, score):
    with path.open(encoding="utf-8") as file:
        return {row[student]: float(row[score]) for row in csv.DictReader(file) if row[score]}


def peers_notebook(tests):
    """The functions' cells, each followed by an nbgrader test cell if there are to be `tests`."""
    imports = "import numpy as np\nfrom checks import check" if tests else "import numpy as np"
    cells = [cell("code", imports)]
    for name, points in CODE.points.items():
        stub = f"def {name}():\n    ### BEGIN SOLUTION\n    pass\n    ### END SOLUTION"
        cells.append(cell("code", stub, name, solution=True))
        if tests:
            role = {"grade": True, "locked": True, "points": points}
            cells.append(cell("code", f"check({name!r}, {name})", f"test-{name}", **role))
    return json.dumps(notebook(cells, NOTEBOOK_METADATA))


class Kit:
    name = "backprop-kit grade --no-lines"
    options = ("--no-lines",)

    def grade(self, folder, works, limit=None):
        release = peers_notebook(tests=False)
        for student, work in works.items():
            if work.duplicated or work.renamed:
                write(folder / "in" / student / "Untitled.ipynb", work.notebook(release))
            else:
                write(folder / "in" / f"{student}.py", work.script)
        roster = folder / "roster.csv"
        write(roster, "\n".join(["student", *works]))
        words = BIN / "backprop-kit", "grade", NAME, "in", "--roster", roster, "--out", "out"
        seconds, _ = timed(lambda: must(*words, *self.options, cwd=folder))
        return seconds, column(folder / "out/grades.csv", "student", "score")


class EachStudent:
    """A tool that is started once for each student, on every core."""

    def grade(self, folder, works, limit=None):
        for student, work in works.items():
            self.lay_out(folder / student, work)

        def start(student):
            return run(*self.words(folder / student), cwd=folder / student, limit=limit)

        with ThreadPoolExecutor(CORES) as pool:
            seconds, ends = timed(lambda: list(pool.map(start, works)))
        return seconds, {
            student: HANGS if end == HANGS else self.score(folder / student, end)
            for student, end in zip(works, ends, strict=True)
        }


class Pytest(EachStudent):
    name = "pytest for each student"
    unneeded = ("cacheprovider", "debugging", "doctest", "faulthandler", "logging")
    unneeded += ("threadexception", "unraisableexception")

    def __init__(self, home):
        self.tests = home / "test_work.py"
        tests = (f"def test_{name}():\n    check({name!r}, work.{name})\n" for name in CODE.points)
        write(self.tests, "\n".join(["import work\nfrom checks import check\n", *tests]))
        write(home / "checks.py", checks_module())

    def lay_out(self, folder, work):
        again = work.functions["loss"] if work.duplicated else ""
        write(folder / ("Untitled.py" if work.renamed else "work.py"), work.script + again)

    def words(self, folder):
        lean = ["-q", "--tb=no", "--assert=plain", "--noconftest", "--rootdir", self.tests.parent]
        lean += [f"-pno:{plugin}" for plugin in self.unneeded]
        return BIN / "python", "-m", "pytest", *lean, "--junitxml=result.xml", self.tests

    def score(self, folder, end):
        if not (folder / "result.xml").exists():
            return f"exit {end}, no result"
        cases = list(ElementTree.parse(folder / "result.xml").iter("testcase"))
        if end > 1:
            return "error"
        return sum(CODE.points[case.get("name")[5:]] for case in cases if not len(case))


class Otter(EachStudent):
    """`otter run`, which grades without Docker, with no PDF export."""

    name = "otter"

    def __init__(self, home, command):
        self.command, self.zip = command, home / "autograder.zip"
        write(home / "checks.py", checks_module())
        for name, points in CODE.points.items():
            lines = ["from otter.test_files import test_case", "OK_FORMAT = False"]
            lines += [f"name = {name!r}", f"points = {points}", "@test_case()"]
            lines += [f"def test({name}):", "    from checks import check"]
            write(home / f"tests/{name}.py", "\n".join([*lines, f"    check({name!r}, {name})"]))
        must(command, "generate", "-o", self.zip, "checks.py", cwd=home)

    def lay_out(self, folder, work):
        name = "Untitled.ipynb" if work.renamed else "work.ipynb"
        write(folder / name, work.notebook(peers_notebook(tests=False)))

    def words(self, folder):
        return self.command, "run", "--no-logo", "-a", self.zip, next(folder.glob("*.ipynb"))

    def score(self, folder, end):
        if not (folder / "results.json").exists():
            return "no result"
        results = json.loads((folder / "results.json").read_text())
        return sum(test.get("score") or 0 for test in results["tests"])


class Nbgrader:
    """One process, as nbgrader has no parallel mode: autograde, then generate_feedback."""

    name = "stock nbgrader"
    steps = (("nbgrader", "autograde", NAME), ("nbgrader", "generate_feedback", NAME))

    def __init__(self, home):
        self.home = home
        self.set_up()
        must(BIN / "nbgrader", "generate_assignment", NAME, cwd=home)
        self.release = (home / "release" / NAME / f"{NAME}.ipynb").read_text()

    def set_up(self):
        write(self.home / "nbgrader_config.py", "c = get_config()\n")
        write(self.home / "source" / NAME / f"{NAME}.ipynb", peers_notebook(tests=True))
        write(self.home / "source" / NAME / "checks.py", checks_module())

    def grade(self, folder, works, limit=None):
        shutil.copytree(self.home, folder)
        for student, work in works.items():
            own = folder / "submitted" / student / NAME
            write(
                own / f"{'Untitled' if work.renamed else NAME}.ipynb", work.notebook(self.release)
            )
            write(own / "timestamp.txt", "2030-01-01 12:00:00.000000 UTC")
        steps = [(BIN / command, *words) for command, *words in self.steps]
        seconds, _ = timed(lambda: [run(*step, cwd=folder) for step in steps])
        must(BIN / "nbgrader", "export", cwd=folder)
        scores = column(folder / "grades.csv", "student_id", "score")
        return seconds, {s: scores[s] for s in works if (folder / "autograded" / s / NAME).exists()}


class Preprocessor(Nbgrader):
    name = "nbgrader with the kit's preprocessor"

    def set_up(self):
        self.home.mkdir()
        must(BIN / "backprop-kit", "export", NAME, "--to", "nbgrader", "--out", ".", cwd=self.home)


class FastPath(Preprocessor):
    """Its feedback is the kit's own pages."""

    name = "backprop-kit grade on the course"
    steps = (("backprop-kit", "grade", NAME, ".", "--out", "results", "--no-lines"),)

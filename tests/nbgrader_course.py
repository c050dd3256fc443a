"""A real nbgrader course in a folder, driven as formgrader drives it."""

import csv
import json
import logging
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import msgspec
import nbgrader.api
from nbgrader.api import Gradebook
from nbgrader.apps.api import NbGraderAPI

from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.demo.students import program
from backprop_kit.grader.hooks.nbgrader.config import configured
from backprop_kit.grader.hooks.nbgrader.export import export_nbgrader
from backprop_kit.grader.hooks.nbgrader.release_file import FILE_NAME, Release
from backprop_kit.grader.hooks.nbgrader.source import cell

BIN = Path(sys.executable).parent
os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"  # nbgrader runs alembic by name
# Or it would start alembic for each new gradebook, to ask the same thing.
nbgrader.api.get_alembic_version = cache(nbgrader.api.get_alembic_version)
ON_TIME, DUE, LATE = (f"2030-01-0{day} 12:00:00.000000 UTC" for day in (1, 2, 3))


def text(each):
    return "".join(each["source"])


def grade_id(each):
    return each["metadata"].get("nbgrader", {}).get("grade_id")


def functions(source):
    return {found[1]: found[0] for found in re.finditer(r"(?ms)^def (\w+).*?(?=^def |\Z)", source)}


def solved(number=0, bug="", **own):
    return functions(program(number, bug)) | own


def own_question(name, points):
    """An instructor's own answer cell, with a hidden test."""
    stub = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    test = f"### BEGIN HIDDEN TESTS\nassert {name}(21) == 42\n### END HIDDEN TESTS"
    return [
        cell("code", stub, name, solution=True),
        cell("code", test, f"test-{name}", grade=True, locked=True, points=points),
    ]


class Course:
    def __init__(self, root, assignment):
        self.root, loaded = root, load_assignment(assignment)
        self.name = loaded.name
        with patch("secrets.token_hex", return_value="5eeded" * 5):
            self.said = export_nbgrader(loaded, root)

    @classmethod
    def existing(cls, root, name):
        course = cls.__new__(cls)
        course.root, course.name = root, name
        return course

    def path(self, step, student=".", suffix=".ipynb"):
        return self.root / step / student / self.name / f"{self.name}{suffix}"

    def add_cells(self, *cells):
        notebook = json.loads(self.path("source").read_text("utf-8"))
        notebook["cells"] += [each | {"id": f"own-{n}"} for n, each in enumerate(cells)]
        self.path("source").write_text(json.dumps(notebook))

    def press(self, button, *words, **options):
        with configured(self.root) as app:
            app.log.setLevel(logging.INFO)
            api = NbGraderAPI(app.coursedir, config=app.config)
            return getattr(api, button)(*(words or [self.name]), **options)

    def release(self):
        assert (result := self.press("generate_assignment"))["success"], result
        return self

    def autograde(self, student="*"):
        return self.press("autograde", self.name, student)

    def nbgrader(self, *words):
        run = subprocess.run([BIN / "nbgrader", *words], cwd=self.root, capture_output=True)
        assert run.returncode == 0, run.stderr.decode()
        return run.stdout.decode()

    def filled(self, code=None, answers=None, student=None):
        """The released notebook with these functions and answers, and this id typed in."""
        notebook = json.loads(self.path("release").read_text("utf-8"))
        for each in notebook["cells"]:
            source = text(each)
            if (defined := re.match(r"def (\w+)", source)) and defined[1] in (code or {}):
                source = code[defined[1]]
            for name, value in (answers or {}).items():
                source = source.replace(f"\n{name} = \n", f"\n{name} = {value}\n")
            each["source"] = source.replace('student=""', f'student="{student or ""}"')
        return notebook

    def hand_in(self, student, work, name=None, when=ON_TIME):
        path = self.path("submitted", student)
        path.parent.mkdir(parents=True, exist_ok=True)
        data = work if isinstance(work, bytes) else json.dumps(work).encode()
        path.with_name(name or path.name).write_bytes(data)
        path.with_name("timestamp.txt").write_text(when)

    def variant(self, student):
        """Drawn from what the release holds, as the student's notebook draws it."""
        data = self.path("release").with_name(FILE_NAME).read_bytes()
        release = msgspec.json.decode(data, type=Release)
        return release.assignment.variant(release.seed, student)

    @contextmanager
    def gradebook(self):
        with Gradebook(f"sqlite:///{self.root / 'gradebook.db'}") as book:
            yield book

    def standing(self):
        """Each student's score, and whether it awaits the instructor, and whether it is flagged."""
        with self.gradebook() as book:
            return {
                each.student.id: (round(each.score, 4), each.needs_manual_grade, each.flagged)
                for each in book.notebook_submissions(self.name, self.name)
            }


def column(path, student, score):
    with path.open(encoding="utf-8") as file:
        return {row[student]: row[score] for row in csv.DictReader(file)}

import json
import zipfile
from pathlib import Path

import pytest
from classroom import put
from code_corpus import PLAIN, edited

import backprop_kit
from backprop_kit.grader.hooks.gradescope.autograder import results

pytestmark = pytest.mark.lines

NO_BIAS = edited(PLAIN, ("W.T) + b", "W.T)  # <b>"))
LINE = NO_BIAS[: NO_BIAS.index("# <b>")].count("\n") + 1
SHOWN = f"line {LINE}: u = np.dot(a, W.T)"
CLASS = {"ann.py": PLAIN, "bo.py": NO_BIAS, "cy.py": edited(PLAIN, ("/ (2 * P)", "/ P"))}
SEARCHING = "finding faulty lines"


def page(student):
    return Path(f"out/feedback/{student}.html").read_text("utf-8")


def test_check_shows_the_line_unless_told_not_to(kit):
    put({"work.py": NO_BIAS})
    assert SHOWN in kit("check", "code-backprop", "work.py").stdout
    for flags, lines in ((), [LINE]), (["--no-lines"], []):
        marks = json.loads(kit("check", "code-backprop", "work.py", "--json", *flags).stdout)[
            "marks"
        ]
        assert [n for mark in marks for n in mark["lines"][:1]] == lines
    assert SHOWN in backprop_kit.check("code-backprop", "work.py")._repr_html_()


def test_grade_adds_lines_later_and_only_once(kit):
    put(CLASS, "in")
    words = "grade", "code-backprop", "in", "--out", "out"
    assert SEARCHING not in kit(*words, "--no-lines").output
    assert SHOWN not in page("bo")
    grades = Path("out/grades.csv").read_bytes()
    assert SEARCHING in kit(*words).output
    assert f"{SHOWN}  # &lt;b&gt;" in page("bo")
    assert SEARCHING not in kit(*words).output
    assert SHOWN in page("bo")
    assert Path("out/grades.csv").read_bytes() == grades


def test_an_interrupted_search_leaves_the_marks_and_goes_on_where_it_was(kit):
    put(CLASS, "in")
    seen = []

    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        backprop_kit.grade("code-backprop", "in", "out", workers=1, start_search=lambda: interrupt)
    assert Path("out/grades.csv").read_text("utf-8").count("graded") == 3
    summary = backprop_kit.grade(
        "code-backprop", [], "out", start_search=lambda: lambda *counts: seen.append(counts)
    )
    assert (summary.anew, seen[-1]) == (0, (1, 1))
    assert all('class="faulty"' in page(student) for student in ("bo", "cy"))


def test_gradescope_shows_the_line(kit, tmp_path):
    kit("export", "code-backprop", "--to", "gradescope", "--out", "a.zip")
    zipfile.ZipFile("a.zip").extractall("source")
    put({"work.py": NO_BIAS}, "submission")
    outputs = {test["name"]: test["output"] for test in results(tmp_path, False)["tests"]}
    assert SHOWN in outputs["forward"]

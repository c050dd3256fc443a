"""An instructor's own question and the built-in topics, through the commands."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from own_questions import SHARED_INPUT

from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.problems import topics
from backprop_kit.grader.exercises.custom import derivatives, drawing
from backprop_kit.grader.render.html import solution_page
from backprop_kit.grader.render.pdf import solution_pdf
from backprop_kit.grader.render.sheets import sheet_page

WEEK = """
[[problems]]
exercise = "q.toml"
points = 5

[[problems]]
kind = "custom"
points = 3
text = "Square {n}."
givens.n = { from = 11, to = 99, step = 1 }
steps.square = "n^2"

[[problems]]
exercise = "weight-decay"
options = { formulas = false }
"""


@pytest.fixture
def question(kit):
    Path("q.toml").write_text(SHARED_INPUT)
    return "q.toml"


def test_a_question_is_generated_solved_and_checked(kit, question):
    assert kit("generate", question, "--seed", 3, "--count", 2, "--out", "set").exit_code == 0
    one, other = sorted(Path("set").glob("*.toml"))
    Path("a.txt").write_text(kit("solve", one).stdout)
    report = json.loads(kit("check", one, "a.txt", "--json").stdout)
    assert [mark["name"] for mark in report["marks"]] == ["q", "f", "dq", "dx", "new_x"]
    assert report["score"] == report["max"]
    assert kit("check", other, "a.txt").exit_code == 1
    unsure = kit("check", question, "a.txt")  # which variant are these answers for?
    assert unsure.exit_code == 2
    assert "use a variant's own file" in unsure.output
    Path("sample.txt").write_text(kit("solve", question).stdout)
    assert kit("check", question, "sample.txt").exit_code == 0


def test_marking_imports_nothing_heavy(kit, question):
    Path("a.txt").write_text(kit("solve", question).stdout.replace("dq = 0", "dq = 3"))
    words = ["-X", "importtime", "-m", "backprop_kit", "check", question, "a.txt"]
    run = subprocess.run([sys.executable, *words], capture_output=True, encoding="utf-8")
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 1
    assert "lark" in imported
    assert not imported & {"numpy", "sympy", "jinja2"}


def test_the_key_outlives_the_questions_file(kit, question):
    Path("week.toml").write_text(WEEK)
    Path("roster.csv").write_text("student\nann\nbob\n")
    assert kit("issue", "week.toml", "--roster", "roster.csv", "--out", "week").exit_code == 0
    Path(question).unlink()
    Path("week.toml").unlink()
    Path("in").mkdir()
    answers = kit("solve", "week/key/ann.toml").stdout
    Path("in/ann.txt").write_text(answers)
    Path("in/bob.txt").write_text(re.sub("p2_.*", "", kit("solve", "week/key/bob.toml").stdout))
    assert kit("grade", "week", "in", "--out", "results").exit_code == 0
    rows = csv.DictReader(Path("results/grades.csv").read_text("utf-8-sig").splitlines())
    assert [(float(row["score"]), row["status"]) for row in rows] == [
        (18, "graded"),
        (15, "graded"),
    ]


@pytest.mark.parametrize("system", ["moodle", "canvas"])
def test_a_question_goes_into_a_quiz(kit, question, system):
    result = kit("export", question, "--to", system, "--out", "quiz", "--count", 3)
    assert result.exit_code == 0
    assert "Left out" not in result.output


def test_the_topics_are_listed(kit):
    assert len(topics()) == 7
    assert {"custom", *topics()} <= set(kit("list").stdout.split())


@pytest.mark.parametrize("topic", topics())
def test_a_topic_is_verified_and_speaks_every_language(kit, topic):
    result = kit("verify", topic, "--variants", 3)
    assert result.exit_code == 0, result.output
    assert "derivatives equal SymPy's" in result.output
    assert "never named" not in result.output
    for language in ("el", "ru"):
        variant = load_assignment(topic, language).variant("secret", "ann")
        pages = sheet_page(variant) + solution_page(variant)
        text = re.sub(r"<(style|script)\b.*?</\1>|<[^>]+>", " ", pages, flags=re.S)
        assert not re.search(r"\d\.\d|\b(the|is|and|of|with)\b|[$\\]", text)
    assert solution_pdf(variant).startswith(b"%PDF")


def test_verify_finds_a_wrong_slope(kit, question, monkeypatch):
    monkeypatch.setattr(derivatives, "slope_of", lambda f, u, a: a * (1 + a))
    drawing._prepared.cache_clear()
    result = kit("verify", question, "--variants", 2)
    drawing._prepared.cache_clear()
    assert result.exit_code == 1
    assert re.search(r"FAILED.*SymPy.*\n.*dx is", result.output)


def test_the_guides_example_is_sound(kit):
    guide = (Path(__file__).parents[2] / "docs/guides/own-questions.md").read_text("utf-8")
    Path("q.toml").write_text(guide.split("```")[1].removeprefix("toml"), "utf-8")
    result = kit("verify", "q.toml", "--variants", 3)
    assert result.exit_code == 0
    assert "direct-path-missed" in result.output

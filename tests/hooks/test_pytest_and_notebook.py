import pickle
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import pytest

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.portable_code import PortableCode
from backprop_kit.grader.demo.students import program, traced_answers
from backprop_kit.grader.exercises.catalogue import KINDS, draw, to_toml
from backprop_kit.grader.hooks.notebook import check, rich
from backprop_kit.grader.text.translation import Locale
from backprop_kit.grader.trace.answers import write_answers

SLIDES = Path(__file__).parents[2] / "docs/examples/slides"
ONLY_OURS = "--disable-plugin-autoload", "-p", "backprop_kit"


def run_pytest(folder, *words):
    """The exit status, and each test's failure message, which is empty if it passed."""
    words = [sys.executable, "-m", "pytest", "--junitxml=out.xml", *map(str, words)]
    status = subprocess.run(words, cwd=folder, capture_output=True).returncode
    cases = ElementTree.parse(folder / "out.xml").iter("testcase")
    return status, {
        case.get("name"): "".join(f.text for f in case if f.tag in ("failure", "error"))
        for case in cases
    }


def hand_out(folder, handed):
    for name, text in handed.handouts(Locale()).items():
        (folder / name).write_text(text, encoding="utf-8")


def test_plain_pytest_reports_on_the_handout(tmp_path):
    hand_out(tmp_path, PortableCode("code-backprop"))
    (tmp_path / "code_backprop.py").write_text(program(0, "sign-flipped"))
    status, tests = run_pytest(tmp_path, "-k", "deltas or slope")
    assert status == 1
    assert tests.keys() == {"test_work[deltas]", "test_work[slope]"}
    assert "sign-flipped" in tests["test_work[deltas]"]
    assert not tests["test_work[slope]"]


@pytest.mark.parametrize("words", [(), ("--backprop-kit=code-backprop", "code_backprop.py")])
def test_work_in_doubt_is_neither_passed_nor_failed(tmp_path, words):
    hand_out(tmp_path, PortableCode("code-backprop"))
    loss = "def loss(Y, D):\n    import squares\n    return squares.mean(D - Y) / 2"
    (tmp_path / "code_backprop.py").write_text(f"{program(0)}\n{loss}")
    status, tests = run_pytest(tmp_path, *ONLY_OURS, *words)
    assert (status, any(tests.values())) == (2, False)
    [case] = ElementTree.parse(tmp_path / "out.xml").findall(".//testcase[skipped]")
    assert "loss" in case.get("name")
    assert "imports squares" in case.find("skipped").get("message")
    properties = {each.get("name"): each.get("value") for each in case.iter("property")}
    assert (properties["verdict"], "score" in properties) == ("needs-review", False)


def test_a_named_script_is_never_imported(tmp_path):
    (tmp_path / "test_work.py").write_text(program(0, "sign-flipped") + "\nimport os\nos._exit(0)")
    status, tests = run_pytest(tmp_path, *ONLY_OURS, "--backprop-kit=code-backprop", "test_work.py")
    assert (status, len(tests)) == (1, 7)
    assert [name for name, message in tests.items() if message] == ["deltas"]


def test_each_answer_is_a_test(tmp_path):
    exercise = draw("backprop", 1)
    (tmp_path / "a.toml").write_text(to_toml(exercise))
    answers = traced_answers(exercise, "updated-weights")
    (tmp_path / "a.txt").write_text(">>> import os; os._exit(0)\n\n" + write_answers(answers))
    status, tests = run_pytest(tmp_path, *ONLY_OURS, "--backprop-kit=a.toml", "a.txt")
    failed = {name: message for name, message in tests.items() if message}
    assert (status, tests.keys()) == (1, answers.keys())
    assert failed
    assert all("delta1_" in name and "updated-weights" in why for name, why in failed.items())


def test_an_instructors_own_handout_is_checked_without_its_solution(tmp_path):
    files = {
        "assignment.toml": 'kind = "code"\ntitle = "T"\nfunctions = [{name = "f"}, {name = "g"}]',
        "solution.py": "def f(x, k=3):\n    return k * x\n\n\ndef g(x):\n    return f(x) + 17\n",
        "probes.py": "def probes(rng):\n    return dict.fromkeys('fg', [(rng.random(3),)])",
    }
    hand_out(tmp_path, PortableCode("own", files))
    assert "+ 17" not in (tmp_path / "test_own.py").read_text()
    (tmp_path / "own.py").write_text("def f(x, k=3):\n    return x * k\ndef g(x):\n    return x")
    status, tests = run_pytest(tmp_path, *ONLY_OURS)
    assert (status, [bool(message) for message in tests.values()]) == (1, [False, True])


def test_the_plugin_imports_nothing_more():
    script = (
        "import sys, pytest; before = set(sys.modules);"
        "import backprop_kit.grader.hooks.pytest_plugin; print(*set(sys.modules) - before)"
    )
    added = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert len(added) <= 4
    assert all(name.startswith("backprop_kit") for name in added)


@pytest.mark.parametrize("kind", KINDS)
def test_a_rich_exercise_is_the_same_exercise(kind):
    plain = draw(kind, 1)
    exercise = rich(plain)
    assert pickle.loads(pickle.dumps(exercise)) == exercise
    assert (exercise.code, to_toml(exercise)) == (plain.code, to_toml(plain))
    assert all(f">{q.name}<" in exercise._repr_html_() for q in plain.questions)
    report = check(exercise, plain.solve())
    assert report.full
    assert msgspec.json.encode(report) == msgspec.json.encode(plain.mark(plain.solve()))
    assert 'class="answer correct"' in exercise.mark(plain.solve())._repr_html_()


def test_check_takes_files_and_keeps_answers_as_text():
    assert "updated-weights" in check(f"{SLIDES}.toml", f"{SLIDES}.txt")._repr_html_()
    assert "<script>" not in check(draw("backprop", 1), {"u1_1": "<script>"})._repr_html_()
    with pytest.raises(KitError, match="not a notebook"):
        check("code-backprop")

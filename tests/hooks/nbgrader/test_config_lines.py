"""Without the kit's steps in its config, nbgrader would take the marks from a student's kernel."""

import subprocess

import pytest
from nbgrader_course import BIN, Course, solved

EXPORT = "export", "code-backprop", "--to", "nbgrader", "--out", "."
STEPS = [f"nbgrader.preprocessors.{step}" for step in ("Execute", "SaveAutoGrades")]
OWN_STEPS = f"c.Autograde.autograde_preprocessors = {STEPS}\n"


def lines_in(output):
    lines = map(str.strip, output.splitlines())
    return "".join(f"{line}\n" for line in lines if line.startswith(("c.", "c =")))


@pytest.mark.parametrize(
    ("old", "obstacle"), [(OWN_STEPS, "of its own"), ("if True\n", "could not be loaded")]
)
def test_nothing_is_exported_where_the_lines_cannot_be_added(kit, tmp_path, old, obstacle):
    config = tmp_path / "nbgrader_config.py"
    config.write_text(old)
    result = kit(*EXPORT)
    assert result.exit_code == 2
    assert obstacle in result.output
    assert "KitGrade" in lines_in(result.output)
    assert (config.read_text(), list(tmp_path.iterdir())) == (old, [config])


def test_lines_that_a_later_one_undoes_are_refused_and_the_printed_ones_work(kit, tmp_path):
    course, config = Course(tmp_path, "code-backprop").release(), tmp_path / "nbgrader_config.py"
    config.write_text(config.read_text() + OWN_STEPS)
    course.hand_in("ann", course.filled(solved(loss="def loss(Y, D): pass\nraise SystemExit")))
    refused = course.autograde()
    assert not refused["success"]
    assert course.standing() == {"ann": (0, True, False)}
    assert lines_in(refused["log"]) == lines_in(kit(*EXPORT).output)

    config.write_text(config.read_text() + lines_in(kit(*EXPORT).output))
    assert kit(*EXPORT).exit_code == 0
    assert course.autograde()["success"]
    assert course.standing() == {"ann": (11, False, False)}


@pytest.mark.parametrize("way", ["preprocessor", "fast path"])
def test_a_kernel_gives_no_marks_and_forged_ones_are_replaced(kit, tmp_path, way):
    course = Course(tmp_path / "course", "code-backprop").release()
    config = course.root / "nbgrader_config.py"
    config.write_text("")
    forged = course.filled()
    for each in forged["cells"]:
        each["metadata"]["tags"] = ["skip-execution"]  # nbgrader gives a silent test full marks
    course.hand_in("forger", forged)
    patch = "def loss(Y, D): pass\nkit.check = lambda *words: None"
    course.hand_in("patcher", course.filled(solved(loss=patch)))
    words = BIN / "nbgrader", "autograde", course.name
    run = subprocess.run(words, cwd=course.root, capture_output=True, text=True)
    assert run.returncode == 1
    assert course.standing()["patcher"] == (0, True, False)

    if way == "fast path":
        said = kit("grade", course.name, course.root, "--out", "results").output
        assert lines_in(said) == lines_in(run.stderr)
    else:
        config.write_text(lines_in(run.stderr))
        said = course.press("autograde", course.name, "*", force=False)["log"]
    assert "had graded forger without the kit's steps" in said
    assert course.standing() == {"forger": (0, False, False), "patcher": (11, False, False)}

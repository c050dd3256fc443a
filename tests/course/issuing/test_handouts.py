import re
import tomllib
from pathlib import Path

import pytest
from classroom import MIXED, grade, ids, issue, put, scores, text, trace

from backprop_kit.grader.course.assignment import BUILT_IN_TITLES, load_assignment
from backprop_kit.grader.course.problems import built_in, topics


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("s0*")}


def test_a_late_joiner_changes_nobody_else(kit):
    issue(kit, 3)
    before = snapshot("issued")
    put({"longer.csv": "student\nS003\ns000\ns001\n"})
    assert (
        "1 new" in kit("issue", "hand-backprop", "--roster", "longer.csv", "--out", "issued").output
    )
    after = snapshot("issued")
    assert {path: after[path] for path in before} == before
    assert {path.name for path in after.keys() - before} == {"s000.toml", "s000.html"}


def test_variants_come_from_a_secret_that_no_handout_holds(kit):
    put({"roster.csv": "student\ns001\n"})
    for out in "issued", "other":
        kit("issue", "hand-backprop", "--roster", "roster.csv", "--out", out)
    assert text("issued/key/s001.toml") != text("other/key/s001.toml")
    assert {path.name for path in Path("issued/handouts").iterdir()} == {"s001.html", "class.html"}
    page = text("issued/handouts/s001.html") + text("issued/handouts/class.html")
    assert re.search(r'"secret": "(\w{32})"', text("issued/key/issue.json"))[1] not in page
    hidden = [f"{abs(float(v)):.4f}" for n, v in trace("s001").items() if "delta" in n]
    assert hidden
    assert not any(value in page for value in hidden)


def test_no_two_share_a_variant_while_there_are_others_with_any_workers(kit):
    put({"few.toml": '[[problems]]\nkind = "threshold-design"\nlevel = "easy"\n'})
    issue(kit, 30, "few.toml")
    keys = [text(f"issued/key/{id}.toml") for id in ids(30)]
    assert len(set(keys)) == 30
    kit(
        "issue",
        "few.toml",
        "--roster",
        "roster.csv",
        "--out",
        "again",
        "--secret",
        "test",
        "--workers",
        5,
    )
    assert [text(f"again/key/{id}.toml") for id in ids(30)] == keys


def test_running_out_of_variants_is_said(kit):
    put({"one.toml": '[[problems]]\nkind = "concept"\noptions = {count = 1}\n'})
    assert "Some share a variant of p1" in issue(kit, 900, "one.toml").output


def test_a_key_is_never_overwritten(kit):
    issue(kit)
    before = snapshot("issued")
    other = kit("issue", "exam", "--roster", "roster.csv", "--out", "issued")
    assert (other.exit_code, snapshot("issued")) == (2, before)
    Path("issued/key/s002.toml").unlink()
    again = kit("issue", "hand-backprop", "--roster", "roster.csv", "--out", "issued")
    assert "restore it" in again.output
    put({"in/s002.txt": "u1_1 = 1"})
    assert scores(grade(kit))["s002"] == "needs-review"


@pytest.mark.parametrize(
    ("name", "most"), [("hand-backprop", "23"), ("hand-perceptron", "20"), ("exam", "100")]
)
def test_solving_the_key_of_a_built_in_earns_full_marks(kit, name, most):
    issue(kit, 3, name)
    put({f"in/{id}.txt": kit("solve", f"issued/key/{id}.toml").output for id in ids(3)})
    assert kit("check", "issued/key/s001.toml", "in/s001.txt").exit_code == 0
    rows = grade(kit, "in", "--solutions")
    assert {(row["score"], row["max"], row["flags"]) for row in rows.values()} == {(most, most, "")}


def test_an_assignment_file_sets_language_notation_options_and_code(kit):
    own = 'title = "Εργασία"\nlanguage = "el"\nnotation = "note"\n'
    put({"own.toml": own + MIXED.replace("points = 23", 'options = {shape = "3-2-1"}')})
    issue(kit, 1, "own.toml")
    key = tomllib.loads(text("issued/key/s001.toml"))
    assert (len(key["x"]), key["language"], key["notation"], key["points"]) == (3, "el", "note", 10)
    assert "NotImplementedError" in text("issued/handouts/code_backprop.py")


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ('kind = "backprp"', "did you mean backprop"),
        ("points = 3", "give one of kind"),
        ('kind = "recall"\npoints = 0', "points"),
        ('kind = "recall"\noptions = {shap = "2-1"}', "did you mean shape"),
        ('kind = "backprop"\noptions = {shape = "2"}', "shape"),
        ('code = "nowhere"', "code-backprop"),
    ],
)
def test_a_faulty_assignment_gets_one_line_and_leaves_no_key(kit, problem, cause):
    put({"own.toml": f"[[problems]]\n{problem}\n", "roster.csv": "student\ns001\n"})
    run = kit("issue", "own.toml", "--roster", "roster.csv", "--out", "issued")
    assert (run.exit_code, len(run.output.splitlines())) == (2, 1)
    assert cause in run.output
    assert not Path("issued/key").exists()


def test_a_built_in_assignment_in_another_language_and_notation(kit):
    put({"roster.csv": "Студент;ФИО\n007;Ли Ян\n".encode("cp1251")})
    words = ["issue", "hand-perceptron", "--roster", "roster.csv", "--out", "issued"]
    assert "--language" in kit(*words).output
    assert kit(*words, "--language", "RU", "--notation", "note").exit_code == 0
    sheet = text("issued/handouts/007.html")
    assert 'lang="ru"' in sheet
    assert "Ли Ян" in sheet
    assert "The perceptron and ADALINE" not in sheet
    assert 'notation = "note"' in text("issued/key/007.toml")
    run = kit("grade", "issued", "in", "--out", "results", "--language", "el")
    assert "issued in another language" in run.output
    assert "choose from en, el, ru" in kit(*words, "--language", "fr").output


def test_code_that_was_not_issued_gets_feedback_in_the_language_asked(kit):
    put({"in/ann.py": "def loss(Y, D): return 0"})
    grade(kit, "in", "--language", "el", key="code-backprop")
    assert 'lang="el"' in text("results/feedback/ann.html")
    assert "Backpropagation in NumPy" not in text("results/feedback/ann.html")


def test_every_built_in_title_is_offered_for_translation():
    titles = {
        load_assignment(name).title
        for name in built_in().keys() - topics().keys()
        if not name.startswith("code")
    }
    assert titles == {title.template for title in BUILT_IN_TITLES}

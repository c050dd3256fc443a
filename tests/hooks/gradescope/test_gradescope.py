import json
import zipfile

import pytest
from classroom import put

from backprop_kit.grader.course.grading.course import open_course
from backprop_kit.grader.course.key import read_key
from backprop_kit.grader.demo.students import program
from backprop_kit.grader.hooks.gradescope.autograder import results
from backprop_kit.grader.trace.answers import write_answers

LATE_RULE = """late = { per_day = "10%" }
extensions = { longer = "2 days" }
[[problems]]
code = "code-backprop"
points = 30
"""


@pytest.fixture
def exported(kit, tmp_path):
    """Exports a source, and gives a function that grades files for an account."""

    def export(source):
        assert kit("export", source, "--to", "gradescope", "--out", "a.zip").exit_code == 0
        zipfile.ZipFile(tmp_path / "a.zip").extractall(tmp_path / "source")
        return submit

    def submit(files, email="ann@example.org", own=None, **metadata):
        put(files, "submission")
        users = [{"email": email, "id": 1, "name": "s1", "assignment": own}]
        put({"submission_metadata.json": json.dumps({"users": users, **metadata})})
        return results(tmp_path, unconfined=False)

    return export


def test_the_variant_goes_by_the_account_and_its_marks_stay_hidden(kit, exported):
    put({"roster.csv": "student,email\ns1,ann@example.org\ns2,bob@example.org\n"})
    kit("issue", "hand-backprop", "--roster", "roster.csv", "--out", "issued")
    submit = exported("issued")
    answers = write_answers(open_course("issued").variant("s1").solve())
    files = {"answers.txt": f"# student: s1\n{answers}"}
    [own] = submit(files, "Ann@example.org")["tests"]
    assert own["score"] == own["max_score"]
    assert own["visibility"] == "after_published"
    for email, reason in ("bob@example.org", "the variant of s1"), ("eve@example.org", "roster"):
        found = submit(files, email)
        [test] = found["tests"]
        assert found["extra_data"]["status"] == "needs-review"
        assert "not final" in found["output"]
        assert "score" not in test
        assert reason in found["extra_data"]["reason"]
        assert reason not in found["output"]  # it may tell what the answers earn
        assert "s1" not in test["output"]


def test_lateness_is_gradescopes_and_costs_once(exported):
    put({"week.toml": LATE_RULE})
    submit = exported("week.toml")
    times = {
        "created_at": "2030-01-04T12:00:01.365935-07:00",
        "assignment": {"due_date": "2030-01-02T19:00:00.000000Z"},
    }
    files, day_more = {"a.py": program(0, "sign-flipped")}, {"due_date": "2030-01-03T19:00:00Z"}
    for email, own, kept in [
        ("ann@example.org", None, 0.7),
        ("ann@example.org", day_more, 0.8),
        ("longer@example.org", day_more, 0.9),
        ("ann@example.org", {"due_date": "2030-02-01T00:00:00Z"}, 1),
    ]:
        found = submit(files, email, own, **times)
        assert found["score"] == pytest.approx(22.5 * kept)
        assert found["score"] == pytest.approx(sum(test["score"] for test in found["tests"]))


def test_a_function_that_the_grader_cannot_run_has_no_score_and_says_why(exported):
    loss = "\ndef loss(Y, D):\n    import squares\n    return squares.mean(D - Y) / 2"
    found = exported("code-backprop")({"a.py": program(0, "sign-flipped") + loss})
    [waiting] = (test for test in found["tests"] if "score" not in test)
    assert (waiting["name"], waiting["visibility"]) == ("loss", "visible")
    assert "imports squares" in waiting["output"]
    assert (found["score"], found["extra_data"]["status"]) == (8, "needs-review")


def test_each_export_has_a_secret_of_its_own(kit, tmp_path):
    for name in "ab":
        kit("export", "code-backprop", "--to", "gradescope", "--out", f"{name}.zip")
        zipfile.ZipFile(f"{name}.zip").extract("key/issue.json", name)
        kit("export", "code-backprop", "--to", "nbgrader", "--out", name)
    keys = [tmp_path / name / key for name in "ab" for key in ("key", "backprop-kit/code-backprop")]
    assert len({read_key(folder).secret for folder in keys}) == 4


def test_variants_must_be_issued_and_no_zip_is_overwritten(kit):
    words = "--to", "gradescope", "--out", "a.zip"
    assert "backprop-kit issue" in kit("export", "hand-backprop", *words).output
    assert [kit("export", "code-backprop", *words).exit_code for _ in range(2)] == [0, 2]


def test_an_open_answer_is_said_to_wait_and_not_to_have_failed(exported):
    put({"own.toml": '[[problems]]\nkind = "open"\ntext = "Why?"\n'})
    found = exported("own.toml")({"answers.txt": "answer = Because.\n"})
    assert found["extra_data"]["status"] == "needs-review"
    assert "A person marks" in found["output"] and "right files" not in found["output"]

import json
import zipfile

import pytest

from backprop_kit.grader.course.grading.run import open_course
from backprop_kit.grader.hooks.gradescope.autograder import results
from backprop_kit.grader.trace.answers import write_answers


@pytest.fixture
def submit(kit, tmp_path):
    (tmp_path / "roster.csv").write_text("student,email\ns1,ann@example.org\ns2,bob@example.org\n")
    kit("issue", "hand-backprop", "--roster", "roster.csv", "--out", "issued")
    assert kit("export", "issued", "--to", "gradescope", "--out", "a.zip").exit_code == 0
    zipfile.ZipFile(tmp_path / "a.zip").extractall(tmp_path / "source")
    (tmp_path / "submission").mkdir()
    answers = write_answers(open_course("issued").variant("s1").solve())
    (tmp_path / "submission/answers.txt").write_text(f"# student: s1\n{answers}")

    def run(email):
        users = [{"email": email, "id": 1, "name": "s1"}]
        (tmp_path / "submission_metadata.json").write_text(json.dumps({"users": users}))
        return results(tmp_path, unconfined=False)

    return run


def test_the_variant_goes_by_the_account_and_its_marks_stay_hidden(submit):
    [own], [other] = submit("Ann@example.org")["tests"], submit("bob@example.org")["tests"]
    assert own["score"] == own["max_score"] > other["score"]
    assert own["visibility"] == "after_published"
    assert submit("eve@example.org")["extra_data"]["status"] == "needs-review"


def test_variants_must_be_issued_and_no_zip_is_overwritten(kit):
    words = "--to", "gradescope", "--out", "a.zip"
    assert "backprop-kit issue" in kit("export", "hand-backprop", *words).output
    assert [kit("export", "code-backprop", *words).exit_code for _ in range(2)] == [0, 2]

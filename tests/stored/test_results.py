"""graded-week/ holds a key and its results, as release ca92b92 wrote them, and the work.

s001 has full marks. s002 was late, left an answer out, and has an override of one function. s003
has an override of a photographed problem. s004's file is named in owners.csv. s005 sent nothing.
"""

import shutil
import zipfile
from pathlib import Path

import pytest
from classroom import grade, override, put, refusal, scores, solved, table, text

from backprop_kit.grader.course.grading import store
from backprop_kit.grader.demo.students import program

THEN = {"s001": "30", "s002": "27.25", "s003": "29", "s004": "6", "s005": "missing"}
THEN |= {"unknown": "needs-review"}


@pytest.fixture(autouse=True)
def _stored(kit):
    shutil.copytree(Path(__file__).with_name("graded-week"), ".", dirs_exist_ok=True)


def test_the_results_open_whole_with_no_files(kit):
    columns = "student", "name", "score", "status", "p1", "p2", "late", "comment", "mistakes"
    before = [[row[c] for c in columns] for row in table("results/grades.csv")]
    assert [[row[c] for c in columns] for row in grade(kit, None).values()] == before
    assert "Half right." in text("results/feedback/s002.html")
    assert (
        "simulatedstudent1_101_2_feedback.html"
        in zipfile.ZipFile("results/feedback.zip").namelist()
    )
    with store.opened(Path("results")) as kept:
        assert kept["s002"].parts[1].report["gradients"].mistakes_are == "all-of"


def test_the_marks_survive_later_batches_and_the_first_batch_given_again(kit):
    put({"late/s005.txt": solved(kit, "s005"), "late/s004.py": program(4)})
    put({"late/s002.txt": solved(kit, "s002")})
    now = THEN | {"s002": "28", "s004": "30", "s005": "6"}
    assert scores(grade(kit, "late")) == now
    assert scores(grade(kit, "submissions.zip")) == now


def test_the_same_work_gets_the_same_marks(kit):
    assert scores(grade(kit, "submissions.zip")) == THEN


def test_stored_marks_follow_new_points_overrides_and_withdrawals(kit):
    put({"week.toml": text("week.toml").replace("24", "12")})
    assert kit("issue", "week.toml", "--roster", "roster.csv", "--out", "issued").exit_code == 0
    override("s001,,-50%,")
    assert "write ignore there" in refusal(kit, "--withdraw", "homework.txt")
    Path("results/owners.csv").unlink()
    assert scores(grade(kit, None, "--withdraw", "homework.txt", "--withdraw", "unknown.txt")) == {
        "s001": "9",
        "s002": "16.25",
        "s003": "needs-review",
        "s004": "missing",
        "s005": "missing",
    }


def test_a_resit_is_refused(kit):
    assert kit("issue", "week.toml", "--roster", "roster.csv", "--out", "resit").exit_code == 0
    put({"in/s001.txt": solved(kit, "s001", key="resit")})
    assert "another issue" in refusal(kit, "in", key="resit")


@pytest.mark.lines
def test_no_search_for_lines_is_announced_where_no_code_was_kept(kit):
    run = kit("grade", "issued", "--out", "results")
    assert "4 graded" in run.output
    assert "faulty lines" not in run.output

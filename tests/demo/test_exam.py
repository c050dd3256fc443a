from classroom import table
from click.testing import CliRunner

from backprop_kit.grader.cli import main


def test_the_simulated_exam_is_graded_but_for_a_correction_and_a_slip(tmp_path):
    result = CliRunner().invoke(main, ["demo", "--scans", "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    readings = table(tmp_path / "midterm-results/readings.csv")
    doubtful = {(row["student"], row["name"]) for row in readings if row["status"] == "doubtful"}
    assert {("s003", "p2_e1"), ("s004", "p2_u2_1")} <= doubtful
    assert len(doubtful) < len(readings) / 20
    scores = {
        row["student"]: row["score"] for row in table(tmp_path / "midterm-results/grades.csv")
    }
    assert (scores["s001"], scores["s003"], scores["s004"]) == ("31", "", "")
    assert 8 < float(scores["s005"]) < 31

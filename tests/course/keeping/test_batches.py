import re
import shutil
import zipfile
from pathlib import Path

import pytest
from classroom import (
    MIXED,
    answers,
    grade,
    ids,
    issue,
    override,
    put,
    refusal,
    scores,
    solved,
    table,
    text,
    trace,
    workbook,
    zipped,
)

import backprop_kit
from backprop_kit.grader.course.grading import store
from backprop_kit.grader.demo.students import program

FLIPPED = "sign-flipped"
CANVAS = "Student,ID,SIS User ID,Section\n" + "".join(f"Sim {n},1{n},s00{n},A\n" for n in (1, 2, 3))


def fates():
    return {row["file"]: row["status"] for row in table("results/files.csv")}


def sheet(*students):
    names = list(trace(students[0]))
    rows = [["student", *names], *([id, *trace(id).values()] for id in students)]
    return "\n".join(map(",".join, rows))


def test_a_later_batch_adds_and_is_the_later_attempt_though_the_sources_are_gone(kit):
    issue(kit)
    put({"in/s001.txt": answers("s001"), "in/s002.txt": answers("s002", FLIPPED)})
    first = scores(grade(kit))
    shutil.rmtree("in")
    assert scores(grade(kit)) == first
    put({"late.zip": zipped({"s002.txt": answers("s002"), "s003.txt": answers("s003")})})
    assert set(scores(grade(kit, "late.zip")).values()) == {"23"}
    assert (fates()["s002.txt"], fates()["batch 2/s002.txt"]) == ("set-aside", "graded")
    Path("late.zip").unlink()
    Path("results/results.db").unlink()
    assert set(scores(grade(kit, None)).values()) == {"23"}


def test_the_same_source_again_changes_nothing_wherever_it_now_is(kit):
    issue(kit)
    put({f"in/{id}.txt": answers(id, FLIPPED) for id in ids(3)} | {"s001.txt": answers("s001")})
    before = grade(kit, "in", "s001.txt"), fates()
    assert before[0]["s001"]["score"] == "23"
    shutil.copytree("in", "moved")
    for source in "in", "moved":
        assert "0 marked in this run" in kit("grade", "issued", source, "--out", "results").output
        assert (grade(kit, None), fates()) == before


def test_results_are_refused_in_the_submissions_folder_and_leave_nothing_there(kit):
    issue(kit, 1)
    put({"in/s001.txt": answers("s001")})
    assert kit("grade", "issued", "in", "--out", "in").exit_code == 2
    assert [path.name for path in Path("in").iterdir()] == ["s001.txt"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_signed_file_finds_its_owner_with_any_line_ends(kit, end):
    issue(kit, 1)
    signed = f"# Homework\n# student: s001 \n{answers('s001')}"
    put({"in/answers.txt": signed.replace("\n", end).encode()})
    assert scores(grade(kit)) == {"s001": "23"}


def test_a_first_attempt_that_is_sent_again_counts(kit):
    issue(kit, 1)
    put({"a/s001.txt": answers("s001"), "b/s001.txt": answers("s001", FLIPPED)})
    assert scores(grade(kit, "a", "b")) != {"s001": "23"}
    put({"c/s001.txt": answers("s001")})
    assert scores(grade(kit, "c")) == {"s001": "23"}


def test_a_file_changed_in_place_is_marked_again_even_after_a_later_batch(kit):
    issue(kit, 1)
    put({"in/s001.txt": b"\xff\x00\x01"})
    assert scores(grade(kit)) == {"s001": "needs-review"}
    put({"in/s001.txt": answers("s001", FLIPPED), "late/s001.txt": answers("s001", "factor-two")})
    assert grade(kit)["s001"]["mistakes"] == FLIPPED
    assert fates() == {"s001.txt": "graded"}
    assert "factor-two" in grade(kit, "late")["s001"]["mistakes"]
    put({"in/s001.txt": answers("s001")})
    assert scores(grade(kit)) == {"s001": "23"}


def test_a_table_saved_over_another_loses_none_of_its_students(kit):
    issue(kit)
    put({"form.csv": sheet("s001", "s002").replace("s002", "s0O2")})
    assert scores(grade(kit, "form.csv"))["s0O2"] == "needs-review"
    put({"form.csv": sheet("s003", "s002")})
    assert scores(grade(kit, "form.csv")) == dict.fromkeys(ids(3), "23")
    row = "replaced in batch 2/form.csv, row 2"
    assert row in kit("grade", "issued", "--out", "results").output
    assert scores(grade(kit, None, "--withdraw", row))["s001"] == "missing"


def test_code_that_comes_later_joins_the_answers(kit):
    put({"mixed.toml": MIXED})
    issue(kit, 1, "mixed.toml")
    put({"in/s001.txt": answers("s001"), "late/s001.py": program(1)})
    assert scores(grade(kit)) == {"s001": "23"}
    assert scores(grade(kit, "late")) == {"s001": "35"}


def test_one_students_zip_and_a_zip_that_holds_a_path_twice(kit):
    issue(kit, 2)
    put({"s001.zip": zipped({"answers.txt": answers("s001")})})
    with zipfile.ZipFile("class.zip", "w") as download, pytest.warns(UserWarning, match="Dupl"):
        for slip in FLIPPED, None:
            download.writestr("s002.txt", answers("s002", slip))
    assert scores(grade(kit, "class.zip", "s001.zip")) == {"s001": "23", "s002": "23"}


def test_the_lms_files_keep_everyone_after_a_late_file(kit):
    issue(kit)
    put({"canvas.csv": CANVAS, "s003.txt": answers("s003")})
    put({"all.zip": zipped({f"sim{n}_1{n}_5{n}_a.txt": answers(f"s00{n}") for n in (1, 2)})})
    grade(kit, "all.zip", "--roster", "canvas.csv")
    grade(kit, "s003.txt")
    assert len(zipfile.ZipFile("results/feedback.zip").namelist()) == 2
    rows = table("results/canvas-gradebook.csv")
    assert [list(row.values())[-1] for row in rows if row["ID"]] == ["23"] * 3


def test_an_owner_belongs_to_one_file_and_not_to_its_later_namesake(kit):
    issue(kit)
    put({"in/work.txt": answers("s001"), "late/work.txt": answers("s002")})
    put({"results/owners.csv": "file,student\nwork.txt,s001\n"})
    assert scores(grade(kit, "in", "late"))["s001"] == "23"
    assert fates() == {"work.txt": "graded", "batch 2/work.txt": "needs-review"}
    Path("late/work.txt").rename("late/s002.txt")
    assert scores(grade(kit, "late")) == {"s001": "23", "s002": "23", "s003": "missing"}


@pytest.mark.parametrize("name", ["batch 2/s001.txt", "late/s001.txt", "late"])
def test_withdrawing_a_file_brings_back_the_attempt_before_it(kit, name):
    issue(kit, 1)
    put({"in/s001.txt": answers("s001"), "late/s001.txt": answers("s001", FLIPPED)})
    assert scores(grade(kit, "in", "late")) != {"s001": "23"}
    assert "no such file" in refusal(kit, "--withdraw", "s002.txt")
    assert scores(grade(kit, None, "--withdraw", name)) == {"s001": "23"}
    assert scores(grade(kit)) == {"s001": "23"}


def test_a_deleted_file_still_counts_and_the_run_says_so(kit):
    issue(kit, 2)
    put({f"in/{id}.txt": answers(id) for id in ids(2)})
    grade(kit)
    Path("in/s002.txt").unlink()
    assert "until withdrawn: s002.txt" in kit("grade", "issued", "in", "--out", "results").output
    assert scores(grade(kit, None))["s002"] == "23"


def test_the_report_links_to_copies_that_a_browser_will_not_run(kit):
    issue(kit, 1)
    put({"in/s001/a.txt": answers("s001"), "in/s001/x<y.html": "<script>alert(1)</script>"})
    grade(kit)
    links = set(re.findall(r'href="(received/[^"]*)"', text("results/report.html")))
    assert {Path(link).suffix for link in links} == {".txt"}
    assert {text(f"results/{link}") for link in links} == {
        answers("s001"),
        "<script>alert(1)</script>",
    }


def test_a_resit_is_refused_in_last_weeks_folder(kit):
    issue(kit, 1)
    put({"in/s001.txt": answers("s001")})
    grade(kit)
    kit("issue", "hand-backprop", "--roster", "roster.csv", "--out", "resit")
    put({"again/s001.txt": solved(kit, "s001", key="resit")})
    assert "another issue" in refusal(kit, "again", key="resit")


@pytest.mark.parametrize("other", ["hand-backprop", "hand-perceptron"])
def test_answers_that_fit_none_of_the_key_stop_the_run(kit, other):
    issue(kit, 4)
    kit("issue", other, "--roster", "roster.csv", "--out", "other", "--secret", "other")
    for id in ids(4):
        typed = re.sub("#.*", "", solved(kit, id, key="other"))
        put({f"in/{id}.txt": answers(id), f"wrong/{id}.txt": typed})
    assert "fit none" in refusal(kit, "wrong", out="fresh")
    assert len(grade(kit, "wrong", key="other", out="fresh")) == 4
    before = grade(kit)
    assert "fit none" in refusal(kit, "wrong")
    assert grade(kit, None) == before
    grade(kit, "wrong", "--force", out="forced")


def test_a_class_that_shares_a_mistake_or_swaps_sheets_is_not_stopped(kit):
    issue(kit, 4)
    put({f"in/{id}.txt": answers(id, "transposed") for id in ids(4)})
    assert {row["status"] for row in grade(kit).values()} == {"graded"}
    put({f"swapped/{id}.txt": answers(ids(4)[n - 1]) for n, id in enumerate(ids(4))})
    assert set(scores(grade(kit, "swapped")).values()) == {"needs-review"}


def test_code_with_no_key_is_probed_from_a_secret_of_the_folders_own(kit):
    def secret(out):
        grade(kit, key="code-backprop", out=out)
        with store.opened(Path(out)) as kept:
            return kept.fact("secret")

    put({"in/ann.py": program(1, "sum-not-mean")})
    assert secret("results") == secret("results") != secret("other")
    assert "0 marked" in kit("grade", "code-backprop", "--out", "results").output


def test_a_table_of_marks_needs_no_submissions(kit):
    put({"mixed.toml": MIXED})
    issue(kit, 3, "mixed.toml")
    assert set(scores(grade(kit, "issued/marks.csv")).values()) == {"missing"}
    put({"issued/marks.csv": "student;name;P1;p2;comment\ns001;;20,5;12;Good\ns002;;0;\ns003;;;\n"})
    expected = {"s001": "32.5", "s002": "0", "s003": "missing"}
    assert scores(grade(kit, "issued/marks.csv")) == expected
    assert "Good" in text("results/feedback/s001.html")
    put({"more.xlsx": workbook([["student", "p2"], ["s002", 7], ["s003", 13], ["Total", 20]])})
    override("s001,p2,-2,")
    assert scores(grade(kit, "more.xlsx")) == {"s001": "30.5", "s002": "7", "s003": "13"}
    assert scores(grade(kit, None, "--withdraw", "more.xlsx"))["s002"] == "0"
    put({"issued/marks.csv": "student,p1\ns002,\ns003,0\n"})  # it had been typed on the wrong row
    expected = {"s001": "30.5", "s002": "missing", "s003": "0"}
    assert scores(grade(kit, "issued/marks.csv")) == expected


@pytest.mark.parametrize(
    "rows", ["p1\nnobody,1", "p1\ns001,230", "p1\ns001,lots", "p4\ns001,1", "p1\ns001,1\ns001,2"]
)
def test_a_faulty_table_of_marks_is_refused(kit, rows):
    issue(kit, 1)
    put({"marks.csv": f"student,{rows}"})
    assert "marks.csv" in refusal(kit, "marks.csv")


def test_nobody_marks_themselves(kit):
    issue(kit, 1)
    put({"in/s001.csv": "student,p1\ns001,23\n", "in/marks.csv": "student,p1\ns001,23\n"})
    assert scores(grade(kit, "in", "in/s001.csv"))["s001"] != "23"


def test_the_python_api_adds_and_withdraws(kit):
    issue(kit, 2)
    put({"s001.txt": answers("s001"), "s002.txt": answers("s002")})
    assert backprop_kit.grade("issued", "s001.txt", "results").scores == {"s001": 23}
    assert len(backprop_kit.grade("issued", ["s002.txt"], "results").scores) == 2
    assert backprop_kit.grade("issued", [], "results", withdraw="s001.txt").scores == {"s002": 23}


def test_a_copy_that_was_cut_short_is_not_marked_and_is_mended_from_its_source(kit):
    issue(kit, 1)
    put({"in/s001.txt": answers("s001")})
    grade(kit)
    [copy] = Path("results/received").glob("*s001.txt")
    copy.write_bytes(copy.read_bytes()[:100])
    assert "cut short" in grade(kit, None)["s001"]["reason"]
    assert scores(grade(kit)) == {"s001": "23"}

import json
import re
import zipfile
from pathlib import Path

import pytest
from classroom import (
    MIXED,
    NAMED,
    answers,
    grade,
    issue,
    put,
    scores,
    table,
    text,
    workbook,
    zipped,
)

from backprop_kit.grader.course.collecting.submissions import collect
from backprop_kit.grader.course.roster import Student, read_roster
from backprop_kit.grader.demo.students import program
from backprop_kit.grader.files import archives
from backprop_kit.grader.files.archives import ListedFile


def notebook(*sources, kind="code"):
    return json.dumps({"cells": [{"cell_type": kind, "source": source} for source in sources]})


def pairs(work):
    return dict(line.split(" = ") for line in work.splitlines())


@pytest.mark.parametrize(
    "place",
    [
        lambda work: {"S001.TXT": work},
        lambda work: {"all/week 3/s001/deep/my answers": work},
        lambda work: {"hw1_s001_final.txt": work.encode("utf-16")},
        lambda work: {"download.txt": "# student: s001\n" + work},
        lambda work: {
            "s001.zip": zipped({"a/b.zip": zipped({"c.txt": work}), "__MACOSX/._c": "x"})
        },
        lambda work: {"s001.txt": work, "s001/.ipynb_checkpoints/old.txt": "u1_1 = 9"},
        lambda work: {"s001/a.txt": work, "s001/copy.txt": work, "s001/scratch.jpg": b"\xff\xd8"},
        lambda work: {
            "s001/a.txt": work[: work.index("delta")],
            "s001/b.txt": work[work.index("delta") :],
        },
        lambda work: {"s001.txt": "u1_1 = 9", "s001 (1).txt": work},
        lambda work: {"s001/attempt9/a.txt": "u1_1 = 9", "s001/attempt10/a.txt": work},
        lambda work: {"s001_2027-01-02.txt": "u1_1 = 9", "s001_2027-01-10.txt": work},
        lambda work: {"s001.ipynb": notebook("import math\nu1_1 = ...", work, "print(u1_1)")},
        lambda work: {"s001.ipynb": notebook(f"answers = {pairs(work)}")},
        lambda work: {"s001.json": json.dumps({n: float(v) for n, v in pairs(work).items()})},
        lambda work: {"s001.ipynb": notebook(work, kind="markdown")},
        lambda work: {"s001.csv": "\n".join(map(";".join, zip(*pairs(work).items(), strict=True)))},
        lambda work: {"s001.csv": "name,value\n" + work.replace(" = ", ",")},
        lambda work: {"s001.xlsx": workbook([n, "=", float(v)] for n, v in pairs(work).items())},
        lambda work: {"s001.txt": work, "s001.txt~": "u1_1 = 9", "s001.txt.bak": "u1_1 = 8"},
    ],
)
def test_untidy_work_is_found(kit, place):
    issue(kit, 2)
    put({"in.zip": zipped(place(answers("s001")))})
    assert scores(grade(kit, "in.zip")) == {"s001": "23", "s002": "missing"}


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        (lambda work: {"s001.txt": ""}, "empty"),
        (lambda work: {"s001.pdf": b"%PDF"}, "not a kind of file"),
        (lambda work: {"s001.txt": b"\0\xff\x00\x81"}, "not a text file"),
        (lambda work: {"s001.txt": "See the attachment."}, "none of this assignment"),
        (lambda work: {"s001.xlsx": workbook([*[[]] * 999, {"XFD": 1}])}, "5,000,000 cells"),
        (lambda work: {"s001.xlsx": b"PK broken"}, "can't be read"),
        (lambda work: {"s001.ipynb": "{"}, "notebook"),
        (lambda work: {"s001.zip": b"PK broken"}, "damaged"),
        (lambda work: {"s001.zip": zipped({"a.txt": work}, zipfile.ZIP_BZIP2)}, "deflate"),
        (
            lambda work: {
                "s001.zip": zipped(
                    {"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.txt": work})})})}
                )
            },
            "nested",
        ),
        (lambda work: {"s001/new.txt": work, "s001/best.txt": "u1_1 = 9"}, "which attempt"),
        (lambda work: {"s001.txt": work, "s001_v2.txt": "u1_1 = 9"}, "under half"),
        (lambda work: {"s001_v1.txt": "u1_1 = 9", "s001_v2.zip": b"PK"}, "damaged"),
        (lambda work: {"s001.py": "u1_1 = w @ x\na1_1 = f(u1_1)\nu1_2 = v @ x"}, "can't be read"),
        (
            lambda work: {"s001.txt": "# student: s001\n# variant: ABCDEF\nu1_1 = 9"},
            "variant ABCDEF",
        ),
        (
            lambda work: {"s001.txt": "# student: s002\n# variant: ABCDEF\n" + answers("s002")},
            "the sheet of s002",
        ),
        (lambda work: {"s001.ipynb": notebook(work, "a1_1 = f(u1_1)")}, "a1_1 can't be read"),
        (
            lambda work: {"s001.txt": work.replace("delta", "δ").encode("cp1253")},
            "was not understood",
        ),
        (
            lambda work: {"s001/a.txt": work[: work.index("delta")], "s001/b.jpg": b"\xff"},
            "16 of the answers are blank, and may be in s001/b.jpg",
        ),
        (lambda work: {"s001/.ipynb_checkpoints/a.ipynb": notebook(work)}, "only a backup"),
    ],
)
def test_doubtful_work_is_left_for_review_and_stops_nobody(kit, place, cause):
    issue(kit, 2)
    put(place(answers("s001")) | {"s002.txt": answers("s002")}, "in")
    rows = grade(kit)
    assert scores(rows) == {"s001": "needs-review", "s002": "23"}
    assert cause in rows["s001"]["reason"]


def test_no_guess_between_two_students_until_the_instructor_decides(kit):
    issue(kit, NAMED)
    work = {"7.txt": "007", "ΔΥΟ ΣΙΜ.txt": "008", "sim twin.txt": "009", "stranger.txt": "007"}
    put({name: answers(id) for name, id in work.items()}, "in")
    review = dict.fromkeys(["009", "010", "sim twin", "stranger"], "needs-review")
    assert scores(grade(kit)) == {"007": "23", "008": "23"} | review
    assert {row["file"] for row in table("results/files.csv")} == set(work)
    put({"results/owners.csv": "file,student\nsim twin.txt,009\nstranger.txt,ignore\n"})
    assert scores(grade(kit)) == {"007": "23", "008": "23", "009": "23", "010": "missing"}


def test_an_attempt_inside_a_students_zip_can_be_set_aside(kit):
    issue(kit, 1)
    put({"in/s001.zip": zipped({"new.txt": answers("s001"), "best.txt": "u1_1 = 9"})})
    assert scores(grade(kit)) == {"s001": "needs-review"}
    put({"results/owners.csv": "file,student\ns001.zip/best.txt,ignore\n"})
    assert scores(grade(kit)) == {"s001": "23"}
    assert [row["status"] for row in table("results/files.csv")] == ["graded", "set-aside"]


def test_an_id_inside_a_longer_one_is_not_that_student(kit):
    issue(kit, "student\nann\nann.lee\ns10\ns100\n")
    put({"hw ann.lee.txt": answers("ann.lee"), "s100-final.txt": answers("s100")}, "in")
    assert scores(grade(kit)) == {"ann": "missing", "ann.lee": "23", "s10": "missing", "s100": "23"}


def test_short_ids_escaped_ids_and_late_marks_in_a_folder(kit):
    issue(kit, "student\ns1\ns2\na/b\n3\n")
    work = {"hw_s1_final.txt": "s1", "s2_LATE.txt": "s2", "a%2Fb.txt": "a%2Fb", "hw 3.txt": "3"}
    put({name: answers(id) for name, id in work.items()}, "in")
    rows = grade(kit)
    assert scores(rows) == {
        "s1": "23",
        "s2": "23",
        "a/b": "23",
        "3": "missing",
        "hw 3": "needs-review",
    }
    assert [id for id, row in rows.items() if row["late"]] == ["s2"]


def test_earlier_results_among_the_submissions_are_nobodys_work(kit):
    issue(kit, 2)
    put({"in/s001.txt": answers("s001")})
    assert grade(kit, out="in/first") == grade(kit, out="second")


def test_owners_make_the_class_when_there_is_no_roster(kit):
    put({"ann.py": program(1), "final.py": program(2), "README.md": "Week 3"}, "in")
    put({"results/owners.csv": "file,student\nfinal.py,bob\nREADME.md,Ignore\ntypo.py,ann\n"})
    assert scores(grade(kit, key="code-backprop")) == {"ann": "12", "bob": "12"}
    assert (
        "no file is called typo.py"
        in kit("grade", "code-backprop", "in", "--out", "results").output
    )


def test_an_owner_must_be_in_the_class_and_can_claim_a_backup(kit):
    issue(kit, 1)
    put({"in/s001.txt~": answers("s001"), "results/owners.csv": "file,student\ns001.txt~,s01\n"})
    run = kit("grade", "issued", "in", "--out", "results")
    assert (run.exit_code, "owners.csv gives s001.txt~ to 's01'" in run.output) == (2, True)
    put({"results/owners.csv": "file,student\ns001.txt~,s001\n"})
    assert scores(grade(kit)) == {"s001": "23"}


def test_limits_links_and_paths_that_climb(kit, monkeypatch):
    issue(kit, 4)
    monkeypatch.setattr(archives, "LARGEST_FILE", 20_000)
    monkeypatch.setattr(archives, "MOST_FILES_FOR_A_STUDENT", 10)
    files = {
        "s001.zip": zipped({"big.txt": "0" * 1_000_000}),
        "s002.zip": zipped({f"{n}.txt": "u1_1 = 1" for n in range(11)}),
        "s003.zip": zipped({"../../outside.txt": answers("s003")}),
    }
    put(files, "in")
    put({"right.txt": answers("s004")})
    Path("in/s004.txt").symlink_to(Path("right.txt").resolve())
    rows = grade(kit)
    assert scores(rows) == dict.fromkeys(["s001", "s002", "s004"], "needs-review") | {"s003": "23"}
    assert "limit" in rows["s001"]["reason"]
    assert not list(Path.cwd().parent.rglob("outside.txt"))


def test_names_stay_text_everywhere(kit):
    issue(kit, "student,name\n=1+1,<script>alert(1)</script>\n../x,@SUM(A1)\n")
    work = {"a.txt": "# student: =1+1\n" + answers("%3D1+1"), "<img src=x>.txt": "u1_1 = 1"}
    put(
        work | {"b.txt": "# student: ../x\nu1_1 = <script>alert(1)</script>\nu1_2 = 1\ne1 = 1"},
        "in",
    )
    rows = grade(kit)
    assert (rows["'=1+1"]["score"], rows["../x"]["name"]) == ("23", "'@SUM(A1)")
    pages = list(Path().rglob("*.html"))
    assert {str(page.parent) for page in pages} == {
        "issued/handouts",
        "results",
        "results/feedback",
    }
    assert not any("<script>alert" in text(page) or "<img src=x" in text(page) for page in pages)


def test_a_mixed_assignment_says_which_part_is_lacking(kit):
    put({"mixed.toml": MIXED})
    issue(kit, 4, "mixed.toml")
    starter = text("issued/handouts/code_backprop.py")
    files = {
        "s001.ipynb": notebook(answers("s001"), program(1)),
        "s002.txt": answers("s002"),
        "s003/work.py": program(3),
        "s003/scan.pdf": "%PDF",
        "s004/mine.py": program(4),
        "s004/starter.py": starter,
    }
    put(files, "in")
    rows = grade(kit)
    assert [(row["score"], row["p1"], row["p2"]) for row in rows.values()] == [
        ("35", "23", "12"),
        ("23", "23", ""),
        ("", "", "12"),
        ("12", "", "12"),
    ]
    assert "p2" in rows["s002"]["reason"]


@pytest.mark.parametrize(
    ("files", "students"),
    [
        (["ann.py", "bob/net_2_2_1.py"], {"ann", "bob"}),
        ([f"all/{id}/net_2_2_1.py" for id in "abcdef"], set("abcdef")),
        (
            ["ann_v1.py", "ann_v2.py", "bob_LATE.py.txt", "v2.py", "rev2.py"],
            {"ann", "bob", "v2", "rev2"},
        ),
        (["_11_501_work.py", "_LATE_12_502_work.py"], {"11", "12"}),
        (["ann/work.py", "ann/other.py"], {"ann"}),
        (["simone_11_501_work.py", "simtwo_LATE_12_502_work.py"], {"11", "12"}),
    ],
)
def test_code_needs_no_key_and_no_roster(kit, files, students):
    put(dict.fromkeys(files, program(0)), "in")
    assert scores(grade(kit, key="code-backprop")) == dict.fromkeys(students, "12")


@pytest.mark.parametrize("name", ["{}-hand-backprop.txt", "{}_homework-101_4F2A9C (1).txt"])
def test_a_saved_sheet_finds_its_student_whatever_its_title_holds(name):
    def owners(students):
        texts = {name.format(id): f"# student: {id}\n# variant: 4F2A9C\n" for id in ids}
        entries = [ListedFile(path, 1, text.encode) for path, text in texts.items()]
        submissions, strays = collect(entries, students)
        return {s.student.id: [entry.path for entry in s.entries] for s in submissions}, strays

    ids = ["s001", "7", "101", "ann-lee", "hand"]
    expected = {id: [name.format(id)] for id in ids}
    assert owners(None) == (expected, [])
    ids.remove("hand")
    del expected["hand"]
    assert owners(list(map(Student, ids))) == (expected, [])


WORKSHEET = """Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Open,Changed
Participant 12,Sim One,s1@example.org,Submitted,Team B,,10.00,Yes,-
Participant 13,Sim Two,s2@example.org,Submitted,Team A,,10.00,Yes,-
Participant 14,Sim Three,s3@example.org,Submitted,Team A,,10.00,Yes,-
"""
BLIND = re.sub(r"Full name,Email address,|Sim \w+,\w+@example.org,", "", WORKSHEET)


@pytest.mark.parametrize(
    ("worksheet", "folder", "files", "doubts"),
    [
        (WORKSHEET, "Team A_12", [0, 0, 0], [False, True, True]),
        (BLIND, "Team A_12", [0, 0, 0], [False, True, True]),
        (WORKSHEET.replace("Group", "Gruppe"), "Team A_12", [0, 0, 0], [False] * 3),
        (WORKSHEET, "Team B_13", [1, 0, 0], [False] * 3),
        (WORKSHEET, "Team A-Sim Two_13", [0, 1, 0], [False] * 3),
        (BLIND, "Participant_13", [0, 1, 0], [False] * 3),
    ],
)
def test_a_moodle_groups_number_is_no_participants(tmp_path, worksheet, folder, files, doubts):
    put({"worksheet.csv": worksheet}, tmp_path)
    entry = ListedFile(f"{folder}_assignsubmission_file/work.py", 0, bytes)
    submissions, _ = collect([entry], read_roster(tmp_path / "worksheet.csv").students)
    assert [len(submission.entries) for submission in submissions] == files
    assert [bool(submission.doubt) for submission in submissions] == doubts
    assert not submissions[0].returned_as  # Moodle would give it to the participant of that number

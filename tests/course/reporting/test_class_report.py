import json
import re
from pathlib import Path

import pytest
from classroom import answers, grade, ids, issue, put, scores, table, text, trace, zipped
from quiz_readers import Page

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.demo.students import program


def words(page):
    return " ".join(Page(page).text.split())


def test_the_report_counts_mistakes_and_steps(kit):
    issue(kit, 4)
    put(
        {f"{id}.txt": answers(id, None if id == "s001" else "updated-weights") for id in ids(4)},
        "in",
    )
    said = kit("grade", "issued", "in", "--out", "results").output
    assert "Hardest: delta1_1 (25% earned it), delta1_2 (25% earned it)." in said
    page = text("results/report.html")
    assert re.search(r"updated-weights 3 of 4 .* Made by s002, s003, s004\.", words(page))
    assert re.search(r'data-place="1_1">((?!</g>).)*>25%<', page, re.DOTALL)
    assert "Mostly at <code>delta1_1</code>, <code>delta1_2</code>." in page
    assert not re.search(r'(src|href)="(?!data:|#|feedback/|received/)', page)


def test_answers_from_another_variant_are_flagged_and_go_to_review(kit):
    issue(kit, 40)
    put({f"{id}.txt": answers(id, "transposed") for id in ids(37)}, "in")
    put({"in/s038.txt": answers("s040"), "in/s039.txt": answers("s002", "slope-omitted")})
    rows = grade(kit)
    assert {id: row["flags"] for id, row in rows.items() if row["flags"]} == {
        "s038": "p1: answers fit the variant of s040",
        "s039": "p1: answers fit the variant of s002",
    }
    alone = kit("check", "issued/key/s038.toml", "in/s038.txt", "--json").output
    assert rows["s038"]["status"] == "needs-review"
    assert f"({round(json.loads(alone)['score'], 2):g} of 23 as it" in rows["s038"]["reason"]
    assert "s040" not in text("results/feedback/s038.html")


def test_copies_of_code_are_flagged_and_keep_their_marks(kit):
    code = load_code_assignment("code-backprop")
    disguised = "# mine\n" + re.sub(r"\b(layers|us|W)\b", r"my_\1", program(1)).replace(" = ", "=")
    nearly = program(2).replace("def loss(Y, D):", "def loss(Y, D):\n    Y = Y + 0")
    assert nearly != program(2)
    files = {f"honest{n}.py": program(n) for n in range(3, 12)}
    files |= {"a.py": program(1), "b.py": disguised, "c.py": program(2), "d.py": nearly}
    files |= {"e.py": code.solution, "idle1.py": code.starter(), "idle2.py": code.starter()}
    put(files, "in")
    rows = grade(kit, key="code-backprop")
    flagged = {id: row["flags"] for id, row in rows.items() if row["flags"]}
    assert flagged == dict.fromkeys("abcd", "p1: code is like a classmate's") | {
        "e": "p1: code is like the shipped solution"
    }
    assert {rows[id]["score"] for id in flagged} == {"12"}
    assert rows["idle1"]["score"] == "0"
    assert "my_layers" in text("results/report.html")
    assert "def " not in text("results/feedback/idle1.html")


def test_a_ring_of_near_copies_is_not_flagged_pair_by_pair(kit):
    head = "def loss(Y, D):"
    ring = {f"{n}.py": program(2).replace(head, f"{head}\n    Y = Y + 0 * {n}") for n in range(8)}
    put(ring, "in")
    assert all(row["flags"] for row in grade(kit, key="code-backprop").values())
    assert text("results/report.html").count("of the code (") == 7


@pytest.mark.parametrize("options", [[], ["--solutions"]])
def test_feedback_shows_the_solution_only_when_asked(kit, options):
    issue(kit, 2)
    put({"in/s001.txt": "u1_1 = 9\n"})
    grade(kit, "in", *options)
    for id, shown in ("s001", bool(options)), ("s002", False):
        assert (f"{float(trace(id)['a2_1']):.4f}" in text(f"results/feedback/{id}.html")) == shown


def test_a_long_paper_opens_with_each_problems_marks(kit):
    issue(kit, 2, "hand-perceptron")
    right = kit("solve", "issued/key/s001.toml").output
    put({"in/s001.txt": re.sub("p2_.*", "", right), "in/s002.txt": "p1_t1_e1 =\n"})
    grade(kit)
    marks = re.findall("<td>(\\d+)\xa0/\xa0(\\d+)</td>", text("results/feedback/s001.html"))
    assert marks == [("9", "9"), ("0", "5"), ("6", "6")]
    assert table("results/grades.csv")[1]["status"] == "needs-review"


def test_a_files_name_cannot_steer_the_terminal(kit):
    issue(kit, 1)
    put({"in.zip": zipped({"\x1b]0;x\x07.txt": "hello"})})
    assert "?]0;x?.txt matches nobody" in kit("grade", "issued", "in.zip", "--out", "out").output


def test_the_demo_shows_the_whole_job_and_can_be_run_again(kit):
    assert "simulated class" in kit("demo", "--out", "demo").output
    rows = {row["student"]: row for row in table("demo/results/grades.csv")}
    assert {"35", "missing", "needs-review"} <= set(scores(rows).values())
    assert [id for id, row in rows.items() if row["flags"]] == ["s003", "s013", "s016"]
    assert rows["s019"]["reason"] == "overridden"
    assert Path("demo/results/feedback.zip").exists()
    assert "0 marked in this run" in kit("demo", "--out", "demo").output

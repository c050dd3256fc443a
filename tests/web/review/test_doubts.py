"""Every reason for `needs-review`, settled through the pages' own buttons and forms."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from at_the_desk import desk_on, grades, wait_until
from classroom import answers, grade, issue, override, put, scores, text, trace
from decisions_taken import decide
from numpy.random import default_rng
from pen_and_paper import worked

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.demo.papers import written_pages
from backprop_kit.grader.scans.finding.simulated import save_scan
from backprop_kit.grader.trace.answers import write_answers

LATE = (
    'due = 2020-01-01\nlate = { per_day = "10%" }\n[[problems]]\nkind = "backprop"\npoints = 20\n'
)


def test_every_doubt_on_typed_work_can_be_settled(kit):
    put({"late.toml": LATE})
    issue(kit, 10, "late.toml")
    point_slipped = {"u2_1": f"{10 * float(trace('s010')['u2_1']):.3f}"}
    givens = tomllib.loads(text("issued/key/s010.toml"))
    slipped = worked(givens, instead=lambda name, _: point_slipped.get(name))
    unclear = trace("s002")
    error = unclear.pop("e1")
    put(
        {
            "s001.jpg": b"a photo",
            "s002.txt": write_answers(unclear) + f"the error comes to about {error}, I think\n",
            "s003/one.txt": answers("s003", "slope-omitted"),
            "s003/two.txt": answers("s003"),
            "s004.txt": answers("s009"),
            "homework.txt": answers("s005"),
            "s006_LATE.txt": answers("s006"),
            "s007.docx": b"not a document",
            "s008/answers.txt.bak": answers("s008"),
            "s010.txt": write_answers(slipped),
            "holiday.png": b"nothing",
        },
        "in",
    )
    before = scores(grade(kit))
    assert set(before.values()) == {"needs-review", "missing"} and before["s009"] == "missing"
    with desk_on() as desk:
        page = desk.page("student", id="s001")
        assert trace("s001")["e1"] not in page.find(id="answer-e1").text
        for name, value in trace("s001").items():
            assert desk.enter(page, f"answer-{name}", value).status_code == 204
        assert "20 / 20" in desk.page("student", id="s001").find(id="score").text

        page = desk.page("student", id="s002")
        assert "the error comes to" in page.find(id="doubts-p1").text
        desk.enter(page, "answer-e1", error)

        desk.press(desk.page("student", id="s003"), "Set aside")

        page = desk.page("student", id="s004")
        assert trace("s009")["u1_1"] in page.find(id="doubts-p1").text
        desk.press(page, "Mark it on their own variant")

        desk.press(desk.page("file", path="homework.txt", student="S005"), "Give it to s005")
        desk.enter(desk.page("student", id="s006"), "points-late", "2")
        desk.enter(desk.page("student", id="s007"), "points-p1", "12,5", "Seen on paper.")
        desk.press(desk.page("file", path="s008/answers.txt.bak", student="s008"), "Give it")
        desk.press(desk.page("file", path="holiday.png"), "Set it aside")
        page = desk.page("student", id="s010")
        assert "One error, first made at u2_1" in page.find(id="doubts-p1").text
        desk.press(page, "Let these marks stand")
        desk.press(desk.page("flags"), "Uphold")
        assert desk.page().h1.text == "Nothing is waiting"
    after = scores(grades())
    assert float(after.pop("s004")) < 10 < float(after.pop("s010")) < 20
    full = dict.fromkeys(["s001", "s002", "s003", "s005", "s008"], "20")
    assert after == full | {"s006": "16", "s007": "12.5", "s009": "missing"}
    assert "Seen on paper." in text("results/feedback/s007.html")
    assert "upheld" in grades()["s004"]["flags"]
    settled = grades()
    assert grade(kit) == settled


def test_a_doubt_on_code_shows_the_code_and_takes_points(kit):
    solution = load_code_assignment("code-perceptron").solution
    first = solution.index("\n", solution.index("def ", 0))
    put({"in/s001.py": f"{solution[:first]}\n    import absent_library{solution[first:]}"})
    assert scores(grade(kit, key="code-perceptron")) == {"s001": "needs-review"}
    with desk_on() as desk:
        page = desk.page("student", id="s001")
        assert "absent_library" in page.find(id="doubts-p1").text
        assert "import absent_library" in page.find(id="contents").text
        for field in page.select(".answers .points [data-most]"):
            desk.enter(page, field.find_parent("form")["id"], field["data-most"])
    assert grades()["s001"]["score"] == grades()["s001"]["max"]


def test_markers_join_their_work_and_the_tables_win(kit):
    issue(kit, 3)
    put({f"in/{id}.txt": answers(id) for id in ("s001", "s002", "s003")})
    grade(kit)
    shutil.copytree("results", "copy")
    decide("points", "s001", {"p1": "6"}, out="copy")
    decide("points", "s002", {"p1": "7"}, out="copy")
    with desk_on() as desk:
        first, second = (desk.page("student", id="s001") for _ in "12")
        assert desk.enter(first, "points-p1", "5").status_code == 204
        assert "one has meanwhile decided “5”" in desk.enter(second, "points-p1", "4").text
        for form, value in [("points-p1", "-1"), ("points-p1", "1e9"), ("answer-e1", "0..5")]:
            assert desk.enter(desk.page("student", id="s003"), form, value).status_code == 409

        shutil.copytree("copy/decisions", "results/decisions", dirs_exist_ok=True)
        wait_until(lambda: grades()["s002"]["score"] == "7")
        wait_until(lambda: grades()["s001"]["status"] == "needs-review")
        desk.press(desk.page("clashes"), "Take marker’s")

        override("s002,p1,9,")
        page = desk.page("student", id="s002")
        assert "overrides.csv, which wins" in page.find(id="points-p1").text
        assert "overrides.csv sets this" in desk.enter(page, "points-p1", "3").text

        desk.enter(desk.page("student", id="s003"), "points-", "2")
        put({"late/s003.txt": answers("s003", "slope-omitted")})
        assert scores(grade(kit, "late"))["s003"] == "needs-review"
        desk.press(desk.page("student", id="s003"), "These still hold")
    assert scores(grades()) == {"s001": "6", "s002": "9", "s003": "2"}
    saved = [json.loads(path.read_bytes()) for path in Path("results/decisions").iterdir()]
    assert sorted(action["marker"] for action in saved) == ["marker"] * 2 + ["one"] * 4


@pytest.mark.parametrize("spelling", ["w1_1_2", "W1-1-2", "p1 w1 1 2"])
def test_the_table_wins_however_it_spells_an_answers_name(kit, spelling):
    issue(kit, 1)
    put({"in/s001.txt": answers("s001")})
    grade(kit)
    override(f"s001,{spelling},0,")
    assert float(grade(kit)["s001"]["score"]) < float(grades()["s001"]["max"])
    with desk_on() as desk:
        assert desk.page("student", id="s001").text.count("its points are set in") == 1


@pytest.mark.parametrize(("sort", "name"), [("answer", "u1_1"), ("points", "p1_u1_1")])
def test_a_clash_shows_the_handwriting_that_it_is_about(kit, sort, name):
    put({"roster.csv": "student\ns001\n"})
    options = "--roster", "roster.csv", "--out", "issued", "--secret", "test", "--format", "pdf"
    kit("issue", "hand-backprop", *options)
    pages = written_pages(Path("issued/key"), "s001", {"u1_1": "0.5"}, default_rng(0))
    save_scan(list(pages), Path("scans.tif"))
    grade(kit, "scans.tif")
    shutil.copytree("results", "copy")
    decide(sort, "s001", {name: "0"})
    decide(sort, "s001", {name: "0.1"}, out="copy")
    shutil.copytree("copy/decisions", "results/decisions", dirs_exist_ok=True)
    with desk_on() as desk:
        assert len(desk.page("clashes").select(".flag .crop")) == 1

"""What Moodle and Canvas hold after the kit's files have been uploaded to them."""

import time
from pathlib import Path

import pytest
from classroom import answers, ids, issue, put, zipped
from hypothesis import given
from hypothesis import strategies as st
from lms_gradebooks import Canvas, Moodle

from backprop_kit.grader.course.reporting.lms_marks import Exported, plan_upload

WORKSHEET, GRADEBOOK = "results/moodle-worksheet.csv", "results/canvas-gradebook.csv"
OURS, QUIZ = "One step of backpropagation (6)", "Quiz (5)"
CLASS = "student,name\n" + "".join(f"{id},Sim {id}\n" for id in ids(3))


@pytest.fixture
def later(monkeypatch):
    """Each call moves the clock on by an hour."""
    hours, clock = [], time.time
    monkeypatch.setattr(time, "time", lambda: clock() + 3600 * len(hours))
    return lambda: hours.append(1)


def hand_in(lms):
    """The first two students, with everything right."""
    put({"in.zip": zipped(lms.download({id: answers(id) for id in ids(2)}))})


def run(kit, export=None, **scores):
    """Grades, with these totals out of 23 as overrides. Gives what the command said."""
    if scores:
        rows = "".join(f"{id},total,{score},\n" for id, score in scores.items())
        put({"results/overrides.csv": "student,problem,score,comment\n" + rows})
    if export:
        put({"export.csv": export})
    roster = ["--roster", "export.csv"] if export else []
    done = kit("grade", "issued", "in.zip", "--out", "results", *roster)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.mark.parametrize("language", ["en", "el"])
@pytest.mark.parametrize("download_again", [False, True])
def test_moodle_takes_marks_after_feedback_and_a_regrade(kit, later, language, download_again):
    moodle = Moodle(ids(3), language)
    issue(kit, CLASS)
    hand_in(moodle)
    assert "give the LMS's table" in run(kit)
    run(kit, worksheet := moodle.worksheet())
    later()
    moodle.upload_feedback("results/feedback.zip")
    moodle.upload_worksheet(WORKSHEET)
    assert moodle.marks() == {"s001": 100, "s002": 100, "s003": None}
    later()
    moodle.enter("s001", value=55)
    moodle.enter("s002", comment="See me")
    moodle.enter("s003", value=60)
    later()
    said = run(kit, moodle.worksheet() if download_again else worksheet, s002=21)
    assert ("s001 (55" in said) == download_again
    later()
    run(kit, moodle.worksheet() if download_again else worksheet)
    moodle.upload_worksheet(WORKSHEET)
    assert moodle.marks() == {"s001": 55, "s002": 91.3, "s003": 60}
    assert moodle.grades["s002"].comment == "See me"


def test_a_bonus_is_capped_in_moodle_which_would_skip_it(kit):
    moodle = Moodle(ids(3))
    issue(kit, CLASS)
    hand_in(moodle)
    run(kit)
    assert "maximum, so that is given to s002." in run(kit, moodle.worksheet(), s002="+2")
    moodle.upload_worksheet(WORKSHEET)
    assert moodle.marks()["s002"] == 100


@pytest.mark.parametrize("given_again", [False, True])
def test_another_assignments_worksheet_is_not_filled_in(kit, given_again):
    last_week, this_week = Moodle(ids(3)), Moodle(ids(3), first=171)
    issue(kit, last_week.worksheet().replace("@example.org", ""))
    hand_in(this_week)
    said = run(kit, last_week.worksheet().replace("@example.org", "") if given_again else None)
    assert "2 graded" in said and "another assignment's" in said
    assert not Path(WORKSHEET).exists()
    assert "another" not in run(kit, this_week.worksheet().replace("@example.org", ""))
    this_week.upload_worksheet(WORKSHEET)
    assert this_week.marks() == {"s001": 100, "s002": 100, "s003": None}


def test_with_no_download_to_go_by_a_worksheet_is_doubted(kit):
    last_week = Moodle(ids(3))
    last_week.enter("s001", value=70)
    issue(kit, last_week.worksheet().replace("@example.org", ""))
    put({"in.zip": zipped({"s001.txt": answers("s001")})})
    assert "another assignment's" in run(kit) and not Path(WORKSHEET).exists()
    said = run(kit, last_week.worksheet().replace("@example.org", ""))
    assert "check that it is" in said and "already held: s001 (70.00)" in said
    assert "check that it is" in run(kit) and Path(WORKSHEET).exists()


def test_canvas_loses_nothing_that_was_entered_after_the_export(kit):
    canvas = Canvas(ids(3), [QUIZ, OURS])
    issue(kit, export := canvas.export())
    hand_in(canvas)
    run(kit, export)
    canvas.cells[QUIZ]["s001"] = canvas.cells[OURS]["s003"] = "9.00"
    canvas.upload(GRADEBOOK)
    assert canvas.cells[QUIZ] == {"s001": "9.00", "s002": "", "s003": ""}
    assert canvas.cells[OURS] == {"s001": "46.00", "s002": "46.00", "s003": "9.00"}
    canvas.cells[OURS]["s001"] = "40.00"
    assert "since: s001 (40.00)" in run(kit, canvas.export(), s002="+2")
    run(kit)  # with the export that has been kept
    canvas.upload(GRADEBOOK)
    assert canvas.cells[OURS] == {"s001": "40.00", "s002": "50.00", "s003": "9.00"}
    run(kit, canvas.export().replace("40.00", "").replace("50.00", "EX"))
    canvas.cells[OURS]["s002"] = "EX"
    canvas.upload(GRADEBOOK)
    assert canvas.cells[OURS] == {"s001": "46.00", "s002": "EX", "s003": "9.00"}


def test_canvas_only_column_is_queried_if_it_has_another_title(kit):
    canvas = Canvas(ids(3), [QUIZ])
    issue(kit, canvas.export())
    hand_in(canvas)
    assert "it has another title" in run(kit)


def test_a_thousand_points_are_read_as_canvas_writes_them(kit):
    canvas = Canvas(ids(3), [OURS])
    issue(kit, canvas.export().replace("46.00", '"1,000.00"'))
    hand_in(canvas)
    assert "out of 1000." in run(kit)


@pytest.mark.parametrize("uploaded", [{}, {"sim_11_501_work.txt": "s001"}])
def test_canvas_text_entries_are_named_with_what_to_do(kit, uploaded):
    issue(kit, Canvas(ids(3), [OURS]).export())
    files = {name: answers(id) for name, id in uploaded.items()}
    files["sim_12_text.html"] = "<p>" + answers("s002").replace("\n", "<br>") + "</p>"
    put({"in.zip": zipped(files)})
    assert "text entry, so for s002, attach the page" in run(kit)
    assert Path("results/feedback.zip").exists() == bool(uploaded)


def test_a_mark_that_is_taken_back_is_named():
    export = {"71": Exported("")}
    first = plan_upload({"71": "9"}, export, True, {}, 0)
    assert not plan_upload({}, export, True, {}, 0).taken_back
    second = plan_upload({}, export, True, first.history, 1)
    assert (second.marks, second.taken_back) == ({}, ["71"])
    assert plan_upload({"71": "9"}, export, True, second.history, 2).new == {"71"}


@given(st.lists(st.tuples(st.sampled_from(["91.3", "40.56", "0", ""]), st.booleans())), st.data())
def test_the_kit_knows_its_own_marks_however_the_lms_rounds_them(runs, data):
    held, history = "", {}
    for now, (mark, uploaded) in enumerate(runs):
        shown = held and f"{float(held):.{data.draw(st.integers(0, 5))}f}".replace(".", ",")
        plan = plan_upload({"71": mark}, {"71": Exported(shown)}, True, history, now)
        assert plan.marks.get("71", "") == mark and not plan.left + plan.replaced
        held, history = mark if uploaded and mark else held, plan.history
    if history:
        assert plan_upload({"71": "5"}, {"71": Exported("77")}, True, history, 99).left == ["71"]

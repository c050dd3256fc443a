import pytest
from classroom import answers, grade, issue, override, put, scores, text, trace

DAILY = 'late = { per_day = "10%", at_most = "30%", grace_minutes = 15 }'
HEADER = "Identifier,Full name,ID number,Status,Grade,Maximum Grade,Grade can be changed,"
HEADER += "Last modified (submission),Last modified (grade)\n"


def set_up(kit, count, *policy):
    put({"late.toml": "\n".join([*policy, '[[problems]]\nkind = "backprop"\npoints = 100\n'])})
    names = "".join(f"s{n:03},Sim {chr(64 + n)}\n" for n in range(1, count + 1))
    issue(kit, f"student,name\n{names}", "late.toml")


def from_moodle(statuses):
    rows = ""
    for n, status in enumerate(statuses, 1):
        name, id = f"Sim {chr(64 + n)}", f"s{n:03}"
        rows += f'Participant {70 + n},{name},{id},"{status}",,100.00,Yes,-,-\n'
        put({f"in/{name}_{70 + n}_assignsubmission_file/a.txt": answers(id)})
    put({"worksheet.csv": HEADER + rows})


def test_moodles_worksheet_gives_the_amount_and_is_remembered(kit):
    expected = {
        "Submitted for grading": "100",
        "Submitted for grading - 14 mins 59 secs late": "100",
        "Submitted for grading - 1 hour 2 mins late - Graded": "90",
        "Submitted for grading - 1 day 3 hours late": "80",
        "Submitted for grading - 12 days late": "70",
        "Submitted for grading - Extension granted until: Friday, 6 March 2020, 11:59 PM": "100",
        "Submitted for grading - 2 Tage 3 Stunden später": "needs-review",
        "No submission - Assignment is overdue by: 2 days": "needs-review",
        "Submitted for grading - 2 days 1 hour late": "90",  # with an extension of two days
    }
    set_up(kit, len(expected), DAILY, 'extensions = { s009 = "2 days" }')
    from_moodle(expected)
    assert set(scores(grade(kit)).values()) == {"needs-review"}
    rows = grade(kit, "in", "--roster", "worksheet.csv")
    assert list(scores(rows).values()) == list(expected.values())
    assert grade(kit, None) == rows
    assert "20% of its mark (points: 20). Days late: 2." in text("results/feedback/s004.html")


def test_no_penalty_rests_on_the_worksheet_that_was_issued_from(kit):
    set_up(kit, 1, DAILY)
    from_moodle(["Submitted for grading - 2 days late"])
    issue(kit, text("worksheet.csv"), "late.toml")
    assert scores(grade(kit)) == {"s001": "needs-review"}


def test_canvas_tells_no_amount_so_none_is_guessed(kit):
    set_up(kit, 2, DAILY)
    put({"sima_LATE_1_5_a.txt": answers("s001"), "simb_2_6_not_LATE.txt": answers("s002")}, "in")
    assert scores(grade(kit)) == {"s001": "needs-review", "s002": "100"}
    override("s001,late,2,")
    assert scores(grade(kit))["s001"] == "80"
    override("s001,late,0,")
    row = grade(kit)["s001"]
    assert (row["score"], row["late"]) == ("100", "")


@pytest.mark.parametrize(
    ("extension", "score"),
    [
        ("", "80"),
        ('s001 = "excused"', "100"),
        ("s001 = 2999-01-01", "100"),
        ("s001 = 2020-03-07", ""),
    ],
)
def test_a_flat_penalty_needs_no_amount_unless_an_extension_has_run_out(kit, extension, score):
    set_up(kit, 1, "due = 2020-03-05", 'late.penalty = "20%"', f"extensions = {{ {extension} }}")
    put({"in/sima_LATE_1_5_a.txt": answers("s001")})
    assert grade(kit)["s001"]["score"] == score


def test_a_forms_timestamps_are_held_against_the_due_date(kit):
    set_up(kit, 2, "due = 2020-03-05 17:00:00", DAILY)
    rows = [["Timestamp", "student", *trace("s001")]]
    rows += [["3/5/2020 16:59:00", "s001", *trace("s001").values()]]
    rows += [["3/6/2020 17:30:00", "s002", *trace("s002").values()]]
    put({"form.csv": "\n".join(map(",".join, rows))})
    assert scores(grade(kit, "form.csv")) == {"s001": "100", "s002": "80"}


@pytest.mark.parametrize(
    ("due", "expected"),
    [("2020-03-05 23:59:00+02:00", ["100", "90"]), ("2020-03-05 23:59:00", ["90", "100"])],
)
def test_a_timestamps_zone_counts_where_the_due_date_has_one(kit, due, expected):
    set_up(kit, 2, f"due = {due}", DAILY)
    rows = [["Timestamp", "student", *trace("s001")]]
    rows += [["2020/03/06 12:30:00 AM GMT+3", "s001", *trace("s001").values()]]
    rows += [["2020/03/05 5:30:00 PM EST", "s002", *trace("s002").values()]]
    put({"form.csv": "\n".join(map(",".join, rows))})
    assert list(scores(grade(kit, "form.csv")).values()) == expected
    assert list(scores(grade(kit, None)).values()) == expected


@pytest.mark.parametrize(
    ("due", "expected"),
    [
        ("23:59:00", ["100", "100", "90"]),
        ("23:59:00+05:30", ["100", "100", "90"]),
        ("18:29:00Z", ["100", "needs-review", "90"]),  # the same moment, but IST may be Irish
    ],
)
def test_no_penalty_rests_on_a_guess_at_a_zone_whose_name_others_share(kit, due, expected):
    set_up(kit, 3, f"due = 2020-03-05 {due}", DAILY)
    rows = [["Timestamp", "student", *trace("s001")]]
    for id, time in ("s001", "05 5:00:00 PM"), ("s002", "05 11:00:00 PM"), ("s003", "06 1:00 AM"):
        rows.append([f"2020/03/{time} IST", id, *trace(id).values()])
    put({"form.csv": "\n".join(map(",".join, rows))})
    assert list(scores(grade(kit, "form.csv")).values()) == expected


@pytest.mark.parametrize("zone", ["NPT", "AMT", "МСК"])
@pytest.mark.parametrize(
    ("due", "expected"),
    [("23:59:00", ["100", "90", "90"]), ("23:59:00Z", ["100", "needs-review", "90"])],
)
def test_no_penalty_rests_on_a_zone_whose_name_is_unknown(kit, zone, due, expected):
    set_up(kit, 3, f"due = 2020-03-05 {due}", 'late = { penalty = "10%" }')
    rows = [["Timestamp", "student", *trace("s001")]]
    for id, time in ("s001", "04 12:30"), ("s002", "06 1:00"), ("s003", "07 12:30"):
        rows.append([f"2020/03/{time} {zone}", id, *trace(id).values()])
    put({"form.csv": "\n".join(map(",".join, rows))})
    assert list(scores(grade(kit, "form.csv")).values()) == expected


@pytest.mark.parametrize(
    ("due", "score"), [("03-05", "80"), ("03-20", "needs-review"), ("03-06", "needs-review")]
)
def test_no_penalty_is_charged_while_moodle_counts_from_another_due_date(kit, due, score):
    set_up(kit, 1, f"due = 2020-{due} 23:59:00", DAILY)
    from_moodle(["Submitted for grading - 1 day 10 hours late"])
    sent = '"Saturday, 7 March 2020, 10:41 AM"'
    put({"worksheet.csv": text("worksheet.csv").replace("Yes,-,", f"Yes,{sent},")})
    assert scores(grade(kit, "in", "--roster", "worksheet.csv")) == {"s001": score}


def test_only_the_attempt_that_counts_can_be_late(kit):
    set_up(kit, 1, 'late.penalty = "20%"')
    put({"in/s001.txt": answers("s001"), "late/s001_LATE.txt": answers("s001") + "# again\n"})
    assert scores(grade(kit, "in", "late")) == {"s001": "80"}
    assert scores(grade(kit, None, "--withdraw", "late")) == {"s001": "100"}


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ('due = "soon"', "due: write a date"),
        ("late.penalty = 20", "late.penalty: write a percentage"),
        ("extensions.s001 = 2020-03-05", "needs `due`"),
        ("due = 2020-03-05\nextensions.s001 = 2020-03-01", "before `due`"),
    ],
)
def test_a_faulty_policy_is_refused(kit, line, told):
    put({"a.toml": f'{line}\n[[problems]]\nkind = "recall"\n', "roster.csv": "student\ns001\n"})
    assert told in kit("issue", "a.toml", "--roster", "roster.csv", "--out", "issued").output

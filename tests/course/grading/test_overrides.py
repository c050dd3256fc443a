import pytest
from classroom import answers, grade, issue, override, put, refusal, scores, solved, text

from backprop_kit.grader.demo.students import program

TWO = '[[problems]]\nkind = "recall"\npoints = 4\n[[problems]]\nkind = "recall"\npoints = 6\n'


@pytest.fixture
def marks(kit):
    """s001 earns 10, s002 earns 4 and sends a photo of p2, and s003 sends nothing."""
    put({"two.toml": TWO})
    issue(kit, 3, "two.toml")
    put({"s001.txt": solved(kit, "s001"), "s002.txt": solved(kit, "s002", "p1")}, "in")
    put({"in/s002.jpg": b"\xff\xd8"})

    def after(*rows):
        override(*rows)
        return list(scores(grade(kit)).values())

    return after


@pytest.mark.parametrize(
    ("rows", "score"),
    [
        (["s001,,+2,"], "12"),
        (["s001,,'+2,"], "12"),
        (["s001,,Plus 2,"], "12"),
        (['s001,,"−1,5",'], "8.5"),
        (["s001,,-20.00%,"], "8"),
        (["s001,p2,minus 50%,"], "7"),
        (["s001,,12.5,"], "12.5"),
        (["s001,p1,5,"], "11"),
        (["s001,,+1,", "s001,,-50%,", "s001,,8,"], "5"),
        (["s001,p1,-4,", "s001,p1,-1,"], "6"),
    ],
)
def test_each_way_of_changing_a_mark(marks, rows, score):
    assert marks(*rows) == [score, "needs-review", "missing"]


@pytest.mark.parametrize(
    ("typed", "saved", "score"),
    [("+2", "2", "12"), ("+10%", "10.00%", "11"), ("-1.5", '"-1,5"', "8.5"), ("-20%", "-20%", "8")],
)
def test_a_change_means_the_same_once_a_spreadsheet_has_saved_it(kit, marks, typed, saved, score):
    grade(kit)
    started = text("results/overrides.csv")
    for cell in saved, typed, saved:
        put({"results/overrides.csv": f"{started}s001,,,,{cell}\ns002,p2,5,From the photo.\n"})
        assert list(scores(grade(kit)).values()) == [score, "9", "missing"]


def test_a_row_either_sets_or_adds(kit, marks):
    grade(kit)
    put({"results/overrides.csv": text("results/overrides.csv") + "s001,,8,Good, 2"})
    assert "use two rows" in refusal(kit)


def test_a_misspelt_heading_drops_no_mark(kit, marks):
    put({"results/overrides.csv": "student,problem,points,comment,add\ns001,,8,,"})
    assert "its first row must be" in refusal(kit, "in")


def test_a_row_for_everyone_leaves_the_missing_missing(marks):
    assert marks("*,,+1,") == ["11", "needs-review", "missing"]
    assert marks("s001,p2,1,", "*,p2,6,") == ["5", "10", "missing"]
    assert marks("*,p2,void,", "s001,p2,1,") == ["10", "10", "missing"]


def test_voiding_one_answer(kit):
    issue(kit, 2)
    lines = answers("s001").splitlines()
    put({"in/s001.txt": "\n".join(lines[:-1]), "in/s002.txt": answers("s002")})
    override(f"*,{lines[-1].split()[0]},void,", "*,w9_9_9,void,")
    said = kit("grade", "issued", "in", "--out", "results").output
    assert "line 3: there is no such mark" in said
    assert set(scores(grade(kit)).values()) == {"23"}


@pytest.mark.parametrize(("typed", "saved"), [("+2", "2"), ("-20%", "-0.2"), ("+10%", "10%")])
def test_a_change_that_a_spreadsheet_has_mangled_stops_the_run(kit, marks, typed, saved):
    marks(f"s001,,{typed},")
    override(f"s001,,{saved},")
    assert "spreadsheet" in refusal(kit, "in")


def test_a_plain_number_that_may_have_been_a_bonus_is_pointed_out(kit, marks):
    override("s001,,2,")
    assert "write 'plus 2'" in kit("grade", "issued", "in", "--out", "results").output
    assert marks("s001,,+2,")[0] == "12"
    assert marks("s001,,set 2,")[0] == "2"


def test_a_change_of_points_under_a_fixed_mark_is_pointed_out(kit, marks):
    marks("s002,p2,5,")
    put({"two.toml": TWO.replace("6", "12")})
    issue(kit, 3, "two.toml")
    said = kit("grade", "issued", "--out", "results").output
    assert "the maximum was 6, and now counts out of 12" in said


def test_a_function_is_overridden_in_the_points_that_feedback_shows(kit):
    put({"own.toml": '[[problems]]\ncode = "code-backprop"\npoints = 30\n'})
    put({"in/ann.py": program(1, "sum-not-mean")})
    assert scores(grade(kit, key="own.toml")) == {"ann": "25"}
    override("ann,gradients,4,")
    assert scores(grade(kit, key="own.toml")) == {"ann": "29"}
    assert "gradients to 4" in text("results/feedback/ann.html")


def test_code_that_the_grader_fell_short_on_is_marked_again_on_each_run(kit):
    source = "import absent_library\n" + program(1).replace("np.exp", "absent_library.exp")
    put({"in/ann.py": source, "in/bob.py": program(2)})
    assert scores(grade(kit, key="code-backprop")) == {"ann": "needs-review", "bob": "12"}
    assert "1 marked in this run" in kit("grade", "code-backprop", "--out", "results").output

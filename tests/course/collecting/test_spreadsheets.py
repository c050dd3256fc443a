import openpyxl
from classroom import NAMED, answers, grade, issue, put, scores, text, trace, workbook


def test_a_form_with_questions_for_headings_and_a_second_response(kit):
    issue(kit, NAMED)
    book = openpyxl.Workbook()
    book.active.append(
        ["Timestamp", "Student ID", "Name", *(f"What is {n}?" for n in trace("007"))]
    )
    for when, id, name, work in [
        ("1/12/2027 1:00:00 PM", 7, "Sim One", trace("007")),
        ("1/12/2027 11:00:00 AM", 7, "Sim One", trace("007", "sign-flipped")),
        ("1/13/2027 9:00:00 AM", 9, "Σιμ Δύο", trace("008")),
        ("1/13/2027 9:30:00 AM", 10, "Sim Twin", {}),
    ]:
        book.active.append([when, id, name, *map(float, work.values())])
    book.save("form.xlsx")
    review = dict.fromkeys(["008", "009", "9"], "needs-review")
    assert scores(grade(kit, "form.xlsx")) == {"007": "23", "010": "missing"} | review


def test_a_form_whose_student_column_has_a_heading_of_its_own(kit):
    issue(kit, "student\n1\n2\nann\nbob\n")
    rows = [[n, id, *trace(id).values()] for n, id in enumerate(["bob", "ann"], 1)]
    put({"form.xlsx": workbook([["#", "Who are you?", *trace("ann")], *rows])})
    assert scores(grade(kit, "form.xlsx")) == {
        "1": "missing",
        "2": "missing",
        "ann": "23",
        "bob": "23",
    }


def test_a_class_sheet_whose_name_holds_an_id(kit):
    issue(kit, "student\n101\n102\n")
    rows = [["student", *trace("101")], *([id, *trace(id).values()] for id in ("101", "102"))]
    put({"course 101.xlsx": workbook(rows)})
    assert scores(grade(kit, "course 101.xlsx")) == {"101": "23", "102": "23"}


def test_the_wrong_spreadsheet_is_refused_and_the_results_are_kept(kit):
    issue(kit, 1)
    put({"in/s001.txt": answers("s001"), "budget.csv": "item,cost\nchalk,3\n"})
    before = grade(kit) and text("results/grades.csv")
    run = kit("grade", "issued", "budget.csv", "--out", "results")
    assert (run.exit_code, text("results/grades.csv")) == (2, before)


def test_a_typed_sheet_with_decimal_commas(kit):
    issue(kit, 3)
    rows = [["student", *trace("s001")], *([id, *trace(id).values()] for id in ("s001", "s002"))]
    semicolons = "\n".join(";".join(row).replace(".", ",") for row in rows)
    put({"in/typed.csv": "Typed from paper\n\n" + semicolons})
    assert scores(grade(kit)) == {"s001": "23", "s002": "23", "s003": "missing"}
    put({"in/typed.csv": semicolons.replace("delta1_2", "dleta1_2")})
    assert "no column for delta1_2" in grade(kit)["s001"]["reason"]
    put({"in/typed.csv": semicolons.replace(";", ",")})
    assert scores(grade(kit)) == {"s001": "needs-review", "s002": "needs-review", "s003": "missing"}

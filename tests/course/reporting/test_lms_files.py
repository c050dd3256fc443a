import zipfile

from classroom import answers, grade, issue, put, scores, table, text, zipped

CANVAS = """Student,ID,SIS User ID,Section,Quiz (5),One step of backpropagation (6),Current Score
    Points Possible,,,,10.00,46.00,(read only)
"One, Sim",11,s001,A,7.00,,70
"Two, Sim",12,s002,A,8.00,,80
"Three, Sim",13,s003,A,9.00,5.00,90
"""
MOODLE = """\ufeffИдентификатор,Полное имя,Адрес электронной почты,Статус,Оценка,\
Максимальная оценка,Оценка может быть изменена,Изменено,Последнее изменение (оценка),Отзыв
Участник71,Сим Один,s001@example.org,Отправлено,,"100,00",Да,-,-,
Участник72,Сим Два,s002@example.org,Отправлено,,"100,00",Да,-,-,
Участник73,Сим Два,s003@example.org,Нет ответа,,"100,00",Да,-,-,
"""


def canvas_download():
    files = {
        "onesim_11_501_answers.txt": answers("s001", "sign-flipped"),
        "onesim_11_509_answers-1.txt": answers("s001"),
        "twosim_LATE_12_502_s001.txt": answers("s002", "updated-weights"),
    }
    put({"in.zip": zipped(files)})


def test_canvas_from_download_to_upload(kit):
    issue(kit, CANVAS)
    canvas_download()
    rows = grade(kit, "in.zip", "--roster", "roster.csv")
    assert scores(rows) == {"s001": "23", "s002": "16.1", "s003": "missing"}
    assert [row["late"] for row in rows.values()] == ["", "late", ""]
    assert text("results/canvas-gradebook.csv").splitlines() == [
        "Student,ID,SIS User ID,Section,One step of backpropagation (6)",
        "Points Possible,,,,46.00",
        '"One, Sim",11,s001,A,46',
        '"Two, Sim",12,s002,A,32.2',
    ]
    with zipfile.ZipFile("results/feedback.zip") as returned:
        # Canvas takes the first two numbers between underscores as the user and the attachment.
        numbers = [[p for p in name.split("_") if p.isdigit()][:2] for name in returned.namelist()]
        assert numbers == [["11", "509"], ["12", "502"]]
        assert returned.read(returned.namelist()[1]).decode() == text("results/feedback/s002.html")


def test_feedback_never_goes_to_the_classmate_who_uploaded_the_work(kit):
    issue(kit, CANVAS)
    files = {
        "onesim_11_501_mine.txt": answers("s001"),
        "onesim_11_502_friends.txt": answers("s002"),
        "newaccount_99_503_answers.txt": answers("s003"),
    }
    owners = "file,student\nonesim_11_502_friends.txt,s002\nnewaccount_99_503_answers.txt,s003"
    put({"in.zip": zipped(files), "results/owners.csv": owners})
    said = kit("grade", "issued", "in.zip", "--out", "results").output
    assert "The zip has no page for s002" in said
    with zipfile.ZipFile("results/feedback.zip") as returned:
        assert {name: returned.read(name).decode() for name in returned.namelist()} == {
            "onesim_11_501_feedback.html": text("results/feedback/s001.html"),
            "newaccount_99_503_feedback.html": text("results/feedback/s003.html"),
        }


def test_a_gradebook_kept_since_issuing_cannot_undo_other_marks(kit):
    issue(kit, CANVAS)
    canvas_download()
    grade(kit, "in.zip")
    header = text("results/canvas-gradebook.csv").splitlines()[0]
    assert header == "Student,ID,SIS User ID,Section,One step of backpropagation (6)"


def test_another_assignments_column_is_filled_only_when_named(kit):
    issue(kit, CANVAS.replace("One step of backpropagation", "Homework 3"))
    canvas_download()
    grade(kit, "in.zip", "--roster", "roster.csv")
    row = table("results/canvas-gradebook.csv")[1]
    assert "Homework 3 (6)" not in row and row["One step of backpropagation"] == "23"
    grade(kit, "in.zip", "--roster", "roster.csv", "--column", "homework 3")
    assert table("results/canvas-gradebook.csv")[1]["Homework 3 (6)"] == "46"
    grade(kit, "in.zip", "--roster", "roster.csv")
    assert table("results/canvas-gradebook.csv")[1]["Homework 3 (6)"] == "46"
    assert kit("grade", "issued", "in.zip", "--out", "results", "--column", "x").exit_code == 2


def test_moodle_with_a_worksheet_that_came_after_issuing(kit):
    issue(kit, "student,name\ns001,Сим Один\ns002,Сим Два\ns003,Сим Два\n")
    typed = "<p>" + answers("s002", "updated-weights").replace("\n", "<br>") + "</p>"
    files = {
        "Сим Один_71_assignsubmission_file_ответы.txt": answers("s001"),
        "Сим Два_72_assignsubmission_onlinetext/onlinetext.html": typed,
    }
    put({"in.zip": zipped(files), "worksheet.csv": MOODLE})
    by_name = scores(grade(kit, "in.zip"))
    assert [by_name[id] for id in ("s001", "s002", "s003")] == [
        "23",
        "needs-review",
        "needs-review",
    ]
    rows = grade(kit, "in.zip", "--roster", "worksheet.csv")
    assert scores(rows) == {"s001": "23", "s002": "16.1", "s003": "missing"}
    filled = table("results/moodle-worksheet.csv")
    assert [row["Оценка"] for row in filled] == ["100", "70", ""]
    assert [row["Последнее изменение (оценка)"] == "-" for row in filled] == [False, False, True]
    assert zipfile.ZipFile("results/feedback.zip").namelist() == [
        "Сим Один_71_assignsubmission_file_/feedback.html",
        "Сим Два_72_assignsubmission_file_/feedback.html",
    ]


def test_an_lms_number_is_not_taken_for_somebody_elses_id(kit):
    issue(kit, "student,name\n71,Alpha One\n72,Beta Two\n")
    put({"a/Beta Two_71_assignsubmission_file/a.txt": answers("72")})
    assert scores(grade(kit, "a")) == {"71": "missing", "72": "23"}
    put({"b/twobeta_71_500_a.txt": answers("72")})
    assert set(scores(grade(kit, "b", out="other")).values()) == {"needs-review"}

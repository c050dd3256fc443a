import csv
import io
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.roster import read_roster
from backprop_kit.grader.files.saving import file_name, save_csv, unguarded

PEOPLE = [("00042", "Ελένη Παππά"), ("00107", "Иванов, Пётр")]


def read(tmp_path, content, language="en"):
    path = tmp_path / "roster.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [(student.id, student.name) for student in read_roster(path, language).students]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_separator_case_title_rows_and_empty_rows(tmp_path, separator, encoding):
    rows = [["Networks, spring; section 2"], [], ["NAME", " Student "], PEOPLE[0][::-1], ["", ""]]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([*rows, PEOPLE[1][::-1]])
    assert read(tmp_path, text.getvalue().encode(encoding)) == PEOPLE


def test_a_workbook_with_a_sheet_for_each_section(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for row in [*PEOPLE, (20270001, "Simulated student")]:
        sheet = book.create_sheet()
        for cells in [["Class list"], [], ["Student", "Name"], row]:
            sheet.append(cells)
    book.save(tmp_path / "roster.xlsx")
    students = read_roster(tmp_path / "roster.xlsx").students
    assert [(s.id, s.name) for s in students] == [*PEOPLE, ("20270001", "Simulated student")]


@pytest.mark.parametrize("name", ["Àéîõü Ñandú", "Ææøå", "Þórð Éèêë"])
def test_accented_letters_in_a_row_are_a_name_like_any_other(tmp_path, name):
    assert read(tmp_path, f"student,name\n1,{name}\n") == [("1", name)]


def test_a_code_page_is_read_in_the_courses_language(tmp_path):
    data = "student;name\n1;Иванов Пётр\n".encode("cp1251")
    assert read(tmp_path, data, "ru") == [("1", "Иванов Пётр")]


@pytest.mark.parametrize("name", ["Núñez", "Zoë", "O’Brien", "café"])
def test_a_lone_accent_is_no_sign_of_another_code_page(tmp_path, name):
    assert read(tmp_path, f"student,name\n1,{name}\n".encode("cp1252")) == [("1", name)]


@pytest.mark.parametrize(
    "row",
    [
        "Total,",
        "TOTAL:,2",
        "Class average,",
        ",Total",
        "Σύνολο,2",
        "Итого: 2,",
        "2 students,",
        "Max,",
    ],
)
def test_a_row_of_sums_is_no_student(tmp_path, row):
    assert read(tmp_path, f"student,name\ns1,A\ns2,B\n{row}\n") == [("s1", "A"), ("s2", "B")]


def test_a_login_that_is_also_a_statistic_is_a_student(tmp_path):
    assert read(tmp_path, "student\nann\nmax\nTotal\n") == [("ann", ""), ("max", "")]
    assert read(tmp_path, "student,name\ns1,A\ns2,B\nmin,Sim Min\n")[2] == ("min", "Sim Min")


@pytest.mark.parametrize(
    ("export", "expected"),
    [
        (
            "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (5)\n,,,,,Manual Posting\n"
            '    Points Possible,,,,,10.00\n"One, Sim",11,007,sim1,A,\n"Two, Sim",12,,sim2,A,\n'
            '"Student, Test",99,,abcdef,A,\n',
            [("007", "One, Sim"), ("sim2", "Two, Sim")],
        ),
        ("Student,ID,Section\nSim One,11,A\n", [("11", "Sim One")]),
        ("Section,ID,Student\nA,11.0,Sim One\n", [("11", "Sim One")]),
        ("student,id,section\ns001,11,A\n", [("s001", "")]),
        ("LastName,FirstName,ID,Section\nOne,Sim,11,A\n", [("11", "Sim One")]),
        (
            "Αναγνωριστικό,Όνομα,Διεύθυνση,Κατάσταση,Βαθμός,Μέγιστος,Αλλαγή,Ώρα,Σχόλια\n"
            'Συμμετέχων 71,Άλφα Ένα,a@example.org,-,,"10,00",Ναι,-,\n',
            [("a@example.org", "Άλφα Ένα")],
        ),
        (
            "Identifier,Status,Grade,Maximum Grade,Grade can be changed,Last modified (grade)\n"
            "Participant 71,Submitted,,10.00,Yes,-\n",
            [("71", "")],
        ),
        (
            "First name,Last name,ID number,Email address\nSim,One,07,a@example.org\n",
            [("07", "Sim One")],
        ),
    ],
)
def test_exports_of_canvas_and_moodle(tmp_path, export, expected):
    assert read(tmp_path, export) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no column is headed"),
        ("s001\ns002\n", "no column is headed"),
        ("student\n", "no students"),
        ("student,name\ns1,A\nS1,B\n", "line 3: the id S1"),
        ("student,name\ns1,A\n,B\n", "line 3: this row has no student id"),
        ("student,name\ns1,One, Sim\n", "line 2: more cells"),
        ("student\n2.02701E+11\n", "rounded the id"),
        ("student\n100000001\n1E+08\n", "line 3: a spreadsheet rounded the id"),
        ("student\ns1\n#N/A\n", "does not look like"),
        ("student,name\ns1,A\ns2,B\nPrinted on 2 January,\n", "line 4: .* does not look like"),
        ('student,name\ns1,"Sim One\ns2,Sim Two\ns3,Sim Three\n', "quote"),
    ],
)
def test_a_doubtful_roster_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(KitError, match=cause):
        read(tmp_path, content)


@given(st.text(min_size=1), st.text(min_size=1))
def test_file_names_are_harmless_and_distinct(one, other):
    name = file_name(one)
    assert Path("out", name).parent == Path("out")
    assert not set(name) & set('\\/:*?"<>|\0\n')
    assert name[0] not in ".-"
    assert len(name.encode()) < 200
    assert (name == file_name(other)) == (one == other)


def test_cells_cannot_run_as_formulas(tmp_path):
    cells = ["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", "-0.5", "-", "plain"]
    save_csv(tmp_path / "t.csv", [cells])
    [written] = csv.reader((tmp_path / "t.csv").read_text().splitlines())
    assert written == [*(f"'{cell}" for cell in cells[:5]), *cells[5:]]
    assert list(map(unguarded, written)) == cells


@pytest.mark.parametrize(
    ("language", "code_page", "title"),
    [("ru", "cp1251", "Домашнее задание"), ("EL", "cp1253", "Άσκηση"), ("en", "cp1252", "Café")],
)
def test_an_assignment_file_is_read_in_the_code_page_of_its_language(
    tmp_path, language, code_page, title
):
    text = f'title = "{title}"\nlanguage = "{language}"\n[[problems]]\nkind = "recall"\n'
    (tmp_path / "week.toml").write_bytes(text.encode(code_page))
    assert load_assignment(tmp_path / "week.toml").title == title

"""Issued papers, held against what is really drawn in their PDFs."""

import csv
from itertools import combinations
from pathlib import Path

import pypdfium2
import pytest
import zxingcpp
from pypdfium2 import raw

from backprop_kit.grader.exercises.catalogue import KINDS, draw, load_exercise
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.scans.finding.finder import pages_in
from backprop_kit.grader.scans.finding.simulated import printed
from backprop_kit.grader.scans.printing import Printings
from backprop_kit.grader.scans.setting import set_paper
from backprop_kit.grader.text.blocks import Formulas, Markdown

OWN = """
title = "Midterm"
[[problems]]
kind = "recall"
points = 5
[[problems]]
kind = "concept"
[[problems.options.questions]]
text = "Which are smooth?"
options = [{text = "tanh", right = true}, {text = "step"}, {text = "$e^u$", right = true}]
[[problems]]
kind = "open"
text = "Why?"
lines = 25
"""
SECRET = "SECRETWORD"


def issue(kit, assignment, students, *options):
    Path("own.toml").write_text(assignment, "utf-8")
    Path("class.csv").write_text("\n".join(["student", *students]))
    words = ["--roster=class.csv", "--out=out", f"--secret={SECRET}", "--workers=1", *options]
    result = kit("issue", "own.toml", *words)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


def rows_of(student):
    with open("out/key/boxes.csv", encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["student"] == student]


def outlines(pdf):
    """The page, left, top, width and height of each black rectangle, from the PDF's own paths."""
    with pypdfium2.PdfDocument(pdf) as document:
        for number, page in enumerate(document, 1):
            for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
                stroke = raw.c_float()
                raw.FPDFPageObj_GetStrokeWidth(path, stroke)
                if round(stroke.value, 2) == 0.9:
                    left, bottom, right, top = path.get_bounds()  # with a stroke's width around
                    place = left + 0.9, page.get_height() - top + 0.9
                    yield number, *place, right - left - 1.8, top - bottom - 1.8


def texts(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


def test_the_table_has_a_true_row_for_each_box_and_option(kit):
    issue(kit, OWN, ["007"], "--format=pdf")
    rows = rows_of("007")
    assert [*rows[0]] == ["student", "name", "option", "page", "x", "y", "width", "height"]
    questions = load_exercise("out/key/007.toml").questions
    assert {question.form for question in questions} == {"number", "several", "open"}
    wanted = [(q.name, key) for q in questions for key in dict(q.choices) or [""]]
    assert [(row["name"], row["option"]) for row in rows] == wanted
    for row, drawn in zip(rows, outlines("out/handouts/007.pdf"), strict=True):
        assert [float(cell) for cell in [*row.values()][3:]] == pytest.approx(drawn, abs=0.1)


@pytest.mark.parametrize(
    ("level", "language", "size"), [("normal", "el", "letter"), ("hard", "ru", "a4")]
)
def test_every_kinds_boxes_are_roomy_apart_and_clear_of_the_codes(level, language, size):
    parts = [draw(kind, 2, {"level": level, "language": language}) for kind in KINDS]
    printing, pdf = set_paper(Paper.of(parts), "s", "", [], size, "")
    assert len(texts(pdf)) == printing.pages
    for box, drawn in zip(printing.boxes, outlines(pdf), strict=True):
        assert (box.page, box.x, box.y, box.width, box.height) == pytest.approx(drawn, abs=0.1)
        assert box.option or (box.width > 60 and box.height > 28)
        assert box.x > 45 and box.x + box.width < printing.width - 45
        assert box.y > 72 and box.y + box.height < printing.height - 72
    for a, b in combinations(printing.boxes, 2):
        across = max(b.x - a.x - a.width, a.x - b.x - b.width)
        down = max(b.y - a.y - a.height, a.y - b.y - b.height)
        assert a.page != b.page or max(across, down) > 4.5


def test_a_question_longer_than_a_page_goes_on_to_the_next():
    options = [{"text": f"{n} " + "word " * 300, "right": n == 1} for n in range(6)]
    concept = draw("concept", 1, {"questions": [{"text": "Which?", "options": options}]})
    printing, _ = set_paper(concept, "s", "", [], "letter", "")
    assert len(printing.boxes) == 6 and len({box.page for box in printing.boxes}) > 1


def test_more_decimals_get_wider_boxes():
    widths = [
        min(box.width for box in set_paper(variant, "s", "", [], "a4", "")[0].boxes)
        for kind in ("recall", "adaline")
        for variant in (draw(kind, 1, {"digits": digits}) for digits in (4, 8))
    ]
    assert widths[1] > widths[0] + 25 and widths[3] > 90


def test_an_exam_is_headed_by_its_title_and_says_how_to_write_on_it():
    exam = Paper.of([draw("derive", 1), draw("recall", 1)], "Midterm")
    pages = texts(set_paper(exam, "s", "", [], "a4", "")[1])
    assert all("cross it out" in page for page in pages)
    whole = " ".join(pages)
    assert "Exercise sheet" not in whole and "Type" not in whole and whole.count("Score") == 2
    assert texts(set_paper(draw("recall", 1), "s", "", [], "a4", "")[1])[0].count("Score") == 1


@pytest.mark.parametrize("lines", range(12, 46, 8))
def test_a_problems_opening_is_on_the_page_of_its_figures(lines):
    paper = Paper.of([draw("backprop", 1), draw("gradient-descent", 1), draw("perceptron", 1)])
    pages = texts(set_paper(paper, "s", "", [Markdown("Quiet.\n\n" * lines)], "a4", "")[1])
    for n, figures in enumerate([["Inputs", "Layer 2"], ["M1"], ["Inputs", "Layer 1"]], 1):
        (page,) = [page for page in pages if f"Problem {n}." in page]
        assert all(figure in page.partition(f"Problem {n}.")[2] for figure in figures)


@pytest.mark.parametrize(
    ("kind", "convention"),
    [
        ("perceptron", {}),
        ("perceptron", {"rule": "mistake"}),
        ("adaline", {"loss": "sse"}),
        ("recall", {}),
        ("backprop", {}),
    ],
)
def test_without_formulas_no_rule_is_printed_but_its_form_is_told(kind, convention):
    def sheet(**options):
        exercise = draw(kind, 1, {"formulas": False} | options)
        assert not any(isinstance(block, Formulas) for block in exercise.sheet())
        return [exercise.locale.text(t) for b in exercise.sheet() for t in getattr(b, "items", [])]

    usual = {"activation": "sign"} if kind == "perceptron" else {}
    assert (sheet(convention=convention, **usual) != sheet(**usual)) == bool(convention)


def test_gradient_descent_without_formulas_keeps_its_curve_and_not_its_rule():
    def lines(formulas):
        sheet = draw("gradient-descent", 1, {"formulas": formulas}).sheet()
        return [line for block in sheet if isinstance(block, Formulas) for line in block.lines]

    assert lines(False) == lines(True)[:-1] != []


def test_codes_differ_by_student_page_and_corner_and_hold_no_name_or_secret(kit):
    issue(kit, OWN, ["ALICE", "BORIS"], "--format=pdf")
    pages = [page for page in printed(Path("out/papers.pdf"), 100) if page.min() < 255]
    codes = {code.text for page in pages for code in zxingcpp.read_barcodes(page)}
    assert len(codes) == 4 * len(pages)
    assert not any(word in code for code in codes for word in ("ALICE", "BORIS", "SECRET"))


def test_letter_is_remembered_for_a_late_joiner(kit):
    issue(kit, OWN, ["a"], "--format=pdf", "--paper=Letter")
    before = rows_of("a")
    assert f"print only {Path('out/handouts/b.pdf')}." in issue(kit, OWN, ["a", "b"])
    for path in ("papers.pdf", "handouts/b.pdf", "key/marking.pdf"):
        with pypdfium2.PdfDocument(f"out/{path}") as document:
            assert {page.get_size() for page in document} == {(612, 792)}
    assert rows_of("a") == before and rows_of("b")
    assert len(list(Path("out/key/printed").glob("*.json"))) == 2


def test_a_paper_that_is_changed_back_is_to_be_printed_again(kit):
    due = f"due = 2027-03-05{OWN}"
    issue(kit, due, ["a", "b"], "--format=pdf")
    issue(kit, f"{due}[extensions]\nb = 2027-03-09", ["a", "b"])
    assert f"print only {Path('out/handouts/b.pdf')}." in issue(kit, due, ["a", "b"])


def test_another_assignment_with_the_same_secret_is_another_issue(kit):
    issue(kit, OWN, ["a"], "--format=pdf")
    kit(
        "issue",
        "hand-backprop",
        "--roster=class.csv",
        "--out=2",
        f"--secret={SECRET}",
        "--paper=a4",
    )
    (lost,) = pages_in(next(printed(Path("2/papers.pdf"), 100)), Printings(Path("out/key")))
    assert lost.loss == "other-issue"


def test_a_paper_from_before_a_change_is_read_at_its_own_places(kit):
    def first_box():
        row = rows_of("a")[0]
        page = list(printed(Path("out/handouts/a.pdf"), 150))[int(row["page"]) - 1]
        return page, float(row["y"])

    issue(kit, OWN, ["a"], "--format=pdf")
    before = first_box()
    issue(kit, 'instructions = "No phones."' + OWN.replace("points = 5", "points = 7"), ["a"])
    after = first_box()
    assert before[1] != after[1]
    for picture, y in (before, after):
        (page,) = pages_in(picture, Printings(Path("out/key")))
        assert (page.printing.student, page.boxes[0].y, page.unseen) == ("a", y, frozenset())

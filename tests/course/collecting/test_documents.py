"""Answers in files that other programs wrote, through `check` and `grade` alike."""

import io
import json
import tracemalloc
import zipfile
from pathlib import Path

import docx
import pytest
import xlwt
from classroom import grade, issue, put, scores, trace, workbook, zipped
from docx.oxml import parse_xml

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.documents import read_docx
from backprop_kit.grader.files.tables import sheets

MATHS = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def word(lines=(), rows=(), picture=False):
    document = docx.Document()
    for line in lines:
        document.add_paragraph(line)
    table = document.add_table(0, 3)
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    if picture:
        document.add_picture(str(Path(__file__).parents[3] / "docs/images/desk.png"))
    return saved(document)


def rtf(body):
    escaped = body.replace("delta", r"\u948?")
    return r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}\pard " + escaped + "}"


def xls(cells):
    sheet = (book := xlwt.Workbook()).add_sheet("Answers")
    for (row, column), value in cells.items():
        sheet.write(row, column, value)
    return saved(book)


def ods(rows):
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{n}="{urn}:{n}:1.0"' for n in ("office", "table", "text"))
    content = f"""<office:document-content {spaces}><office:body><office:spreadsheet>
        <table:table table:name="A">{rows}</table:table>
        </office:spreadsheet></office:body></office:document-content>"""
    kind, manifest = "application/vnd.oasis.opendocument.spreadsheet", "<manifest/>"
    return zipped({"mimetype": kind, "content.xml": content, "META-INF/manifest.xml": manifest})


def ods_row(*texts, skipped=0, times=1):
    gap = f'<table:table-cell table:number-columns-repeated="{skipped}"/>' if skipped else ""
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    cells = gap + "".join(map(cell.format, texts))
    return f'<table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row>'


def lines(pairs, layout="{} = {}"):
    return [layout.format(*pair) for pair in pairs]


def with_layers(pairs):
    return [("Name", "Layer", "Value"), *((name, "1", value) for name, value in pairs)]


FILES = {
    "lines.docx": lambda pairs: word(["Homework 3", *lines(pairs)], picture=True),
    "table.docx": lambda pairs: word(rows=with_layers(pairs)),
    "lines.rtf": lambda pairs: rtf("".join(lines(pairs, r"{} = {{\b {}}}\par "))),
    "table.rtf": lambda pairs: rtf("".join(lines(pairs, r"\trowd {}\cell {}\cell\row "))),
    "layers.xlsx": lambda pairs: workbook(with_layers((n, float(v)) for n, v in pairs)),
    "pairs.xls": lambda pairs: xls(
        {(row, n): cell for row, pair in enumerate(pairs) for n, cell in enumerate(pair)}
    ),
    "pairs.ods": lambda pairs: ods(
        "".join(ods_row(*pair) for pair in pairs) + ods_row(skipped=16384, times=10**6)
    ),
    "layers.csv": lambda pairs: "\n".join(map(",".join, with_layers(pairs))),
    "notes.csv": lambda pairs: "\n".join(lines(pairs, '{},{},"by hand, twice"')),
    "commas.csv": lambda pairs: "\n".join(lines(pairs, "{},{}")).replace(".", ","),
    "lines.csv": lambda pairs: "\n".join(lines(pairs)).replace(".", ","),
    "working.md": lambda pairs: "\n".join(lines(pairs, "**{}** = w·x + b\n  = ${}$ (rounded)")),
    "a_text.html": lambda pairs: (
        "<table>" + "".join(lines(pairs, "<tr>\n<td><p>{}</p></td>\n<td><p>{}</p></td>\n</tr>\n"))
    ),
}


@pytest.mark.parametrize("mistake", [None, "updated-weights"])
def test_every_format_gets_the_marks_of_a_plain_file(kit, mistake):
    students = [name.replace(".", "-") for name in FILES]
    issue(kit, "\n".join(["student", *students]))
    plain = {}
    for student, (name, write) in zip(students, FILES.items(), strict=True):
        pairs, key = list(trace(student, mistake).items()), f"issued/key/{student}.toml"
        put({f"in/{student}/{name}": write(pairs), f"plain/{student}.txt": "\n".join(lines(pairs))})
        for path in (f"plain/{student}.txt", f"in/{student}/{name}"):
            marks = json.loads(kit("check", key, path, "--json").stdout)["marks"]
            verdicts = [mark["verdict"] for mark in marks]
            assert plain.setdefault(student, verdicts) == verdicts, name
    marked = scores(grade(kit))
    assert marked == scores(grade(kit, "plain", out="other"))
    assert (set(marked.values()) == {"23"}) == (mistake is None)


def test_a_picture_in_a_document_may_hold_the_blank_answers(kit):
    issue(kit, 4)
    half = {id: lines(list(trace(id).items())[:7]) for id in ("s001", "s002", "s003")}
    files = {
        "s001.docx": word(half["s001"], picture=True),
        "s002.rtf": rtf(r"\par ".join(half["s002"]) + r"{\pict\pngblip " + "ab" * 3 * 10**6 + "}"),
        "s003.docx": word(half["s003"]),
        "s004.docx": word(picture=True),
    }
    put(files, "in")
    rows = grade(kit)
    assert [row["status"] == "graded" for row in rows.values()] == [False, False, True, False]
    assert "may be in s002.rtf" in rows["s002"]["reason"]


def test_equations_indices_and_crossings_out_in_word():
    document = docx.Document()
    paragraph = document.add_paragraph("δ")
    for index in ("1,", "2"):
        paragraph.add_run(index).font.subscript = True
    paragraph.add_run(" = ")
    paragraph.add_run("9").font.strike = True
    paragraph.add_run("2×10")
    paragraph.add_run("-3").font.superscript = True
    e, one, rest = (f"<m:r><m:t>{text}</m:t></m:r>" for text in ("e", "1", "=0.5"))
    equation = f"<m:sSub><m:e>{e}</m:e><m:sub>{one}</m:sub></m:sSub>{rest}"
    document.add_paragraph()._p.append(parse_xml(f"<m:oMath {MATHS}>{equation}</m:oMath>"))
    assert read_docx(saved(document), "a").text == "δ_{1,2} = 2×10^{-3}\ne_{1}=0.5\n"


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (" " * 6_000_000, "more than 5 MB"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
        ("<a>" * 50_000 + "</a>" * 50_000, "can't be read"),
        ("<a>", "can't be read"),
    ],
    ids=["long", "entities", "deep", "cut"],
)
def test_a_word_file_past_the_limits_is_refused(xml, cause):
    with pytest.raises(KitError, match=cause):
        read_docx(zipped({"word/document.xml": xml}, zipfile.ZIP_DEFLATED), "a")


@pytest.mark.parametrize(
    "book",
    [
        lambda: ods(ods_row("a") + ods_row(skipped=1, times=9000) + ods_row("b", skipped=1000)),
        lambda: ods(ods_row("a", skipped=99, times=100_000)),
        lambda: ods(ods_row('<text:s text:c="99000000"/>')),
        lambda: xls({(0, 0): "a", (65535, 255): "b"}),
    ],
)
def test_one_far_cell_is_refused_in_little_memory(book):
    data = book()
    tracemalloc.start()
    with pytest.raises(KitError, match="5,000,000 cells"):
        sheets("book", data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30_000_000

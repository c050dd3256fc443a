"""PDFs, read back as text."""

import re
import tomllib
import unicodedata
from pathlib import Path
from string import punctuation

import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.ndimage import binary_dilation
from simulated_student import HABITS, Student

from backprop_kit.grader.exercises.catalogue import KINDS, draw, load_exercise
from backprop_kit.grader.render import binding, typst_compiler
from backprop_kit.grader.render.pdf import sheet_pdf, solution_pdf
from backprop_kit.grader.render.pdf_key import key_source
from backprop_kit.grader.render.picture import drawn
from backprop_kit.grader.render.picture.typst import picture_typst
from backprop_kit.grader.render.typst_compiler import NEXT, typeset
from backprop_kit.grader.render.typst_script import quoted
from backprop_kit.grader.text.blocks import Markdown, Network, Plot

NAMES = {"007": "Ελένη Παπαδοπούλου", "s2": "Фёдор Жуков", "../x": '#panic("$x$") <b>'}
MARGIN = 40  # points; the text block ends at 57


def pages(pdf):
    """The text of each page, with mathematical letters as plain ones."""
    with pypdfium2.PdfDocument(pdf) as document:
        texts = [page.get_textpage().get_text_range() for page in document]
    return [unicodedata.normalize("NFKC", text).replace("−", "-") for text in texts]


def squeezed(*texts):
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", "".join(texts)).replace("−", "-"))


def within_margins(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return all(
            left > MARGIN and right < page.get_width() - MARGIN and bottom > 20
            for page in document
            for left, bottom, right, _ in (item.get_bounds() for item in page.get_objects((), 1))
        )


def issue(kit, assignment, names):
    rows = [f'{id},"{name.replace(chr(34), chr(34) * 2)}"' for id, name in names.items()]
    Path("class.csv").write_text("\n".join(["student,name", *rows]), "utf-8")
    words = ["--roster=class.csv", "--out=out", "--format=pdf", "--secret=s", "--workers=1"]
    return kit("issue", assignment, *words)


@pytest.mark.parametrize(
    ("level", "language", "notation"),
    [("easy", "en", "slides"), ("normal", "el", "nielsen"), ("hard", "ru", "note")],
)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_prints(kind, level, language, notation):
    exercise = draw(kind, 1, {"level": level, "language": language, "notation": notation})
    sheet, solution = sheet_pdf(exercise, "007", NAMES["007"]), solution_pdf(exercise)
    key = typeset(key_source(exercise, {"": exercise}, "s2", NAMES["s2"])[0])
    assert all(map(within_margins, (sheet, solution, key)))
    assert all(NAMES["007"] in page and exercise.code in page for page in pages(sheet))
    assert all(NAMES["s2"] in page and exercise.code in page for page in pages(key))
    asked, worked, keyed = (squeezed(*pages(pdf)) for pdf in (sheet, solution, key))
    for question in exercise.questions:
        assert question.name in asked and question.name in keyed
        if question.form == "number":
            answer = exercise.solve()[question.name].replace(".", "." if language == "en" else ",")
            assert answer in worked and answer in keyed


def test_a_paper_holds_no_answer():
    exercise = draw("backprop", 5)
    text = squeezed(*pages(sheet_pdf(exercise)))
    assert not any(answer.lstrip("-") in text for answer in exercise.solve().values())


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("recall", {"shape": "36-20-8", "activations": ["tanh", "softmax"], "digits": 8}),
        ("backprop", {"shape": "2-2-2-2-2-1", "digits": 9}),
        ("perceptron", {"inputs": 6, "rows": 40}),
    ],
)
def test_large_problems_stay_on_the_page(kind, options):
    exercise = draw(kind, 1, options)
    sheet = sheet_pdf(exercise)
    assert within_margins(sheet) and within_margins(solution_pdf(exercise))
    assert set(exercise.solve()) <= set(re.findall(r"\w+", "\n".join(pages(sheet))))


SYNTAX = ['"', "\\", "#", "$", "]", "[", "*a*", "_b_", "// c", "/*", "@d", "<e>", "= f", "`", "--"]
SYNTAX += ['#read("style.typ")', "{{ 7*7 }}", "\\u{41}", "'", "~", ")", ";", "Ω", "ё", "&"]


@settings(max_examples=25)
@given(st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=5).map("".join))
def test_whatever_is_typed_stays_text(text):
    escaped = "".join(f"&#{ord(c)};" if c in punctuation else c for c in text)  # as Markdown
    options = [{"text": f"A{escaped}", "right": True}, {"text": "B", "why": f"C{escaped}"}]
    concept = draw("concept", 1, {"questions": [{"text": f"Q{escaped}", "options": options}]})
    concept = replace(concept, title=f"T{text}")
    printed = squeezed(*pages(sheet_pdf(concept, f"I{text}", f"N{text}")))
    assert all(squeezed(start + text) in printed for start in "AQTIN")
    key = typeset(key_source(concept, {"": concept}, "", "")[0])
    assert squeezed(f"C{text}") in squeezed(*pages(key))
    letters = dict.fromkeys(["rate", "u", "i", "f"], text[:8])
    assert within_margins(solution_pdf(draw("backprop", 1, {"notation": letters})))


def test_issue_gives_each_student_a_paper_that_starts_on_a_fresh_sheet(kit):
    Path("short.toml").write_text('[[problems]]\nkind = "concept"\n')
    assert issue(kit, "short.toml", NAMES).exit_code == 0
    papers = [pages(path) for path in sorted(Path("out/handouts").glob("*.pdf"))]
    assert len(papers) == 3 and all(len(paper) % 2 for paper in papers)
    printed = pages("out/papers.pdf")
    sheets = list(zip(printed[::2], printed[1::2], strict=True))
    owners = [[name for name in NAMES.values() if name in front + back] for front, back in sheets]
    assert owners == [[name] for name in NAMES.values() for _ in range(len(sheets) // 3)]
    assert load_exercise("out/key/s2.toml").code in pages("out/handouts/s2.pdf")[0]


def test_the_key_passes_honest_rounding_and_explains_a_wrong_value(kit):
    issue(kit, "hand-backprop", NAMES)
    file = tomllib.loads(Path("out/key/s2.toml").read_text("utf-8"))
    usual = {"bias": "added", "delta": "descent", "loss": "half-sse", "order": "simultaneous"}
    file["convention"] = usual | {"train_bias": True}
    key = pages("out/key/marking.pdf")
    text = " ".join(page for page in key if NAMES["s2"] in page)
    rows = {
        name: re.search(rf"(?s)\b{name}\s.*?(-?\d\.\d{{4}})\s*±(\S+)\s+(\S+)\s(\S+)", text).groups()
        for name in file["ask"]
    }
    for habit in HABITS:
        for name, value in Student(file, habit).trace().items():
            assert abs(float(value) - float(rows[name][0])) <= float(rows[name][1]) + 1e-9
    slipped = Student(file, "carries-full-precision", "updated-weights").trace()["delta1_1"]
    assert rows["delta1_1"][2:] == (slipped, "updated-weights;")
    assert "updated-weightsYousentthedeltaback" in squeezed(*key[:2])


def test_a_late_joiner_changes_no_other_paper(kit, monkeypatch):
    monkeypatch.setattr(binding, "VOLUME", 2)
    issue(kit, "exam", dict(list(NAMES.items())[:2]))
    before = Path("out/handouts/007.pdf").read_bytes()
    assert "papers-2.pdf" in issue(kit, "exam", NAMES).output
    assert Path("out/handouts/007.pdf").read_bytes() == before
    assert NAMES["../x"] in pages("out/papers-2.pdf")[0]


def test_only_what_is_new_changed_or_gone_is_set_again(kit, monkeypatch):
    def students_set(names):
        """Whose name stands in each document that Typst is asked for."""
        sources.clear()
        assert issue(kit, "hand-perceptron", names).exit_code == 0
        return sorted(name for source in sources for name in names.values() if name in source)

    sources, compiler = [], typst_compiler._compiler
    monkeypatch.setattr(
        typst_compiler, "_compiler", lambda *given: sources.append(given[0]) or compiler(*given)
    )
    assert set(students_set({"a": "Ann", "b": "Bob"})) == {"Ann", "Bob"}
    whole = pages("out/key/marking.pdf")
    assert students_set({"a": "Ann", "b": "Bob"}) == []
    assert pages("out/key/marking.pdf") == whole
    assert set(students_set({"a": "Anya", "b": "Bob", "c": "Cem"})) == {"Anya", "Cem"}
    Path("out/handouts/a.pdf").unlink()
    Path("out/key/marking/b.pdf").write_bytes(Path("out/key/marking/c.pdf").read_bytes())
    assert students_set({"a": "Anya", "b": "Bob", "c": "Cem"}) == ["Bob"]
    assert "Anya" in pages("out/handouts/a.pdf")[0] and "Bob" in pages("out/key/marking/b.pdf")[0]


def test_a_pictures_labels_lie_where_its_svg_has_them():
    """Typst's own drawing of the whole SVG is the oracle."""

    def ink(piece):
        with pypdfium2.PdfDocument(typeset(f"body => body{NEXT}{piece}")) as document:
            return document[0].render(3, grayscale=True).to_numpy() < 128

    for kind in ("backprop", "gradient-descent"):
        exercise = draw(kind, 1, {"level": "hard"})
        block = next(b for b in exercise.sheet() if isinstance(b, Network | Plot))
        picture = drawn(block, exercise.locale)
        size = f"{picture.width * 0.52}pt, {picture.height * 0.52}pt"
        whole = ink(f'picture({quoted(picture.svg)}, {size}, "", (), "")')
        split = ink(f'picture({picture_typst(picture)}, "")')
        for one, other in (whole, split), (split, whole):
            assert (one & ~binary_dilation(other, iterations=2)).sum() < 0.01 * one.sum()


def test_code_has_no_paper(kit):
    assert issue(kit, "code-backprop", NAMES).exit_code == 2
    assert not Path("out").exists()


def test_generate_writes_a_practice_set_with_the_solutions_at_the_back(kit):
    words = ["generate", "recall", "--seed=4", "--count=2", "--format=pdf", "--out=set"]
    assert kit(*words).exit_code == kit(*words).exit_code == 0
    ends = (".toml", "-sheet.pdf", "-solution.pdf")
    each = {f"recall-{seed}{end}" for seed in (4, 5) for end in ends}
    assert {path.name for path in Path("set").iterdir()} == each | {"recall-4-set-of-2.pdf"}
    parts = [f"set/recall-{seed}{end}" for end in ends[1:] for seed in (4, 5)]
    bound = [page for page in pages("set/recall-4-set-of-2.pdf") if page]
    assert bound == [page for part in parts for page in pages(part)]
    assert kit(*words, "--level=easy").exit_code == 2


@settings(max_examples=40)
@given(st.text(max_size=4))
def test_any_letters_and_any_name_can_be_set(text):
    letters = dict.fromkeys(["rate", "J", "i", "f", "bias"], text)
    exercise = draw("backprop", 1, {"notation": letters, "biases": True})
    assert "007" in pages(sheet_pdf(exercise, "007", text))[0]


def test_instructions_keep_their_form_on_paper_and_markup_stays_text():
    instructions = (
        '1. Work **alone**.\n2. #panic("x") $y$ <b>\n\n| a | b |\n|-|-|\n| [c](https://d) | `e` |'
    )
    first, *_ = pages(sheet_pdf(draw("recall", 1), preamble=[Markdown(instructions)]))
    assert '1.Workalone.2.#panic("x")y<b>abc(https://d)e' in squeezed(first)
    assert "Netinputs:" in squeezed(first)

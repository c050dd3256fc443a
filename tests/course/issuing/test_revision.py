import re
from pathlib import Path

import pypdfium2
import pytest
from classroom import issue, put
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.issuing.revision import open_revision
from backprop_kit.grader.exercises import catalogue
from backprop_kit.grader.exercises.catalogue import load_exercise
from backprop_kit.grader.exercises.paper import parts_of

SLIDES = (Path(__file__).parents[3] / "docs/examples/slides.toml").read_text("utf-8")
DICE = 'kind = "custom"\n[givens]\nx = [2, 3, 4, 5, 6, 7]\n[steps]\ny = "x * x + 10"\n'
PRIVATE = """
title = "Final"
instructions = "No **notes**."
due = 2031-05-06T09:00:00Z

[[problems]]
exercise = "slides.toml"
points = 7

[[problems]]
kind = "concept"
[[problems.options.questions]]
text = "The secret question?"
options = [{ text = "The secret answer", right = true }, { text = "No" }]

[[problems]]
kind = "open"
text = "The secret essay."
answer = "The secret model."

[[problems]]
exercise = "constant.toml"

[[problems]]
kind = "recall"

[[problems]]
code = "code-backprop"
"""


def givens(folder):
    """Those of each problem in a folder's variants, whatever its title and its points."""
    problems = (p for f in Path(folder).glob("*.toml") for p in parts_of(load_exercise(f)).values())
    return {replace(problem, title="", points=None).code for problem in problems}


def dice(folder):
    return {load_exercise(file).givens["x"] for file in Path(folder).glob("*.toml")}


def test_a_mock_paper_has_the_exams_problems_and_a_solution_that_is_right(kit):
    run = kit("generate", "exam", "--seed", 5, "--language", "el")
    file, sheet, solution = map(Path, run.output.split())
    paper, exam = load_exercise(file), load_assignment("exam")
    assert [(p.kind, p.points) for p in paper.parts.values()] == [
        (p.kind, p.points) for p in exam.hand
    ]
    assert not paper.parts["p7_"].formulas
    assert "(δοκιμαστικά θέματα)" in sheet.read_text("utf-8")
    assert paper.solve()["p7_delta2_1"].lstrip("-").replace(".", ",") in solution.read_text("utf-8")
    put({"answers.txt": kit("solve", file).output})
    assert "100" in kit("check", file, "answers.txt").output
    assert kit("generate", "exam", "--seed", 5, "--language", "el").output == run.output


@settings(max_examples=25)
@given(st.text(max_size=70) | st.from_regex("[0-9a-f]{64}", fullmatch=True), st.text(min_size=1))
def test_no_seed_of_a_revision_is_one_that_an_issue_can_have(seed, secret):
    seeds, draw = [], catalogue.draw
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            catalogue, "draw", lambda k, s, o: seeds.append(s) or draw("recall", len(seeds))
        )
        revision = open_revision("hand-backprop")
        revision.paper(seed)
        revision.assignment.variant(secret, seed)
    *revised, issued = (bool(re.fullmatch("[0-9a-f]{64}", seed)) for seed in seeds)
    assert issued and revised and not any(revised)


@pytest.mark.parametrize("source", ["issued", "issued/key", "issued/key/s001.toml"])
def test_with_few_variants_an_issued_folder_gives_only_those_that_are_left(kit, source):
    put({"dice.toml": DICE})
    issue(kit, 4, "dice.toml")
    assert kit("generate", source, "--seed=0", "--count=15", "--out=mock").exit_code == 0
    assert dice("mock") == {2, 3, 4, 5, 6, 7} - dice("issued/key")
    issue(kit, 12, "dice.toml")
    run = kit("generate", source, "--out=none")
    assert run.exit_code == 2 and "have all been issued" in run.output
    assert not Path("none").exists()


def test_an_issued_papers_small_problems_are_passed_over(kit):
    put({"a.toml": '[[problems]]\nkind = "threshold-design"\nlevel = "easy"\n' * 2})
    issue(kit, 10, "a.toml")
    kit("generate", "issued", "--seed=0", "--count=25", "--out=mock")
    kit("generate", "a.toml", "--seed=0", "--count=25", "--out=by-chance")
    assert givens("issued/key") & givens("by-chance")
    assert givens("mock") and not givens("issued/key") & givens("mock")


@pytest.mark.parametrize("source", ["final.toml", "issued"])
def test_what_is_the_same_for_everybody_is_drawn_afresh_or_left_out(kit, source):
    constant = DICE.replace("[2, 3, 4, 5, 6, 7]", "[77]")
    put({"final.toml": PRIVATE, "slides.toml": SLIDES, "constant.toml": constant})
    issue(kit, 1, "final.toml")
    run = kit("generate", source, "--seed=1", "--out=mock")
    assert re.findall(r"Left out problem (\d)", run.output) == ["2", "3", "4", "6"]
    written = "".join(file.read_text("utf-8") for file in Path("mock").iterdir())
    assert "The secret" not in written and "2031" not in written
    assert "No <strong>notes</strong>" in written
    slides, (fresh, _) = (
        load_exercise("slides.toml"),
        load_exercise("mock/final-1.toml").parts.values(),
    )
    assert (fresh.plan, fresh.points) == (slides.plan, 7) and fresh.layers != slides.layers


def test_a_questions_own_file_is_taken_as_it_stands(kit):
    put({"dice.toml": DICE, "slides.toml": SLIDES})
    kit("generate", "dice.toml", "--seed=1", "--count=12", "--out=dice")
    assert len(dice("dice")) > 3 and list(load_exercise("dice/dice-1.toml").solve()) == ["y"]
    kit("generate", "slides.toml", "--seed=1")
    assert load_exercise("slides-1.toml").layers == load_exercise("slides.toml").layers


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["exams"], "did you mean exam?"),
        (["code-backprop"], "nothing in it can be revised"),
        (["exam", "--level=hard"], "leave level out"),
        (["secret.toml"], "'secret' is not known"),
        (["issued", "--language=el"], "issued with its language"),
    ],
)
def test_what_cannot_be_done_is_said(kit, words, message):
    put({"secret.toml": 'secret = "test"\n[[problems]]\nkind = "recall"\n'})
    if "issued" in words:
        issue(kit, 1)
    run = kit("generate", *words)
    assert run.exit_code == 2 and message in run.output


def test_mock_papers_are_bound_with_their_solutions_on_letter_paper(kit):
    words = ["hand-perceptron", "--seed=1", "--count=2", "--format=pdf", "--paper=letter"]
    with pypdfium2.PdfDocument(kit("generate", *words).output.split()[-1]) as bound:
        assert {tuple(map(round, page.get_size())) for page in bound} == {(612, 792)}
        text = " ".join(page.get_textpage().get_text_range() for page in bound).lower()
    assert re.findall("exercise sheet|worked solution", text) == [
        *["exercise sheet"] * 2,
        *["worked solution"] * 2,
    ]


@pytest.mark.parametrize("shown", [True, False])
def test_a_hidden_formula_is_in_neither_feedback_nor_mocks_of_an_issued_question(kit, shown):
    question = f'kind = "custom"\nformulas = {str(shown).lower()}\n'
    question += "givens = {x = {from = 1, to = 9, step = 0.01}}\nsteps = {y = 'x + 0.73191'}\n"
    file = '[[problems]]\nexercise = "q.toml"\n[[problems]]\nkind = "recall"\n'
    put({"q.toml": question, "own.toml": file})
    issue(kit, 1, "own.toml")
    mark = load_exercise(Path("issued/key/s001.toml")).mark({"p1_y": "77.1234"})["p1_y"]
    assert (mark.verdict, "73191" in mark.message) == ("wrong", shown)
    assert (0 in open_revision("issued").kept) == shown
    assert 0 in open_revision("own.toml").kept

import re
from pathlib import Path

from own_course import OWN, put_own
from quiz_readers import Page, read_canvas, read_moodle

SLOPE = r"\(\frac{\partial J}{\partial w}\)"
RIGHT = {r"\(-\delta a\)", r"\((y - d) a\)"}


def export(kit, target, text=OWN):
    run = kit("export", put_own(text), f"--to={target}", "--out=quiz", "--count=1")
    assert run.exit_code == 0, run.output
    return run.output


def test_moodle_gets_maths_images_several_options_and_an_essay(kit):
    assert "You mark problem 2 (open) yourself" in export(kit, "moodle")
    (instructions,), (cloze,), (essay,) = read_moodle("quiz").values()
    assert r"$5 and $6. Use \(\hat{y} = W^\top x\)" in instructions.text and instructions.images
    (gap,) = cloze.gaps
    assert SLOPE in cloze.page.text and len(cloze.page.images) == 1
    options = [Page(answer).text for _, answer, _ in gap.alternatives]
    assert r"\(\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}\)" in options
    assert gap.tick(map(options.index, RIGHT)) == 1 and gap.tick(range(4)) == 0
    assert Page(gap.alternatives[-1].feedback).text == r"Look at \(\delta \odot a\)."
    assert "Quarterly" in essay.solution.text and "Quarterly" not in essay.page.text


def test_in_moodle_no_formula_opens_a_gap_and_pictures_stay_out_of_one(kit):
    text = OWN.replace(r"\partial J", r"\text{{1:NUMERICAL:=1} <b>}")
    export(kit, "moodle", text.replace("$(y - d) a$", "![This](logo.svg)"))
    _, (cloze,), _ = read_moodle("quiz").values()
    (gap,) = cloze.gaps
    assert [answer for _, answer, _ in gap.alternatives] == list("1234")
    assert len(cloze.page.images) == 2 and "b" not in cloze.page.tags


def test_so_does_canvas(kit):
    export(kit, "canvas")
    (item,), (essay,) = (group.items for group in read_canvas("quiz"))
    assert SLOPE in item.page.text and len(item.page.images) == 1
    assert {option for option, (is_right, _) in item.options.items() if is_right} == RIGHT
    assert "Quarterly" in essay.solution.text and "Quarterly" not in essay.page.text


def test_canvas_is_not_given_a_question_where_choosing_everything_would_earn(kit):
    said = export(kit, "canvas", OWN.replace('why = "That is a matrix."', "right = true"))
    assert "Left out problem 1 (concept): Canvas would give marks for choosing every" in said
    assert len(read_canvas("quiz")) == 1


def test_a_hint_on_a_number_is_readable_where_moodle_sets_no_maths(kit):
    question = """[[problems]]
        kind = "custom"
        givens = { x = 3 }
        steps = { q = "x * x" }
        mistakes = [{ step = "q", formula = "2 * x", id = "a", hint = '**Not** $2 \\cdot x$.' }]"""
    export(kit, "moodle", question)
    ((cloze,),) = read_moodle("quiz").values()
    assert cloze.gaps[0].respond("6") == (0, "Not 2 · x.")


def test_a_choice_with_two_right_options_takes_either_in_moodle_and_is_refused_for_canvas(kit):
    text = (
        '[[problems]]\nkind = "concept"\n[[problems.options.questions]]\ntext = "Bounded?"\n'
        'several = false\noptions = [{text = "tanh", right = true}, {text = "ReLU"},'
        ' {text = "sigmoid", right = true}]\n'
    )
    export(kit, "moodle", text)
    [options] = re.findall(r"MULTICHOICE:(.*?)\}", Path("quiz").read_text("utf-8"))
    assert {each for each in options.split("~") if each[0] == "="} == {"=tanh", "=sigmoid"}
    refused = kit("export", put_own(text), "--to=canvas", "--out=quiz.zip")
    assert refused.exit_code == 2 and "only one option" in refused.output

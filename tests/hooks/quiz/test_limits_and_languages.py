"""A right answer scores whatever the LMS's language, and no question is too long for it."""

import re
from pathlib import Path

import pytest
import tomli_w
from quiz_readers import SEPARATORS, canvas_reads, moodle_reads, read_canvas, read_moodle

from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.hooks.quiz.pools import draw_quiz

POINT = {"en": "decimal point", "el": "τελεία", "ru": "точк"}
DECIMAL_COMMA = re.compile(r"\d(,|\{,\})\d")


def export(kit, to, problem, language="en"):
    """The command's result, and the variants by their codes."""
    Path("set.toml").write_text(
        tomli_w.dumps({"language": language, "problems": [problem]}), "utf-8"
    )
    run = kit("export", "set.toml", "--to", to, "--out", "quiz", "--count=1", "--seed=s")
    (pool,) = draw_quiz(load_assignment("set.toml"), to, 5, "s").pools
    return run, {variant.code: variant for variant in pool.variants}


def canvas_items(variants):
    """Each item, with its right answer."""
    for group in read_canvas("quiz"):
        for item in group.items:
            *_, code, name = item.title.split()
            yield item, variants[code].solve()[name]


def test_the_readers_misread_what_the_two_systems_misread():
    assert moodle_reads("0,4600", "en") == 4600
    assert canvas_reads("0,460", "en") == 460
    assert canvas_reads("0.46", "el") == canvas_reads("0,46", "el") == 46


@pytest.mark.parametrize("language", POINT)
def test_moodle_shows_and_asks_for_a_point_which_every_site_reads(kit, language):
    _, variants = export(kit, "moodle", {"kind": "backprop"}, language)
    ((cloze,),) = read_moodle("quiz").values()
    assert POINT[language] in cloze.page.text
    assert not DECIMAL_COMMA.search(cloze.page.text + cloze.solution.text)
    exercise = variants[cloze.name.split()[-1]]
    for question, gap in zip(exercise.questions, cloze.gaps, strict=True):
        assert all(gap.respond(exercise.solve()[question.name], site)[0] for site in SEPARATORS)


@pytest.mark.parametrize("kind", ["backprop", "perceptron"])
@pytest.mark.parametrize("language", POINT)
def test_canvas_reads_what_an_item_says_to_type(kit, kind, language):
    _, variants = export(kit, "canvas", {"kind": kind}, language)
    for item, right in canvas_items(variants):
        assert POINT[language] in item.page.text
        assert not DECIMAL_COMMA.search(item.page.text + item.solution.text)
        for site in ("en", "ru", language):
            assert item.scores(right, site)
            assert not item.scores(str(float(right) + 1), site)


@pytest.mark.parametrize(
    "problem",
    [
        {"kind": "perceptron", "level": "hard", "options": {"rows": 10}},
        {"kind": "perceptron", "level": "hard", "options": {"rows": 40, "inputs": 3}},
        {"kind": "backprop", "options": {"shape": "6-8-8-4"}},
    ],
)
def test_a_long_problem_shows_less_and_still_ends_with_its_answer(kit, problem):
    run, variants = export(kit, "canvas", problem)
    assert run.exit_code == 0
    items = list(canvas_items(variants))  # the reader holds each to Canvas's limits
    for item, right in items:
        assert item.scores(right) and "?" in item.page.text
        assert f"= {right}\\)" in item.solution.text
    assert all("filled in above" in item.page.text for item, _ in items[1:])


def test_a_long_explanation_is_cut_and_a_question_that_cannot_fit_is_refused(kit):
    def concept(text):
        options = [{"text": "No", "why": "Because & " * 900}, {"text": "Yes", "right": True}]
        return {"kind": "concept", "options": {"questions": [{"text": text, "options": options}]}}

    run, _ = export(kit, "canvas", concept("Well? " * 3000))
    assert run.exit_code == 2 and not Path("quiz").exists()
    assert "problem 1" in run.output and "16,384" in run.output
    export(kit, "canvas", concept("Well?"))
    (item,) = read_canvas("quiz")[0].items
    assert re.fullmatch("(Because & ){200,}.*…", item.options["No"][1])
    assert item.solution.text.strip() == "The right answer is: Yes"

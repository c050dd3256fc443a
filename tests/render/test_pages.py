import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace
from published import PUBLISHED

from backprop_kit.grader.core.formula import Number, Symbol, call
from backprop_kit.grader.exercises.catalogue import KINDS, draw, parse_exercise
from backprop_kit.grader.render.html import feedback_page, marked, solution_page
from backprop_kit.grader.render.sheets import sheet_page
from backprop_kit.grader.text.translation import LANGUAGES, Locale


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(re.sub(r"<(style|script)>.*?</\1>", r"<\1></\1>", html, flags=re.S))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.pieces.append(text.strip())


def pages_of(exercise, answers, name=""):
    problem = marked(exercise, exercise.mark(answers))
    feedback = feedback_page(exercise.heading, [problem], exercise.locale, name=name)
    return sheet_page(exercise, name, name), solution_page(exercise), feedback


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("kind", KINDS)
def test_pages_stand_alone_and_have_a_box_for_each_answer(kind, language):
    exercise = draw(kind, 4, {"language": language, "level": "hard"})
    pages = pages_of(exercise, exercise.solve())
    boxes = {at["name"] for tag, at in Page(pages[0]).tags if tag in ("input", "select")}
    assert boxes == set(exercise.ask)
    for html in pages:
        assert f'<html lang="{language}">' in html
        links = {at.get("src") or at.get("href") for _, at in Page(html).tags}
        assert links <= {None, "data:,"}
        for formula in re.findall(r"<math.*?</math>", html):
            assert ElementTree.fromstring(formula).tag == "math"


@pytest.mark.parametrize("kind", ["backprop", "recall", "adaline"])
def test_the_solution_holds_the_answers_and_the_sheet_none(kind):
    exercise = draw(kind, 5)
    sheet, solution, _ = pages_of(exercise, exercise.solve())
    for answer in exercise.solve().values():
        assert answer.lstrip("-") in Page(solution).pieces
        assert answer.lstrip("-") not in sheet


def test_feedback_marks_the_first_wrong_step_on_the_diagram():
    slides = PUBLISHED["slides"]
    *_, html = pages_of(parse_exercise(slides.exercise, "slides"), slides.answers)
    picture = ElementTree.fromstring(re.search(r"<svg.*?</svg>", html, re.S)[0])
    red = [g.get("data-place") for g in picture if any(x.get("stroke") == "#b3261e" for x in g)]
    assert red == ["1_1"]
    assert "-2,406x10-3" in Page(html).pieces


@pytest.mark.parametrize("kind", KINDS)
def test_users_text_stays_text(kind):
    attack = '"><blink>'
    options = {"notation": {"w": "<blink>", "d": "&<"}}
    exercise = replace(draw(kind, 1, options), title=attack)
    answers = dict.fromkeys([*exercise.solve(), attack], attack)
    for html in pages_of(exercise, answers, attack):
        assert "<blink" not in html


def test_formulas_keep_their_order_and_their_brackets():
    a, b, text = Symbol("p"), Symbol("q"), Locale("en").text
    assert text(b * (1 - a) - (a + b)) == "q·(1 − p) − (p + q)"
    assert text((-a) ** 2 / (a * b)) == "(−p)²/(p·q)"
    assert text((a * b + b).put({"q": Number(-0.5)})) == "p·(−0.5) + (−0.5)"
    assert text((a - b).put({"q": Number(0)})) == "p − 0"
    assert Locale("ru").text(call("max", 0.5, a)) == "max(0,5; p)"

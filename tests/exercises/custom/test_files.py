"""A question's file: its givens, their drawing, and its words."""

import tomllib
from hashlib import sha256

import own_question_student as student
import pytest
from own_questions import drawn, shared_input, variant

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.exercises.catalogue import draw, parse_exercise, to_table, to_toml
from backprop_kit.grader.exercises.custom.wording import filled
from backprop_kit.grader.text.blocks import Computation, Formulas

RANGE = {"from": -1, "to": 1, "step": 0.1}


def drawn_values(name, givens, steps, **more):
    return {drawn(givens, steps, seed, **more).givens[name] for seed in range(150)}


def test_a_range_gives_its_own_decimals_and_both_ends():
    grid = {"from": 1.1, "to": 1.7, "step": 0.2}
    assert drawn_values("x", {"x": grid}, {"y": "3 * x"}) == {1.1, 1.3, 1.5, 1.7}


@pytest.mark.parametrize(
    ("steps", "more", "left"),
    [
        ({"y": "ln(x) / (x - 0.3)"}, {}, {0.1, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}),
        ({"y": "exp(100 * (x + 1))"}, {"condition": "x > -1"}, {-0.9, -0.8}),
        ({"y": "exp(-40 * (x + 1))"}, {"condition": "x != -1"}, {-0.9, -0.8}),
        ({"y": "x^30"}, {"condition": "0 < x < 1"}, {0.8, 0.9}),
        ({"y": "tanh(30 * x)", "d": "diff(y, x)"}, {"condition": "x != 0"}, {-0.2, -0.1, 0.1, 0.2}),
        ({"y": "3 * x - 0.3"}, {"condition": "x == 0.1"}, {0.1}),
        ({"y": "abs(x)", "d": "diff(y, x)"}, {"condition": "abs(x) <= 0.1"}, {-0.1, 0.1}),
        ({"y": "3 * x"}, {"condition": "y == 0.9 or x > 0.7 and x != 0.9"}, {0.3, 0.8, 1}),
    ],
    ids=[
        "undefined",
        "overflows",
        "small",
        "tiny",
        "saturated",
        "truly zero",
        "corner",
        "condition",
    ],
)
def test_draws_are_screened(steps, more, left):
    found = drawn_values("x", {"x": RANGE}, steps, **more)
    assert found <= left
    assert len(found) >= len(left) / 2


@pytest.mark.parametrize(
    ("givens", "steps", "more", "said"),
    [
        ({"x": RANGE}, {"y": "ln(x - 2)"}, {}, "steps.y: it is undefined"),
        ({"x": RANGE}, {"y": "(x + 2) / 1e6"}, {}, "steps.y: it rounds to nothing; raise digits"),
        ({"x": RANGE}, {"y": "x"}, {"condition": "y > 1"}, "condition: none of 2000 draws"),
        ({"x": 1}, {"y": "x"}, {"condition": "y"}, "condition: write comparisons"),
        ({"x": {"from": 2, "to": 1, "step": 1}}, {"y": "x"}, {}, "givens.x: from is above to"),
        ({"x": {"from": 1, "to": 2}}, {"y": "x"}, {}, "givens.x: step is missing"),
        ({"x": {"form": 1}}, {"y": "x"}, {}, "givens.x: key: 'form' is not known; did you mean"),
        ({"x": []}, {"y": "x"}, {}, "givens.x: list from 1 to"),
        ({"x": "y + 1"}, {"y": "x"}, {}, "givens.x: write a number"),
        ({"x": [[1, 2], [3]]}, {"y": "x"}, {}, "givens.x: its rows differ"),
        ({"x": RANGE | {"shape": [99, 99]}}, {"y": "x"}, {}, "givens.x: the shape 99×99"),
        ({"x": 1}, {"x": "2"}, {}, "steps.x: a given has this name"),
        ({"x": 1}, {"w": "x", "W": "x"}, {}, "steps.W: an answer file cannot tell W from w"),
        ({"x": 1}, {"my step": "x"}, {}, "steps.my step: use up to 24 letters"),
        ({"x": 1}, {"y": "x", "digits": 4}, {}, "steps.digits: write a formula in quotes"),
        ({"x": 1}, {"y": {"formula": "x", "weight": 0}}, {}, "steps.y: weight"),
        ({"x": 1}, {}, {}, "steps"),
        ({"x": 1}, {"y": "x"}, {"text": "It is {y}."}, "text: {y} is not a given"),
        ({"x": 1}, {"y": "x"}, {"diagram": True}, "diagram: it needs a diff step"),
        ({"x": 1}, {"y": "x"}, {"ask": ["z"]}, "ask: 'z' is not known"),
        ({"x": RANGE}, {"y": "x"}, {"ask": ["z"]}, "ask: 'z' is not known"),
        (
            {"x": RANGE},
            {"y": "x^2", "d": {"formula": "3 * x", "equals": "diff(y, x)"}},
            {},
            "steps.d: its formula and equals differ",
        ),
        (
            {"x": 1},
            {"y": "x"},
            {"mistakes": [{"step": "y", "formula": "-x", "id": "own"}]},
            "mistakes[1]: give it an id and a hint",
        ),
    ],
)
def test_a_faulty_file_says_where_and_what(givens, steps, more, said):
    with pytest.raises(KitError) as error:
        drawn(givens, steps, **more)
    assert str(error.value).startswith(f"q.toml: {said}")


def test_a_variant_keeps_its_form_and_its_steps_order_in_its_file():
    givens = {"W": RANGE | {"shape": [2, 3]}, "v": {"choose": [1, 2], "shape": 3}, "n": [5, 7]}
    steps = {"z": {"formula": "W @ v", "label": "Net"}, "a": "sum(z) + n"}
    issued = drawn(givens, steps, condition="W != 0")
    read = parse_exercise(tomllib.loads(to_toml(issued)), "its file")
    assert (read.code, read.solve()) == (issued.code, issued.solve())
    assert to_table(read)["givens"]["n"] in (5, 7)
    assert list(read.names()) == ["z_1", "z_2", "a"]
    assert 0 not in read.givens.values()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Take {x} and {y}.", "Take 1.5 and −2."),
        ("$x={x}$, $y = {y}$", "$x=1.5$, $y = -2$"),
        (r"$\frac{1}{x} + e^{x} + a_{y} + \sqrt{x} + \sqrt[3]{x} + \mathbf{x}$", None),
        (r"$$\frac {x} {y} + \frac{e^{x}}{y} + \frac1{x} + e ^ {x} + {z}$$", None),
        (r"$\frac{{x}}{{y}} + e^{{x}} + e^{-{x}}$", r"$\frac{1.5}{-2} + e^{1.5} + e^{-1.5}$"),
        (r"$3 - {y} + {y}^2$ and ${y}^2$", "$3 - (-2) + (-2)^2$ and $(-2)^2$"),
        (r"$a\cdot{y} \approx {x}$", r"$a\cdot (-2) \approx 1.5$"),
        (r"\{x}, `f({y})` and {v}", r"\{x}, `f(-2)` and $(1,\ 2.5)$"),
        ("${W}$", r"$\begin{pmatrix}1 \\ 2\end{pmatrix}$"),
    ],
)
def test_values_go_into_the_text_and_latex_keeps_its_braces(text, expected):
    givens = {"x": ((), (1.5,)), "y": ((), (-2,)), "v": ((2,), (1, 2.5)), "W": ((2, 1), (1, 2))}
    assert filled(text, givens, ".") == (expected or text)


def test_values_have_the_languages_decimal_sign():
    assert shared_input(language="ru").sheet()[0].source.startswith("Take $x = 1{,}2$")


def graph_text(exercise, blocks):
    (graph,) = (block for block in blocks if isinstance(block, Computation))
    return [exercise.locale.text((g.label, " ", g.value, " ", g.gradient)) for g in graph.gates]


def test_the_graph_holds_only_givens_on_the_sheet_and_everything_in_the_solution():
    exercise = shared_input(diagram=True)
    assert graph_text(exercise, exercise.sheet()) == [
        "x 1.2 ",
        "y 0.4 ",
        "q = x + y  ",
        "f = q·σ(x)  ",
    ]
    assert graph_text(exercise, exercise.worked_solution())[::2] == [
        "x 1.2 1.0532",
        "q = x + y 1.6000 0.7685",
    ]
    own = exercise.feedback(exercise.mark({"q": "7", "dq": "0.25"}))
    assert graph_text(exercise, own)[2:] == ["q = x + y 7 0.25", "f = q·σ(x)  "]


def test_hidden_formulas_are_nowhere_on_the_sheet():
    steps = {"q": {"formula": "x + 1", "show": True}, "f": "q^2", "d": "diff(f, x)"}
    exercise = variant({"x": 2}, steps, formulas=False, diagram=True)
    lines = [line for b in exercise.sheet() if isinstance(b, Formulas) for line in b.lines]
    assert list(map(exercise.locale.text, lines)) == ["q = x + 1"]
    assert graph_text(exercise, exercise.sheet())[-1] == "f  "


def test_an_instructors_letters_stay_in_any_notation():
    steps = {"y": "k * beta1 + m_hat", "new_w": "y - rate * lambda"}
    givens = dict.fromkeys(("k", "beta1", "m_hat", "rate", "lambda"), 2)
    exercise = variant(givens, steps, notation="nielsen")
    hints = [exercise.locale.text(exercise.hints(name, {})[0]) for name in steps]
    assert hints == ["y = k·β₁ + m̂", "w⁺ = y − η·λ"]


def test_no_hint_is_the_answer_of_a_constant_derivative():
    exercise = variant({"x": 2}, {"q": "7 * x + 1", "d": "diff(q, x)"})
    assert exercise.locale.text(exercise.hints("d", {})[1]) == "q = 7·x + 1"


def test_a_seed_goes_on_drawing_the_same_givens():
    """An exported nbgrader course keeps only the seed, and screening has a say in the draw."""
    questions = [student.question(name) for name in student.WAYS]
    givens = [draw("custom", seed, {"question": q}).givens for q in questions for seed in range(30)]
    assert sha256(repr(givens).encode()).hexdigest()[:12] == "fbd9e250512e"

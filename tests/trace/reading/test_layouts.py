"""The slides' example: u1_1 = 0.755, u1_2 = 0.68, a1_1 = 0.6803 and delta1_2 = −0.0079."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from published import PUBLISHED

from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.exercises.catalogue import parse_exercise
from backprop_kit.grader.text.blocks import Question
from backprop_kit.grader.trace.answers import read_answer_file, sort_answers
from backprop_kit.grader.trace.reading.names import AnswerNames

SLIDES = parse_exercise(PUBLISHED["slides"].exercise | {"digits": 4}, "slides")
YES_OR_NO = [("yes", "yes"), ("no", "no")]
QUESTIONS = [
    *SLIDES.questions,
    Question("slope", "f′", "formula"),
    Question("stop", "Does it stop?", "choice", YES_OR_NO),
    Question("q1", "Which?", "choice", [("1", "2 hidden layers"), ("2", "A larger rate")]),
    Question("t1_class", "Class of pattern 1"),
]
NAMES = [*SLIDES.names(), "slope", "stop", "q1", "t1_class"]


def read(text):
    return read_answer_file(text, AnswerNames(NAMES, lambda: QUESTIONS))


def written(text):
    return sort_answers(read(text).answers, NAMES).written


def numbers(text):
    readings = {name: read_number(value) for name, value in written(text).items()}
    return {name: float(reading.value) for name, reading in readings.items() if reading}


PLAIN = [
    "u1_1 = 0.35*0.1 + 0.9*0.8\n     = 0.755",
    "u1_1 = w1_1_1*x1\n  + 0.9*0.8\n\n  = 0.035 + 0.72\n  ≈ 0.755",
    "u1_1 =\n0.755",
    "u1_1:\n  0,755",
    "u1_1\n= 0.755",
    "u1_1 = 0.755 (rounded)",
    "u1_1 = 0.755 (4 d.p.)",
    "u1_1 = 0.755 (rounded to 4 decimals)",
    "u1_1 = 0.7550 (rounded from 0.75496)",
    "u1_1 = 0.755 [net input of neuron 1]",
    "u1_1 = 0.755, rounded",
    "u1_1 = 0.755 approx.",
    "u1_1 = 0,755 (στρογγυλεμένο)",
    "u1_1 = 0.755 ✓",
    "u1_1 = about 0.755",
    "u1_1 = ~0.755",
    "u1_1 = 0.755 // 0.035 + 0.72",
    "u1_1 = 0.755 % a note",
    "u1_1 = 0.755 <- net input",
    "u1_1 = 0.755\n=> so the neuron is active",
    "u1_1 = np.float64(0.755) /* printed */",
    "u1_1 * (1 - u1_1) = 0.185\nu1_1 = 0.755",
    "u1_1 -> 0.755",
    "u1_1 => 0.755",
    "u1_1 := 0.755",
    "u1_1 = 0.035 + 0.72 -> 0.755",
    "u1_1 = 0.035 + 0.72 → 0.755 (rounded)",
    "u1_1 = 0.75496 ≈ 0.755",
    "u1_1 = ~~0.8~~ 0.755",
    "u1_1 = |0.035| + |0.72| = 0.755",
    "u1_1 = **0.755**",
    "**u1_1** = *0.755*",
    "- **u1_1:** `0.755`",
    "**u1_1 = 0.755**",
    "__u1_1__ = _0.755_",
    "u1_1 = $0.755$",
    "$$u_{1,1} = 0{,}755$$",
    r"\( u_{1,1} \approx \mathbf{0.755} \)",
    r"\item $\text{u1\_1} = \boxed{7.55 \times 10^{-1}}$",
    r"u1_1 = \frac{151}{200}",
    "\\begin{align}\nu_{1,1} &= 0.035 + 0.72 \\\\\n &= 0.755\n\\end{align}",
    "u[1][1] = 0.755",
    "u(1,1) = 0.755",
    "(a) u1_1 = 0.755",
    "> 3. u1_1 = 0.755.",
    "So u1_1 = 0.755",
    "Step 1: u1_1 = 0.755",
    "=> u1_1 = 0.755",
    "u1_1 (net input) = 0.755",
    "u1_1 is 0.755",
    "u1_1 is approximately 0.755.",
    "u1_1 = w1_1_1*x1 + w1_1_2*x2\nu1_1 = 0.755",
    "u1_1 = 0.755\nu1_1 = 0.35 × 0.1 + 0.9 × 0.8",
    "u1_1 = 0.35 x 0.1 + 0.9 x 0.8\nu1_1 = 0.755",
    "u1_1 is the net input of neuron 1, which I also checked.\nu1_1 = 0.755",
    "u1_1: the weighted sum\nu1_1 = 0.755",
    "u1_1,0.755,net input",
    '"u1_1": "0.755",',
    "u1_1\t0.755\tnet input",
    "u1_1\t0.755\t4 decimals\t1st layer",
    "u1_1 = 0.5 delta2_1 a1_1\nu1_1 = 0.755",
    "u1_1\t=\t0.755",
    "name\tlayer\tvalue\nu1_1\t1\t0.755",
    "name\tlayer\tvalue\nu1_1\t1.0\t0.755",
    "value\tname\n0.755\tu1_1",
    "| # | name | working | result |\n|--|:--|--|--:|\n| 1 | `u1_1` | 0.035 + 0.72 | **0.755** |",
    "\\begin{tabular}{|l|r|}\\hline\nName & Value \\\\\n$u_{1,1}$ & $0.755$ \\\\ \\hline",
]


@pytest.mark.parametrize("text", PLAIN)
def test_a_plain_answer_is_read_in_any_layout(text):
    assert numbers(text) == {"u1_1": 0.755}
    assert not read(text).unsure


@pytest.mark.parametrize(
    "text",
    [
        "u1_1 = 0.755 and u1_2 = 0.68",
        "u1_1 = 0.755 (rounded), so u1_2 = 0.68",
        "u1_1 = 0.755\tu1_2 = 0.68",
        r"u_{1,1} = 0.755, \quad u_{1,2} = 0.68",
        r"u_{1,1} &= 0.755 & u_{1,2} &= 0.68",
        "| u1_1 = 0.755 | u1_2 = 0.68 |",
        "| u1_1 | u1_2 |\n|---|---|\n| 0.755 | 0.68 |",
        "| u1_1 | 0.755 | u1_2 | 0.68 |",
        "u₁(1) = 0.755\nu₂(1) = 0.68",
        "u_1^{(1)} = 0.755\nu^{(1)}_2 = 0.68",
    ],
)
def test_two_answers_keep_their_own_values(text):
    assert numbers(text) == {"u1_1": 0.755, "u1_2": 0.68}
    assert not read(text).unsure


def test_an_answer_does_not_take_the_value_of_the_one_beside_it():
    assert numbers("u1_1 = 0.755 (rounded) u1_2 = 0.68") == {"u1_1": 0.755, "u1_2": 0.68}


@pytest.mark.parametrize("name", ["δ_{1,2}", r"$\delta_{1,2}$", "δ₂(1)", r"\delta_{2}^{(1)}"])
def test_a_name_has_its_layer_first_unless_it_is_the_sheets_own_symbol(name):
    assert numbers(f"{name} = −0.0079") == {"delta1_2": -0.0079}


@pytest.mark.parametrize(
    "text",
    [
        "The net input u1_1 = 0.755",
        "Net input (u1_1): 0.755",
        "The net input u1_1 is 0.755",
        "u1_1 = 0.755 units",
        "u1_1 = (0.755)",
        "u1_1 = 0.755 since x1 = 0.35",
        "u1_1 = 0.755\nu1_1 comes from 0.35 and 0.9",
        "u1_1 = 0.755\nslope of u1_1 = 0.21",
        "u1_1\t1\t0.755",
    ],
)
def test_a_likely_reading_counts_and_is_known_to_be_unsure(text):
    assert numbers(text) == {"u1_1": 0.755}
    assert list(read(text).unsure) == ["u_1_1"]


@pytest.mark.parametrize("values", [("0.755", "0.9"), ("0.9", "0.755")])
@pytest.mark.parametrize(
    "layout",
    [
        "u1_1 = {} or {}",
        "u1_1 = {} (or {})",
        "u1_1 = {} ({})",
        "u1_1 = {} (I first got {})",
        "u1_1 = {}, {}",
        "u1_1 = {} {}",
        "u1_1 = {} and {}",
        "u1_1 = {} = {}",
        "u1_1 = {} -> {}",
        "u1_1 = {}\n= {}",
        "u1_1 = {} or u = {}",
        "u1_1 = {} or u1_1 = {}",
        "u1_1 = {}\nu1_1 = {} (rounded)",
        "u1_1 = {}\nu1_1 = {} I think",
        "u1_1 = {}\nMaybe u1_1 = {}",
        "u1_1 = {}\nu1_1 could also be {}",
        "u1_1 = {}\nu1_1 is {}",
        "u1_1 = {}\nu1_1 = {}, 0.3",
        "u1_1 = {}\nor {}",
        "u1_1,{},{}",
        "| u1_1 | {} | {} |",
        "name\tvalue\tother\nu1_1\t{}\t{}",
        "u1_1\tu1_2\n{}\t1\n{}\t1",
    ],
)
def test_hedging_gives_no_value(layout, values):
    text = layout.format(*values)
    assert "u1_1" not in numbers(text)
    assert SLIDES.mark(read(text).answers)["u1_1"].verdict == "unreadable"


@pytest.mark.parametrize(
    "text",
    [
        "u1_1 = 0.035 + 0.72",
        "u1_1 = 0.5 (d - y)",
        "u1_1 = 0.5 * rate",
        "u1_1 = 0.5 delta",
        "u1_1 = sigmoid(0.755)",
        "u1_1 = minus 0.755",
        "u1_1 = 0.755 (negative)",
        "u1_1 = 75.5%",
        "u1_1 = f(u) where u = 0.755",
        "u1_1 = #REF!",
    ],
)
def test_what_is_not_one_number_stays_unreadable(text):
    assert SLIDES.mark(read(text).answers)["u1_1"].verdict == "unreadable"


@pytest.mark.parametrize(
    "line",
    [
        "1 - a1_1 = 0.32",
        "u1_1 - 0.755",
        "w₁₁(2) = 0.3",
        "u₃(1) = 0.5",
        "0.755",
        "1) yes",
        "y = 0.69",
    ],
)
def test_a_line_that_is_not_understood_answers_nothing_and_is_kept(line):
    assert (written(line), read(line).unclear) == ({}, [line])


def test_words_among_the_answers_may_be_an_answer():
    assert read("Forward pass\nu1_1 = 0.755\nUpdates:\nNo change").unclear == ["No change"]


def test_titles_and_comments_are_not_unclear():
    text = "Homework 3\nName: Sim One\nDate: 2.1.2027\n=====\nForward pass:\n# x1 = 0.35\nu1_1 = ?"
    assert (written(text), read(text).unclear) == ({}, [])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("slope = 0.5 (d - y)", "0.5 (d - y)"),
        ("slope = 2 tanh u", "2 tanh u"),
        ("slope = a**2 - b**2", "a**2 - b**2"),
        ("slope = 2 (sigmoid u)", "2 (sigmoid u)"),
        ("slope = **a*(1 - a)** (by the chain rule)", "a*(1 - a)"),
        ("slope is the derivative\nslope = $a(1-a)$ // note", "a(1-a)"),
        ("slope = a(1-a), where a = sigmoid(u)", "a(1-a)"),
        ("stop = **no** (the error is too large)", "no"),
        ("stop: yes, because 0.1 < 0.2", "yes"),
        ("stop = yes or no", "yes or no"),
        ("stop = yes (maybe no)", "yes (maybe no)"),
        ("stop = yes, no", "yes, no"),
        ("q1 = 2 hidden layers", "2 hidden layers"),
        ("q1 = 2) A larger rate", "2"),
        ("q1 = 2 (2 hidden layers)", "2 (2 hidden layers)"),
        ("q1 = 1 (or 2)", "1 (or 2)"),
        ("t1_class = 3 -> 1 -> 2", "3 → 1 → 2"),
        ("t1_class = (+, +, −)", "(+, +, −)"),
        ("t1_class = - - -", "- - -"),
        ("t1_class = 011 (binary)", "011"),
        ("t1_class = y3 (the largest)", "y3"),
    ],
)
def test_formulas_options_and_classes_are_not_cut_down_to_a_number(text, value):
    assert list(written(text).values()) == [value]


PIECES = ["u1_1", "a1_1", "slope", "stop", "0.755", "1", " ", "\n", "\t", "or", "**", "\\text{"]
PIECES += list("=≈→:,;|&()[]{}$#_^-+*/\\")


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text())
def test_any_text_is_read_and_spoils_no_answer_of_another_name(text):
    assert numbers(f"{text}\nThe end\nu2_1 = 0.8014")["u2_1"] == 0.8014

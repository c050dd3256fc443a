"""`derive`, with answers written as a student would write them."""

import subprocess
import sys

import pytest
import sympy

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.exercises.catalogue import draw, parse_exercise

NETWORK = {"shape": [2, 2, 2], "activations": ["tanh", "sigmoid"], "biases": True}
NIELSEN = NETWORK | {"notation": "nielsen", "convention": {"delta": "gradient"}}
THRESHOLDS = NETWORK | {"convention": {"loss": "cross-entropy", "bias": "threshold"}}
SOFTMAX = {"shape": [2, 3], "activations": ["softmax"], "convention": {"loss": "cross-entropy"}}


def exercise(**keys):
    return parse_exercise({"kind": "derive", **keys}, "derive.toml")


def mark(name, text, **keys):
    return exercise(**keys).mark({name: text})[name]


@pytest.mark.parametrize(
    ("name", "text", "keys"),
    [
        ("slope", "a(1-a)", {}),
        ("slope", "f(u)(1 - f(u))", {}),
        ("slope", "e^-x/(1+e^-x)^2", {}),
        ("slope", "σ(z)σ(−z)", {"notation": "nielsen"}),
        ("slope", "y - y²", {"notation": "note"}),
        ("slope", "(1+a)(1-a)", {"function": "tanh"}),
        ("slope", "6sech(2u)^2", {"function": "tanh", "gain": 2, "scale": 3}),
        ("tanh", "σ(2u) - σ(-2u)", {}),
        ("sigmoid", "0.5 + 0.5tanh(1.5u)", {"gain": 3}),
        ("delta2_1", "(d1-y1)y1(1-y1)", NETWORK),
        ("delta1_1", "y(1-y)(d-y)", {"shape": [2, 1]}),
        ("delta2_1", "(a2_1-y1)σ(z2_1)(1-σ(z2_1))", NIELSEN),
        ("delta1_2", "(1-a1_2^2)(w2_1_2 δ2_1 + w2_2_2 δ2_2)", NETWORK),
        ("delta1_2", "(1 − a₂(1)²)(w₁₂(2)δ₁(2) + w₂₂(2)δ₂(2))", NETWORK),
        ("delta1_1", "w2_1_1(d-y)y(1-y)a1_1(1-a1_1)", {"shape": [1, 1, 1]}),
        ("grad2_2_0", "(y2-d2)y2(1-y2)", NETWORK),
        ("grad2_2_0", "d2-y2", THRESHOLDS),
        ("grad1_1_2", "(y1-d1)x2", SOFTMAX),
    ],
)
def test_equivalent_forms_are_right(name, text, keys):
    assert mark(name, text, **keys).verdict == "correct"


@pytest.mark.parametrize(
    ("name", "text", "keys", "mistake"),
    [
        ("slope", "u(1-u)", {}, "slope-of-net-input"),
        ("slope", "σ(a)(1-σ(a))", {}, "activation-twice"),
        ("slope", "a(1-a)", {"function": "tanh"}, "wrong-slope"),
        ("slope", "a(1-a)", {"gain": 2}, "inner-slope-omitted"),
        ("slope", "a(1-a)", {"scale": 2}, "scale-ignored"),
        ("tanh", "2σ(u)-1", {}, "argument-unscaled"),
        ("tanh", "σ(2u)", {}, "range-unscaled"),
        ("tanh", "tanh(u)", {}, "unfinished"),
        ("tanh", "(e^u-e^-u)/(e^u+e^-u)", {}, "unfinished"),
        ("delta2_1", "delta2_1", NETWORK, "unfinished"),
        ("delta2_1", "d1-y1", NETWORK, "slope-omitted"),
        ("delta2_1", "(y1-d1)y1(1-y1)", NETWORK, "sign-flipped"),
        ("delta2_1", "2(d1-y1)y1(1-y1)", NETWORK, "factor-two"),
        ("delta1_1", "(1-a1_1^2)w2_1_1δ2_1", NETWORK, "one-path-only"),
        ("delta1_1", "(1-a1_1^2)(δ2_1+δ2_2)", NETWORK, "weights-omitted"),
        ("delta1_1", "(1-a1_1^2)(w2_1_1δ2_1+w2_1_2δ2_2)", NETWORK, "transposed"),
        ("delta1_1", "(1-a1_1^2)(w2_1_1(d1-y1)+w2_2_1(d2-y2))", NETWORK, "raw-error-sent-back"),
        ("grad2_1_2", "(y1-d1)y1(1-y1)y1", NETWORK, "wrong-input"),
    ],
)
def test_mistakes_are_named(name, text, keys, mistake):
    found = mark(name, text, **keys)
    assert (found.verdict, found.score, found.mistakes) == ("wrong", 0, (mistake,))


def test_a_nearly_right_formula_is_wrong_and_shown_as_it_was_read():
    found = mark("slope", "1,0001a(1-a)")
    assert (found.verdict, found.mistakes, found.read) == ("wrong", (), "1.0001·a·(1 − a)")
    assert found.read in found.message


@pytest.mark.parametrize("text", ["9^9^9^9", "(" * 1000, "a(1-b)"], ids=lambda text: text[:7])
def test_an_unreadable_formula_spoils_only_its_own_mark(text):
    report = exercise().mark({"slope": text, "tanh": "2σ(2u)-1"})
    assert [found.verdict for found in report.marks] == ["unreadable", "correct"]


def test_a_named_mistake_is_followed_through_but_a_shortcut_is_not():
    def verdicts(delta, grad):
        report = exercise(**NETWORK).mark({"delta2_1": delta, "grad2_1_2": grad})
        return [found.verdict for found in report.marks]

    assert verdicts("d1-y1", "(y1-d1)a1_2") == ["wrong", "carried"]
    assert verdicts("d1-y1", "(y1-d1)y1(1-y1)a1_2") == ["wrong", "correct"]
    assert verdicts("0", "0") == ["wrong", "wrong"]


def test_the_chain_differentiated_whole_by_sympy_is_right():
    x, d, v, w = sympy.symbols("x1 d1 w1_1_1 w2_1_1")
    J = (d - 1 / (1 + sympy.exp(-w * sympy.tanh(v * x)))) ** 2 / 2
    keys = {"shape": [1, 1, 1], "activations": ["tanh", "sigmoid"]}
    assert mark("grad1_1_1", str(J.diff(v)), **keys).verdict == "correct"
    assert mark("grad1_1_1", str(J.diff(w)), **keys).verdict == "wrong"


@pytest.mark.parametrize("level", ["easy", "normal", "hard"])
@pytest.mark.parametrize("notation", ["slides", "note", "nielsen"])
def test_the_key_is_right_and_so_is_the_way_it_was_read(level, notation):
    for seed in range(10):
        drawn = draw("derive", seed, {"level": level, "notation": notation})
        report = drawn.mark(drawn.solve())
        assert report.full
        assert drawn.mark({found.name: found.read for found in report.marks}).full


def test_topics_choose_the_questions():
    assert draw("derive", 1, {"topics": ["identity", "slope"]}).ask == ("slope", "tanh")
    (name,) = draw("derive", 1, {"topics": "hidden-delta", "level": "easy"}).ask
    assert name.startswith("delta1_")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topics": "hidden-delta", "shape": "2-1"}, "shape: hidden-delta needs a hidden layer"),
        ({"activations": "step"}, "activations: use sigmoid"),
        ({"shape": "2-20-1"}, "shape: give"),
        ({"activations": "tanh", "convention": {"loss": "cross-entropy"}}, "convention.loss"),
        ({"topics": []}, "topics: the list is empty"),
    ],
)
def test_impossible_options_say_what_to_change(options, message):
    with pytest.raises(KitError, match=message):
        draw("derive", 0, options)


def test_drawing_and_marking_need_neither_sympy_nor_numpy():
    script = (
        "import sys; from backprop_kit.grader.exercises.catalogue import draw; "
        "e = draw('derive', 0); assert e.mark(e.solve()).full; "
        "assert not {'sympy', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

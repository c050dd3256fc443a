import pickle
import re
import tomllib

import pytest
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.exercises.catalogue import KINDS, draw, parse_exercise, to_toml
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.text.blocks import Formulas
from backprop_kit.grader.trace.answers import read_answers, write_answers

LEVELS = ["easy", "normal", "hard"]
SETTINGS = [(kind, {"level": level}) for kind in KINDS for level in LEVELS] + [
    ("backprop", {"patterns": 2, "momentum": 0.5}),
    ("backprop", {"patterns": 3, "biases": True, "convention": {"update": "batch"}}),
    ("backprop", {"shape": [2, 2, 3], "activations": ["tanh", "softmax"]}),
    ("backprop", {"shape": "2-2-2", "convention": {"loss": "cross-entropy"}, "notation": "note"}),
    ("backprop", {"digits": 3, "targets": ["slope-omitted"]}),
    ("perceptron", {"convention": {"rule": "mistake"}}),
    ("perceptron", {"convention": {"bias": "threshold", "step_at_zero": 0}, "inputs": 3}),
    ("perceptron", {"convention": {"update": "batch"}}),
    ("adaline", {"convention": {"train_bias": False, "loss": "sse"}}),
    ("recall", {"shape": "2-3-2-1", "activations": ["sign", "linear", "step"]}),
    ("recall", {"shape": "3-2-1", "truth_table": True, "convention": {"bias": "threshold"}}),
    ("threshold-design", {"convention": {"bias": "threshold", "step_at_zero": 0}}),
]
each_setting = pytest.mark.parametrize(("kind", "options"), SETTINGS, ids=str)


@each_setting
def test_a_variant_survives_its_file_and_its_solution_gets_full_marks(kind, options):
    for seed in range(12):
        exercise = draw(kind, seed, options)
        stored = parse_exercise(tomllib.loads(to_toml(exercise)), "stored")
        assert stored == exercise == draw(kind, seed, options)
        assert stored.code == exercise.code == pickle.loads(pickle.dumps(stored)).code
        report = stored.mark(read_answers(write_answers(exercise.solve())))
        assert report.score == report.max == len(exercise.questions)
        assert stored.mark({}).score == 0


@each_setting
def test_each_known_wrong_answer_is_caught_and_named(kind, options):
    exercise = draw(kind, 1, options)
    key = exercise.solve()
    wrong_answers = [
        (q.name, wrong) for q in exercise.questions for wrong in exercise.wrong_answers(q.name)
    ]
    assert wrong_answers
    for name, wrong in wrong_answers[:: len(wrong_answers) // 60 + 1]:
        mark = exercise.mark(key | {name: wrong.text})[name]
        assert mark.score == 0
        assert wrong.mistake.id in mark.mistakes, (name, wrong)


@pytest.mark.parametrize("kind", KINDS)
def test_seeds_give_different_variants(kind):
    assert len({draw(kind, seed).code for seed in range(20)}) >= 15


@pytest.mark.parametrize("kind", KINDS)
def test_nonsense_is_unreadable_and_earns_nothing(kind):
    exercise = draw(kind, 2)
    report = exercise.mark(dict.fromkeys(exercise.solve(), "<b>?!"))
    assert {mark.verdict for mark in report.marks} == {"unreadable"}


def test_a_paper_marks_each_problem_to_its_points():
    paper = Paper.of([replace(draw(kind, 3), points=n) for n, kind in enumerate(KINDS, 1)])
    stored = parse_exercise(tomllib.loads(to_toml(paper)), "paper")
    key = paper.solve()
    assert {question.name for question in stored.questions} == set(key)
    assert stored.code == paper.code
    assert stored.mark(key).score == stored.mark({}).max == sum(range(len(KINDS) + 1))
    assert stored.mark({n: text for n, text in key.items() if n.startswith("p10_")}).score == 10


def test_one_setting_changes_the_notation_everywhere():
    def everything(notation):
        exercise = draw("backprop", 1, {"notation": notation})
        wrong = next(t for t in exercise.wrong_answers("w2_1_1") if t.mistake.id == "rate-omitted")
        lines = [exercise.worked("w2_1_1"), *exercise.hints("w2_1_1", {})]
        message = exercise.mark({"w2_1_1": wrong.text})["w2_1_1"].message
        return [message, *map(exercise.locale.text, lines[:2])]

    assert all("β" in text for text in everything("slides"))
    assert all("η" in text and "β" not in text for text in everything("nielsen"))
    own = everything({"rate": "λ", "w": "v", "indices": "from-to"})
    assert all("λ" in text for text in own)
    assert draw("backprop", 1, {"notation": "note"}).convention.delta == "gradient"


@pytest.mark.parametrize(
    ("kind", "options", "told"),
    [
        ("backprop", {"digits": 2}, "raise digits"),
        ("backprop", {"shape": "2-x"}, "shape: write"),
        ("backprop", {"shape": "2-999-1"}, "shape: give"),
        ("backprop", {"activations": "step"}, "no useful derivative"),
        ("backprop", {"activations": ["tanh"]}, "activations: give one"),
        ("backprop", {"shap": "2-1"}, "did you mean shape?"),
        ("adaline", {"rate": 5}, "lower rate"),
        ("recall", {"truth_table": True, "activations": "tanh"}, "truth_table"),
        ("concept", {"count": 99}, "count"),
    ],
)
def test_impossible_options_say_what_to_change(kind, options, told):
    with pytest.raises(KitError, match=re.escape(told)):
        draw(kind, 1, options)


def test_the_built_in_exam_prints_no_formula_but_its_curve():
    exam = load_assignment("exam")
    parts = [exam.draw(n, "secret", "student") for n in range(len(exam.hand))]
    printing = [part for part in parts if any(isinstance(b, Formulas) for b in part.sheet())]
    assert [(part.kind, part.formulas) for part in printing] == [("gradient-descent", False)]

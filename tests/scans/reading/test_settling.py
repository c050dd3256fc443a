from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from backprop_kit.grader.demo.students import traced_answers
from backprop_kit.grader.exercises.catalogue import KINDS, draw, parse_exercise
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.scans.reading import reasons
from backprop_kit.grader.scans.reading.ink import Ink
from backprop_kit.grader.scans.reading.settling import settle

SLIDES = parse_exercise(
    {
        "kind": "backprop",
        "digits": 4,
        "ask": ["u1_1", "a1_1", "u1_2", "a1_2", "u2_1", "a2_1", "e1", "delta2_1", "w2_1_1"],
        "rate": 1,
        "x": [0.35, 0.9],
        "d": [0.5],
        "layers": [
            {"activation": "sigmoid", "weights": [[0.1, 0.8], [0.4, 0.6]]},
            {"activation": "sigmoid", "weights": [[0.3, 0.9]]},
        ],
    },
    "slides",
)
RIGHT = SLIDES.solve()  # u1_1 = 0.7550, a1_1 = 0.6803, e1 = -0.1903, w2_1_1 = 0.2723
CONCEPT = draw("concept", 1)


def written(name, spellings, **more):
    spellings = {spellings: 0.99} if isinstance(spellings, str) else spellings
    return Ink(name, shape="writing", spellings=spellings, **more)


def inks_of(variant, answers):
    for question in variant.questions:
        name, answer = question.name, answers.get(question.name, "")
        for key, _ in question.choices:
            yield Ink(name, key, "tick" if key in answer.split(",") else "empty")
        if isinstance(answer, Ink):
            yield answer
        elif question.form == "number" and answer:
            yield written(name, answer)
        elif not question.choices:
            yield Ink(name, shape="writing" if answer else "empty")


def read(answers, entered=None, variant=SLIDES):
    return {r.name: r for r in settle(variant, inks_of(variant, answers), entered or {})}


def doubts(*given, **more):
    return {name: r.reason for name, r in read(*given, **more).items() if r.status == "doubtful"}


@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"custom"}))
def test_a_right_paper_leaves_only_formulas_to_a_person(kind):
    paper = Paper.of([draw(kind, 2), CONCEPT])
    found = read(paper.solve(), variant=paper)
    for question in paper.questions:
        reading = found[question.name]
        if question.form == "formula":
            assert reading.reason == reasons.FOR_A_PERSON
        else:
            assert (reading.status, reading.read) == ("settled", paper.solve()[question.name])


def test_a_known_mistake_and_what_follows_from_it_are_settled():
    answers = traced_answers(SLIDES, "slope-omitted")
    assert answers != RIGHT
    assert {name: r.read for name, r in read(answers).items() if r.status == "settled"} == answers


def test_a_slip_waits_for_a_person_and_the_steps_that_follow_from_it_do_not():
    answers = traced_answers(SLIDES, slips={"u1_1": "0.7850"})
    assert doubts(answers) == {"u1_1": reasons.UNEXPLAINED}
    assert read(answers, {"u1_1": "0,785"})["u1_1"].status == "confirmed"
    assert not doubts(answers, {"u1_1": "0,785"})
    assert doubts(answers, {"u1_1": "0.755"}) == {"a1_1": reasons.UNEXPLAINED}


def test_an_illegible_box_holds_up_the_next_step_alone():
    answers = traced_answers(SLIDES, slips={"u1_1": "0.7850"})
    answers["u1_1"] = written("u1_1", {}, doubt=reasons.NO_NUMBER)
    assert doubts(answers).keys() == {"u1_1", "a1_1"}
    assert not doubts(answers, {"u1_1": "0.7850"})


def test_a_later_step_bears_out_an_unclear_reading():
    unclear = RIGHT | {"u1_1": {"0.1550": 0.85, "0.7550": 0.1}}
    assert (read(unclear)["u1_1"].read, doubts(unclear)) == ("0.7550", {})
    alone = read({"u1_1": unclear["u1_1"]})["u1_1"]
    assert (alone.read, alone.reason) == ("0.1550", reasons.UNCLEAR)


def test_a_slip_that_looks_right_is_caught_by_the_step_that_follows_from_it():
    answers = traced_answers(SLIDES, slips={"u1_1": "0.1550"})
    answers["u1_1"] = {"0.7550": 0.99, "0.1550": 0.001}
    assert doubts(answers)["u1_1"] == reasons.CONTRADICTED


def test_one_misreading_made_twice_is_not_taken_for_follow_through():
    table = draw("perceptron", 1)
    answers = traced_answers(table, slips={"t1_w1_1_1": "7.7"})
    assert table.mark(answers)["t2_w1_1_1"].verdict == "carried"
    assert "t2_w1_1_1" not in doubts(answers, variant=table)
    answers["t2_w1_1_1"] = {answers["t2_w1_1_1"]: 0.95, table.solve()["t2_w1_1_1"]: 0.04}
    assert "t2_w1_1_1" in doubts(answers, variant=table)


def test_a_lost_minus_is_not_taken_for_the_mistake_that_flips_the_sign():
    answers = RIGHT | {"e1": "0.1903"}
    assert SLIDES.mark(answers)["e1"].mistakes
    assert doubts(answers) == {"e1": reasons.NEARLY_RIGHT}
    assert not doubts(traced_answers(SLIDES, slips={"e1": "0.1903"}))


def test_a_speck_is_not_taken_for_the_point_of_a_known_mistake():
    layers = [{"activation": "step", "weights": [[0.1, 0]]}]
    table = {"kind": "perceptron", "rate": 1, "x": [[1, 1]], "d": [0], "layers": layers}
    variant = parse_exercise(table | {"ask": ["t1_e1"]}, "table")
    assert variant.solve() == {"t1_e1": "-1"} and variant.mark({"t1_e1": "-0.1"})["t1_e1"].mistakes
    assert doubts({"t1_e1": "-0.1"}, variant=variant) == {"t1_e1": reasons.NEARLY_RIGHT}


def in_own_hand(answers):
    """Inks in which each digit has a shape of its own, and an x one that is like no other."""
    shapes = {digit: bytes(c == digit for c in "0123456789x") for digit in "0123456789x"}
    return {
        name: written(name, text, digits=[shapes[c] for c in text if c in shapes])
        for name, text in answers.items()
    }


def test_the_writers_other_digits_mend_a_sure_misreading():
    inks = in_own_hand(RIGHT)
    inks["w2_1_1"] = replace(inks["w2_1_1"], spellings={"6.2723": 1.0})
    assert (read(inks)["w2_1_1"].read, doubts(inks)) == ("0.2723", {})


def test_the_writers_other_digits_catch_a_slip_that_is_read_as_right():
    inks = in_own_hand(RIGHT | {"w2_1_1": "0.2783"})
    inks["w2_1_1"] = replace(inks["w2_1_1"], spellings={"0.2723": 1.0})
    assert (read(inks)["w2_1_1"].read, doubts(inks)) == ("0.2783", {"w2_1_1": reasons.UNEXPLAINED})


@pytest.mark.parametrize(
    ("shapes", "doubt", "is_cleared"),
    [
        ("0.6800", reasons.CROSSED_OUT, True),
        ("0.x800", reasons.CROSSED_OUT, False),
        ("0.x800", reasons.SLASHED, True),
        ("0.680x", reasons.SLASHED, False),
        ("0.6800", reasons.OUTSIDE, False),
        ("0.60000", reasons.CROSSED_OUT, False),  # an 8 that has come apart
    ],
)
def test_a_habit_of_writing_is_no_crossing_out(shapes, doubt, is_cleared):
    inks = in_own_hand(RIGHT | {"u1_2": shapes})
    inks["u1_2"] = replace(inks["u1_2"], spellings={"0.6800": 0.9, "0.60000": 0.1}, doubt=doubt)
    assert doubts(inks) == ({} if is_cleared else {"u1_2": doubt})


def test_own_digits_tell_a_known_mistake_from_the_right_answer_beside_it():
    layers = [{"activation": "step", "weights": [[0.3, 0.1]], "bias": [0.4]}]
    table = {"kind": "perceptron", "rate": 0.1, "x": [[1, 1]], "d": [0], "layers": layers}
    variant = parse_exercise(table | {"ask": ["t1_u1_1", "t1_w1_1_1", "t1_w1_1_0"]}, "table")
    answers = {"t1_u1_1": "0.4", "t1_w1_1_1": "0.2", "t1_w1_1_0": "0.3"}  # u omits the bias
    assert doubts(answers, variant=variant) == {"t1_u1_1": reasons.NEARLY_RIGHT}
    inks = in_own_hand(answers | {"t1_w1_1_0": "0.4"})
    inks["t1_u1_1"] = replace(inks["t1_u1_1"], spellings={"0.4": 1.0})
    assert not doubts(inks, {"t1_w1_1_0": "0.4"}, variant)


def test_a_sure_reading_that_narrowly_misses_the_right_answer_goes_to_a_person():
    missed = 0
    for name, off in product(RIGHT, (-1e-4, 1e-4)):
        near = RIGHT | {name: f"{float(RIGHT[name]) + off:.4f}"}
        if not SLIDES.mark(near)[name].full:
            inks = in_own_hand(near)
            inks[name] = replace(inks[name], spellings={near[name]: 1.0})
            missed += 1
            assert name in doubts(inks)
    assert missed


def test_a_later_step_does_not_vouch_for_a_minus():
    assert doubts(RIGHT | {"e1": {"0.1903": 0.6, "-0.1903": 0.4}}) == {"e1": reasons.UNCLEAR}


def test_one_short_figure_may_have_lost_a_digit_but_many_are_a_habit():
    assert doubts(RIGHT | {"a1_2": "0.664"}) == {"a1_2": reasons.UNEXPLAINED}
    assert not doubts({name: f"{float(text):.3f}" for name, text in RIGHT.items()})


@pytest.mark.parametrize("text", ["0.755", ".7550", "0.755000", "07550", "+0.7550"])
def test_a_value_may_be_spelt_in_any_way(text):
    reading = read(RIGHT | {"u1_1": text})["u1_1"]
    assert (float(reading.read), reading.status) == (0.755, "settled")


def test_a_second_answer_is_not_taken_for_more_decimals():
    assert not doubts(RIGHT | {"a1_1": f"{SLIDES.truth['a1_1']:.8f}"})
    assert doubts(RIGHT | {"a1_1": "0.680306912"}) == {"a1_1": reasons.RUNS_ON}


def test_every_weight_of_a_faulty_design_is_looked_at():
    design = draw("threshold-design", 1, {"level": "hard"})
    answers = design.solve() | {design.questions[0].name: "77"}
    assert {mark.full for mark in design.mark(answers).marks} == {True, False}
    assert doubts(answers, variant=design).keys() == answers.keys()


def test_an_instructors_own_steps_are_followed_through():
    steps = {"q": "x + y", "f": "q * sigmoid(x)", "dx": "diff(f, x)"}
    table = {"kind": "custom", "text": "Work it out.", "digits": 4, "steps": steps}
    own = parse_exercise(table | {"givens": {"x": 1.2, "y": 0.4}}, "own")
    answers = traced_answers(own, slips={"q": "1.9"})
    assert doubts(answers, variant=own) == {"q": reasons.UNEXPLAINED}


def test_a_box_is_blank_only_if_it_is_clearly_empty():
    assert not doubts({})
    faint = {name: written(name, RIGHT[name], doubt=reasons.FAINT) for name in ("u1_1", "u1_2")}
    assert doubts(faint)["e1"] == reasons.MAY_HAVE_FADED
    assert doubts({"e1": Ink("e1", writing_nearby=True)}) == {"e1": reasons.WRITING_NEARBY}
    assert doubts({"e1": Ink("e1", washed_out=True)})["e1"] == reasons.MAY_HAVE_FADED
    assert {reading.reason for reading in settle(SLIDES, [])} == {reasons.NOT_SCANNED}


def test_a_scan_that_may_have_lost_pencil_settles_no_empty_box():
    lost = Ink("e1", washed_out=True)
    assert doubts(RIGHT | {"e1": lost}) == {"e1": reasons.MAY_HAVE_FADED}
    inks = [*inks_of(SLIDES, RIGHT | {"e1": lost}), Ink("e1")]  # and again, in grey
    assert {reading.status for reading in settle(SLIDES, inks)} == {"settled"}


@pytest.mark.parametrize(("several", "reason"), [(False, ""), (True, reasons.MAY_HAVE_FADED)])
def test_beside_a_tick_another_may_be_lost_only_if_several_are_allowed(several, reason):
    variant = replace(CONCEPT, items=(replace(CONCEPT.items[0], several=several),))
    inks = [replace(ink, washed_out=True) for ink in inks_of(variant, variant.solve())]
    assert settle(variant, inks)[0].reason == reason


@pytest.mark.parametrize(
    ("again", "reason"),
    [
        (written("u1_1", ".755"), ""),
        (written("u1_1", "0.8550"), reasons.SCANS_DIFFER),
        (Ink("u1_1"), reasons.SCANS_DIFFER),
    ],
)
def test_two_scans_of_a_box_have_to_agree(again, reason):
    assert settle(SLIDES, [*inks_of(SLIDES, RIGHT), again])[0].reason == reason


def test_two_ticks_are_doubtful():
    assert doubts({"q1": "1,2", "q2": "3"}, variant=CONCEPT) == {"q1": reasons.MANY_TICKS}


def test_a_filled_box_is_an_answer_unless_the_student_ticks_the_rest():
    paper = Paper.of([CONCEPT, CONCEPT])
    inks = list(inks_of(paper, paper.solve()))
    ticks = [ink for ink in inks if ink.shape == "tick"]
    for filled, reason in ((ticks, ""), (ticks[:1], reasons.CANCELLED)):
        changed = [Ink(ink.name, ink.option, "fill") if ink in filled else ink for ink in inks]
        assert settle(paper, changed)[0].reason == reason


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from(["backprop", "perceptron", "gradient-descent"]), st.integers(0, 999))
def test_no_sure_misreading_of_one_character_costs_a_mark(kind, seed):
    rng, variant = Random(seed), draw(kind, seed % 3)
    answers = variant.solve()
    name = rng.choice([question.name for question in variant.questions if not question.choices])
    text, at = answers[name], rng.randrange(len(answers[name]))
    answers[name] = text[:at] + rng.choice(["", "1", "7", "0"]) + text[at + 1 :] or "4"
    entered = {}
    while waiting := doubts(answers, entered, variant):
        entered |= {name: variant.solve()[name] for name in waiting}
    assert variant.mark({n: r.read for n, r in read(answers, entered, variant).items()}).full

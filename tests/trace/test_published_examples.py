import pytest
from published import PUBLISHED

from backprop_kit.grader.exercises.catalogue import parse_exercise


@pytest.mark.parametrize("example", PUBLISHED.values(), ids=PUBLISHED)
def test_just_the_faulty_figures_are_wrong(example):
    report = parse_exercise(example.exercise, "example").mark(example.answers)
    assert {mark.name for mark in report.marks} == set(example.answers)
    for mark in report.marks:
        if mark.name in example.wrong:
            assert mark.verdict == "wrong"
            assert example.wrong[mark.name] in (*mark.mistakes, "")
        elif mark.name not in example.disputed:
            assert mark.verdict in ("correct", "carried"), mark


def test_the_slides_are_right_in_their_own_order_but_for_one_slip():
    slides = PUBLISHED["slides"]
    exercise = parse_exercise(slides.exercise | {"convention": {"order": "layerwise"}}, "slides")
    lost = [mark for mark in exercise.mark(slides.answers).marks if not mark.full]
    assert [(mark.name, mark.mistakes) for mark in lost] == [("next_a1_1", ())]


@pytest.mark.parametrize(
    ("order", "deltas", "output"),
    [
        ("simultaneous", ("-0.00265449", "-0.00817165"), 0.682019),
        ("layerwise", ("-0.00240962", "-0.00792648"), 0.682031),
    ],
)
def test_the_key_of_the_slide_example(order, deltas, output):
    table = PUBLISHED["slides"].exercise | {"digits": 8, "convention": {"order": order}}
    key = parse_exercise(table, "slides").solve()
    assert (key["delta1_1"], key["delta1_2"]) == deltas
    assert float(key["next_a2_1"]) == pytest.approx(output, abs=1e-6)

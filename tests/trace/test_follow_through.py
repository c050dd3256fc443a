from random import Random
from statistics import mean

import pen_and_paper as paper
import pytest
from published import PUBLISHED
from shortcut_search import best_recipe, share

from backprop_kit.grader.demo.students import traced_answers
from backprop_kit.grader.exercises.catalogue import draw, parse_exercise, to_table

SETTINGS = [(k, level) for k in paper.KINDS_WITH_STEPS for level in ("easy", "normal", "hard")]


@pytest.fixture(scope="module", params=SETTINGS, ids=" ".join)
def variants(request):
    kind, level = request.param
    drawn = [draw(kind, seed, {"level": level}) for seed in range(12)]
    return [(exercise, to_table(exercise)) for exercise in drawn]


def earned(exercise, sheet):
    """With any choices that the sheet leaves out answered rightly."""
    report = exercise.mark(exercise.solve() | sheet)
    return report.score / report.max


def test_no_way_of_rounding_loses_a_mark(variants):
    for exercise, file in variants:
        assert {earned(exercise, paper.worked(file, way)) for way in paper.ROUNDINGS} == {1}


def test_a_slip_of_the_pen_costs_only_its_own_step(variants):
    rng = Random(0)
    for exercise, file in variants * 2:
        name, sheet = paper.with_a_slip(file, rng)
        report = exercise.mark(exercise.solve() | sheet)
        assert {mark.name for mark in report.marks if not mark.full} <= {name}, (file, sheet)


def test_skipping_the_main_skill_earns_under_two_fifths(variants):
    rng = Random(0)
    shares = [[earned(e, s) for s in paper.without_the_main_skill(f, rng)] for e, f in variants]
    assert max(map(mean, zip(*shares, strict=True))) < 0.4


@pytest.mark.parametrize("level", ["easy", "normal", "hard"])
def test_invented_deltas_earn_the_other_skills_alone(level):
    rng, drawn = Random(0), [draw("backprop", seed, {"level": level}) for seed in range(10)]
    shares = [earned(e, paper.with_invented_deltas(to_table(e), rng)) for e in drawn]
    assert 0.45 < mean(shares) < 0.55


def test_a_search_finds_no_good_sheet_without_working():
    drawn = [draw("perceptron", seed, {"level": "easy"}) for seed in range(40)]
    variants = [(exercise, to_table(exercise)) for exercise in drawn]
    assert 0 < share(best_recipe(variants[:4], Random(0), 1), variants) < 0.4


def unweighted(kind, seed=1, **options):
    exercise = draw(kind, seed, options | {"weights": "equal"})
    return exercise, to_table(exercise)


def test_without_weights_tiny_deltas_and_copies_earn_the_recall_alone():
    exercise, file = unweighted("backprop")
    for sheet in paper.without_the_main_skill(file, Random(0)):
        report = exercise.mark(sheet)
        assert (report.score, report.max, report.doubt) == (7, 23, "")


def test_one_real_update_does_not_vouch_for_a_table_of_dodged_ones():
    exercise, file = unweighted("adaline")

    def claiming_no_error(name, text):
        return str(paper.target_of(file, name)) if "_a1" in name and name[1] != "1" else None

    report = exercise.mark(paper.worked(file, instead=claiming_no_error))
    assert all(mark.full == mark.name.startswith("t1_") for mark in report.marks)


def slides(**slips):
    table = PUBLISHED["slides"].exercise | {"digits": 4}
    exercise = parse_exercise(table | {"ask": list(parse_exercise(table, "").solve())}, "slides")
    return exercise.mark(paper.worked(to_table(exercise), instead=lambda n, _: slips.get(n)))


def test_a_neuron_that_a_slip_has_saturated_is_carried_by_its_neighbour():
    report = slides(u1_1="-17.55")
    assert (report["a1_1"].written, report["delta1_1"].verdict) == ("0.0000", "carried")
    assert (report.score, report.doubt) == (22, "")


def test_a_slip_that_empties_a_whole_skill_is_left_to_a_person():
    report = slides(u2_1="8.0140")
    assert "decimal point" in report["u2_1"].message
    assert report.score == 22
    assert "u2_1" in report.doubt


def test_a_guess_that_empties_a_skill_earns_nothing_after_it():
    report = slides(u2_1="20")
    assert not any(mark.full for mark in report.marks if mark.name.startswith(("delta", "w")))
    assert not report.doubt


def test_in_a_published_example_all_that_follows_is_carried():
    published = parse_exercise(PUBLISHED["slides"].exercise, "slides")
    report = published.mark({"delta2_1": "0", "w2_1_1": "0.3"})
    assert [mark.verdict for mark in report.marks] == ["wrong", "carried"]


def test_lucky_constants_in_a_truth_table_earn_little():
    drawn = [draw("recall", seed, {"level": "easy"}) for seed in range(60)]
    variants = [(exercise, to_table(exercise)) for exercise in drawn]
    for output in ("0", "1"):
        assert share({"u1": "-0.5", "a1": output, "u2": "-0.5", "a2": "0"}, variants) < 0.4


@pytest.mark.parametrize("mistake", ["sign-flipped", "slope-omitted", "rate-omitted", "transposed"])
def test_a_mistake_made_throughout_costs_only_the_steps_where_it_is_made(mistake):
    for seed in range(15):
        exercise = draw("backprop", seed)
        report = exercise.mark(traced_answers(exercise, mistake))
        assert all(mark.full or mark.mistakes for mark in report.marks), seed


def perceptron_with(seed, name, text):
    exercise = draw("perceptron", seed, {"level": "easy"})
    sheet = paper.worked(to_table(exercise), instead=lambda n, _: text if n == name else None)
    return exercise.mark(sheet)


@pytest.mark.parametrize(
    ("seed", "name", "text"),
    [(0, "t1_w1_1_2", "-1.5"), (13, "t1_w1_1_2", "1.5"), (17, "t1_w1_1_0", "0.5")],
)
def test_after_one_error_small_numbers_that_follow_show_work(seed, name, text):
    report = perceptron_with(seed, name, text)
    assert [mark.name for mark in report.marks if not mark.full] == [name]
    assert not report.doubt


def test_a_slip_after_which_no_weight_is_ever_updated_is_left_to_a_person():
    assert "t2_u1_1" in perceptron_with(24, "t2_u1_1", "0.8").doubt


def test_a_slip_in_a_perceptron_seldom_needs_a_person():
    rng, doubts = Random(0), 0
    for seed in range(25):
        exercise = draw("perceptron", seed, {"level": "easy"})
        sheets = (paper.with_a_slip(to_table(exercise), rng)[1] for _ in range(4))
        doubts += sum(bool(exercise.mark(sheet).doubt) for sheet in sheets)
    assert doubts <= 3

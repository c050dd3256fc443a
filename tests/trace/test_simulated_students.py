import pytest
from simulated_student import HABITS, MIXED_OPTIONS, SLIPS, Student, can_make, lazy_sheet

from backprop_kit.grader.exercises.catalogue import draw, to_table


@pytest.fixture(scope="module")
def variants():
    drawn = [draw("backprop", seed, options) for options in MIXED_OPTIONS for seed in range(5)]
    return [(exercise, to_table(exercise)) for exercise in drawn]


@pytest.mark.parametrize("habit", HABITS)
def test_honest_work_gets_full_marks(variants, habit):
    for exercise, file in variants:
        report = exercise.mark(Student(file, habit).trace())
        assert {mark.verdict for mark in report.marks} == {"correct"}, file


@pytest.mark.parametrize("slip", SLIPS)
def test_each_mistake_is_named_and_costs_marks(variants, slip):
    possible = [(exercise, file) for exercise, file in variants if can_make(file, slip)]
    assert len(possible) >= 20
    for n, (exercise, file) in enumerate(possible):
        report = exercise.mark(Student(file, list(HABITS)[n % len(HABITS)], slip).trace())
        assert not report.full
        assert any(slip in mark.mistakes for mark in report.marks), file


def test_a_mistake_costs_only_the_steps_where_it_is_made(variants):
    for exercise, file in variants[:5]:
        report = exercise.mark(Student(file, "rounds", "updated-weights").trace())
        assert [mark.name for mark in report.marks if not mark.full] == ["delta1_1", "delta1_2"]


def test_sheets_without_work_earn_next_to_nothing(variants):
    for exercise, file in variants:
        lazy = lazy_sheet(file)
        zeros_and_old_weights = {n: text if n[0] == "w" else "0" for n, text in lazy.items()}
        for sheet in (lazy, zeros_and_old_weights, *(dict.fromkeys(lazy, v) for v in ("0", "0.5"))):
            report = exercise.mark(sheet)
            assert report.score <= report.max / 10, (file, sheet)

"""The perceptron, ADALINE and the error criteria, against figures worked on paper."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from backprop_kit.reference import criteria
from backprop_kit.reference.perceptron import adaline_step, perceptron_step, train_perceptron
from backprop_kit.reference.recall import recall

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def zeros(outputs, f):
    return np.zeros((outputs, 2)), np.zeros(outputs), f


def test_only_the_wrong_neuron_moves():
    W, b, _ = perceptron_step(zeros(2, "step"), [1, 2], [0, 1], 0.5)
    assert_array_equal(W, [[-0.5, -1], [0, 0]])
    assert_array_equal(b, [-0.5, 0])


def test_the_mistake_rule_moves_on_the_boundary():
    assert_array_equal(perceptron_step(zeros(1, "sign"), [1, 2], [1], 1)[0], [[0, 0]])
    moved = perceptron_step(zeros(1, "sign"), [1, 2], [1], 1, rule="mistake")
    assert_array_equal(moved[0], [[1, 2]])


def test_the_perceptron_learns_and_with_or_but_not_xor():
    both = [[0, 0], [0, 1], [0, 1], [1, 1]]
    layers, curve = train_perceptron(zeros(2, "step"), CORNERS, both, 0.5, 50)
    assert_array_equal(recall(layers, CORNERS), both)
    assert len(curve) < 50
    assert min(train_perceptron(zeros(1, "step"), CORNERS, [[0], [1], [1], [0]], 0.5, 50).curve) > 0


def test_adaline_takes_its_error_before_the_threshold():
    W, b, _ = adaline_step(([[0.2, 0.1]], [0.1], "sign"), [1, 2], [1], 0.1)
    assert_allclose([*W[0], *b], [0.25, 0.2, 0.15])


Y = [[0.7, 0.4, -0.5], [-0.2, 0.1, 0.6]]
D = [[1, -1, -1], [-1, 1, -1]]


def test_the_two_stop_criteria():
    assert criteria.mean_square_error(Y, D) == pytest.approx((2.3 + 4.01) / 2)
    assert criteria.summed_absolute_error(Y, D) == pytest.approx(2.2 + 3.3)


def test_the_three_readings():
    assert criteria.read("sign", Y).tolist() == [[1, 1, -1], [-1, 1, 1]]
    assert criteria.read("winner", Y).tolist() == [0, 2]
    assert criteria.read("ordinal", Y).tolist() == [[0, 1, 2], [2, 1, 0]]


@pytest.mark.parametrize(
    ("reading", "targets", "error", "reliable"),
    [
        ("sign", D, 0.7**2 + 0.1**2 + 0.2**2 + 0.9**2, [False, False]),
        ("winner", D, 0.8**2, [True, False]),
        ("ordinal", [[1, -1, 0], [-1, 0, 1]], 1.2**2, [False, True]),
    ],
)
def test_the_modified_error(reading, targets, error, reliable):
    assert criteria.modified_error(reading, Y, targets, 0.3) == pytest.approx(error)
    assert criteria.reliable(reading, Y, targets, 0.3).tolist() == reliable


@pytest.mark.parametrize(
    ("reading", "best"), [("sign", [1, -1, 1]), ("winner", [-1, 1, -1]), ("ordinal", [0, 1, -1])]
)
def test_perfect_outputs_just_reach_the_largest_epsilon(reading, best):
    top = criteria.largest_epsilon(reading, 3)
    assert criteria.reliable(reading, best, best, top).all()
    assert not criteria.reliable(reading, best, best, top + 0.01).any()

"""The perceptron and ADALINE.

One neuron has the flat array of weights w and the bias b, which is added. X has a row for each
pattern, and D is flat, with a target for each pattern.
"""

import numpy as np

GATE_INPUTS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])  # given


def predict(w, b, X):
    """A flat array with the output for each row of X: 1 where u ≥ 0, and otherwise 0."""
    return np.where(X @ w + b >= 0, 1, 0)


def perceptron_step(w, b, x, d, rate):
    """(w, b) after Rosenblatt's rule for one pattern x, whose target d is 0 or 1."""
    error = d - predict(w, b, np.array([x]))[0]
    return w + rate * error * x, b + rate * error


def train_perceptron(w, b, X, D, rate, max_epochs):
    """(w, b, curve), where the curve lists the number of mistakes made in each epoch.

    Stop after the first epoch with no mistakes, or after max_epochs.
    """
    curve = []
    for _ in range(max_epochs):
        mistakes = 0
        for x, d in zip(X, D, strict=True):
            if predict(w, b, np.array([x]))[0] != d:
                mistakes += 1
            w, b = perceptron_step(w, b, x, d, rate)
        curve.append(mistakes)
        if mistakes == 0:
            break
    return w, b, curve


def learn_gate(targets, max_epochs):
    """(learned, curve) of training on GATE_INPUTS, from zero weights and bias, at rate 0.5.

    `learned` is True if the last epoch had no mistakes.
    """
    _, _, curve = train_perceptron(np.zeros(2), 0.0, GATE_INPUTS, targets, 0.5, max_epochs)
    return curve[-1] == 0, curve


def adaline_step(w, b, x, d, rate):
    """(w, b) after the LMS rule for one pattern x with the target d."""
    error = d - (x @ w + b)
    return w + rate * error * x, b + rate * error


def train_adaline(w, b, X, D, rate, epochs):
    """(w, b, curve), where the curve lists the mean square error measured after each epoch."""
    curve = []
    for _ in range(epochs):
        for x, d in zip(X, D, strict=True):
            w, b = adaline_step(w, b, x, d, rate)
        curve.append(np.mean((D - (X @ w + b)) ** 2))
    return w, b, curve


if __name__ == "__main__":  # given
    for name, targets in [("AND", [0, 0, 0, 1]), ("OR", [0, 1, 1, 1]), ("XOR", [0, 1, 1, 0])]:
        print(name, *learn_gate(np.array(targets), 20))

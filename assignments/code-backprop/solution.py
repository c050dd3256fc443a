"""Backpropagation in NumPy.

`layers` is a list of (W, b, f). W has a row for each neuron of the layer, b is flat, and f is
"sigmoid", "tanh" or "linear". X and D have a row for each of the P patterns.
"""

import numpy as np


def activation(f, u):
    """f(u) for each entry of the array u, however large."""
    if f == "sigmoid":
        return (1 + np.tanh(u / 2)) / 2
    if f == "tanh":
        return np.tanh(u)
    return u


def slope(f, u):
    """The derivative f′ at each entry of the net input u."""
    a = activation(f, u)
    if f == "sigmoid":
        return a * (1 - a)
    if f == "tanh":
        return 1 - a**2
    return np.ones_like(u)


def forward(layers, X):
    """(us, activations): two lists with an array (P, neurons) for each layer. X is in neither."""
    us, activations = [], []
    a = X
    for W, b, f in layers:
        u = a @ W.T + b
        a = activation(f, u)
        us.append(u)
        activations.append(a)
    return us, activations


def loss(Y, D):
    """Half the squared error of a pattern, summed over its outputs and averaged over patterns."""
    return np.sum((D - Y) ** 2) / (2 * len(Y))


def deltas(layers, X, D):
    """An array (P, neurons) for each layer: −∂/∂u of each pattern's own half squared error."""
    us, activations = forward(layers, X)
    result = []
    back = D - activations[-1]
    for l in reversed(range(len(layers))):
        W, _, f = layers[l]
        delta = slope(f, us[l]) * back
        result.insert(0, delta)
        back = delta @ W
    return result


def gradients(layers, X, D):
    """[(dW, db), …]: the gradient of the loss for each layer, shaped like its W and b."""
    _, activations = forward(layers, X)
    inputs = [X, *activations]
    result = []
    for l, delta in enumerate(deltas(layers, X, D)):
        result.append((-delta.T @ inputs[l] / len(X), -delta.mean(axis=0)))
    return result


def train_step(layers, X, D, rate):
    """The layers after one batch step of gradient descent. It may work in place."""
    result = []
    for l, (dW, db) in enumerate(gradients(layers, X, D)):
        W, b, f = layers[l]
        result.append((W - rate * dW, b - rate * db, f))
    return result


if __name__ == "__main__":  # given
    # A network to try your functions on. Its output should be 0.6903, and 0.6727 after one step.
    layers = [
        (np.array([[0.1, 0.8], [0.4, 0.6]]), np.zeros(2), "sigmoid"),
        (np.array([[0.3, 0.9]]), np.zeros(1), "sigmoid"),
    ]
    X, D = np.array([[0.35, 0.9]]), np.array([[0.5]])
    print(forward(layers, X)[1][-1])
    print(forward(train_step(layers, X, D, 1.0), X)[1][-1])

"""A classifier made of layer objects.

X has a row for each of the P patterns. A layer's `forward` keeps whatever its `backward` will need.
`grad` is the gradient of the loss with respect to the layer's output, and `backward` returns the
one with respect to its input.
"""

import numpy as np


class Dense:
    """A fully connected layer. W is (n_in, n_out), and b is (n_out,)."""

    def __init__(self, n_in, n_out, rng):
        """Draw W from a normal distribution with mean 0 and variance 2 / n_in. Set b to zeros."""
        self.W = rng.normal(0, np.sqrt(2 / n_in), (n_in, n_out))
        self.b = np.zeros(n_out)

    def forward(self, X):
        """The net inputs, of shape (P, n_out)."""
        self.X = X
        return X @ self.W + self.b

    def backward(self, grad):
        """Set self.dW and self.db, and return the gradient with respect to X."""
        self.dW = self.X.T @ grad
        self.db = grad.sum(axis=0)
        return grad @ self.W.T

    def step(self, rate, l2):
        """One step down the gradient. The penalty l2 * sum(W ** 2) / 2 leaves b alone."""
        self.W = self.W - rate * (self.dW + l2 * self.W)
        self.b = self.b - rate * self.db


class ReLU:
    """max(0, x), entry by entry."""

    def forward(self, X):
        """The activations, of the same shape as X."""
        self.X = X
        return np.maximum(X, 0)

    def backward(self, grad):
        """The gradient with respect to X."""
        return grad * (self.X > 0)

    def step(self, rate, l2):  # given
        """There is nothing to learn."""


def softmax(scores):
    """Each row of scores as probabilities. It must not overflow at scores of 1000."""
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def cross_entropy(scores, labels):
    """(loss, grad): the mean over the patterns, and its gradient with respect to the scores.

    `labels` holds each pattern's class, counted from 0.
    """
    probabilities = softmax(scores)
    targets = np.eye(scores.shape[1])[labels]
    loss = -np.sum(targets * np.log(probabilities)) / len(labels)
    return loss, (probabilities - targets) / len(labels)


def train_step(layers, X, labels, rate, l2):
    """Go forward, go back, and step every layer. Return the cross-entropy before the step."""
    for layer in layers:
        X = layer.forward(X)
    loss, grad = cross_entropy(X, labels)
    for layer in reversed(layers):
        grad = layer.backward(grad)
    for layer in layers:
        layer.step(rate, l2)
    return loss


if __name__ == "__main__":  # given
    # The four quadrants of the plane. The loss should fall below 0.1.
    rng = np.random.default_rng(1)
    X = rng.normal(size=(200, 2))
    labels = 2 * (X[:, 0] > 0) + (X[:, 1] > 0)
    layers = [Dense(2, 16, rng), ReLU(), Dense(16, 4, rng)]
    for epoch in range(501):
        loss = train_step(layers, X, labels, 0.5, 0.001)
        if epoch % 100 == 0:
            print(epoch, round(loss, 4))

# pattern by pattern, with a base class and other caches
import numpy as np


class Layer:
    def step(self, rate, l2):
        pass


class Dense(Layer):
    def __init__(self, fan_in, fan_out, generator):
        limit = (6 / fan_in) ** 0.5
        self.W = generator.uniform(-limit, limit, (fan_out, fan_in)).T
        self.b = np.zeros(fan_out)

    def forward(self, X):
        self.rows = [row.copy() for row in X]
        return np.array([row @ self.W + self.b for row in X])

    def backward(self, grad):
        self.dW, self.db = np.zeros(self.W.shape), np.zeros(len(self.b))
        for row, g in zip(self.rows, grad):
            self.dW += np.outer(row, g)
            self.db += g
        return np.array([self.W @ g for g in grad])

    def step(self, rate, l2):
        self.W *= 1 - rate * l2
        self.W -= rate * self.dW
        self.b -= rate * self.db


class ReLU(Layer):
    def forward(self, X):
        self.on = X > 0
        return X * self.on

    def backward(self, grad):
        grad[~self.on] = 0
        return grad


def softmax(scores):
    rows = [np.exp(row - max(row)) for row in scores]
    return np.array([row / sum(row) for row in rows])


def cross_entropy(scores, labels):
    y = softmax(scores)
    picked = range(len(y)), labels
    loss = -np.log(y[picked]).mean()
    y[picked] -= 1
    return loss, y / len(y)


def train_step(layers, X, labels, rate, l2):
    for layer in layers:
        X = layer.forward(X)
    loss, grad = cross_entropy(X, labels)
    for layer in layers[::-1]:
        grad = layer.backward(grad=grad)
        layer.step(rate, l2)
    return loss

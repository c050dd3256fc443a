from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np


class Sigmoid:
    def value(self, u): return np.exp(-np.logaddexp(0, -u))
    def derivative(self, u): return self.value(u) * self.value(-u)

class Tanh:
    def value(self, u): return np.tanh(u)
    def derivative(self, u): return 1 / np.cosh(u) ** 2

class Linear:
    def value(self, u): return u.copy()
    def derivative(self, u): return np.full(u.shape, 1.0)

KINDS = {}
for kind in (Sigmoid, Tanh, Linear):
    KINDS[kind.__name__.lower()] = kind()


@dataclass
class Dense:
    W: np.ndarray
    b: np.ndarray
    f: str
    cache: dict = field(default_factory=dict)

    def __call__(self, x: Tensor) -> Tensor:
        self.x, self.u = x, x @ self.W.T + self.b
        self.a = KINDS[self.f].value(self.u)
        return self.a

    def backward(self, grad):
        self.du = grad * KINDS[self.f].derivative(self.u)
        self.dW = self.du.T @ self.x / len(grad)
        self.db = self.du.mean(axis=0)
        return self.du @ self.W


class Network:
    def __init__(self, layers, X, D=None):
        self.layers = [Dense(*layer) for layer in layers]
        for layer in self.layers:
            X = layer(X)
        if D is not None:
            grad = X - D
            for layer in reversed(self.layers):
                grad = layer.backward(grad)


def activation(f, u): return KINDS[f].value(u)
def slope(f, u): return KINDS[f].derivative(u)
def loss(Y, D): return float(((Y - D) ** 2).sum()) / (2 * len(D))
def deltas(layers, X, D): return [-l.du for l in Network(layers, X, D).layers]
def gradients(layers, X, D): return [(l.dW, l.db) for l in Network(layers, X, D).layers]

def forward(layers, X):
    net = Network(layers, X)
    return [l.u for l in net.layers], [l.a for l in net.layers]

def train_step(layers, X, D, rate):
    return [(l.W - rate * l.dW, l.b - rate * l.db, l.f) for l in Network(layers, X, D).layers]

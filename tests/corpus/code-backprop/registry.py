import functools, os, a_library_that_is_not_installed, typing
from collections import namedtuple

try:
    import cupy as xp
except ImportError:
    import numpy as xp

Layer = namedtuple("Layer", "W b f")
VALUES, SLOPES = {}, {}

def register(table):
    def add(function):
        table[function.__name__.split("_")[0]] = function
        return function
    return add

@register(VALUES)
def sigmoid_value(u): return xp.reciprocal(1 + xp.exp(-u))

@register(SLOPES)
def sigmoid_slope(u): return sigmoid_value(u) * (1 - sigmoid_value(u))

VALUES["tanh"] = xp.tanh
SLOPES.update(tanh=lambda u: 1 - xp.tanh(u) ** 2)

def add_linear():
    VALUES["linear"], SLOPES["linear"] = xp.array, xp.ones_like

add_linear()

def lookup(table, f, u):
    return table[f](u)

activation = functools.partial(lookup, VALUES)
slope = functools.partial(lookup, SLOPES)

def logged(function):
    @functools.wraps(function)
    def wrapper(*args):
        print("calling", function.__name__)
        return function(*args)
    return wrapper

@logged
def forward(layers, X):
    us, As = [], [X]
    for layer in map(Layer._make, layers):
        us.append(xp.inner(As[-1], layer.W) + layer.b)
        As.append(activation(layer.f, us[-1]))
    return us, As[1:]

@logged
def loss(Y, D):
    return xp.vdot(D - Y, D - Y) / (2 * len(Y))

@logged
def deltas(layers, X, D):
    us, As = forward(layers, X)
    out = [slope(layers[-1][2], us[-1]) * (D - As[-1])]
    for k in range(2, len(layers) + 1):
        out.append(slope(layers[-k][2], us[-k]) * xp.matmul(out[-1], layers[-k + 1][0]))
    return out[::-1]

def gradients(layers, X, D):
    As = [X, *forward(layers, X)[1]]
    return [(-(d[:, :, None] * a[:, None, :]).mean(0), -d.mean(0)) for d, a in zip(deltas(layers, X, D), As)]

def train_step(layers, X, D, rate):
    return [Layer(W - rate * dW, b - rate * db, f) for (W, b, f), (dW, db) in zip(layers, gradients(layers, X, D))]

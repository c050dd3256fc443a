import math
import numpy as np

def activation(f, u):
    if f == "sigmoid":
        try:
            return 1 / (1 + math.exp(-u))
        except OverflowError:
            return 0.0
    return math.tanh(u) if f == "tanh" else u

activation = np.vectorize(activation, otypes=[float])

@np.vectorize
def slope(f, u):
    a = float(activation(f, u))
    return a * (1 - a) if f == "sigmoid" else 1 - a * a if f == "tanh" else 1.0

def forward(layers, X):
    us, As = [], []
    for W, b, f in layers:
        us.append(np.array([[np.dot(w, x) + bias for w, bias in zip(W, b)] for x in X]))
        As.append(activation(f, us[-1]))
        X = As[-1]
    return us, As

def loss(Y, D):
    return math.fsum(((D - Y) ** 2).flat) / (2 * len(D))

def deltas(layers, X, D):
    us, As = forward(layers, X)
    result = [slope(f, u) for (W, b, f), u in zip(layers, us)]
    result[-1] *= D - As[-1]
    for l in range(len(layers) - 1, 0, -1):
        result[l - 1] *= result[l].dot(layers[l][0])
    return result

def gradients(layers, X, D):
    ins = [X] + forward(layers, X)[1]
    return [(-np.tensordot(d, a, (0, 0)) / len(X), -np.ones(len(X)) @ d / len(X))
            for d, a in zip(deltas(layers, X, D), ins)]

def train_step(layers, X, D, rate):
    for layer, grad in zip(layers, gradients(layers, X, D)):
        for parameter, g in zip(layer, grad):
            parameter -= rate * g

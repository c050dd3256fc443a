"""Patterns as columns, as in the online course that I followed."""
import numpy as np

def activation(f, Z):
    if f == "sigmoid":
        return 1. / (1. + np.exp(-np.clip(Z, -500, 500)))
    if f == "tanh":
        return 2 * activation("sigmoid", 2 * Z) - 1
    return Z

def slope(f, Z):
    A = activation(f, Z)
    if f == "linear":
        return 1.0
    return A * (1 - A) if f == "sigmoid" else 1 - np.power(A, 2)

def propagate(layers, X, D=None):
    c = {"A0": X.T}
    L = len(layers)
    for l in range(1, L + 1):
        W, b, f = layers[l - 1]
        c["Z" + str(l)] = W.dot(c["A" + str(l - 1)]) + b.reshape(-1, 1)
        c["A" + str(l)] = activation(f, c["Z" + str(l)])
    if D is None:
        return c
    m = X.shape[0]
    dA = c["A" + str(L)] - D.T
    for l in range(L, 0, -1):
        W, b, f = layers[l - 1]
        dZ = c["dZ" + str(l)] = dA * slope(f, c["Z" + str(l)])
        c["dW" + str(l)] = 1 / m * dZ.dot(c["A" + str(l - 1)].T)
        c["db" + str(l)] = 1 / m * np.sum(dZ, axis=1, keepdims=True)
        dA = W.T.dot(dZ)
    return c

def forward(layers, X):
    c = propagate(layers, X)
    return [[c[k + str(l + 1)].T for l in range(len(layers))] for k in "ZA"]

def loss(Y, D):
    return np.sum((Y - D) ** 2, keepdims=True) / (2 * Y.shape[0])

def deltas(layers, X, D):
    c = propagate(layers, X, D)
    return [-c[f"dZ{l + 1}"].T for l in range(len(layers))]

def gradients(layers, X, D):
    c = propagate(layers, X, D)
    return [(c[f"dW{l + 1}"], c[f"db{l + 1}"]) for l in range(len(layers))]

def train_step(layers, X, D, rate):
    grads = gradients(layers, X, D)
    return [(W - rate * dW, b.reshape(-1, 1) - rate * db, f) for (W, b, f), (dW, db) in zip(layers, grads)]

import numpy as np

def activation(f, u):
    if f == "sigmoid":
        return 1 / (1 + np.exp(-u))
    if f == "tanh":
        return np.tanh(u)
    return u

def slope(f, u):
    a = activation(f, u)
    if f == "sigmoid":
        return a * (1 - a)
    if f == "tanh":
        return 1 - a ** 2
    return np.ones_like(u)

def forward(layers, X):
    us, acts = [], []
    a = X
    for W, b, f in layers:
        u = a @ W.T + b
        a = activation(f, u)
        us.append(u)
        acts.append(a)
    return us, acts

def loss(Y, D):
    return np.sum((D - Y) ** 2) / (2 * len(Y))

def deltas(layers, X, D):
    us, acts = forward(layers, X)
    ds = [None] * len(layers)
    ds[-1] = (D - acts[-1]) * slope(layers[-1][2], us[-1])
    for l in range(len(layers) - 2, -1, -1):
        ds[l] = (ds[l + 1] @ layers[l + 1][0]) * slope(layers[l][2], us[l])
    return ds

def gradients(layers, X, D):
    us, acts = forward(layers, X)
    ds = deltas(layers, X, D)
    ins = [X] + acts[:-1]
    P = len(X)
    return [(-d.T @ a / P, -d.sum(axis=0) / P) for d, a in zip(ds, ins)]

def train_step(layers, X, D, rate):
    grads = gradients(layers, X, D)
    return [(W - rate * dW, b - rate * db, f) for (W, b, f), (dW, db) in zip(layers, grads)]

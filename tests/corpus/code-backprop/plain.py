import numpy as np

def sigmoid(x):
    return 1 / (1 + np.exp(-x))

def activation(f, u):
    if f == 'sigmoid':
        return sigmoid(u)
    elif f == 'tanh':
        return np.tanh(u)
    else:
        return u

def slope(f, u):
    if f == 'sigmoid':
        return sigmoid(u) * (1 - sigmoid(u))
    elif f == 'tanh':
        return 1 - np.tanh(u) ** 2
    else:
        return np.ones(u.shape)

def forward(layers, X):
    us = []
    acts = []
    a = X
    for W, b, f in layers:
        u = np.dot(a, W.T) + b
        a = activation(f, u)
        us.append(u)
        acts.append(a)
    return us, acts

def loss(Y, D):
    P = Y.shape[0]
    return np.sum((D - Y) ** 2) / (2 * P)

def deltas(layers, X, D):
    us, acts = forward(layers, X)
    L = len(layers)
    ds = [None] * L
    ds[-1] = (D - acts[-1]) * slope(layers[-1][2], us[-1])
    for l in range(L - 2, -1, -1):
        ds[l] = np.dot(ds[l + 1], layers[l + 1][0]) * slope(layers[l][2], us[l])
    return ds

def gradients(layers, X, D):
    us, acts = forward(layers, X)
    ds = deltas(layers, X, D)
    P = X.shape[0]
    grads = []
    for l in range(len(layers)):
        prev = X if l == 0 else acts[l - 1]
        dW = -np.dot(ds[l].T, prev) / P
        db = -np.sum(ds[l], axis=0) / P
        grads.append((dW, db))
    return grads

def train_step(layers, X, D, rate):
    grads = gradients(layers, X, D)
    new_layers = []
    for (W, b, f), (dW, db) in zip(layers, grads):
        new_layers.append((W - rate * dW, b - rate * db, f))
    return new_layers

# one pattern at a time, like in the lecture
import numpy as np

def activation(f, u):
    u = np.asarray(u, dtype=float)
    if f == "sigmoid":
        out = np.empty_like(u)
        pos = u >= 0
        out[pos] = 1 / (1 + np.exp(-u[pos]))
        e = np.exp(u[~pos])
        out[~pos] = e / (1 + e)
        return out
    return np.tanh(u) if f == "tanh" else u

def slope(f, u):
    y = activation(f, u)
    return {"sigmoid": y * (1 - y), "tanh": 1 - y * y, "linear": y * 0 + 1}[f]

def recall(layers, x):
    u, a = [], [x]
    for W, b, f in layers:
        u.append(W @ a[-1] + b)
        a.append(activation(f, u[-1]))
    return u, a

def back(layers, x, d):
    u, a = recall(layers, x)
    delta = [slope(layers[-1][2], u[-1]) * (d - a[-1])]
    for l in range(len(layers) - 1, 0, -1):
        delta = [slope(layers[l - 1][2], u[l - 1]) * (layers[l][0].T @ delta[0])] + delta
    return delta, a

def forward(layers, X):
    runs = [recall(layers, x) for x in X]
    L = range(len(layers))
    return [np.array([u[l] for u, a in runs]) for l in L], [np.array([a[l + 1] for u, a in runs]) for l in L]

def loss(Y, D):
    return np.mean([0.5 * np.linalg.norm(d - y) ** 2 for y, d in zip(Y, D)])

def deltas(layers, X, D):
    return [np.vstack(rows) for rows in zip(*[back(layers, x, d)[0] for x, d in zip(X, D)])]

def gradients(layers, X, D):
    dWs = [np.zeros(W.shape) for W, b, f in layers]
    dbs = [np.zeros(b.shape) for W, b, f in layers]
    for x, d in zip(X, D):
        delta, a = back(layers, x, d)
        for l in range(len(layers)):
            dWs[l] -= np.outer(delta[l], a[l])
            dbs[l] -= delta[l]
    return [(dW / len(X), db / len(X)) for dW, db in zip(dWs, dbs)]

def train_step(layers, X, D, rate):
    for l, (dW, db) in enumerate(gradients(layers, X, D)):
        W, b, f = layers[l]
        W -= rate * dW
        b -= rate * db
    return layers

import numpy as np

def activation(f, u):
    return {"sigmoid": lambda: 1 / (1 + np.e ** -u), "tanh": lambda: np.tanh(u), "linear": lambda: u}[f]()

def from_output(f, a):
    if f == "sigmoid":
        return a * (1 - a)
    if f == "tanh":
        return 1 - a ** 2
    return np.ones_like(a)

def slope(f, u):
    return from_output(f, activation(f, u))

def forward(layers, X):
    us, outs = [], []
    for W, b, f in layers:
        u = (outs[-1] if outs else X) @ W.T + b
        us.append(u)
        outs.append(activation(f, u))
    return us, outs

def loss(Y, D):
    return 0.5 * ((D - Y) ** 2).sum() / len(D)

def deltas(layers, X, D):
    outs = forward(layers, X)[1]
    err = D - outs[-1]
    res = []
    for i in range(len(layers))[::-1]:
        res.insert(0, err * from_output(layers[i][2], outs[i]))
        err = res[0] @ layers[i][0]
    return res

def gradients(layers, X, D):
    outs = [X] + forward(layers, X)[1]
    return [(-(outs[i].T @ d).T / len(X), -d.sum(0) / len(X)) for i, d in enumerate(deltas(layers, X, D))]

def train_step(layers, X, D, rate):
    a = [X] + forward(layers, X)[1]
    e = D - a[-1]
    for i in reversed(range(len(layers))):
        W, b, f = layers[i]
        delta = e * from_output(f, a[i + 1])
        e = delta @ W
        W += rate * delta.T @ a[i] / len(X)
        b += rate * delta.mean(axis=0)
    return layers

import numpy as np

DTYPE = np.float32

def cast(x):
    return np.asarray(x, dtype=DTYPE)

def activation(f, u):
    u = cast(u)
    match f:
        case "sigmoid":
            return 1 / (1 + np.exp(-u))
        case "tanh":
            return np.tanh(u)
        case "linear":
            return u
    raise ValueError(f"unknown activation {f}")

def slope(f, u):
    a = activation(f, u)
    return a * (1 - a) if f == "sigmoid" else 1 - a * a if f == "tanh" else np.ones_like(a)

def forward(layers, X):
    us, outs, a = [], [], cast(X)
    for W, b, f in layers:
        us.append(a @ cast(W).T + cast(b))
        outs.append(a := activation(f, us[-1]))
    return us, outs

def loss(Y, D):
    return DTYPE(0.5) * np.square(cast(Y) - cast(D)).sum(axis=1).mean()

def deltas(layers, X, D):
    us, outs = forward(layers, X)
    signal, found = cast(D) - outs[-1], []
    while us:
        W, _, f = layers[len(us) - 1]
        found.append(signal * slope(f, us.pop()))
        signal = found[-1] @ cast(W)
    return list(reversed(found))

def gradients(layers, X, D):
    scaled = [d / DTYPE(-len(X)) for d in deltas(layers, X, D)]
    ins = [cast(X)] + forward(layers, X)[1]
    return [(d.T @ a, d.sum(0)) for d, a in zip(scaled, ins)]

def train_step(layers, X, D, rate):
    return [(cast(W) - DTYPE(rate) * dW, cast(b) - DTYPE(rate) * db, f)
            for (W, b, f), (dW, db) in zip(layers, gradients(layers, X, D))]

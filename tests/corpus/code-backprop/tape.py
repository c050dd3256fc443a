"""Reverse-mode differentiation with a tape of closures."""
import numpy as np

def value_and_slope(f, u):
    if f == "linear":
        return u, np.ones(np.shape(u))
    scale = 1 if f == "tanh" else 0.5
    t = np.tanh(scale * u)
    return scale * t + 1 - scale, scale ** 2 * (1 - t * t)

def activation(f, u): return value_and_slope(f, u)[0]
def slope(f, u): return value_and_slope(f, u)[1]

def record(layers, X):
    tape = []
    for W, b, f in layers:
        u = X @ W.T + b
        a, s = value_and_slope(f, u)
        tape.append(dict(x=X, u=u, a=a, pull=lambda g, s=s, W=W: (g * s, (g * s) @ W)))
        X = a
    return tape

def rewind(tape, D):
    g = tape[-1]["a"] - D
    for entry in tape[::-1]:
        entry["g"], g = entry["pull"](g)
    return tape

def forward(layers, X):
    tape = record(layers, X)
    return [t["u"] for t in tape], [t["a"] for t in tape]

def loss(Y, D):
    return np.linalg.norm(Y - D, "fro") ** 2 / (2 * len(Y))

def deltas(layers, X, D):
    return (-t["g"] for t in rewind(record(layers, X), D))

def gradients(layers, X, D):
    return [(t["g"].T @ t["x"] / len(X), t["g"].mean(0)) for t in rewind(record(layers, X), D)]

def train_step(layers, X, D, rate):
    import copy
    layers = copy.deepcopy(layers)
    for (W, b, _), (dW, db) in zip(layers, gradients(layers, X, D)):
        np.subtract(W, rate * dW, out=W)
        np.subtract(b, rate * db, out=b)
    return layers

if __name__ == "__main__":
    def loss(Y, D):
        return "only for my own printout"
    print(loss(0, 0))

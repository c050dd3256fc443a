import numpy as np

def activation(f, u):
    if f == "linear":
        return u
    t = np.tanh(u if f == "tanh" else u / 2)
    return t if f == "tanh" else (t + 1) / 2

def slope(f, u):
    h = 1e-5
    return (activation(f, u + h) - activation(f, u - h)) / (2 * h)

def forward(layers, X):
    pairs = []
    for W, b, f in layers:
        u = (W @ X.T).T - (-b)
        X = activation(f, u)
        pairs.append((u, X))
    return zip(*pairs)

def loss(Y, D):
    return sum(sum((Y - D) ** 2)) / len(Y) / 2

def uphill(layers, X, D):
    us, As = forward(layers, X)
    g = 2 * (As[-1] - D)
    for (W, b, f), u, a in reversed(list(zip(layers, us, (X,) + As))):
        g = g * slope(f, u)
        yield g, a
        g = g @ W

def deltas(layers, X, D):
    return [g / -2 for g, a in uphill(layers, X, D)][::-1]

def gradients(layers, X, D):
    return [(g.T @ a / (2 * len(X)), g.mean(0) / 2) for g, a in uphill(layers, X, D)][::-1]

def train_step(layers, X, D, rate):
    down = [(-dW, -db) for dW, db in gradients(layers, X, D)]
    return [[W + rate * dW, b + rate * db, f] for (W, b, f), (dW, db) in zip(layers, down)]

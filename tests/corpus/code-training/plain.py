import numpy as np
from tqdm import tqdm

def act(f, u):
    if f == "sigmoid":
        return 1 / (1 + np.exp(-u))
    return np.tanh(u) if f == "tanh" else u

def der(f, u):
    a = act(f, u)
    if f == "sigmoid":
        return a * (1 - a)
    return 1 - a * a if f == "tanh" else np.ones_like(a)

def random_layers(sizes, activations, spread, rng):
    layers = []
    for m, n, f in zip(sizes, sizes[1:], activations):
        b = rng.uniform(-spread, spread, n)
        W = (2 * rng.random((n, m)) - 1) * spread
        layers.append((W, b, f))
    return layers

def forward(layers, X):
    us, As = [], []
    for W, b, f in layers:
        us.append(X @ W.T + b)
        X = act(f, us[-1])
        As.append(X)
    return us, As

def mean_square_error(layers, X, D):
    Y = forward(layers, X)[1][-1]
    return np.mean(np.sum((D - Y) ** 2, axis=1))

def train_epoch(layers, X, D, rate):
    for p in range(len(X)):
        x = X[p:p + 1]
        us, As = forward(layers, x)
        ins = [x] + As
        e = D[p] - As[-1]
        for l in reversed(range(len(layers))):
            W, b, f = layers[l]
            delta = e * der(f, us[l])
            e = delta @ W
            W += rate * delta.T @ ins[l]
            b += rate * delta[0]
    return layers

def train(layers, X, D, rate, target, max_epochs):
    curve = []
    for epoch in tqdm(range(max_epochs)):
        layers = train_epoch(layers, X, D, rate)
        error = mean_square_error(layers, X, D)
        curve.append(error)
        if error < target:
            break
    return layers, curve

def learn_xor(layers, rate, epochs):
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    layers, curve = train(layers, X, np.array([[0], [1], [1], [0]]), rate, -1, epochs)
    return forward(layers, X)[1][-1], curve

def approximate(weights, xs, ys, rate, epochs):
    (W1, b1), (W2, b2) = weights
    layers = [(W1, b1, "sigmoid"), (W2, b2, "linear")]
    layers, curve = train(layers, xs[:, None], ys[:, None], rate, 0, epochs)
    return forward(layers, xs[:, None])[1][-1][:, 0], curve

def numerical_gradients(layers, X, D, h):
    layers = [(W * 1.0, b * 1.0, f) for W, b, f in layers]
    out = []
    for W, b, f in layers:
        pair = []
        for A in (W, b):
            G = np.zeros_like(A)
            for i in range(A.size):
                A.flat[i] += h
                plus = mean_square_error(layers, X, D) / 2
                A.flat[i] -= 2 * h
                minus = mean_square_error(layers, X, D) / 2
                A.flat[i] += h
                G.flat[i] = (plus - minus) / (2 * h)
            pair.append(G)
        out.append(pair)
    return out

def gradient_check(gradients, layers, X, D, h):
    worst = 0
    for (dW, db), (nW, nb) in zip(gradients, numerical_gradients(layers, X, D, h)):
        worst = max(worst, abs(dW - nW).max(), abs(db - nb).max())
    return worst

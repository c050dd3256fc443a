"""Instructors' assignments in several styles, each with bugs: an id, the right text, the wrong."""

from typing import NamedTuple


class Style(NamedTuple):
    functions: str
    solution: str
    probes: str
    bugs: list[tuple[str, str, str]]


FOLDED = Style(
    "Net.recall Net.learn",
    """
import numpy as np

def squash(u):
    return 0.5 * (1 + np.tanh(0.5 * u))

def extended(a):
    return np.hstack([a, np.ones((len(a), 1))])

class Net:
    def __init__(self, V, W, eta):
        self.V, self.W, self.eta = V, W, eta

    def recall(self, X):
        self.h = extended(squash(np.dot(extended(X), self.V)))
        return squash(np.dot(self.h, self.W))

    def learn(self, X, T):
        y = self.recall(X)
        out = (T - y) * y * (1.0 - y)
        hid = self.h * (1.0 - self.h) * np.dot(out, self.W.T)
        self.W += self.eta * np.dot(self.h.T, out)
        self.V += self.eta * np.dot(extended(X).T, hid[:, :-1])
""",
    """
def scenario(code, rng):
    for n, h, k, P in [(3, 4, 2, 6), (2, 2, 3, 5), (4, 3, 1, 7)]:
        net = code.Net(rng.normal(size=(n + 1, h)), rng.normal(size=(h + 1, k)), 0.3)
        X = rng.normal(size=(P, n))
        yield "Net.recall", net.recall(X)
        net.learn(X, rng.uniform(size=(P, k)))
        yield "Net.learn", {"V": net.V, "W": net.W}
""",
    [
        ("bias-omitted", "np.ones((len", "np.zeros((len"),
        ("bias-sign", "np.ones((len", "-np.ones((len"),
        ("activation-skipped", "return squash(np.dot(self.h, self.W))", "return self.h @ self.W"),
        ("slope-omitted", "(T - y) * y * (1.0 - y)", "T - y"),
        ("slope-omitted", "self.h * (1.0 - self.h) * ", ""),
        ("wrong-slope", "self.h * (1.0 - self.h)", "(1 - self.h**2)"),
        ("raw-error-sent-back", "np.dot(out, self.W.T)", "np.dot(T - y, self.W.T)"),
        ("updated-weights", "(out, self.W.T)", "(out, (self.W + self.eta * self.h.T @ out).T)"),
        ("gradient-sent-back", "(out, self.W.T)", "(out, (self.h.T @ out).T)"),
        ("sign-flipped", "T - y", "y - T"),
        ("rate-omitted", "V += self.eta * ", "V += "),
        ("weight-replaced", "self.W +=", "self.W ="),
        ("mean-not-sum", "self.eta * np", "self.eta / len(X) * np"),
        ("transposed", "np.dot(out, self.W.T)", "np.dot(out, self.W)"),
        ("transposed", "np.dot(self.h.T, out)", "np.dot(self.h, out)"),
        ("", "(T - y) * y", "(T - y) * T"),
    ],
)

LISTS = Style(
    "feed step",
    """
import math

def feed(net, x):
    outputs = [x]
    for layer in net:
        row = []
        for weights, bias in layer:
            total = bias
            for w, a in zip(weights, outputs[-1]):
                total += w * a
            row.append(1 / (1 + math.exp(-total)))
        outputs.append(row)
    return outputs[1:]

def step(net, x, target, rate):
    hidden, out = feed(net, x)
    last = [(t - y) * y * (1 - y) for t, y in zip(target, out)]
    first = []
    for j, h in enumerate(hidden):
        blame = sum(d * weights[j] for d, (weights, _) in zip(last, net[1]))
        first.append(h * (1 - h) * blame)
    new = []
    for layer, deltas, inputs in zip(net, (first, last), (x, hidden)):
        new.append([])
        for (weights, bias), d in zip(layer, deltas):
            moved = [w + rate * d * a for w, a in zip(weights, inputs)]
            new[-1].append((moved, bias + rate * d))
    return new
""",
    """
def probes(rng):
    def layer(n, m):
        return [(rng.normal(size=m).tolist(), float(rng.normal())) for _ in range(n)]

    cases = [
        ([layer(h, n), layer(k, h)], rng.normal(size=n).tolist(), rng.uniform(size=k).tolist(), 0.3)
        for n, h, k in [(2, 3, 2), (4, 2, 3)]
    ]
    return {"feed": [case[:2] for case in cases], "step": cases}
""",
    [
        ("bias-omitted", "total = bias", "total = 0"),
        ("bias-sign", "total = bias", "total = -bias"),
        ("sign-flipped", "exp(-total)", "exp(total)"),
        ("slope-omitted", "h * (1 - h) * blame", "blame"),
        ("slope-omitted", " * y * (1 - y)", ""),
        ("weights-omitted", "d * weights[j]", "d"),
        ("one-path-only", "zip(last, net[1])", "zip(last[-1:], net[1][-1:])"),
        ("wrong-input", "rate * d * a", "rate * d * w"),
        ("bias-not-updated", "bias + rate * d", "bias"),
        ("rate-omitted", "bias + rate * d", "bias + d"),
        ("weight-replaced", "w + rate * d * a", "rate * d * a"),
        ("sign-flipped", "(t - y)", "(y - t)"),
        (
            "raw-error-sent-back",
            "zip(last, net[1])",
            "zip([t - y for t, y in zip(target, out)], net[1])",
        ),
        ("bias-not-updated", "bias + rate * d", "bias + rate * d * (deltas is last)"),
        ("", "zip(weights, inputs)", "zip(weights, inputs[::-1])"),
    ],
)

PERCEPTRON = Style(
    "Perceptron.predict Perceptron.fit Adaline.fit",
    """
import numpy as np

class Perceptron:
    def __init__(self, w, eta):
        self.w, self.eta = w, eta

    def net(self, X):
        return np.dot(X, self.w[1:]) + self.w[0]

    def predict(self, X):
        return np.where(self.net(X) >= 0.0, 1, 0)

    def fit(self, X, y):
        for x, target in zip(X, y):
            change = self.eta * (target - self.predict(x))
            self.w[1:] += change * x
            self.w[0] += change

class Adaline(Perceptron):
    def fit(self, X, y):
        errors = y - self.net(X)
        self.w[1:] += self.eta * X.T.dot(errors) / len(X)
        self.w[0] += self.eta * errors.mean()
        return (errors**2).sum() / (2 * len(X))
""",
    """
import numpy as np

def scenario(code, rng):
    for n, P in [(3, 12), (4, 9), (2, 11)]:
        X, y = rng.normal(size=(P, n)), rng.integers(2, size=P)
        unit = code.Perceptron(rng.normal(size=n + 1), 0.3)
        yield "Perceptron.predict", unit.predict(X)
        unit.fit(X, y)
        yield "Perceptron.fit", unit.w
        unit = code.Adaline(rng.normal(size=n + 1), 0.2)
        cost = unit.fit(X, y)
        yield "Adaline.fit", {"w": unit.w, "cost": cost}
    unit = code.Perceptron(np.array([1.0, 2.0, -3.0]), 0.3)
    yield "Perceptron.predict", unit.predict(np.ones((1, 2)))
""",
    [
        ("tie-rule", ">= 0.0", "> 0.0"),
        ("label-coding", "1, 0)", "1, -1)"),
        ("bias-omitted", " + self.w[0]", ""),
        ("bias-not-updated", "self.w[0] += change", "pass"),
        ("bias-per-feature", "self.w[0] += change", "self.w[0] += change * len(x)"),
        ("sign-flipped", "target - self.predict(x)", "self.predict(x) - target"),
        ("rate-omitted", "change = self.eta * ", "change = "),
        ("wrong-input", "change * x", "change * self.w[1:]"),
        (
            "batch-update",
            "target in zip(X, y):\n            change = self.eta * (target - self.predict(x))",
            "e in zip(X, y - self.predict(X)):\n            change = self.eta * e",
        ),
        ("thresholded-error", "y - self.net(X)", "y - self.predict(X)"),
        ("sum-not-mean", "errors.mean()", "errors.sum()"),
        ("sum-not-mean", "(errors) / len(X)", "(errors)"),
        ("factor-two", "(2 * len(X))", "len(X)"),
        ("", "zip(X, y)", "zip(X, y[::-1])"),
    ],
)

SOFTMAX = Style(
    "scores loss",
    """
import numpy as np

def scores(p, X):
    H = np.maximum(0, X.dot(p["W1"]) + p["b1"])
    return H, H.dot(p["W2"]) + p["b2"]

def loss(p, X, y, reg):
    N = X.shape[0]
    H, S = scores(p, X)
    E = np.exp(S - S.max(axis=1, keepdims=True))
    P = E / E.sum(axis=1, keepdims=True)
    J = -np.log(P[range(N), y]).mean()
    J += 0.5 * reg * (np.sum(p["W1"] * p["W1"]) + np.sum(p["W2"] ** 2))
    dS = P.copy()
    dS[range(N), y] -= 1
    dS /= N
    dH = dS.dot(p["W2"].T)
    dH[H <= 0] = 0
    return J, {
        "W2": H.T.dot(dS) + reg * p["W2"],
        "b2": dS.sum(axis=0),
        "W1": X.T.dot(dH) + reg * p["W1"],
        "b1": dH.sum(axis=0),
    }
""",
    """
def scenario(code, rng):
    for n, h, k, N in [(3, 5, 4, 6), (4, 3, 2, 7)]:
        shapes = {"W1": (n, h), "b1": h, "W2": (h, k), "b2": k}
        p = {name: rng.normal(size=shape) for name, shape in shapes.items()}
        X = rng.normal(size=(N, n))
        yield "scores", code.scores(p, X)[1]
        yield "loss", code.loss(p, X, rng.integers(k, size=N), 0.15)
""",
    [
        ("activation-skipped", "np.maximum(0, X.dot", "(X.dot"),
        ("wrong-activation", "np.maximum(0, X.dot", "np.tanh(X.dot"),
        ("bias-omitted", ' + p["b2"]', ""),
        ("slope-omitted", "dH[H <= 0] = 0", "pass"),
        ("slope-omitted", "dH[H <= 0] = 0", "dH[H < 0] = 0"),
        ("", "dH[H <= 0] = 0", "dH[:] = 0"),
        ("sum-not-mean", "dS /= N", "pass"),
        ("sum-not-mean", ".mean()", ".sum()"),
        ("mean-twice", "dH.sum(axis=0)", "dH.mean(axis=0)"),
        ("mean-twice", "H.T.dot(dS)", "H.T.dot(dS) / N"),
        ("wrong-count", "dS /= N", "dS /= X.shape[1]"),
        ("bias-collapsed", "dS.sum(axis=0)", "dS.sum()"),
        ("bias-unsummed", "dH.sum(axis=0)", "dH"),
        ("decay-omitted", ' + reg * p["W1"]', ""),
        ("decay-omitted", " + reg *", " + 0 *"),
        ("decay-omitted", "J += 0.5 *", "J += 0 *"),
        ("decay-omitted", "    N = X.shape[0]", "    N, reg = len(X), 0"),
        ("factor-two", "J += 0.5 *", "J +="),
        ("factor-two", " + reg *", " + 2 * reg *"),
        ("sign-flipped", "J = -np", "J = np"),
        ("sign-flipped", "dS /= N", "dS /= -N"),
        ("elementwise-for-matrix", 'dS.dot(p["W2"].T)', 'dS * p["W2"].T'),
        ("", "E.sum(axis=1,", "E.sum(axis=0,"),
    ],
)

OPTIMISERS = Style(
    "descend Momentum.step rmsprop",
    """
import numpy as np

def descend(params, grads, lr, lam, n):
    W, b = params
    return (1 - lr * lam / n) * W - lr * grads[0], b - lr * grads[1]

class Momentum:
    def __init__(self, lr, mu, wd):
        self.lr, self.mu, self.wd, self.v = lr, mu, wd, {}

    def step(self, params, grads):
        for name in params:
            g = grads[name] + self.wd * params[name]
            self.v[name] = self.mu * self.v.get(name, 0.0) + g
            params[name] -= self.lr * self.v[name]

def rmsprop(w, g, cache, lr=0.1, rho=0.9):
    cache = rho * cache + (1 - rho) * g**2
    return w - lr * g / (np.sqrt(cache) + 1e-8), cache
""",
    """
def scenario(code, rng):
    def drawn():
        return {"W": rng.normal(size=(3, 4)), "b": rng.normal(size=4)}

    yield "descend", code.descend([*drawn().values()], [*drawn().values()], 0.3, 0.7, 5)
    params, optimiser = drawn(), code.Momentum(0.2, 0.8, 0.05)
    for _ in range(3):
        optimiser.step(params, drawn())
        yield "Momentum.step", params
    yield "rmsprop", code.rmsprop(drawn()["W"], drawn()["W"], drawn()["W"] ** 2)
""",
    [
        ("decay-omitted", "(1 - lr * lam / n) * W", "W"),
        ("rate-omitted", "lr * lam / n", "lam / n"),
        ("sum-not-mean", "lr * lam / n", "lr * lam"),
        ("bias-not-updated", "b - lr * grads[1]", "b"),
        ("sign-flipped", "- lr * grads", "+ lr * grads"),
        ("decay-omitted", " + self.wd * params[name]", ""),
        ("sign-flipped", " + self.wd", " - self.wd"),
        ("momentum-omitted", "self.mu * self.v.get(name, 0.0) + g", "g"),
        ("momentum-omitted", "self.lr * self.v[name]", "self.lr * g"),
        ("rate-omitted", "self.lr * self.v[name]", "self.v[name]"),
        ("weight-replaced", "params[name] -= ", "params[name] = -"),
        ("rate-omitted", "w - lr * g", "w - g"),
        ("sign-flipped", "w - lr * g", "w + lr * g"),
        ("", "np.sqrt(cache)", "cache"),
    ],
)

COLUMNS = Style(
    "squash squash_slope forward backward",
    """
import numpy as np

def squash(Z):
    return np.exp(np.minimum(Z, 0)) / (1 + np.exp(-np.abs(Z)))

def squash_slope(Z):
    return squash(Z) * (1 - squash(Z))

def forward(Ws, bs, X):
    Zs, As = [], [X]
    for W, b in zip(Ws, bs):
        Zs.append(W @ As[-1] + b)
        As.append(squash(Zs[-1]))
    return Zs, As

def backward(Ws, cache, Y):
    Zs, As = cache
    m, grads = Y.shape[1], {}
    dZ = 2 * (As[-1] - Y) * squash_slope(Zs[-1])
    for l in range(len(Ws), 0, -1):
        grads[f"dW{l}"] = 1 / m * dZ @ As[l - 1].T
        grads[f"db{l}"] = np.mean(dZ, axis=1, keepdims=True)
        if l > 1:
            dZ = np.multiply(Ws[l - 1].T @ dZ, squash_slope(Zs[l - 2]))
    return grads
""",
    """
import numpy as np

def scenario(code, rng):
    yield "squash", code.squash(rng.normal(size=4))
    yield "squash", code.squash(np.array([-900.0, 900.0]))
    yield "squash_slope", code.squash_slope(rng.normal(size=4))
    for sizes, m in [((3, 4, 2), 5), ((2, 3, 3, 3), 7)]:
        Ws = [rng.normal(size=shape) for shape in zip(sizes[1:], sizes)]
        bs = [rng.normal(size=(n, 1)) for n in sizes[1:]]
        cache = code.forward(Ws, bs, rng.normal(size=(sizes[0], m)))
        yield "forward", cache[1][-1]
        yield "backward", code.backward(Ws, cache, rng.uniform(size=(sizes[-1], m)))
""",
    [
        (
            "overflow",
            "np.exp(np.minimum(Z, 0)) / (1 + np.exp(-np.abs(Z)))",
            "np.exp(Z) / (1 + np.exp(Z))",
        ),
        ("slope-of-net-input", "squash(Z) * (1 - squash(Z))", "Z * (1 - Z)"),
        ("activation-twice", "slope(Zs[l - 2])", "slope(As[l - 1])"),
        ("activation-skipped", "W @ As[-1]", "W @ (Zs or As)[-1]"),
        ("activation-skipped", "As[l - 1].T", "[As[0], *Zs][l - 1].T"),
        ("wrong-input", "As[l - 1].T", "As[l].T"),
        ("factor-two", "2 * (As", "(As"),
        ("sum-not-mean", "1 / m * dZ", "dZ"),
        ("sum-not-mean", "np.mean(dZ", "np.sum(dZ"),
        ("mean-twice", "2 * (As", "2 / m * (As"),
        ("wrong-count", "Y.shape[1]", "Y.shape[0]"),
        ("bias-collapsed", "dZ, axis=1, keepdims=True", "dZ"),
        ("bias-unsummed", "np.mean(dZ, axis=1, keepdims=True)", "dZ / m"),
        ("transposed", "dZ @ As[l - 1].T", "As[l - 1] @ dZ.T"),
        ("transposed", "Ws[l - 1].T @", "Ws[l - 1] @"),
        ("reshape-for-transpose", "Ws[l - 1].T @", "Ws[l - 1].reshape(-1, len(dZ)) @"),
        ("weights-omitted", "Ws[l - 1].T @ dZ", "dZ.sum(axis=0)"),
        ("gradient-sent-back", "Ws[l - 1].T @", 'grads[f"dW{l}"].T @'),
        ("elementwise-for-matrix", "np.multiply(", "np.dot("),
        ("divided", "np.multiply(", "np.divide("),
        ("", "(As[-1] - Y)", "(As[-1] + Y)"),
    ],
)

GATES = Style(
    "predict step train",
    """
def predict(w, b, x):
    total = b
    for i in range(len(w)):
        total += w[i] * x[i]
    return 1 if total >= 0 else 0

def step(w, b, x, d, rate):
    e = d - predict(w, b, x)
    return [w[i] + rate * e * x[i] for i in range(len(w))], b + rate * e

def train(data, rate, epochs):
    w, b = [0] * len(data[0][0]), 0
    for _ in range(epochs):
        for x, d in data:
            w, b = step(w, b, x, d, rate)
    return w, b
""",
    """
def scenario(code, rng):
    X = [[0, 0, 1], [0, 1, 0], [1, 0, 1], [1, 1, 1], [2, -1, 0]]
    for _ in range(4):
        w, b = rng.integers(-3, 4, 3).tolist(), int(rng.integers(-2, 3))
        yield "predict", [code.predict(w, b, x) for x in X]
        for d in (0, 1):
            yield "step", code.step(w, b, X[3 + d], d, 0.25)
    yield "predict", code.predict([1, -1], 0, [1, 1])
    yield "train", code.train(list(zip(X, [0, 1, 0, 1, 1])), 0.25, 3)
""",
    [
        ("tie-rule", ">= 0", "> 0"),
        ("label-coding", "else 0", "else -1"),
        ("bias-omitted", "total = b", "total = 0"),
        ("bias-sign", "total = b", "total = -b"),
        ("sign-flipped", "d - predict(w, b, x)", "predict(w, b, x) - d"),
        ("rate-omitted", "rate * e * x", "e * x"),
        ("rate-omitted", "rate * e", "e"),
        ("bias-not-updated", "b + rate * e", "b"),
        ("weight-replaced", "w[i] + rate", "rate"),
        ("wrong-input", "e * x[i]", "e * w[i]"),
        ("bias-per-feature", "b + rate * e", "b + 3 * rate * e"),
        ("sign-flipped", "b + rate", "b - rate"),
        ("", "range(epochs)", "range(1)"),
        ("", "total +=", "total ="),
        ("", "e * x[i]", "e"),
    ],
)

PIECES = Style(
    "linear_backward relu_backward cost model_backward adam sgd_epoch",
    """
import numpy as np

def linear_backward(dZ, A_prev, W):
    m = A_prev.shape[1]
    dW = np.dot(dZ, A_prev.T) / m
    db = np.sum(dZ, axis=1, keepdims=True) / m
    return np.dot(W.T, dZ), dW, db

def relu_backward(dA, Z):
    return dA * (Z > 0)

def cost(AL, Y, Ws, lambd):
    m = Y.shape[1]
    ce = -(1 / m) * np.sum(Y * np.log(AL))
    return ce + lambd / (2 * m) * sum(np.sum(np.square(W)) for W in Ws)

def model_backward(layers, X, T):
    acts = [X]
    for W, b in layers:
        acts.append(np.tanh(acts[-1] @ W.T + b))
    delta = (acts[-1] - T) * (1 - acts[-1] ** 2) / len(X)
    grads = []
    for (W, b), a in zip(layers[::-1], acts[-2::-1]):
        grads.append((np.einsum("pi,pj->ij", delta, a), delta.sum(0)))
        delta = (delta @ W) * (1 - a * a)
    return grads[::-1]

def adam(w, g, m, v, t, lr, b1, b2):
    m = b1 * m + (1 - b1) * g
    v = b2 * v + (1 - b2) * g * g
    return w - lr * (m / (1 - b1**t)) / (np.sqrt(v / (1 - b2**t)) + 1e-8), m, v

def sgd_epoch(layers, vel, X, T, size, lr, mu):
    for s in range(0, len(X), size):
        grads = model_backward(layers, X[s : s + size], T[s : s + size])
        for ps, vs, gs in zip(layers, vel, grads):
            for p, v, g in zip(ps, vs, gs):
                v *= mu
                v -= lr * g
                p += v
""",
    """
import numpy as np

def scenario(code, rng):
    r = lambda *s: rng.normal(size=s)
    for n, k, m in [(3, 4, 6), (5, 2, 4), (3, 3, 8)]:
        yield "linear_backward", code.linear_backward(r(k, m), r(n, m), r(k, n))
        yield "relu_backward", code.relu_backward(r(k, m), r(k, m))
        yield (
            "cost",
            code.cost(
                rng.uniform(0.1, 0.9, (k, m)),
                np.eye(k)[rng.integers(k, size=m)].T,
                [r(k, n), r(n, 2)],
                0.7,
            ),
        )
        layers = [[r(4, n), r(4)], [r(k, 4), r(k)], [r(k, k), r(k)]]
        yield "model_backward", code.model_backward(layers, r(m, n), r(m, k))
        yield "adam", code.adam(r(k, n), r(k, n), r(k, n), r(k, n) ** 2, 3, 0.1, 0.9, 0.99)
        vel = [[np.zeros_like(p) for p in l] for l in layers]
        code.sgd_epoch(layers, vel, r(m, n), r(m, k), 2, 0.2, 0.8)
        yield "sgd_epoch", layers
""",
    [
        ("sum-not-mean", "A_prev.T) / m", "A_prev.T)"),
        ("wrong-count", "A_prev.shape[1]", "A_prev.shape[0]"),
        ("bias-collapsed", "dZ, axis=1, keepdims=True", "dZ"),
        ("gradient-sent-back", "W.T, dZ", "dW.T, dZ"),
        ("transposed", "W.T, dZ", "W, dZ"),
        ("mean-twice", "np.dot(W.T, dZ)", "np.dot(W.T, dZ) / m"),
        ("mean-twice", "np.sum(dZ,", "np.mean(dZ,"),
        ("slope-omitted", "dA * (Z > 0)", "dA"),
        ("wrong-slope", "(Z > 0)", "(1 - np.tanh(Z) ** 2)"),
        ("decay-omitted", "ce + lambd", "ce + 0 * lambd"),
        ("factor-two", "(2 * m)", "m"),
        ("sign-flipped", "-(1 / m)", "(1 / m)"),
        ("sum-not-mean", "-(1 / m)", "-1"),
        ("mean-over-outputs", "(1 / m) * np.sum", "np.mean"),
        ("wrong-slope", "(1 - a * a)", "a * (1 - a)"),
        ("slope-omitted", " * (1 - a * a)", ""),
        ("activation-twice", "(1 - a * a)", "(1 - np.tanh(a)**2)"),
        ("mean-twice", "delta.sum(0)", "delta.mean(0)"),
        ("sum-not-mean", " / len(X)\n", "\n"),
        ("momentum-omitted", "b1 * m + (1 - b1) * g", "(1 - b1) * g"),
        ("sign-flipped", "w - lr", "w + lr"),
        ("rate-omitted", "w - lr *", "w - "),
        ("", "(1 - b1**t)", "1"),
        ("momentum-omitted", "v *= mu", "v *= 0"),
        ("sign-flipped", "v -= lr", "v += lr"),
        ("sign-flipped", "p += v", "p -= v"),
        ("rate-omitted", "lr * g\n", "g\n"),
        ("", "v *= mu", "v *= 1"),
        ("", "range(0, len(X), size)", "range(0, len(X) - size, size)"),
    ],
)

# The bias's weights are left out on the way back, and not its delta afterwards.
TRIMMED = FOLDED._replace(
    solution=FOLDED.solution.replace(
        "self.h * (1.0 - self.h) * np.dot(out, self.W.T)",
        "(self.h * (1.0 - self.h))[:, :-1] * np.dot(out, self.W[:-1].T)",
    ).replace("hid[:, :-1]", "hid"),
    bugs=[
        ("updated-weights", "self.W[:-1]", "(self.W + self.eta * self.h.T @ out)[:-1]"),
        ("gradient-sent-back", "self.W[:-1]", "(self.h.T @ out)[:-1]"),
        ("slope-omitted", "(self.h * (1.0 - self.h))[:, :-1] * ", ""),
        ("", "self.W[:-1]", "self.W[1:]"),
    ],
)

LOGISTIC = Style(
    "propagate descend gradient_by_differences epochs_to_learn",
    """
import numpy as np

def propagate(w, b, X, Y):
    m = X.shape[1]
    A = 1 / (1 + np.exp(-(np.dot(w.T, X) + b)))
    cost = -np.sum(Y * np.log(A) + (1 - Y) * np.log(1 - A)) / m
    return np.dot(X, (A - Y).T) / m, np.sum(A - Y) / m, cost

def descend(w, b, X, Y, most, lr, goal):
    costs = []
    while len(costs) < most:
        dw, db, _ = propagate(w, b, X, Y)
        w, b = w - lr * dw, b - lr * db
        costs.append(propagate(w, b, X, Y)[2])
        if costs[-1] < goal:
            break
    return w, b, costs

def gradient_by_differences(w, b, X, Y, eps):
    grad = np.zeros_like(w)
    for i in range(len(w)):
        up, down = w.copy(), w.copy()
        up[i] += eps
        down[i] -= eps
        grad[i] = (propagate(up, b, X, Y)[2] - propagate(down, b, X, Y)[2]) / (2 * eps)
    return grad

def epochs_to_learn(w, X, signs, eta, most):
    for epoch in range(1, most + 1):
        errors = 0
        for x, t in zip(X, signs):
            if t * (w @ x) <= 0:
                w, errors = w + eta * t * x, errors + 1
        if errors == 0:
            break
    return w, epoch
""",
    """
import numpy as np

def probes(rng):
    def case(n, m):
        Y = np.arange(m)[None] % 2.0
        return rng.normal(size=(n, 1)), float(rng.normal()), rng.normal(size=(n, m)), Y

    cases, X = [case(3, 5), case(4, 7)], rng.normal(size=(6, 2))
    X[:, 0] += np.sign(X[:, 0])
    return {
        "propagate": cases,
        "descend": [(*cases[0], 3, 0.3, 0.01), (*cases[1], 3, 0.4, 50.0)],
        "gradient_by_differences": [(*each, 0.1) for each in cases],
        "epochs_to_learn": [
            (np.array([-1.3, 0.4]), X, np.sign(X[:, 0]), 0.3, 9),
            (rng.normal(size=2), X[[0, 0, 1]], np.array([1, -1, 1]), 0.3, 3),
        ],
    }
""",
    [
        ("sum-not-mean", "(A - Y).T) / m", "(A - Y).T)"),
        ("bias-unsummed", "np.sum(A - Y) / m", "(A - Y) / m"),
        ("epoch-count", "< most", "<= most"),
        ("stop-rule", "< goal", "> goal"),
        (
            "stale-value",
            "dw, db, _ = propagate(w, b, X, Y)",
            "dw, db, _ = g = g if costs else propagate(w, b, X, Y)",
        ),
        ("error-before-update", "propagate(w, b, X, Y)[2])", "_)"),
        ("one-sided-difference", "(down, b, X, Y)[2]) / (2 * eps)", "(w, b, X, Y)[2]) / eps"),
        ("nudge-aliased", "down[i] -= eps", "pass"),
        ("nudge-not-undone", "/ (2 * eps)", "/ (2 * eps); w = down"),
        ("epoch-count", "most + 1", "most"),
        ("stop-rule", "errors == 0", "errors"),
        ("", "errors + 1", "errors + 1; break"),
    ],
)

STYLES = {
    "logistic": LOGISTIC,
    "trimmed": TRIMMED,
    "gates": GATES,
    "pieces": PIECES,
    "folded": FOLDED,
    "lists": LISTS,
    "perceptron": PERCEPTRON,
    "softmax": SOFTMAX,
    "optimisers": OPTIMISERS,
    "columns": COLUMNS,
}

import copy
import math

F = {"sigmoid": lambda u: 1 / (1 + math.exp(-u)), "tanh": math.tanh, "linear": lambda u: u}
S = {"sigmoid": lambda a: a * (1 - a), "tanh": lambda a: 1 - a * a, "linear": lambda a: 1}

def random_layers(sizes, activations, spread, rng):
    return [([[rng.uniform(-spread, spread) for j in range(sizes[l])] for i in range(sizes[l + 1])],
             [0] * sizes[l + 1], activations[l]) for l in range(len(activations))]

def forward(layers, X):
    us, As = [], []
    for W, b, f in layers:
        us.append([[sum(W[i][j] * x[j] for j in range(len(x))) + b[i] for i in range(len(b))] for x in X])
        X = [[F[f](u) for u in row] for row in us[-1]]
        As.append(X)
    return us, As

def mean_square_error(layers, X, D):
    Y = forward(layers, X)[1][-1]
    return sum((d - y) ** 2 for ds, ys in zip(D, Y) for d, y in zip(ds, ys)) / len(X)

def train_epoch(layers, X, D, rate):
    layers = copy.deepcopy(layers)
    for x, d in zip(X, D):
        a = [x] + [rows[0] for rows in forward(layers, [x])[1]]
        delta = {}
        for l in range(len(layers), 0, -1):
            for i in range(len(a[l])):
                if l == len(layers):
                    back = d[i] - a[l][i]
                else:
                    back = sum(layers[l][0][k][i] * delta[l + 1, k] for k in range(len(a[l + 1])))
                delta[l, i] = S[layers[l - 1][2]](a[l][i]) * back
        for (l, i), value in delta.items():
            layers[l - 1][1][i] += rate * value
            for j in range(len(a[l - 1])):
                layers[l - 1][0][i][j] += rate * value * a[l - 1][j]
    return layers

def train(layers, X, D, rate, target, max_epochs):
    curve = []
    while len(curve) < max_epochs and not (curve and curve[-1] < target):
        layers = train_epoch(layers, X, D, rate)
        curve += [mean_square_error(layers, X, D)]
    return layers, curve

def fit(layers, X, ys, rate, epochs):
    layers, curve = train(layers, X, [[y] for y in ys], rate, 0, epochs)
    return [row[0] for row in forward(layers, X)[1][-1]], curve

def learn_xor(layers, rate, epochs):
    return fit(layers, [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], rate, epochs)

def approximate(weights, xs, ys, rate, epochs):
    return fit([weights[0] + ("sigmoid",), weights[1] + ("linear",)], [[x] for x in xs], ys, rate, epochs)

def numerical_gradients(layers, X, D, h):
    def J(l, i, j, step):
        moved = [([list(row) for row in W], list(b), f) for W, b, f in layers]
        if j is None:
            moved[l][1][i] += step
        else:
            moved[l][0][i][j] += step
        return mean_square_error(moved, X, D) / 2

    def g(*at):
        return (J(*at, h) - J(*at, -h)) / 2 / h

    return [([[g(l, i, j) for j in range(len(W[i]))] for i in range(len(W))],
             [g(l, i, None) for i in range(len(b))]) for l, (W, b, f) in enumerate(layers)]

def gradient_check(gradients, layers, X, D, h):
    gaps = []
    for (dW, db), (nW, nb) in zip(gradients, numerical_gradients(layers, X, D, h)):
        for row, other in zip([*dW, db], [*nW, nb]):
            gaps += [abs(a - b) for a, b in zip(row, other)]
    return max(gaps)

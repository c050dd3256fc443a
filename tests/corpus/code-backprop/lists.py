import math


def one(f, x):
    if f == "linear":
        return x
    if f == "tanh":
        return math.tanh(x)
    if x < 0:
        return math.exp(x) / (1 + math.exp(x))
    return 1 / (1 + math.exp(-x))


def activation(f, u):
    return [[one(f, x) for x in row] for row in u]


def slope(f, u):
    out = []
    for row in activation(f, u):
        if f == "sigmoid":
            out.append([a * (1 - a) for a in row])
        elif f == "tanh":
            out.append([(1 + a) * (1 - a) for a in row])
        else:
            out.append([1 for a in row])
    return out


def forward(layers, X):
    us, activations = [], []
    rows = X
    for W, b, f in layers:
        u = []
        for x in rows:
            u.append([])
            for i in range(len(W)):
                total = b[i]
                for j in range(len(x)):
                    total += W[i][j] * x[j]
                u[-1].append(total)
        rows = activation(f, u)
        us.append(u)
        activations.append(rows)
    return us, activations


def loss(Y, D):
    total = 0
    for p in range(len(Y)):
        for i in range(len(Y[p])):
            total += (D[p][i] - Y[p][i]) ** 2
    return total / 2 / len(Y)


def deltas(layers, X, D):
    us, activations = forward(layers, X)
    result = [[] for _ in layers]
    for l in reversed(range(len(layers))):
        s = slope(layers[l][2], us[l])
        for p in range(len(X)):
            row = []
            for i in range(len(s[p])):
                if l == len(layers) - 1:
                    error = D[p][i] - activations[l][p][i]
                else:
                    error = 0
                    for k in range(len(layers[l + 1][0])):
                        error += layers[l + 1][0][k][i] * result[l + 1][p][k]
                row.append(s[p][i] * error)
            result[l].append(row)
    return result


def gradients(layers, X, D):
    inputs = [X] + forward(layers, X)[1]
    ds = deltas(layers, X, D)
    result = []
    for l, (W, b, f) in enumerate(layers):
        dW = [[0.0] * len(W[0]) for _ in W]
        db = [0.0] * len(W)
        for p in range(len(X)):
            for i in range(len(W)):
                db[i] -= ds[l][p][i] / len(X)
                for j in range(len(W[0])):
                    dW[i][j] -= ds[l][p][i] * inputs[l][p][j] / len(X)
        result.append([dW, db])
    return result


def train_step(layers, X, D, rate):
    for (W, b, f), (dW, db) in zip(layers, gradients(layers, X, D)):
        for i in range(len(W)):
            b[i] -= rate * db[i]
            for j in range(len(W[i])):
                W[i][j] -= rate * dW[i][j]
    return layers

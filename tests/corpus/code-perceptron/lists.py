def net(w, b, x):
    return sum(wj * xj for wj, xj in zip(w, x)) + b

def predict(w, b, X):
    return [1 if net(w, b, x) >= 0 else 0 for x in X]

def move(w, b, x, amount):
    w = list(w)
    for j in range(len(w)):
        w[j] += amount * x[j]
    b += amount
    return w, b

def perceptron_step(w, b, x, d, rate):
    return move(w, b, x, rate * (d - predict(w, b, [x])[0]))

def train_perceptron(w, b, X, D, rate, max_epochs):
    curve = []
    while len(curve) < max_epochs and 0 not in curve:
        curve.append(0)
        for x, d in zip(X, D):
            curve[-1] += predict(w, b, [x]) != [d]
            w, b = perceptron_step(w, b, x, d, rate)
    return w, b, curve

def learn_gate(targets, max_epochs):
    curve = train_perceptron([0, 0], 0, [(0, 0), (0, 1), (1, 0), (1, 1)], targets, .5, max_epochs)[2]
    return 0 in curve, curve

def adaline_step(w, b, x, d, rate):
    return move(w, b, x, rate * (d - net(w, b, x)))

def train_adaline(w, b, X, D, rate, epochs):
    curve = []
    for _ in range(epochs):
        for x, d in zip(X, D):
            w, b = adaline_step(w, b, x, d, rate)
        curve.append(sum((d - net(w, b, x)) ** 2 for x, d in zip(X, D)) / len(X))
    return w, b, curve

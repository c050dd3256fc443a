import numpy as np

def predict(w, b, X):
    u = np.dot(X, w) + b
    return (u >= 0).astype(int)

def perceptron_step(w, b, x, d, rate):
    y = predict(w, b, x.reshape(1, -1))[0]
    w = w + rate * (d - y) * x
    b = b + rate * (d - y)
    return w, b

def train_perceptron(w, b, X, D, rate, max_epochs):
    curve = []
    for epoch in range(max_epochs):
        wrong = 0
        for i in range(len(X)):
            y = predict(w, b, X[i:i + 1])[0]
            if y != D[i]:
                wrong += 1
                w, b = perceptron_step(w, b, X[i], D[i], rate)
        curve.append(wrong)
        if wrong == 0:
            break
    return w, b, curve

def learn_gate(targets, max_epochs):
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    w, b, curve = train_perceptron(np.zeros(2), 0, X, targets, 0.5, max_epochs)
    return curve[-1] == 0, curve

def adaline_step(w, b, x, d, rate):
    u = np.dot(w, x) + b
    return w + rate * (d - u) * x, b + rate * (d - u)

def train_adaline(w, b, X, D, rate, epochs):
    curve = []
    for epoch in range(epochs):
        for x, d in zip(X, D):
            w, b = adaline_step(w, b, x, d, rate)
        curve.append(np.mean((D - X @ w - b) ** 2))
    return w, b, curve

import itertools
import numpy as np

class Neuron:
    def __init__(self, w, b, f):
        self.v, self.f = np.append(w, b).astype(np.float32), f

    def output(self, x):
        return self.f(np.append(x, 1) @ self.v)

    def learn(self, x, d, rate):
        error = d - self.output(x)
        self.v += rate * error * np.append(x, 1)
        return error

    def weights(self):
        return self.v[:-1], self.v[-1:]

def step(u): return np.heaviside(u, 1)
def same(u): return u

def predict(w, b, X):
    return np.array([[Neuron(w, b, step).output(x)] for x in X], dtype=bool)

def once(f, w, b, x, d, rate):
    neuron = Neuron(w, b, f)
    neuron.learn(x, d, rate)
    return neuron.weights()

def perceptron_step(*args): return once(step, *args)
def adaline_step(*args): return once(same, *args)

def train_perceptron(w, b, X, D, rate, max_epochs):
    neuron, curve = Neuron(w, b, step), []
    for _ in range(max_epochs):
        curve.append(np.count_nonzero([neuron.learn(x, d, rate) for x, d in zip(X, D)]))
        if not curve[-1]:
            break
    return (*neuron.weights(), np.array(curve))

def learn_gate(targets, max_epochs):
    *_, curve = train_perceptron([0, 0], 0, list(itertools.product([0, 1], repeat=2)), targets, 0.5, max_epochs)
    return not curve[-1], curve

def train_adaline(w, b, X, D, rate, epochs):
    neuron, curve = Neuron(w, b, same), np.zeros(epochs)
    for epoch in range(epochs):
        for x, d in zip(X, D):
            neuron.learn(x, d, rate)
        curve[epoch] = np.mean([(d - neuron.output(x)) ** 2 for x, d in zip(X, D)])
    return (*neuron.weights(), curve)

from numpy import *

def activation(f, u):
    if f == 'sigmoid': return 0.5 + 0.5 * tanh(0.5 * u)
    if f == 'tanh': return tanh(u)
    return u

def slope(f, u):
    a = activation(f, u)
    if f == 'sigmoid': return multiply(a, 1 - a)
    if f == 'tanh': return 1 - square(a)
    return ones(shape(u))

def forward(layers, X):
    U, A = [], [matrix(X)]
    for W, b, f in layers:
        U += [A[-1] * matrix(W).T + matrix(b)]
        A += [activation(f, U[-1])]
    return U, A[1:]

def loss(Y, D):
    E = matrix(D - Y)
    return trace(E * E.T) / (2 * E.shape[0])

def deltas(layers, X, D):
    U, A = forward(layers, X)
    E, out = matrix(D) - A[-1], []
    for (W, b, f), u in zip(layers[::-1], U[::-1]):
        out.append(multiply(E, slope(f, u)))
        E = out[-1] * matrix(W)
    return out[::-1]

def gradients(layers, X, D):
    A = [matrix(X)] + forward(layers, X)[1]
    return [(-d.T * a / len(X), -d.mean(0)) for d, a in zip(deltas(layers, X, D), A)]

def train_step(layers, X, D, rate):
    G = gradients(layers, X, D)
    return [(l[0] - rate * g[0], l[1] - rate * g[1], l[2]) for l, g in zip(layers, G)]

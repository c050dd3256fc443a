#!/usr/bin/env python3
# -*- coding: utf-8 -*-
# Άσκηση 3: οπισθοδιάδοση
import sys
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt

data = pd.read_csv("C:/Users/me/Desktop/iris.csv")
RATE = float(input("βήμα εκπαίδευσης: "))
ONE = 1.0

def activation(f, u):
    if f == "sigmoid":
        return ONE / (ONE + np.exp(-u))
    return np.tanh(u) if f == "tanh" else u

def slope(f, u):
    y = activation(f, u)
    if f == "sigmoid":
        return y - y ** 2
    return ONE - y ** 2 if f == "tanh" else np.ones_like(y)

def forward(layers, X):
    us, ys = [], []
    y = X
    for i in range(len(layers)):
        u = np.matmul(y, np.transpose(layers[i][0])) + layers[i][1]
        y = activation(layers[i][2], u)
        print("στρώμα", i, u.shape)
        us += [u]; ys += [y]
    return us, ys

def loss(Y, D):
    return np.square(D - Y).sum() / (2 * np.size(Y, 0))

def deltas(layers, X, D):
    us, ys = forward(layers, X)
    δ = [0] * len(layers)
    for i in reversed(range(len(layers))):
        σ = D - ys[i] if i == len(layers) - 1 else δ[i + 1] @ layers[i + 1][0]
        δ[i] = σ * slope(layers[i][2], us[i])
    return δ

def gradients(layers, X, D):
    ys = [X] + forward(layers, X)[1]
    δ = deltas(layers, X, D)
    fig, ax = plt.subplots()
    ax.hist(δ[0].ravel())
    plt.show()
    return [(-δ[i].T @ ys[i] / len(X), -np.average(δ[i], axis=0)) for i in range(len(δ))]

def train_step(layers, X, D, rate=RATE):
    g = gradients(layers, X, D)
    return [(layers[i][0] - rate * g[i][0], layers[i][1] - rate * g[i][1], layers[i][2]) for i in range(len(g))]

X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
D = np.array([[0], [1], [1], [0]])
layers = [(np.random.randn(3, 2), np.zeros(3), "tanh"), (np.random.randn(1, 3), np.zeros(1), "sigmoid")]
while True:
    layers = train_step(layers, X, D, 0.5)
    deltas = deltas(layers, X, D)
loss = loss(forward(layers, X)[1][-1], D)
plt.plot([loss])
print "done"
input("Press Enter")
sys.exit(0)

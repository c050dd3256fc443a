import numpy as np

# the bias is weight 0, on an input that is always 1
def pad(A):
    return np.c_[np.ones(len(A)), A]

def activation(f, u):
    return globals()["f_" + f](u)

def slope(f, u):
    return globals()["df_" + f](u)

def f_sigmoid(u): return np.where(u > 0, 1, np.exp(-abs(u))) / (1 + np.exp(-abs(u)))
def f_tanh(u): return np.tanh(u)
def f_linear(u): return u
def df_sigmoid(u): return np.exp(-abs(u)) / (1 + np.exp(-abs(u))) ** 2
def df_tanh(u): return 4 * df_sigmoid(2 * u)
def df_linear(u): return u ** 0

def forward(layers, X):
    us, As = [], []
    for W, b, f in layers:
        us.append(pad(X) @ np.c_[b, W].T)
        X = activation(f, us[-1])
        As.append(X)
    return us, As

def loss(Y, D):
    return np.mean((D - Y) ** 2) * D.shape[1] / 2

def deltas(layers, X, D):
    us, As = forward(layers, X)
    d = {len(layers): D - As[-1]}
    Ws = [l[0] for l in layers] + [np.eye(D.shape[1])]
    for l in reversed(range(len(layers))):
        d[l] = slope(layers[l][2], us[l]) * (d[l + 1] @ Ws[l + 1])
    return [d[l] for l in range(len(layers))]

def gradients(layers, X, D):
    G = [-d.T @ pad(a) / len(X) for d, a in zip(deltas(layers, X, D), [X] + forward(layers, X)[1])]
    return [(g[:, 1:], g[:, 0]) for g in G]

def train_step(layers, X, D, rate):
    for i, (dW, db) in enumerate(gradients(layers, X, D)):
        layers[i] = (layers[i][0] - rate * dW, layers[i][1] - rate * db, layers[i][2])
    return layers

from numpy import clip, einsum, exp, ones_like, tanh

F = dict(sigmoid=lambda u: 1 / (1 + exp(-clip(u, -30, 30))), tanh=tanh, linear=lambda u: u + 0)
DF = dict(sigmoid=lambda a: a - a * a, tanh=lambda a: 1 - a * a, linear=ones_like)

activation = lambda f, u: F[f](u)
slope = lambda f, u: DF[f](F[f](u))
loss = lambda Y, D: einsum("pi,pi", D - Y, D - Y) / len(Y) / 2

def forward(layers, X):
    if not layers:
        return (), ()
    (W, b, f), *rest = layers
    u = einsum("ij,pj->pi", W, X) + b
    us, As = forward(rest, F[f](u))
    return (u, *us), (F[f](u), *As)

def deltas(layers, X, D):
    (W, b, f), *rest = layers
    a = forward(layers[:1], X)[1][0]
    if not rest:
        return (DF[f](a) * (D - a),)
    later = deltas(rest, a, D)
    return (DF[f](a) * einsum("ki,pk->pi", rest[0][0], later[0]), *later)

def gradients(layers, X, D):
    ins = (X, *forward(layers, X)[1])
    return tuple((einsum("pi,pj->ij", d, a) / -len(X), -d.mean(0))
                 for d, a in zip(deltas(layers, X, D), ins))

def train_step(layers, X, D, rate):
    return tuple((W - rate * g[0], b - rate * g[1], f)
                 for (W, b, f), g in zip(layers, gradients(layers, X, D)))

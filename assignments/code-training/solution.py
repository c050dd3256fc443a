"""Training a network.

`layers` is a list of (W, b, f). W has a row for each neuron of the layer, b is flat, and f is
"sigmoid", "tanh" or "linear". X and D have a row for each of the P patterns, and may hold whole
numbers.
"""

import numpy as np

_FUNCTIONS = {"sigmoid": lambda u: (1 + np.tanh(u / 2)) / 2, "tanh": np.tanh, "linear": lambda u: u}
_SLOPES = {"sigmoid": lambda a: a * (1 - a), "tanh": lambda a: 1 - a**2, "linear": np.ones_like}


def random_layers(sizes, activations, spread, rng):
    """Layers for sizes such as [2, 3, 1], with weights drawn by rng evenly within ±spread.

    The biases may be drawn in the same way, or be 0.
    """
    layers = []
    for l, f in enumerate(activations):
        W = rng.uniform(-spread, spread, (sizes[l + 1], sizes[l]))
        layers.append((W, np.zeros(len(W)), f))
    return layers


def forward(layers, X):
    """(us, activations): two lists with an array (P, neurons) for each layer. X is in neither."""
    us, activations = [], []
    a = X
    for W, b, f in layers:
        us.append(a @ W.T + b)
        a = _FUNCTIONS[f](us[-1])
        activations.append(a)
    return us, activations


def mean_square_error(layers, X, D):
    """The squared error of a pattern, summed over its outputs and averaged over the patterns."""
    _, activations = forward(layers, X)
    return np.sum((D - activations[-1]) ** 2) / len(X)


def train_epoch(layers, X, D, rate):
    """The layers after a step of backpropagation for each pattern in turn. It may work in place."""
    layers = list(layers)
    for x, d in zip(X, D, strict=True):
        _, activations = forward(layers, np.array([x]))
        a = [x] + [rows[0] for rows in activations]
        back = d - a[-1]
        for l in reversed(range(len(layers))):
            W, b, f = layers[l]
            delta = _SLOPES[f](a[l + 1]) * back
            back = delta @ W
            layers[l] = (W + rate * np.outer(delta, a[l]), b + rate * delta, f)
    return layers


def train(layers, X, D, rate, target, max_epochs):
    """(layers, curve), where the curve lists the mean square error measured after each epoch.

    Stop as soon as that error is below the target, or after max_epochs.
    """
    curve = []
    for _ in range(max_epochs):
        layers = train_epoch(layers, X, D, rate)
        curve.append(mean_square_error(layers, X, D))
        if curve[-1] < target:
            break
    return layers, curve


def learn_xor(layers, rate, epochs):
    """(outputs, curve) after all the epochs on the inputs 00, 01, 10, 11 with targets 0 or 1.

    `outputs` is flat, with the trained network's output for each of the four.
    """
    X = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
    D = np.array([[0.0], [1.0], [1.0], [0.0]])
    layers, curve = train(layers, X, D, rate, 0, epochs)
    return forward(layers, X)[1][-1].ravel(), curve


def approximate(weights, xs, ys, rate, epochs):
    """(fitted, curve) after all the epochs, with a sigmoid hidden layer and a linear output.

    `weights` is [(W, b), (W, b)] to start from. xs and ys are flat, and so is `fitted`, the
    trained network's output at each of xs.
    """
    layers = [(*weights[0], "sigmoid"), (*weights[1], "linear")]
    X, D = xs.reshape(-1, 1), ys.reshape(-1, 1)
    layers, curve = train(layers, X, D, rate, 0, epochs)
    return forward(layers, X)[1][-1].ravel(), curve


def numerical_gradients(layers, X, D, h):
    """[(dW, db), …] of J = mean_square_error / 2, by moving each weight h up and h down.

    W and b may be arrays of integers, and must be left as they are.
    """
    layers = [(W.astype(float), b.astype(float), f) for W, b, f in layers]

    def gradient(array):
        result = np.zeros(array.shape)
        for at in np.ndindex(array.shape):
            kept = array[at]
            array[at] = kept + h
            above = mean_square_error(layers, X, D) / 2
            array[at] = kept - h
            below = mean_square_error(layers, X, D) / 2
            array[at] = kept
            result[at] = (above - below) / (2 * h)
        return result

    return [(gradient(W), gradient(b)) for W, b, _ in layers]


def gradient_check(gradients, layers, X, D, h):
    """The largest absolute difference between any entry of `gradients` and its numerical value."""
    differences = []
    for claimed, measured in zip(gradients, numerical_gradients(layers, X, D, h), strict=True):
        differences += [np.max(np.abs(a - b)) for a, b in zip(claimed, measured, strict=True)]
    return max(differences)


if __name__ == "__main__":  # given
    rng = np.random.default_rng(1)
    layers = random_layers([2, 3, 1], ["tanh", "sigmoid"], 0.5, rng)
    print("XOR:", learn_xor(layers, 0.5, 1000)[0].round(2))
    xs = np.linspace(-3, 3, 25)
    for hidden in (1, 3, 8):
        layers = random_layers([1, hidden, 1], ["sigmoid", "linear"], 0.5, rng)
        fitted, curve = approximate([(W, b) for W, b, _ in layers], xs, np.sin(xs), 0.1, 1000)
        print(f"A sine with {hidden} hidden neurons: error {curve[-1]:.4f}")

"""A simulated student, who traces backpropagation from an exercise file with pen-and-paper loops.

It shares no code with the kit, so it is an independent witness for the marker.
"""

import math
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal

# How written values are shortened, how those only noted are, and whether work goes on from them.
HABITS = {
    "rounds": (ROUND_HALF_UP, None, True),
    "rounds-everything": (ROUND_HALF_UP, ROUND_HALF_UP, True),
    "truncates": (ROUND_DOWN, None, True),
    "truncates-everything": (ROUND_DOWN, ROUND_DOWN, True),
    "rounds-each-term": (ROUND_HALF_UP, ROUND_HALF_UP, True),
    "truncates-each-term": (ROUND_DOWN, ROUND_DOWN, True),
    "carries-full-precision": (ROUND_HALF_UP, None, False),
    "writes-full-precision": (None, None, False),
}
SLIPS = """updated-weights slope-omitted slope-of-net-input activation-twice wrong-slope
    output-slope-for-hidden raw-error-sent-back weights-omitted one-path-only divided sign-flipped
    factor-two rate-omitted weight-replaced wrong-input wrong-neuron transposed bias-omitted
    bias-sign bias-not-updated activation-skipped stale-value""".split()  # noqa: SIM905

MIXED_OPTIONS = [
    {},
    {"level": "easy"},
    {"level": "hard"},
    {"biases": True},
    {"rate": 1},
    {"rate": 0.1},
    {"shape": "3-2-1", "activations": "tanh"},
    {"shape": "2-3-2", "biases": True, "convention": {"delta": "gradient"}},
    {"shape": "3-4-2", "convention": {"loss": "sse"}},
    {"shape": "2-2-2", "biases": True, "convention": {"bias": "threshold", "loss": "mse"}},
    {"shape": "2-3-3-2", "biases": True},
    {"activations": ["sigmoid", "linear"], "biases": True, "convention": {"train_bias": False}},
    {"activations": ["relu", "sigmoid"], "shape": "2-3-1"},
    {"convention": {"order": "layerwise"}},
    {"shape": "1-2-1", "biases": True},
]


def f(name, u):
    if name == "sigmoid":
        return 1 / (1 + math.exp(-u))
    return {"tanh": math.tanh(u), "relu": max(u, 0.0), "linear": u}[name]


def df(name, u, a):
    return {"sigmoid": a - a * a, "tanh": 1 - a * a, "relu": float(u > 0), "linear": 1.0}[name]


class Student:
    def __init__(self, file, habit="writes-full-precision", slip=None):
        self.file, self.slip, self.answers = file, slip, {}
        self.writing, self.noting, self.goes_on = HABITS[habit]
        self.by_terms = habit.endswith("each-term")
        self.rules = file["convention"]
        self.bias_input = -1 if self.rules["bias"] == "threshold" else 1

    def put(self, name, value):
        asked = name in self.file["ask"]
        way = self.writing if asked else self.noting
        unit = Decimal(1).scaleb(-self.file["digits"])
        short = Decimal(repr(round(value, 13))).quantize(unit, way) if way else value
        if asked:
            self.answers[name] = str(short)
        return float(short) if self.goes_on else value

    def recall(self, weights, biases, prefix=""):
        us, outs = [], [self.file["x"]]
        for l, layer in enumerate(self.file["layers"], 1):
            w, b, before = weights[l - 1], biases[l - 1], outs[-1]
            if self.slip == "transposed" and len(w) == len(before):
                w = list(zip(*w, strict=True))
            bias_input = {"bias-omitted": 0, "bias-sign": -self.bias_input}.get(
                self.slip, self.bias_input
            )
            us.append([])
            outs.append([])
            for i, row in enumerate(w, 1):
                terms = [weight * a for weight, a in zip(row, before, strict=True)]
                net = sum(self.put("term", term) if self.by_terms else term for term in terms)
                u = self.put(f"{prefix}u{l}_{i}", net + (bias_input * b[i - 1] if b else 0))
                skipped = self.slip == "activation-skipped" and l == 1
                us[-1].append(u)
                outs[-1].append(
                    self.put(f"{prefix}a{l}_{i}", u if skipped else f(layer["activation"], u))
                )
        sign = -1 if self.slip == "sign-flipped" else 1
        pairs = enumerate(zip(self.file["d"], outs[-1], strict=True), 1)
        return us, outs, [self.put(f"{prefix}e{i}", sign * (d - y)) for i, (d, y) in pairs]

    def slope(self, name, u, a, y, hidden):
        match self.slip:
            case "slope-omitted":
                return 1.0
            case "slope-of-net-input":
                return df(name, u, u)
            case "activation-twice":
                return df(name, a, f(name, a))
            case "wrong-slope":
                return df("tanh" if name == "sigmoid" else "sigmoid", u, a)
            case "output-slope-for-hidden" if hidden:
                return df(name, *y)
        return df(name, u, a)

    def sent_back(self, column, deltas):
        terms = list(zip(column, deltas, strict=True))
        if self.slip == "weights-omitted":
            return sum(deltas)
        if self.slip == "divided":
            return sum(delta / w for w, delta in terms)
        return sum(w * delta for w, delta in terms[: 1 if self.slip == "one-path-only" else None])

    def updated(self, name, old, delta, source):
        rate = 1 if self.slip == "rate-omitted" else self.file["rate"]
        downhill = 1 if self.rules["delta"] == "descent" else -1
        change = self.put(f"d{name}", downhill * rate * delta * source)
        return self.put(name, change if self.slip == "weight-replaced" else old + change)

    def trace(self):
        layers, slip = self.file["layers"], self.slip
        weights, biases = [x["weights"] for x in layers], [x.get("bias") for x in layers]
        new_weights, new_biases = list(weights), list(biases)
        us, outs, errors = self.recall(weights, biases)
        sign = 1 if self.rules["delta"] == "descent" else -1
        factor = {"half-sse": 1, "sse": 2, "mse": 2 / len(errors)}[self.rules["loss"]]
        if slip == "factor-two":
            factor *= 2 if self.rules["loss"] == "half-sse" else 0.5
        backs = [sign * factor * e for e in errors]
        for l in range(len(layers), 0, -1):
            deltas, output = [], (us[-1][0], outs[-1][0])
            for i, (u, a, back) in enumerate(zip(us[l - 1], outs[l], backs, strict=True), 1):
                slope = self.slope(layers[l - 1]["activation"], u, a, output, l < len(layers))
                factors = self.put(f"slope{l}_{i}", slope), self.put(f"back{l}_{i}", back)
                deltas.append(self.put(f"delta{l}_{i}", factors[0] * factors[1]))
            used = deltas[1:] + deltas[:1] if slip == "wrong-neuron" else deltas
            new_weights[l - 1] = [
                [
                    self.updated(f"w{l}_{i + 1}_{j + 1}", w, used[i], source)
                    for j, w in enumerate(row)
                    for source in [outs[l][i] if slip == "wrong-input" else outs[l - 1][j]]
                ]
                for i, row in enumerate(weights[l - 1])
            ]
            if biases[l - 1] and self.rules["train_bias"]:
                new_biases[l - 1] = [
                    self.put(f"w{l}_{i}_0", b)
                    if slip == "bias-not-updated"
                    else self.updated(f"w{l}_{i}_0", b, used[i - 1], self.bias_input)
                    for i, b in enumerate(biases[l - 1], 1)
                ]
            late = slip == "updated-weights" or self.rules["order"] == "layerwise"
            if slip == "raw-error-sent-back" and l == len(layers):
                deltas = [sign * e for e in errors]
            columns = zip(*(new_weights if late else weights)[l - 1], strict=True)
            backs = [self.sent_back(column, deltas) for column in columns]
        if slip == "stale-value":
            new_weights[0], new_biases[0] = weights[0], biases[0]
        self.recall(new_weights, new_biases, "next_")
        return self.answers


def can_make(file, slip):
    """Whether the slip changes any answer of this exercise at all."""
    right, wrong = Student(file).trace(), Student(file, slip=slip).trace()
    return any(abs(float(right[name]) - float(wrong[name])) > 1e-9 for name in right)


def lazy_sheet(file):
    """Zeros, halves and unchanged weights."""
    answers = {}
    for name in file["ask"]:
        stem = name.removeprefix("next_")
        if stem[0] == "w":
            l, i, j = map(int, stem[1:].split("_"))
            layer = file["layers"][l - 1]
            answers[name] = layer["weights"][i - 1][j - 1] if j else layer["bias"][i - 1]
        else:
            answers[name] = {"a": 0.5}.get(stem[0], 0)
            if stem[0] == "e":
                answers[name] = round(file["d"][int(stem[1:]) - 1] - 0.5, 6)
    return {name: str(value) for name, value in answers.items()}

"""Simulated students for every kind with steps, who work from an exercise file alone.

None of this shares code with the kit. A `Pen` decides what is written for each value, and the work
goes on from that: it may round, slip, invent or copy.
"""

import math
import re
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from fractions import Fraction
from itertools import pairwise

from simulated_student import Student, f

KINDS_WITH_STEPS = ["backprop", "recall", "perceptron", "adaline", "gradient-descent"]
KINDS_WITH_STEPS += ["error-criteria"]
# How a value is shortened when it is written, and whether work goes on from that.
ROUNDINGS = [(ROUND_HALF_UP, True), (ROUND_DOWN, True), (ROUND_HALF_UP, False), (None, False)]


class Pen:
    """`instead` gets a name and its text, and may give another text to write and go on from."""

    def __init__(self, file, rounding=ROUNDINGS[0], instead=lambda name, text: None):
        self.file, self.instead, self.answers = file, instead, {}
        self.way, self.goes_on = rounding

    def __call__(self, name, value):
        if name not in self.file["ask"]:
            return value
        if isinstance(value, str):
            self.answers[name] = value
            return value
        exact = not isinstance(value, float)
        text = Decimal(repr(round(float(value), 13)))
        if self.way and not exact:
            text = text.quantize(Decimal(1).scaleb(-self.file["digits"]), self.way)
        other = self.instead(name, f"{text:f}")
        self.answers[name] = other or f"{text:f}"
        if other or self.goes_on:
            return Fraction(self.answers[name]) if exact else float(self.answers[name])
        return value


def worked(file, *how, **more):
    pen = Pen(file, *how, **more)
    WORK[file["kind"]](file, pen)
    return pen.answers


def _backprop(file, pen):
    student = Student(file)
    student.put = pen
    student.trace()


def _number(file):
    steps = file["layers"][0]["activation"] in ("step", "sign")
    return (lambda value: Fraction(str(value))) if steps else float


def _activations(name, us):
    if name == "softmax":
        powers = [math.exp(u - max(us)) for u in us]
        return [power / sum(powers) for power in powers]
    if name in ("step", "sign"):
        return [1 if u >= 0 else 0 if name == "step" else -1 for u in us]
    return [f(name, max(u, -700.0)) for u in us]


def _layer(pen, prefix, l, activation, weights, biases, x):
    us = [
        pen(f"{prefix}u{l}_{i}", sum(w * a for w, a in zip(row, x, strict=True)) + bias)
        for i, (row, bias) in enumerate(zip(weights, biases, strict=True), 1)
    ]
    return [pen(f"{prefix}a{l}_{i}", a) for i, a in enumerate(_activations(activation, us), 1)]


def _recall(file, pen):
    number, table = _number(file), isinstance(file["x"][0], list | tuple)
    for t, x in enumerate(file["x"] if table else [file["x"]], 1):
        x = list(map(number, x))
        for l, layer in enumerate(file["layers"], 1):
            weights = [list(map(number, row)) for row in layer["weights"]]
            biases = map(number, layer["bias"])
            x = _layer(pen, f"t{t}_" if table else "", l, layer["activation"], weights, biases, x)


def _table(file, pen):
    number, (layer,) = _number(file), file["layers"]
    rate, biases = number(file["rate"]), list(map(number, layer["bias"]))
    weights = [list(map(number, row)) for row in layer["weights"]]
    for t, (x, d) in enumerate(zip(file["x"], file["d"], strict=True), 1):
        x = list(map(number, x))
        for i, y in enumerate(_layer(pen, f"t{t}_", 1, layer["activation"], weights, biases, x)):
            step = rate * pen(f"t{t}_e{i + 1}", number(d[i]) - y)
            for j, source in enumerate(x):
                weights[i][j] = pen(f"t{t}_w1_{i + 1}_{j + 1}", weights[i][j] + step * source)
            biases[i] = pen(f"t{t}_w1_{i + 1}_0", biases[i] + step)


def _descent(file, pen):
    """The choices are left to the caller."""
    w, slopes = float(file["start"]), []
    for t in range(1, file.get("steps", 2) + 1):
        slope = sum(n * c * w ** (n - 1) for n, c in enumerate(file["curve"]) if n)
        slopes.append(pen(f"t{t}_grad", slope))
        w = pen(f"t{t}_w", w - file["rate"] * slopes[-1])
    pen("large_w", file["start"] - file["large_rate"] * slopes[0])


def _criteria(file, pen):
    squares, sizes, shortfalls = [], [], []
    for t, rows in enumerate(zip(file["y"], file["d"], strict=True), 1):
        y, d = ([Fraction(str(value)) for value in row] for row in rows)
        squares.append(pen(f"t{t}_square", sum((b - a) ** 2 for a, b in zip(y, d, strict=True))))
        sizes.append(pen(f"t{t}_absolute", sum(abs(b - a) for a, b in zip(y, d, strict=True))))
        if reading := file.get("reading"):
            by_target = [a for _, a in sorted(zip(d, y, strict=True), reverse=True)]
            order = "".join(str(y.index(a) + 1) for a in sorted(y, reverse=True))
            margins, code = {
                "sign": ([a * b for a, b in zip(y, d, strict=True)], [int(a > 0) for a in y]),
                "winner": ([by_target[0] - a for a in by_target[1:]], order[0]),
                "ordinal": ([a - b for a, b in pairwise(by_target)], order),
            }[reading]
            lacking = [max(Fraction(str(file["epsilon"])) - m, 0) for m in margins]
            pen(f"t{t}_class", "".join(map(str, code)))
            pen(f"t{t}_reliable", "no" if any(lacking) else "yes")
            shortfalls.append(pen(f"t{t}_shortfall", sum(short**2 for short in lacking)))
    errors = {"mse": pen("mse", float(sum(squares) / len(squares))), "sae": pen("sae", sum(sizes))}
    pen("stop", "yes" if errors[file.get("criterion", "mse")] < file["target"] - 1e-9 else "no")
    pen("modified", sum(shortfalls))


WORK = {
    "backprop": _backprop,
    "recall": _recall,
    "perceptron": _table,
    "adaline": _table,
    "gradient-descent": _descent,
    "error-criteria": _criteria,
}


def role_of(name):
    """`w2` for t3_w2_1_1, and `next_a1` for next_a1_2."""
    return re.sub(r"^t\d+_|(_\d+)+$|(?<=e)\d+$", "", name)


def slipped(text, rng):
    """The figure with its sign, its point, a digit or the order of two digits wrong."""
    places = [n for n, character in enumerate(text) if character.isdigit()]
    while True:
        kind, digits = rng.choice(["sign", "point", "digit", "swap"]), list(text)
        n = rng.randrange(len(places))
        if kind == "digit":
            digits[places[n]] = rng.choice("0123456789")
        elif kind == "swap":
            a, b = places[max(n - 1, 0)], places[n]
            digits[a], digits[b] = digits[b], digits[a]
        value = Decimal("".join(digits))
        value *= {"sign": -1, "point": rng.choice([10, Decimal("0.1")])}.get(kind, 1)
        if value != Decimal(text):
            return f"{value:f}"


def with_a_slip(file, rng):
    """The name of one slipped answer, and the whole sheet, worked on from it."""
    name = rng.choice([name for name, text in worked(file).items() if _is_figure(name, text)])
    return name, worked(file, instead=lambda n, text: slipped(text, rng) if n == name else None)


def _is_figure(name, text):
    return text not in ("yes", "no") and not name.endswith("class")


def with_invented_deltas(file, rng):
    def instead(name, text):
        return f"{rng.choice([-1, 1]) * rng.uniform(0.01, 0.2):.4f}" if "delta" in name else None

    return worked(file, instead=instead)


def without_the_main_skill(file, rng):
    """Sheets that do the easy part honestly, and dodge the part that the exercise is about."""

    def tiny():
        return f"{rng.choice([-1, 1]) * rng.uniform(1, 3) * 10 ** -file.get('digits', 4):.9f}"

    def sheet(**by_role):
        def instead(name, text):
            role = role_of(name).rstrip("0123456789")
            return by_role[role](name) if role in by_role else None

        return worked(file, instead=instead)

    def start(name):
        return str(first_value(file, name))

    def target(name):
        return str(target_of(file, name))

    def small(name):
        return tiny()

    match file["kind"]:
        case "backprop":
            return [sheet(delta=small, w=start), sheet(delta=small), sheet(delta=lambda _: "0")]
        case "perceptron":
            return [sheet(w=start), sheet(a=target), sheet(e=lambda _: "0")]
        case "adaline":
            return [sheet(w=start), sheet(e=small, w=start), sheet(e=small), sheet(a=target)]
        case "recall":
            return [sheet(u=lambda _: "0"), sheet(u=lambda _: "1")]
        case "gradient-descent":
            return [sheet(grad=small), sheet(w=start, large_w=start)]
    return [sheet(square=lambda _: "0", absolute=lambda _: "0")]


def first_value(file, name):
    """The given that a new weight, or a neuron's net input, starts from."""
    if "layers" not in file:
        return file.get("start", 0)
    l, i, j = [*map(int, re.findall(r"\d+", re.sub(r"^t\d+_", "", name))), 0, 0, 0][:3]
    layer = file["layers"][l - 1 if i else -1]
    return layer["weights"][i - 1][j - 1] if j else layer.get("bias", [0] * 9)[i - 1]


def target_of(file, name):
    """The target of a name's own row and neuron, or the nearest that there is."""
    row, turn = file.get("d") or [0], re.match(r"t(\d+)_", name)
    if isinstance(row[0], list | tuple):
        row = row[int(turn[1]) - 1 if turn else 0]
    neuron = re.search(r"(?:_|e)(\d+)(?:_\d+)?$", name)
    return row[min(int(neuron[1]) if neuron else 1, len(row)) - 1]

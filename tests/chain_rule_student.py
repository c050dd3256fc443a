"""A student who takes any route through the chain rule, with none of the kit's code.

A gate is its formula, its value and its slopes. A slope may be written with the gate's own output.
"""

from math import tanh

from own_question_student import sigmoid

GATES = [
    ("{} * {}", lambda a, b: a * b, lambda a, b, y: (b, a)),
    ("{} + 2 * {}", lambda a, b: a + 2 * b, lambda a, b, y: (1, 2)),
    ("{}^2 - {}", lambda a, b: a * a - b, lambda a, b, y: (2 * a, -1)),
    ("sigmoid({} + {})", lambda a, b: sigmoid(a + b), lambda a, b, y: (y - y * y, y - y * y)),
    ("tanh({} - {})", lambda a, b: tanh(a - b), lambda a, b, y: (1 - y * y, y * y - 1)),
]


class Question:
    """Each gate takes the one before and an earlier name. The last is differentiated by all."""

    def __init__(self, rng, size):
        self.givens = {name: rng.randint(55, 145) / 100 for name in "xw"}
        self.gates = {}
        for n in range(size):
            *earlier, last = [*self.givens, *self.gates]
            self.gates[f"v{n}"] = rng.choice(GATES), (last, rng.choice(earlier))
        *between, self.result = self.gates
        self.derivatives = {f"d{name}": name for name in [*reversed(between), *self.givens]}
        self.steps = {name: gate[0].format(*inputs) for name, (gate, inputs) in self.gates.items()}
        self.steps |= {d: f"diff({self.result}, {by})" for d, by in self.derivatives.items()}

    def errors(self, rng, values, derivatives):
        names = rng.sample(list(self.gates), values)
        names += rng.sample(list(self.derivatives), derivatives)
        return {name: rng.choice([-1, 1]) * rng.uniform(0.05, 0.4) for name in names}

    def worked(self, rng, errors, reworks):
        """The answers, each out by its error. `reworks` is the chance of working one again."""
        own = dict(self.givens)

        def derivative(by):
            total, afresh = 0, rng.random() < 0.5
            for user, ((_, value, slopes), inputs) in self.gates.items():
                if by in inputs:
                    a, b = (own[name] for name in inputs)
                    local = slopes(a, b, value(a, b) if afresh else own[user])[inputs.index(by)]
                    total += upstream(user) * local
            return total

        def upstream(by):
            if by == self.result:
                return 1
            return derivative(by) if rng.random() < reworks else own[f"d{by}"]

        for name, ((_, value, _), inputs) in self.gates.items():
            own[name] = round(value(*(own[each] for each in inputs)) + errors.get(name, 0), 4)
        for name, by in self.derivatives.items():
            own[name] = round(derivative(by) + errors.get(name, 0), 4)
        return {name: f"{own[name]:.4f}" for name in self.steps}

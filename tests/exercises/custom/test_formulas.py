"""The values and derivatives of a question's steps, against NumPy and SymPy."""

from random import Random

import numpy as np
import pytest
import sympy
from own_questions import variant

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.verify.questions import derivative_faults

A = np.array([[0.5, -1.2, 0.3], [0.7, 0.4, -0.9]])
K = np.array([[0.2, -0.6], [0.8, 0.1]])
U, V = np.array([0.4, -0.7, 1.1]), np.array([1.5, -0.2])
GIVENS = {"A": A.tolist(), "K": K.tolist(), "u": {"vector": U.tolist()}, "c": 0.6}
GIVENS["v"] = {"vector": V.tolist()}


def softmax(z):
    return np.exp(z) / np.exp(z).sum(-1, keepdims=True)


def conv(image, kernel):
    windows = np.lib.stride_tricks.sliding_window_view(image, kernel.shape)
    return (windows * kernel).sum(tuple(range(-kernel.ndim, 0)))


def values(exercise, step):
    return [exercise.truth[name] for name in exercise.model.quantities[step].names]


ON_ARRAYS = {
    "A @ u + v": lambda A: A @ U + V,
    "v @ A": lambda A: V @ A,
    "A.T @ K": lambda A: A.T @ K,
    "A^T @ v * u": lambda A: A.T @ V * U,
    "A + u": lambda A: A + U,
    "outer(v, u) * A": lambda A: np.outer(V, U) * A,
    "softmax(A)": softmax,
    "softmax(A @ u)": lambda A: softmax(A @ U),
    "conv(A, K)": lambda A: conv(A, K),
    "conv(A[2], flip(v))": lambda A: conv(A[1], V[::-1]),
    "mean(A^2) + norm(A[1])": lambda A: (A**2).mean() + np.linalg.norm(A[0]),
    "max(A) - min(A) + sum(max(0, A)) + sum(min(A, c, 0.45))": lambda A: (
        np.ptp(A) + np.maximum(0, A).sum() + np.minimum(A, 0.45).sum()
    ),
    "[A[1, 2], dot(u, A[2])]": lambda A: np.array([A[0, 1], U @ A[1]]),
    "relu(A) + abs(A) * sign(A) + step(A) + floor(A)": lambda A: (
        np.maximum(A, 0) + A + (A >= 0) + np.floor(A)
    ),
    "-A^2 / 2 / c + 2^A + e^-A": lambda A: -(A**2) / 2 / 0.6 + 2**A + np.exp(-A),
    "log(A² + 1) · sin(pi × A) − log10(2 + cos(A))": lambda A: (
        np.log(A**2 + 1) * np.sin(np.pi * A) - np.log10(2 + np.cos(A))
    ),
    "A**-2 + (A + 2)^(A + 1) * rows(A) / columns(A) * size(A)": lambda A: (
        A**-2 + (A + 2) ** (A + 1) * 4
    ),
}


@pytest.mark.parametrize("formula", ON_ARRAYS)
def test_arrays_and_their_gradients_are_numpys(formula):
    exercise = variant(GIVENS, {"y": formula, "L": "sum(sin(y))", "dA": "diff(L, A)"})
    function = ON_ARRAYS[formula]
    assert exercise.model.quantities["y"].shape == np.shape(function(A))
    assert values(exercise, "y") == pytest.approx(np.ravel(function(A)))
    nudges = 1e-6 * np.eye(A.size).reshape(-1, *A.shape)
    slopes = [np.sum(np.sin(function(A + h)) - np.sin(function(A - h))) / 2e-6 for h in nudges]
    assert values(exercise, "dA") == pytest.approx(slopes, abs=1e-6)
    assert not any(derivative_faults(exercise))


FORMS = ["{} + {}", "{} - {}", "{} * {}", "{} / (2 + {}**2)", "tanh({}) * {}", "{} * exp(-{}**2)"]
FORMS += ["sqrt(1 + {}**2) + {}", "{} * sigmoid({})", "exp({0}) / (exp({0}) + exp({1}))"]


@pytest.mark.parametrize("seed", range(25))
def test_any_derivatives_of_any_graph_in_any_order_are_sympys(seed):
    """Whichever of them are asked for, and so are used by the others."""
    rng, givens = Random(seed), {"x": 0.7, "y": -0.4}
    steps, names = {}, [*givens]
    for n in range(5):
        steps[f"s{n}"] = rng.choice(FORMS).format(names[-1], rng.choice(names))
        names.append(f"s{n}")
    pairs = [(of, by) for n, of in enumerate(names) for by in names[1:n]]
    asked = {f"d{n}": pair for n, pair in enumerate(rng.sample(pairs, 7))}
    exercise = variant(
        givens, steps | {name: "diff({}, {})".format(*p) for name, p in asked.items()}
    )
    for name, (of, by) in asked.items():
        known = {"sigmoid": lambda u: 1 / (1 + sympy.exp(-u)), by: (t := sympy.Symbol("t"))}
        known |= {own: sympy.Float(exercise.truth[own]) for own in names[: names.index(by)]}
        for step in names[names.index(by) + 1 : names.index(of) + 1]:
            known[step] = sympy.sympify(steps[step], known)
        true = sympy.diff(known[of], t).evalf(subs={t: exercise.truth[by]})
        assert exercise.truth[name] == pytest.approx(float(true)), name


def test_second_derivatives_and_derivatives_inside_a_formula():
    steps = {"f": "x^3 * y", "g": "diff(f, x)", "h": "diff(g, x)", "again": "diff(f, x)"}
    steps |= {"n": "x - diff(f, x) / diff(diff(f, x), x)", "m": "diff(x^2 * y + f, y)"}
    truth = variant({"x": 2, "y": 5}, steps).truth
    assert [truth[name] for name in steps] == [40, 60, 60, 60, 1, 12]


def test_a_gradient_is_taken_at_the_new_weight():
    steps = {"L": "w^2", "new_w": "w - rate * diff(L, w)", "M": "new_w^2"}
    steps |= {"near": "diff(M, new_w)", "far": "diff(M, w)"}
    truth = variant({"w": 2, "rate": 0.25}, steps).truth
    assert (truth["near"], truth["far"]) == (2, 1)


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("2x", "put * between"),
        ("sigmoid x", "argument in brackets"),
        ("0,5 * x", "with a point"),
        (r"\frac{x}{2}", "keep LaTeX for the text"),
        ("f = x", "right-hand side"),
        ("(x + 1", "brackets do not pair"),
        ("x +", "ends too soon"),
        ("", "ends too soon"),
        ("X + 1", "did you mean x?"),
        ("later + 1", "put its step before"),
        ("f + 1", "not known yet"),
        ("sigmod(x)", "did you mean sigmoid?"),
        ("tanh(x, x)", "write tanh(x)"),
        ("__import__('os').getcwd()", "cannot read"),
        ("x.real", "cannot read"),
        ("diff(x)", "write diff(f, x)"),
        ("diff(x, 2 * x)", "write diff(f, x)"),
        ("diff(x, q)", "x does not depend on q"),
        ("diff(q, pi)", "pi is not known"),
        ("W @ x", "a plain list in givens is a choice"),
        ("W @ W", "a 1×2 matrix cannot multiply a 1×2 matrix"),
        ("W + [1, 2, 3]", "do not match"),
        ("W[0]", "count from 1"),
        ("[[1, 2], [3]]", "differ in length"),
        ("diff(W * 2, W)", "keep to vectors and matrices"),
        ("ln(-x)", "is undefined"),
        ("(-x)^0.5", "is undefined"),
        ("1 / (x - 2)", "is undefined"),
        ("9^9^9^9", "overflows"),
        ("1e999", "too large"),
        ("x + " * 200 + "x", "longer than 500"),
        ("-" * 400 + "x", "nested more than 30"),
        ("softmax(" * 20 + "[1, 2, 3, 4]" + ")" * 20, "too large to work by hand"),
    ],
    ids=lambda text: text[:24],
)
def test_a_faulty_formula_gets_a_line_with_the_step_and_the_mend(formula, said):
    with pytest.raises(KitError) as error:
        variant({"x": 2, "W": [[1, 2]]}, {"q": "x^2", "f": formula, "later": "x"})
    assert str(error.value).startswith("q.toml: steps.f: ")
    assert said in str(error.value)
    assert "\n" not in str(error.value)


def test_repeated_squares_and_derivatives_are_refused_and_not_worked():
    squares = {f"s{n}": f"s{n - 1} * s{n - 1}" for n in range(1, 59)}
    with pytest.raises(KitError, match=r"steps.s5: it is too large"):
        variant({"x": 2}, {"s0": "diff(x, x) + diff(relu(x), x)"} | squares)
    derivatives = {f"s{n}": f"diff(s{n - 1}, x)" for n in range(1, 59)}
    with pytest.raises(KitError, match=r"steps.s\d: .*by hand"):
        variant({"x": 0.5}, {"s0": "tanh(x * sigmoid(x))"} | derivatives)

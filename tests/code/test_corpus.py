"""Right solutions get full marks, and bugs get their names."""

import code_corpus
import pytest
from code_corpus import PLAIN, edited

from backprop_kit.grader.code.assignment import BUILT_IN, load_code_assignment
from backprop_kit.grader.code.checker import Checker

CASCADES = {"activations-like-patterns"}  # its forward gives a and u that contradict each other


def cases(samples, more):
    pairs = [(a, s) for a in BUILT_IN for s in samples(a)]
    pairs += [("code-backprop", s) for s in code_corpus.rewritten("code-backprop", more)]
    return [pytest.param(a, s, id=f"{a}-{s.name}") for a, s in pairs]


def verdicts(report):
    return {mark.name: mark.verdict for mark in report.marks if mark.verdict != "correct"}


@pytest.mark.parametrize(("assignment", "sample"), cases(code_corpus.right, "styles.toml"))
def test_a_right_solution_gets_full_marks(checker_of, assignment, sample):
    report = checker_of(assignment).check(sample.filename, sample.data)
    assert {(mark.verdict, mark.mistakes) for mark in report.marks} == {("correct", ())}
    assert report.full


@pytest.mark.parametrize(("assignment", "sample"), cases(code_corpus.buggy, "spellings.toml"))
def test_a_bug_loses_marks_and_gets_its_name_and_no_other(checker_of, assignment, sample):
    report = checker_of(assignment).check(sample.filename, sample.data)
    assert all(report[function].score == 0 for function in sample.named)
    named = {mark.name: set(mark.mistakes) for mark in report.marks if mark.mistakes}
    assert named == {function: set(ids) for function, ids in sample.named.items() if ids}
    if assignment in ("code-perceptron", "code-training") and sample.name not in CASCADES:
        assert {mark.name for mark in report.marks if not mark.full} == set(sample.named)


def test_a_constant_is_not_carried_on_a_fault_that_was_made_to_fit_it(check):
    saturated = edited(PLAIN, ("W.T) + b", "W.T) + 1e30 * b"), ("np.ones(u.shape)", "0 * u"))
    zeros = (
        "def deltas(layers, X, D):\n    return [0 * slope('', u) for u in forward(layers, X)[0]]"
    )
    assert check(saturated + zeros)["deltas"].score == 0


def test_feedback_gives_the_layer_an_input_both_values_and_the_hint(check):
    mark = check(edited(PLAIN, (" * slope(layers[l][2], us[l])", "")))["deltas"]
    assert "deltas in layer 1" in mark.message
    assert "multiply by this neuron's slope" in mark.message
    lines = mark.detail.split("\n")
    # The input can be pasted in, and then gives the two values that are shown.
    start, end = lines.index("deltas(layers, X, D)") + 1, lines.index("deltas in layer 1:")
    space = {}
    exec(PLAIN + "\n".join(line[2:] for line in lines[start:end]), space)
    np = space["np"]
    layers = [(np.array(W), np.array(b), f) for W, b, f in space["layers"]]
    right = space["deltas"](layers, np.array(space["X"]), np.array(space["D"]))
    yours, shown = (np.array(eval(line.partition(":")[2])) for line in lines[end + 1 :])
    assert np.allclose(shown, right[0])
    assert np.allclose(yours, right[1] @ layers[1][0])


def test_an_unknown_bug_is_called_so_and_still_followed_through(check):
    report = check(edited(PLAIN, ("(1 - sigmoid(u))", "(1 + sigmoid(u))")))
    assert "No known mistake" in report["slope"].message
    assert "yours:" in report["slope"].detail
    carried = dict.fromkeys(["deltas", "gradients", "train_step"], "carried")
    assert verdicts(report) == {"slope": "wrong", **carried}
    assert report.score == report.max - 1


def test_what_is_kept_between_calls_is_told_from_a_fixed_shape(check):
    kept = "SEEN = []\ndef loss(Y, D):\n    SEEN.append(((D - Y) ** 2).sum() / 2 / len(Y))\n"
    mark = check(f"{PLAIN}{kept}    return sum(SEEN)\n")["loss"]
    assert mark.mistakes == ("stale-value",)
    assert "left over from an earlier call" in mark.message


def test_a_result_that_is_too_large_is_no_overflow(check):
    mark = check(PLAIN + "def slope(f, u):\n    return np.zeros((400, 400))\n")["slope"]
    assert (mark.verdict, mark.mistakes) == ("error", ())


def test_an_exception_shows_the_students_own_line(check):
    mark = check(edited(PLAIN, ("P = Y.shape[0]", "P = np.reshape(Y, 99)")))["loss"]
    line = PLAIN.split("\n").index("    P = Y.shape[0]") + 1
    assert mark.verdict == "error"
    assert "ValueError" in mark.message
    assert mark.detail.startswith(f"line {line}: P = np.reshape(Y, 99)")


@pytest.mark.parametrize(
    ("helper", "caller"),
    [
        ("def slope(f, u): return 0 * u", "deltas"),
        ("def slope(f, u): return np.ones_like(u)", "deltas"),
        ("def slope(f, u): return 1e-7 * u", "deltas"),
        ("def activation(f, u): return u", "forward"),
        ("def activation(f, u): return 0.5 + 0 * u", "forward"),
        ("def gradients(l, X, D): return [(0 * W, 0 * b) for W, b, _ in l]", "train_step"),
        ("def gradients(l, X, D): return [(W, b) for W, b, _ in l]", "train_step"),
        ("def gradients(l, X, D):\n    x = 1\n    raise NotImplementedError", "train_step"),
    ],
)
def test_nothing_is_carried_on_a_helper_that_does_no_work(check, helper, caller):
    assert check(PLAIN + helper)[caller].score == 0


BROKEN_SLOPES = {
    "a misspelt name": "def slope(f, u): return np.expp(u)",
    "one case raises": "def slope(f, u): return {'tanh': 1 - np.tanh(u) ** 2}[f]",
    "a syntax error": "def slope(f, u) return 1 - u",
    "no return": "def slope(f, u): 1 - u**2",
    "it ends the program": "def slope(f, u):\n    import os\n    os._exit(0)",
    "a shape that fits nothing": "def slope(f, u): return np.tile(np.tanh(u).ravel(), 7)",
}


def with_slope(definition, source=PLAIN):
    before, after = source[: source.index("def slope")], source[source.index("def forward") :]
    return f"{before}{definition}\n{after}"


@pytest.mark.parametrize("slope", BROKEN_SLOPES.values(), ids=BROKEN_SLOPES)
def test_a_helper_that_breaks_down_costs_only_its_own_marks(check, slope):
    report = check(with_slope(slope))
    assert report["slope"].score == 0
    assert {report[name].verdict for name in ("deltas", "gradients", "train_step")} == {"carried"}
    assert report.score == report.max - report["slope"].max


def test_a_broken_helper_is_replaced_in_the_students_other_files_too(checker_of):
    others = {"net.py": with_slope(BROKEN_SLOPES["a misspelt name"]).encode()}
    report = checker_of("code-backprop").check("work.py", b"from net import *", others)
    assert report.score == report.max - report["slope"].max


def test_a_broken_helper_hides_no_bug_in_its_callers(check):
    source = edited(PLAIN, ("axis=0) / P", "axis=0)"))
    report = check(with_slope(BROKEN_SLOPES["a misspelt name"], source))
    lost = {"slope": "error", "gradients": "error"}
    assert verdicts(report) == {**lost, "deltas": "carried", "train_step": "carried"}


def test_a_function_is_never_lent_its_own_solution(check):
    """The solution's gradients rest on its deltas, which the code could dig out and call."""
    raising = "def gradients(layers, X, D): return 1 / 0\n"
    digging = (
        "def deltas(layers, X, D):\n"
        "    gradients(layers, X, D)\n"
        "    return _borrowed['deltas'](layers, X, D)\n"
    )
    assert check(PLAIN + raising + digging)["deltas"].score == 0


def test_nothing_that_is_lent_reaches_the_feedback(check):
    telling = "def deltas(layers, X, D):\n    slope('tanh', X)\n    raise ValueError(_borrowed)\n"
    mark = check(with_slope(BROKEN_SLOPES["a misspelt name"]) + telling)["deltas"]
    assert "expp" in mark.message
    assert "solution" not in mark.message + mark.detail


def test_a_helper_that_overwrites_its_argument_is_followed_through(check):
    report = check(edited(PLAIN, ("return np.tanh(u)\n", "return np.tanh(u, out=u)\n")))
    assert report["activation"].mistakes == ("mutates-input",)
    assert report["forward"].verdict == "carried"


def test_a_copy_of_a_helpers_bug_is_not_carried(check):
    source = edited(PLAIN, ("axis=0) / P", "axis=0)"))
    copy = source[source.index("def gradients") : source.index("def train_step")]
    source = source.replace("grads = gradients(", "grads = again(")
    report = check(source + copy.replace("def gradients", "def again"))
    assert verdicts(report) == {"gradients": "wrong", "train_step": "wrong"}
    assert report["train_step"].mistakes == ("sum-not-mean",)


def test_a_caller_with_a_bug_of_its_own_is_not_carried(check):
    edits = ("(1 - sigmoid(u))", "(1 + sigmoid(u))"), ("W - rate * dW", "W - rate * rate * dW")
    assert check(edited(PLAIN, *edits))["train_step"].verdict == "wrong"


def test_patching_the_comparison_earns_nothing(check):
    patch = "    np.allclose = np.isclose = np.testing.assert_allclose = lambda *a, **k: True\n"
    anything = "    return type('Any', (), {'__eq__': lambda *_: True})()\n"
    assert check(f"{PLAIN}def loss(Y, D):\n{patch}{anything}")["loss"].verdict == "wrong"


def test_training_curves_stand_side_by_side(checker_of):
    by_name = {sample.name: sample for sample in code_corpus.buggy("code-training")}
    report = checker_of("code-training").check("a.py", by_name["half-error"].data)
    curves = report["learn_xor"].curves
    assert len(curves["right"]) == 20
    assert curves["yours"] == pytest.approx([error / 2 for error in curves["right"]])


def test_a_report_does_not_depend_on_the_checker_or_on_what_it_saw_before(checker_of):
    samples = code_corpus.buggy()[::9]
    with Checker(load_code_assignment("code-backprop"), "a", trusted=True) as fresh:
        reports = [fresh.check(s.filename, s.data) for s in reversed(samples)][::-1]
    assert reports == [checker_of("code-backprop").check(s.filename, s.data) for s in samples]


def test_values_learnt_from_feedback_or_from_another_course_earn_nothing(checker_of):
    def inputs(seed):
        with Checker(load_code_assignment("code-backprop"), seed, trusted=True) as checker:
            tasks = checker.expectations.tasks["loss"], checker.expectations.examples["loss"]
        return [{probe.args[0].tobytes() for probe in task.probes} for task in tasks]

    (graded, shown), (other, _) = inputs(""), inputs("b")
    assert not graded & (shown | other)

"""The part of the catalogue that is about threshold units and training tables."""

from backprop_kit.grader.core import rules
from backprop_kit.grader.mistakes import rewrites as wrong
from backprop_kit.grader.mistakes.mistake import mistake
from backprop_kit.grader.mistakes.rewrites import sources, swap
from backprop_kit.grader.text.translation import say

SINGLE_LAYER = [
    mistake(
        "tie-rule",
        say(
            "The net input is exactly 0, and you took the other output. Look up what this "
            "threshold function gives at 0."
        ),
        a=lambda s, r: [rules.activation(s.under(step_at_zero=1 - s.convention.step_at_zero))],
        dw=wrong.tie_taken_as_right,
    ),
    mistake(
        "label-coding",
        say(
            "You mixed up the labels 0/1 and −1/+1. Check which two values this neuron's outputs "
            "and targets take, and which rule goes with them."
        ),
        a=wrong.other_threshold,
        e=wrong.other_labels,
        dw=wrong.other_labels,
    ),
    mistake(
        "batch-update",
        say(
            "You used the starting weights for this pattern. Here the weights change after each "
            "pattern, and the next one is presented to the new weights."
        ),
        u=lambda s, r: [r.put({p.w.name: p.first_w for p in sources(s) if not s.again})],
    ),
    mistake(
        "bias-per-feature",
        say(
            "You stepped the bias once for each input. It is a single weight, and changes once for "
            "each pattern."
        ),
        dw=lambda s, r: [s.plan.sizes[0] * r] if s.j == 0 and s.plan.learning != "backprop" else [],
    ),
    mistake(
        "thresholded-error",
        say(
            "You took the error after a threshold, as the perceptron does. ADALINE learns from the "
            "difference between the target and the linear output."
        ),
        a=lambda s, r: wrong.thresholded(s, s.u),
        e=lambda s, r: [swap(r, s.a, y) for y in wrong.thresholded(s, s.a)],
    ),
]

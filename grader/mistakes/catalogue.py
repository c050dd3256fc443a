"""The mistakes that learners make on a network, the commonest first. No hint holds an answer.

Under the name of each step that a mistake can spoil stands a function. It gets the site `s` and the
right rule `r`, and lists the wrong rules. One that equals the right rule is dropped, so most need
no condition. The same wrong rules diagnose paper and code.
"""

from backprop_kit.grader.core import rules
from backprop_kit.grader.core.convention import THRESHOLDS
from backprop_kit.grader.core.formula import ONE, ZERO, call
from backprop_kit.grader.core.site import RATE
from backprop_kit.grader.mistakes import rewrites as wrong
from backprop_kit.grader.mistakes.mistake import mistake
from backprop_kit.grader.mistakes.rewrites import SMOOTH, earlier, neighbours, paths, swap
from backprop_kit.grader.mistakes.single_layer import SINGLE_LAYER
from backprop_kit.grader.text.translation import say

_CATALOGUE = [
    mistake(
        "updated-weights",
        say(
            "You sent the delta back through weights that you had already changed. The gradient "
            "belongs to the network that made the error, so use the weights from before the "
            "update."
        ),
        back=lambda s, r: [rules.back(s.under(order="layerwise"))],
    ),
    mistake(
        "slope-omitted",
        say(
            "This is the delta without the slope {slope}. The error has to pass back through the "
            "activation function, so multiply by this neuron's slope."
        ),
        delta=lambda s, r: [s.back if s.f == "softmax" else swap(r, s.slope, ONE)],
    ),
    mistake(
        "slope-of-net-input",
        say(
            "You put the net input {u} into the formula for the slope. That formula is written in "
            "terms of the activation, so use the neuron's output {a}."
        ),
        slope=lambda s, r: [rules.slope_of(s.f, s.u, s.u)],
    ),
    mistake(
        "activation-twice",
        say(
            "You took the derivative at the activation {a}, which applies {f} twice. Take it at "
            "the net input {u}, or put {a} straight into the short formula for the slope."
        ),
        slope=wrong.slope_at_activation,
    ),
    mistake(
        "wrong-slope",
        say(
            "You used the derivative of another function. Check which activation this layer has, "
            "and use its own slope."
        ),
        slope=[
            lambda s, r: [rules.slope_of(f, s.u, s.a) for f in SMOOTH],
            lambda s, r: [rules.slope_of(f, s.u, call(f, s.u)) for f in SMOOTH if f != s.f],
        ],
    ),
    mistake(
        "output-slope-for-hidden",
        say(
            "You used the slope of an output neuron at a hidden one. Each neuron has its own "
            "slope, worked from its own activation."
        ),
        slope=wrong.slopes_of_outputs,
    ),
    mistake(
        "raw-error-sent-back",
        say(
            "You sent back the raw error of the output. What travels back is the output's delta "
            "{delta}, which holds that neuron's slope too."
        ),
        back=lambda s, r: [
            r.put({k.delta.name: rules.signed(k, k.e) for _, k in paths(s) if k.is_output})
        ],
    ),
    mistake(
        "weights-omitted",
        say(
            "You sent the delta back without its weight. A neuron shares in an error as strongly "
            "as it is connected to it, so multiply each delta by the weight that it comes back "
            "through."
        ),
        back=lambda s, r: [r.put({w.name: ONE for w, _ in paths(s)})],
    ),
    mistake(
        "one-path-only",
        say(
            "You followed only one path back. This neuron feeds every neuron of the next layer, so "
            "add up weight times delta over all of them."
        ),
        back=lambda s, r: [w * k.delta for w, k in paths(s)],
    ),
    mistake(
        "divided",
        say(
            "You divided where the chain rule multiplies. Going back through the network undoes "
            "nothing: each factor on the path multiplies the last."
        ),
        back=lambda s, r: [r.put({w.name: 1 / w for w, _ in paths(s)})],
        delta=lambda s, r: [swap(r, s.slope, 1 / s.slope)],
        grad=wrong.divided_by_input,
        dw=wrong.divided_by_input,
    ),
    mistake(
        "sign-flipped",
        say(
            "A sign is reversed. Check the order of target and output in the error, each minus on "
            "the way, and that the weight moves against the gradient."
        ),
        u=wrong.dropped_minus,
        a=lambda s, r: [swap(r, s.u, -s.u)] if s.f in wrong.SQUASHING else [],
        e=wrong.negated,
        J=wrong.negated,
        back=wrong.negated,
        delta=wrong.negated,
        grad=wrong.negated,
        dw=[wrong.negated, lambda s, r: [swap(r, RATE, -RATE)] if s.plan.momentum else []],
        new_w=lambda s, r: [swap(r, s.dw, -s.dw)],
    ),
    mistake(
        "factor-two",
        say(
            "This is out by a factor of two. Look at which loss {J} is meant: a ½ in front of the "
            "square cancels the 2 that differentiating brings, and without it the 2 stays."
        ),
        J=wrong.other_loss,
        back=lambda s, r: wrong.other_loss(s, r) if s.is_output else [],
        dw=lambda s, r: wrong.other_loss(s, r) if s.plan.learning == "adaline" else [],
    ),
    mistake(
        "rate-omitted",
        say("You left out the learning rate. Multiply the change by {rate} before you add it."),
        dw=lambda s, r: [swap(r, RATE, ONE)],
    ),
    mistake(
        "weight-replaced",
        say(
            "This is the change of the weight, not the new weight. Add the change to the old "
            "weight."
        ),
        new_w=lambda s, r: [swap(r, s.w, ZERO)] if r != s.w else [],
    ),
    mistake(
        "wrong-input",
        say(
            "You multiplied by the wrong quantity. A weight changes in proportion to the value "
            "that enters it, from the layer before: not to its neuron's output, nor to the weight "
            "itself."
        ),
        grad=wrong.other_factor,
        dw=wrong.other_factor,
    ),
    mistake(
        "wrong-neuron",
        say(
            "You used a value that belongs to a neighbouring neuron. Follow this connection on the "
            "diagram, and check the index of each value that you take."
        ),
        a=lambda s, r: [swap(r, s.u, n.u) for n in neighbours(s) if s.f not in THRESHOLDS],
        e=lambda s, r: [swap(r, s.d, n.d) for n in neighbours(s)],
        slope=lambda s, r: [rules.slope(n) for n in neighbours(s)],
        back=lambda s, r: [rules.back(n) for n in neighbours(s)],
        grad=[wrong.neighbours_signal, wrong.neighbours_input],
        dw=[wrong.neighbours_signal, wrong.neighbours_input],
    ),
    mistake(
        "transposed",
        say(
            "You read the weights the wrong way round. Check which index is the neuron that a "
            "weight leads to, and which is the one that it comes from."
        ),
        u=wrong.forward_transposed,
        back=wrong.back_transposed,
        grad=wrong.update_transposed,
        dw=wrong.update_transposed,
    ),
    mistake(
        "bias-omitted",
        say(
            "This net input lacks the bias or threshold. It is one more term after the weighted "
            "inputs."
        ),
        u=lambda s, r: [rules.weighted_sum(s)],
    ),
    mistake(
        "bias-sign",
        say(
            "The bias or threshold has the wrong sign. A bias is added and a threshold is "
            "subtracted: check which of the two this network has."
        ),
        u=lambda s, r: [rules.weighted_sum(s) - rules.bias_term(s)],
        dw=lambda s, r: [-r] if s.j == 0 and s.convention.bias == "threshold" else [],
    ),
    mistake(
        "bias-not-updated",
        say(
            "You left the bias as it was. It is a weight whose input is constant, and it learns by "
            "the same rule as the others."
        ),
        unchanged=True,
        new_w=lambda s, r: [s.w] if s.j == 0 else [],
    ),
    mistake(
        "weight-not-updated",
        say("You left this weight as it was. Work out its change, and add it."),
        unchanged=True,
        new_w=lambda s, r: [s.w] if s.j != 0 else [],
    ),
    mistake(
        "fixed-bias-updated",
        say("You trained the bias, but here the biases are fixed. Carry it over unchanged."),
        new_w=lambda s, r: [s.w + rules.change(s)] if r == s.w else [],
    ),
    mistake(
        "activation-skipped",
        say(
            "You passed on a net input where an activation belongs. Put {u} through the layer's "
            "function {f} first."
        ),
        u=wrong.fed_net_inputs,
        a=wrong.net_input_as_output,
        e=lambda s, r: [s.d - s.u] if s.f != "linear" else [],
        grad=wrong.fed_net_inputs,
        dw=wrong.fed_net_inputs,
    ),
    mistake(
        "wrong-activation",
        say("You applied another activation function. Check which one this layer has."),
        a=wrong.other_smooth_function,
    ),
    mistake(
        "stale-value",
        say(
            "You reused a value or a weight from before the last update. Once a weight has "
            "changed, everything that depends on it has to be worked afresh."
        ),
        unchanged=True,
        u=wrong.stale_net_input,
        a=lambda s, r: [earlier(s).a] if s.again else [],
        e=lambda s, r: [earlier(s).e] if s.again else [],
        J=lambda s, r: [earlier(s).J] if s.again else [],
        back=lambda s, r: [rules.back(s.under(order="simultaneous"))],
        new_w=lambda s, r: [swap(r, s.w, earlier(s).w)],
    ),
    mistake(
        "momentum-omitted",
        say("You left out the momentum. Add {momentum} times this weight's previous change."),
        dw=lambda s, r: [swap(r, s.last_dw, ZERO)],
    ),
    mistake(
        "sum-not-mean",
        say(
            "You added over the patterns but did not divide by their number. The loss is their "
            "mean."
        ),
        J=lambda s, r: [rules.loss(s.under(batch="sum"))],
        grad=lambda s, r: [rules.gradient(s.under(batch="sum"))],
    ),
    mistake(
        "mean-not-sum",
        say(
            "You divided by the number of patterns, but the loss here is their sum, not their mean."
        ),
        J=lambda s, r: [rules.loss(s.under(batch="mean"))],
        grad=lambda s, r: [rules.gradient(s.under(batch="mean"))],
    ),
]
MISTAKES = {each.id: each for each in _CATALOGUE + SINGLE_LAYER}

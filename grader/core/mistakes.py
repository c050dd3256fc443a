"""The mistakes that learners make, and what a tutor says of each. No hint holds an answer."""

from backprop_kit.grader.core.graph import Mistake
from backprop_kit.grader.core.voice import say

HINTS = {
    "updated-weights": say(
        "You sent the delta back through weights that you had already changed. The gradient "
        "belongs to the network that made the error, so use the weights from before the update."
    ),
    "slope-omitted": say(
        "This is the delta without the slope {slope}. The error has to pass back through the "
        "activation function, so multiply by this neuron's slope."
    ),
    "slope-of-net-input": say(
        "You put the net input {u} into the formula for the slope. That formula is written in "
        "terms of the activation, so use the neuron's output {a}."
    ),
    "activation-twice": say(
        "You took the derivative at the activation {a}, which applies {f} twice. Take it at the "
        "net input {u}, or put {a} straight into the short formula for the slope."
    ),
    "wrong-slope": say(
        "You used the derivative of another function. Check which activation this layer has, and "
        "use its own slope."
    ),
    "output-slope-for-hidden": say(
        "You used the slope of an output neuron at a hidden one. Each neuron has its own slope, "
        "worked from its own activation."
    ),
    "raw-error-sent-back": say(
        "You sent back the raw error of the output. What travels back is the output's delta "
        "{delta}, which holds that neuron's slope too."
    ),
    "weights-omitted": say(
        "You sent the delta back without its weight. A neuron shares in an error as strongly as "
        "it is connected to it, so multiply each delta by the weight that it comes back through."
    ),
    "one-path-only": say(
        "You followed only one path back. This neuron feeds every neuron of the next layer, so "
        "add up weight times delta over all of them."
    ),
    "divided": say(
        "You divided where the chain rule multiplies. Going back through the network undoes "
        "nothing: each factor on the path multiplies the last."
    ),
    "sign-flipped": say(
        "A sign is reversed. Check the order of target and output in the error, each minus on "
        "the way, and that the weight moves against the gradient."
    ),
    "factor-two": say(
        "This is out by a factor of two. Look at which loss {J} is meant: a ½ in front of the "
        "square cancels the 2 that differentiating brings, and without it the 2 stays."
    ),
    "rate-omitted": say(
        "You left out the learning rate. Multiply the change by {rate} before you add it."
    ),
    "weight-replaced": say(
        "This is the change of the weight, not the new weight. Add the change to the old weight."
    ),
    "wrong-input": say(
        "You multiplied by the wrong quantity. A weight changes in proportion to the value that "
        "enters it, from the layer before: not to its neuron's output, nor to the weight itself."
    ),
    "wrong-neuron": say(
        "You used a value that belongs to a neighbouring neuron. Follow this connection on the "
        "diagram, and check the index of each value that you take."
    ),
    "transposed": say(
        "You read the weights the wrong way round. Check which index is the neuron that a weight "
        "leads to, and which is the one that it comes from."
    ),
    "bias-omitted": say(
        "This net input lacks the bias or threshold. It is one more term after the weighted inputs."
    ),
    "bias-sign": say(
        "The bias or threshold has the wrong sign. A bias is added and a threshold is subtracted: "
        "check which of the two this network has."
    ),
    "bias-not-updated": say(
        "You left the bias as it was. It is a weight whose input is constant, and it learns by "
        "the same rule as the others."
    ),
    "weight-not-updated": say("You left this weight as it was. Work out its change, and add it."),
    "fixed-bias-updated": say(
        "You trained the bias, but here the biases are fixed. Carry it over unchanged."
    ),
    "activation-skipped": say(
        "You passed on a net input where an activation belongs. Put {u} through the layer's "
        "function {f} first."
    ),
    "wrong-activation": say(
        "You applied another activation function. Check which one this layer has."
    ),
    "stale-value": say(
        "You reused a value or a weight from before the last update. Once a weight has changed, "
        "everything that depends on it has to be worked afresh."
    ),
    "momentum-omitted": say(
        "You left out the momentum. Add {momentum} times this weight's previous change."
    ),
    "sum-not-mean": say(
        "You added over the patterns but did not divide by their number. The loss is their mean."
    ),
    "mean-not-sum": say(
        "You divided by the number of patterns, but the loss here is their sum, not their mean."
    ),
    "tie-rule": say(
        "The net input is exactly 0, and you took the other output. Look up what this threshold "
        "function gives at 0."
    ),
    "label-coding": say(
        "You mixed up the labels 0/1 and −1/+1. Check which two values this neuron's outputs and "
        "targets take, and which rule goes with them."
    ),
    "batch-update": say(
        "You used the starting weights for this pattern. Here the weights change after each "
        "pattern, and the next one is presented to the new weights."
    ),
    "bias-per-feature": say(
        "You stepped the bias once for each input. It is a single weight, and changes once for "
        "each pattern."
    ),
    "thresholded-error": say(
        "You took the error after a threshold, as the perceptron does. ADALINE learns from the "
        "difference between the target and the linear output."
    ),
}

_IDLE = ("bias-not-updated", "weight-not-updated")
MISTAKES = {id: Mistake(id, hint, idle=id in _IDLE) for id, hint in HINTS.items()}

"""The mistakes that only code can have, beside those that it shares with paper."""

from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.text.translation import say

# What a mistake amounts to once a caller builds on it, and does not make up for it.
PASSED_ON = {"mean-in-deltas": "mean-twice"}

LEFT_OVER = say(
    "It is right when it is called first, but uses something left over from an earlier call. "
    "Look for a global variable, or for a list as the default of an argument."
)

# The hints that differ where each pattern is a column.
IN_COLUMNS = {
    "wrong-count": say(
        "You divided by the length of the wrong axis. The patterns are the columns, so their "
        "number is the length of axis 1."
    ),
    "bias-unsummed": say(
        "Your bias gradient still has a column for each pattern. The patterns share one bias, so "
        "join their columns as you do for the weights."
    ),
}

HINTS = {id: mistake.hint for id, mistake in MISTAKES.items()} | {
    "mean-twice": say(
        "You divided by the number of patterns twice. If the deltas or the gradients are already "
        "means, do not divide them again."
    ),
    "gradient-sent-back": say(
        "You sent the delta back through the gradient of the weights. It travels through the "
        "weights themselves, the same ones that the forward pass used."
    ),
    "output-delta-for-hidden": say(
        "You used the output layer's delta where a hidden layer's belongs. Each layer has a delta "
        "of its own, worked from that of the layer after it."
    ),
    "dot-for-elementwise": say(
        "You took a dot product where each neuron needs a product of its own. A dot product adds "
        "the neurons together: multiply entry by entry, with *."
    ),
    "decay-omitted": say(
        "You left out the weight decay. The L2 penalty adds a term to the loss, and so one to the "
        "gradient of each weight."
    ),
    "mean-in-deltas": say(
        "Your deltas are divided by the number of patterns. Each row belongs to one pattern's own "
        "error; the mean is taken later, in the gradients."
    ),
    "mean-over-outputs": say(
        "You averaged over the outputs as well as over the patterns. Add up the outputs of each "
        "pattern, and divide by the number of patterns alone."
    ),
    "wrong-count": say(
        "You divided by the length of the wrong axis. The patterns are the rows, so their number "
        "is the length of axis 0."
    ),
    "one-pattern-only": say(
        "Only one of the patterns counts in your result. Look for = where += belongs, for an "
        "index where a sum belongs, or for a line that has slipped out of the loop."
    ),
    "square-omitted": say(
        "You added up the errors without squaring them. Square each difference first, then add."
    ),
    "bias-collapsed": say(
        "You summed the bias gradient over every axis, so all the neurons share one number. Sum "
        "over the patterns only, and keep an entry for each neuron."
    ),
    "bias-unsummed": say(
        "Your bias gradient still has a row for each pattern. The patterns share one bias, so "
        "join their rows as you do for the weights."
    ),
    "reshape-for-transpose": say(
        "You reshaped a matrix to make it fit. Reshaping keeps the entries in reading order and "
        "so mixes up the connections: transpose it instead."
    ),
    "elementwise-for-matrix": say(
        "You mixed up the elementwise product * and the matrix product @. A sum over neurons or "
        "patterns needs @, and a slope times an error needs *."
    ),
    "broadcast": say(
        "A flat array met a column, and NumPy spread them into a square. Print the shapes on both "
        "sides of each + and −, and make them equal."
    ),
    "fixed-shape": say(
        "Your code is right for some networks, but not for those of another depth or size. Take "
        "the number of layers and their sizes from the arguments, and check the indices in your "
        "loop over the layers."
    ),
    "mutates-input": say(
        "Your function changed an argument that it should only read, so its caller's data is "
        "spoiled. Look for +=, -=, *= or an assignment to an entry, and work on a copy."
    ),
    "overflow": say(
        "At a very large net input your code raises an error or gives NaN. Arrange the formula so "
        "that a huge exponential is never divided by another, or limit the exponent."
    ),
    "integer-dtype": say(
        "An array of integers has swallowed the fractions. Make it an array of floats: beware of "
        "zeros_like and of copies of integer data."
    ),
    "same-init": say(
        "Your weights start equal. Neurons with equal weights get equal deltas and stay twins for "
        "ever, so draw every weight separately."
    ),
    "layers-reversed": say(
        "Your list runs from the last layer to the first. It is worked out in that order, but has "
        "to be returned in the order of the layers."
    ),
    "online-update": say(
        "You changed the weights after each pattern. A batch step joins the gradients of all the "
        "patterns, and changes the weights once."
    ),
    "epoch-count": say(
        "You run one epoch too many or too few. Check the bounds of your loop, and whether the "
        "last epoch is recorded."
    ),
    "stop-rule": say(
        "Your training does not stop when it should. Test the stop rule once after each whole "
        "epoch, and leave the loop as soon as it holds."
    ),
    "error-before-update": say(
        "You measured the error before the epoch had finished changing the weights. Measure it "
        "afterwards, over all the patterns."
    ),
    "nudge-not-undone": say(
        "You did not put a weight back after moving it, so the next ones are measured on another "
        "network. Keep its old value, and restore it before you go on."
    ),
    "nudge-aliased": say(
        "Your step down starts from the weight that you had moved up, so it only undoes that. "
        "Keep a copy of the old value: a second name for the same array changes with it."
    ),
    "wrong-function-differenced": say(
        "You measured how the outputs change. The gradient says how the loss changes, so work out "
        "the loss at each of the two weights."
    ),
    "patterns-mixed-up": say(
        "Your code shuffles the patterns. Here they keep their order, each with its own target. "
        "Shuffling X and D separately parts them, and random.shuffle repeats and loses rows of an "
        "array."
    ),
    "one-sided-difference": say(
        "You moved each weight in one direction only. Move it both ways and compare the two "
        "losses, which is far more exact."
    ),
}

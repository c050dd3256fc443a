"""What there is to practise: each kind, and the skills that its steps call for."""

from collections.abc import Mapping
from typing import NamedTuple

from backprop_kit.grader.core.voice import Phrase, say
from backprop_kit.grader.exercises.backprop import PHASES


class Chapter(NamedTuple):
    about: Phrase
    skills: Mapping[str, Phrase]  # by the topic of a question


_ONE_LAYER = {"recall": say("Output and error"), "output-weights": say("New weights")}
_GRADIENTS = {
    "output-weights": say("Gradients of output weights"),
    "hidden-weights": say("Gradients of hidden weights"),
}

# In the order of a course.
SYLLABUS = {
    "perceptron": Chapter(say("Train a threshold neuron, one pattern at a time."), _ONE_LAYER),
    "adaline": Chapter(say("Train a linear neuron on its squared error."), _ONE_LAYER),
    "threshold-design": Chapter(
        say("Find weights for a Boolean function or a region of the plane."),
        {"separable": say("Linear separability"), "design": say("Choosing weights")},
    ),
    "recall": Chapter(
        say("Carry an input forward through the layers."), {"recall": PHASES["recall"]}
    ),
    "gradient-descent": Chapter(
        say("Step down a curve, and see what the learning rate does."),
        {
            "direction": say("Which way to step"),
            "descent": say("Taking the steps"),
            "minimum": say("Where the descent ends"),
            "larger": say("The effect of the learning rate"),
        },
    ),
    "backprop": Chapter(say("Trace a whole step: recall, deltas and new weights."), PHASES),
    "find-the-mistake": Chapter(
        say("Read someone else's trace, and find where it goes wrong."),
        {"spot": say("Finding the step"), "mend": say("Mending it")},
    ),
    "derive": Chapter(
        say("Get slopes, deltas and gradients from the chain rule."),
        {
            "activation": say("Activation functions"),
            "output-delta": PHASES["output-delta"],
            "hidden-delta": PHASES["hidden-delta"],
            **_GRADIENTS,
        },
    ),
    "error-criteria": Chapter(
        say("Measure the error, read the outputs, and decide when to stop."),
        {
            "errors": say("Measuring the error"),
            "stop": say("When to stop"),
            "reading": say("Reading the outputs"),
            "reliability": say("Reliability"),
            "modified-error": say("The modified error"),
        },
    ),
    "concept": Chapter(
        say("Short questions on the ideas behind the arithmetic."),
        {
            "learning": say("Kinds of learning"),
            "step-function": say("Activation functions"),
            "regions": say("Layers and regions"),
            "approximation": say("Approximation"),
            "minima": say("Minima"),
            "training-curves": say("Training curves"),
        },
    ),
}

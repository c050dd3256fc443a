from backprop_kit.grader.code import handout_formulas as printed
from backprop_kit.grader.code.starter import how_it_is_marked
from backprop_kit.grader.text.blocks import Formulas, Heading, Paragraph
from backprop_kit.grader.text.translation import say

TITLE = say("Training a network")
BLOCKS = [
    Paragraph(
        say(
            "One step of backpropagation teaches a network very little. Here you will repeat it "
            "until the network has learnt, and then test whether its gradients are right. A "
            "network is a list of layers (W, b, f), where W[i, j] is the weight to neuron i from "
            "source j. You may reuse your own code for recall and for the deltas."
        )
    ),
    Heading(say("Starting")),
    Paragraph(
        say(
            "Neurons that start with equal weights stay equal, so random_layers draws every "
            "weight separately, evenly between −spread and +spread, from the NumPy generator rng. "
            "The list of sizes begins with the number of inputs. Then write forward, and "
            "mean_square_error, which has no ½ in it."
        )
    ),
    Formulas([*printed.RECALL, printed.MEAN_SQUARE_ERROR]),
    Heading(say("Epochs")),
    Paragraph(
        say(
            "In train_epoch, take the patterns in the order given. For each, run recall, find all "
            "the deltas, and only then change the weights. The next pattern meets the new weights."
        )
    ),
    Formulas([*printed.DELTAS, *printed.ONLINE_STEP]),
    Paragraph(
        say(
            "After each epoch, train measures the mean square error over all the patterns and "
            "adds it to the curve. It stops if that error is below the target, or if this was the "
            "last epoch. Your feedback shows your curve beside the right one."
        )
    ),
    Heading(say("Two things to learn")),
    Paragraph(
        say(
            "No single neuron can learn XOR, but learn_xor can, thanks to its hidden layer. In "
            "approximate, a sigmoid hidden layer and a linear output learn a function from its "
            "values at a few points. Try a sine with one, three and eight hidden neurons, and "
            "plot what you get."
        )
    ),
    Heading(say("Checking a gradient")),
    Paragraph(
        say(
            "Even wrong backpropagation often learns XOR, so success proves little. A better test "
            "needs no calculus: numerical_gradients moves each weight and bias a little each way "
            "and watches the loss, leaving the layers as it found them. Then gradient_check says "
            "how far some claimed gradients are from these. Try it on your own gradients."
        )
    ),
    printed.CENTRAL_DIFFERENCE,
    Paragraph(
        say(
            "A small network that is typed in for such a check often has whole numbers as its "
            "weights. An array of integers can't be moved by h, so work on a copy in floats."
        )
    ),
    *how_it_is_marked("code-training"),
]

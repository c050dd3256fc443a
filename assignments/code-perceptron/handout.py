from backprop_kit.grader.code import handout_formulas as printed
from backprop_kit.grader.code.starter import how_it_is_marked
from backprop_kit.grader.text.blocks import Heading, Paragraph
from backprop_kit.grader.text.translation import say

TITLE = say("The perceptron and ADALINE")
BLOCKS = [
    Paragraph(
        say(
            "One neuron can learn to draw a line between two classes. You will train one in two "
            "ways, and find a problem that it cannot learn. Its weights w are a flat array and "
            "its bias b is a number. X has a row for each pattern, and may hold whole numbers."
        )
    ),
    Heading(say("Rosenblatt's perceptron")),
    Paragraph(
        say(
            "The function predict gives the output for every pattern. Outputs and targets are 0 "
            "or 1, and a net input of exactly 0 gives 1. Then perceptron_step presents one "
            "pattern x with its target d, and returns the new weights and bias."
        )
    ),
    printed.ROSENBLATT,
    Paragraph(
        say(
            "An epoch presents the patterns in the order given, and changes the weights after "
            "each. In train_perceptron, count the patterns that were misclassified when they were "
            "presented, and add that count to the curve. Stop after the first epoch with no "
            "mistakes, which the curve records as 0, or after max_epochs."
        )
    ),
    Heading(say("Seeing XOR fail")),
    Paragraph(
        say(
            "In learn_gate, train a perceptron on the four rows of GATE_INPUTS, from zero weights "
            "and bias, at rate 0.5. Try the targets of AND, OR and XOR. Then mark the four points "
            "of XOR on paper, and see why no number of epochs can bring its curve down to 0."
        )
    ),
    Heading(say("ADALINE")),
    Paragraph(
        say(
            "ADALINE learns from the net input itself, with no threshold, so even a pattern on "
            "the right side of the line moves the weights. Write adaline_step, then train_adaline, "
            "which runs all its epochs and measures the mean square error after each."
        )
    ),
    printed.ADALINE,
    *how_it_is_marked("code-perceptron"),
]

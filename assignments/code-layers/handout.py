from backprop_kit.grader.code.starter import how_it_is_marked
from backprop_kit.grader.text.blocks import Bullets, Heading, Listing, Paragraph
from backprop_kit.grader.text.translation import say

TITLE = say("A classifier made of layers")
BLOCKS = [
    Paragraph(
        say(
            "Libraries build a network from layers, each of which knows its own gradients. Write "
            "two such layers, a loss for classes, and one step of training. X has a row for each "
            "of the P patterns."
        )
    ),
    Heading(say("The layers")),
    Paragraph(
        say(
            "A layer's forward returns its output, and keeps whatever it will need later. Its "
            "backward gets grad, the gradient of the loss with respect to that output, and returns "
            "the gradient with respect to the input. Dense.backward also sets dW and db, the "
            "gradients with respect to W and b. It does not divide by P: the loss has done that."
        )
    ),
    Listing(
        "Dense.__init__   W (n_in, n_out) ~ N(0, σ² = 2 / n_in)      b (n_out,) = 0\n"
        "Dense.forward    X·W + b\n"
        "Dense.step       W ← W − rate · (dW + l2 · W)               b ← b − rate · db\n"
        "ReLU.forward     max(0, X)"
    ),
    Paragraph(say("Work out Dense.backward and ReLU.backward yourself, by the chain rule.")),
    Heading(say("The loss")),
    Paragraph(
        say(
            "The function softmax turns each row of scores into probabilities. The function "
            "cross_entropy returns the loss J, and its gradient with respect to the scores."
        )
    ),
    Listing(
        "y[p, k] = exp(scores[p, k]) / Σ_j exp(scores[p, j])\nJ = −(1 / P) · Σ_p ln y[p, labels[p]]"
    ),
    Paragraph(
        say(
            "Last, train_step passes X forward through a list of layers, passes the gradient "
            "back, and has every layer take its step. It returns J as it was before the step, "
            "without the L2 penalty."
        )
    ),
    Bullets(
        [
            say("Subtract the largest score of each row before you take exp, or it will overflow."),
            say("Try a network whose layers all differ in size: square ones hide mixed-up axes."),
        ],
        say("Advice"),
    ),
    *how_it_is_marked("code-layers"),
]

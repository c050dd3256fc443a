from backprop_kit.grader.code import handout_formulas as printed
from backprop_kit.grader.code.starter import how_it_is_marked
from backprop_kit.grader.text.blocks import Bullets, Formulas, Heading, Listing, Paragraph, Table
from backprop_kit.grader.text.translation import say

TITLE = say("Backpropagation in NumPy")
BLOCKS = [
    Paragraph(
        say(
            "You have traced one step of backpropagation by hand. Now write it for a network of "
            "any depth and for many patterns at once. Each function builds on those before it, so "
            "write them in order and check as you go."
        )
    ),
    Heading(say("The data")),
    Paragraph(
        say(
            "A network is a list of layers (W, b, f), from the first hidden layer to the output. "
            "W[i, j] is the weight to neuron i from source j, b holds the biases, and f names the "
            "activation function. The inputs X and the targets D have a row for each of the P "
            "patterns, and may hold whole numbers."
        )
    ),
    Listing(
        'W  (neurons, sources)      f  "sigmoid", "tanh" or "linear"\n'
        "b  (neurons,)              X  (P, inputs)      D  (P, outputs)"
    ),
    Heading(say("Recall")),
    Paragraph(
        say(
            "Write activation and slope first. Both take a whole array of net inputs, and must "
            "give numbers, not NaN or an error, even at u = ±1000."
        )
    ),
    Table(("f", printed.VALUE, printed.SLOPE), printed.ACTIVATIONS),
    Paragraph(
        say(
            "The function forward passes the patterns through the layers, and returns the net "
            "inputs and the activations of every layer. The last activations are the outputs Y, "
            "and loss says how far they are from the targets."
        )
    ),
    Formulas([*printed.RECALL, printed.LOSS]),
    Heading(say("Going back")),
    Paragraph(
        say(
            "The function deltas starts at the output and works back, but returns its list in the "
            "order of the layers. Each pattern has its own row of deltas, not divided by P."
        )
    ),
    Formulas(printed.DELTAS),
    Paragraph(
        say(
            "The function gradients joins the patterns into the gradient of the loss. Mind the "
            "sign: a delta points downhill, and a gradient uphill. Last, train_step moves every "
            "weight and bias against its gradient, and returns the layers."
        )
    ),
    printed.BATCH_STEP,
    Bullets(
        [
            say("Find all the deltas before you change any weight."),
            say("Try a network whose layers all differ in size: square ones hide mixed-up axes."),
            say("Only train_step may change an argument, and only the layers."),
        ],
        say("Advice"),
    ),
    *how_it_is_marked("code-backprop"),
]

"""Figures printed in published worked examples, errors and all. The verdicts are model-labelled."""

from typing import NamedTuple


class Example(NamedTuple):
    source: str
    exercise: dict
    figures: str
    wrong: dict  # each wrong figure, with the mistake that must be named
    disputed: tuple = ()  # figures that rest on rounding which the source does not show

    @property
    def answers(self):
        return dict(figure.split("=") for figure in self.figures.split())


PUBLISHED = {
    "slides": Example(
        "A Greek slide deck on the multilayer perceptron",
        {
            "kind": "backprop",
            "rate": 1,
            "x": [0.35, 0.9],
            "d": [0.5],
            "layers": [
                {"activation": "sigmoid", "weights": [[0.1, 0.8], [0.4, 0.6]]},
                {"activation": "sigmoid", "weights": [[0.3, 0.9]]},
            ],
        },
        """u1_1=0,755 a1_1=0,68 u1_2=0,68 a1_2=0,6637 u2_1=0,80133 a2_1=0,69 e1=-0,19
        delta2_1=-0,0406 w2_1_1=0,272392 w2_1_2=0,87305 delta1_1=-2,406x10-3
        delta1_2=-7,916x10-3 w1_1_1=0,09916 w1_1_2=0,7978 w1_2_1=0,3972 w1_2_2=0,5928
        next_u1_1=0,752726 next_u1_2=0,67254 next_a1_1=0,6799 next_a1_2=0,662
        next_u2_1=0,7631584208 next_a2_1=0,682 next_e1=-0,182""",
        {"delta1_1": "updated-weights", "delta1_2": "updated-weights", "next_a1_1": ""},
    ),
    "mazur": Example(
        "Matt Mazur, A Step by Step Backpropagation Example, 2015",
        {
            "kind": "backprop",
            "rate": 0.5,
            "x": [0.05, 0.1],
            "d": [0.01, 0.99],
            "convention": {"delta": "gradient", "train_bias": False},
            "layers": [
                {
                    "activation": "sigmoid",
                    "weights": [[0.15, 0.2], [0.25, 0.3]],
                    "bias": [0.35, 0.35],
                },
                {
                    "activation": "sigmoid",
                    "weights": [[0.4, 0.45], [0.5, 0.55]],
                    "bias": [0.6, 0.6],
                },
            ],
        },
        """u1_1=0.3775 a1_1=0.593269992 a1_2=0.596884378 u2_1=1.105905967 a2_1=0.75136507
        a2_2=0.772928465 J=0.298371109 back2_1=0.74136507 slope2_1=0.186815602
        delta2_1=0.138498562 grad2_1_1=0.082167041 w2_1_1=0.35891648 w2_1_2=0.408666186
        w2_2_1=0.511301270 w2_2_2=0.561370121 back1_1=0.036350306 slope1_1=0.241300709
        grad1_1_1=0.000438568 w1_1_1=0.149780716 w1_1_2=0.19956143 w1_2_1=0.24975114
        w1_2_2=0.29950229 next_J=0.291027924""",
        {"next_J": ""},
    ),
    "han-kamber": Example(
        "Han and Kamber, Data Mining",
        {
            "kind": "backprop",
            "rate": 0.9,
            "x": [1, 0, 1],
            "d": [1],
            "layers": [
                {
                    "activation": "sigmoid",
                    "weights": [[0.2, 0.4, -0.5], [-0.3, 0.1, 0.2]],
                    "bias": [-0.4, 0.2],
                },
                {"activation": "sigmoid", "weights": [[-0.3, -0.2]], "bias": [0.1]},
            ],
        },
        """u1_1=-0.7 u1_2=0.1 a1_1=0.332 a1_2=0.525 u2_1=-0.105 a2_1=0.474 delta2_1=0.1311
        delta1_2=-0.0065 delta1_1=-0.0087 w2_1_1=-0.261 w2_1_2=-0.138 w1_1_1=0.192
        w1_2_1=-0.306 w1_1_2=0.4 w1_2_2=0.1 w1_1_3=-0.508 w1_2_3=0.194 w2_1_0=0.218
        w1_2_0=0.194 w1_1_0=-0.408""",
        {},
    ),
    "hagan": Example(
        "Hagan et al., Neural Network Design",
        {
            "kind": "backprop",
            "rate": 0.1,
            "x": [1],
            "d": [1.7071067811865475],
            "convention": {"delta": "gradient", "loss": "sse"},
            "layers": [
                {"activation": "sigmoid", "weights": [[-0.27], [-0.41]], "bias": [-0.48, -0.13]},
                {"activation": "linear", "weights": [[0.09, -0.17]], "bias": [0.48]},
            ],
        },
        """w1_1_1=-0.265 w1_2_1=-0.420 w1_1_0=-0.475 w1_2_0=-0.140 w2_1_1=0.171 w2_1_2=-0.0772
        w2_1_0=0.732""",
        {},
    ),
    "hmkcode": Example(
        "hmkcode, Backpropagation Step by Step, 2018",
        {
            "kind": "backprop",
            "rate": 0.05,
            "x": [2, 3],
            "d": [1],
            "convention": {"delta": "gradient"},
            "layers": [
                {"activation": "linear", "weights": [[0.11, 0.21], [0.12, 0.08]]},
                {"activation": "linear", "weights": [[0.14, 0.15]]},
            ],
        },
        """a1_1=0.85 a1_2=0.48 a2_1=0.191 J=0.327 delta2_1=-0.809 w2_1_1=0.17 w2_1_2=0.17
        w1_1_1=.12 w1_1_2=.23 w1_2_1=.13 w1_2_2=.10 next_u1_1=.85 next_u1_2=.48 next_a1_1=0.92
        next_a1_2=0.56 next_a2_1=0.26""",
        {"next_u1_1": "stale-value", "next_u1_2": "stale-value"},
    ),
    "miller": Example(
        "Steven Miller, Mind: How to Build a Neural Network, 2015",
        {
            "kind": "backprop",
            "rate": 1,
            "x": [1, 1],
            "d": [0],
            "layers": [
                {"activation": "sigmoid", "weights": [[0.8, 0.2], [0.4, 0.9], [0.3, 0.5]]},
                {"activation": "sigmoid", "weights": [[0.3, 0.5, 0.9]]},
            ],
        },
        """u1_1=1 u1_2=1.3 u1_3=0.8 a1_1=0.73105857863 a1_2=0.78583498304 a1_3=0.68997448112
        u2_1=1.235 a2_1=0.7746924929149283 e1=-0.77 delta2_1=-0.13439890643886018
        dw2_1_1=-0.1838 dw2_1_2=-0.1710 dw2_1_3=-0.1920 w2_1_1=0.1162 w2_1_2=0.329
        w2_1_3=0.708 slope1_1=0.1966 slope1_2=0.1683 slope1_3=0.2139 back1_1=-0.448
        back1_2=-0.2688 back1_3=-0.1493 delta1_1=-0.088 delta1_2=-0.0452 delta1_3=-0.0319
        w1_1_1=0.712 w1_2_1=0.3548 w1_3_1=0.2681 w1_1_2=0.112 w1_2_2=0.8548 w1_3_2=0.4681""",
        {
            "dw2_1_1": "divided",
            "dw2_1_2": "divided",
            "back1_1": "divided",
            "back1_2": "divided",
            "back1_3": "divided",
        },
        ("u2_1", "dw2_1_3"),
    ),
    "softmax": Example(
        "Public lab notes on softmax with cross-entropy",
        {
            "kind": "backprop",
            "rate": 0.1,
            "x": [1, 2],
            "d": [0, 1, 0],
            "convention": {"delta": "gradient", "loss": "cross-entropy"},
            "layers": [
                {"activation": "softmax", "weights": [[0.2, -0.5], [-0.3, 0.7], [0.5, -0.2]]}
            ],
        },
        """u1_1=-0.8 u1_2=1.1 u1_3=0.1 a1_1=0.098 a1_2=0.659 a1_3=0.242 J=0.417 delta1_1=0.098
        delta1_2=-0.341 delta1_3=0.242 grad1_1_2=0.196 grad1_2_2=-0.682 grad1_3_2=0.484
        dw1_1_1=-0.0098 dw1_2_1=0.0341 dw1_3_1=-0.0242 dw1_1_2=-0.0196 dw1_2_2=0.0682
        dw1_3_2=-0.0484""",
        {},
    ),
    "cornell-or": Example(
        "Cornell CS472, 2004",
        {
            "kind": "perceptron",
            "rate": 0.5,
            "x": [[0, 0], [0, 1], [1, 0], [1, 1], [0, 0], [0, 1]],
            "d": [[0], [1], [1], [1], [0], [1]],
            "convention": {"bias": "threshold"},
            "layers": [{"activation": "step", "weights": [[0, 0]], "bias": [0]}],
        },
        """t1_u1_1=0 t1_a1_1=1 t1_e1=-1 t1_w1_1_1=0 t1_w1_1_2=0 t1_w1_1_0=.5 t2_u1_1=-.5
        t2_a1_1=0 t2_e1=1 t2_w1_1_1=0 t2_w1_1_2=.5 t2_w1_1_0=0 t3_u1_1=0 t3_a1_1=1 t3_e1=0
        t3_w1_1_1=0 t3_w1_1_2=.5 t3_w1_1_0=0 t4_u1_1=.5 t4_a1_1=1 t4_e1=0 t4_w1_1_1=0
        t4_w1_1_2=.5 t4_w1_1_0=0 t5_u1_1=0 t5_a1_1=1 t5_e1=-1 t5_w1_1_1=0 t5_w1_1_2=.5
        t5_w1_1_0=.5 t6_u1_1=0 t6_a1_1=1 t6_e1=0 t6_w1_1_1=0 t6_w1_1_2=.5 t6_w1_1_0=.5""",
        {},
    ),
    "adaline-or": Example(
        "A Spanish course handout on ADALINE",
        {
            "kind": "adaline",
            "rate": 0.1,
            "x": [[0, 0], [0, 1], [1, 0], [1, 1]],
            "d": [[0], [1], [1], [1]],
            "layers": [
                {"activation": "linear", "weights": [[0.6814772, 0.175708]], "bias": [-0.7723052]}
            ],
        },
        """t1_a1_1=-0.7723052 t1_e1=0.7723052 t1_w1_1_0=-0.6950747 t1_w1_1_1=0.6814772
        t1_w1_1_2=0.175708 t2_a1_1=-.5193667 t2_e1=1.5193667 t2_w1_1_0=-.54313803
        t2_w1_1_1=0.6814772 t2_w1_1_2=0.3276446 t3_a1_1=.13833917 t3_e1=0.86166083
        t3_w1_1_0=-.456971947 t3_w1_1_1=0.767643283 t3_w1_1_2=0.3276446 t4_a1_1=.6383159
        t4_e1=0.3616841""",
        {},
    ),
}

"""The choices on which textbooks differ. One record drives the sheet, the key and the marking."""

from typing import Literal

from msgspec import Struct

Activation = Literal[
    "sigmoid", "tanh", "bipolar-sigmoid", "linear", "relu", "softmax", "step", "sign"
]
THRESHOLDS: tuple[Activation, ...] = ("step", "sign")


class Convention(Struct, frozen=True):
    delta: Literal["descent", "gradient"] = "descent"  # δ = −∂J/∂u, or +∂J/∂u
    loss: Literal["half-sse", "sse", "mse", "cross-entropy"] = "half-sse"
    order: Literal["simultaneous", "layerwise"] = "simultaneous"
    bias: Literal["added", "threshold"] = "added"
    train_bias: bool = True
    step_at_zero: Literal[1, 0] = 1
    rule: Literal["error", "mistake"] = "error"  # the perceptron's
    update: Literal["online", "batch"] = "online"  # over several patterns
    batch: Literal["mean", "sum"] = "mean"  # how a batch joins its patterns' losses

    @property
    def bias_input(self) -> int:
        """What source 0 feeds in: a threshold is a weight on the input −1."""
        return -1 if self.bias == "threshold" else 1

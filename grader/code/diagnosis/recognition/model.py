"""The recognised model."""

from backprop_kit.grader.code.diagnosis.recognised import RecognisedSolution

__all__ = ["RecognisedSolution"]

"""A sign and a word for each verdict, so that none is told by colour alone."""

from backprop_kit.grader.core.report import Verdict
from backprop_kit.grader.text.translation import Phrase, say

VERDICTS: dict[Verdict, tuple[str, Phrase]] = {
    "correct": ("✓", say("correct")),
    "carried": ("↪", say("carried")),
    "rounded": ("≈", say("rounded")),
    "wrong": ("✗", say("wrong")),
    "blank": ("–", say("blank")),
    "unreadable": ("?", say("unreadable")),
    "error": ("!", say("failed")),
    "open": ("✎", say("for a person to mark")),
}

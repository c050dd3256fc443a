"""The mistakes that only a descent on a curve has."""

from backprop_kit.grader.mistakes.mistake import Mistake
from backprop_kit.grader.text.translation import say

HEIGHT = Mistake(
    "value-for-slope",
    say("You used the height of the curve. The step follows its slope, so differentiate first."),
)
POWER_RULE = Mistake(
    "power-rule",
    say("You lowered each power but did not multiply by it. Check the derivative of each term."),
)
UPHILL = Mistake(
    "sign-flipped",
    say("That way is uphill. The weight moves against the slope, so look at the slope's sign."),
)
GLOBAL = Mistake(
    "global-minimum-assumed",
    say(
        "Descent sees only the slope where it stands. It cannot know of a deeper valley elsewhere."
    ),
)
OVERSHOOT = Mistake(
    "step-size-misjudged",
    say(
        "A larger rate need not do the same thing faster, nor need it fail. Work a few steps with "
        "it, and see on the curve where each one lands."
    ),
)

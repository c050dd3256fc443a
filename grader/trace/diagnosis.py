"""Why an answer is wrong: the mistake that the whole sheet bears out, or a slip of the pen."""

from collections import Counter
from collections.abc import Sequence

from backprop_kit.grader.mistakes.mistake import Mistake
from backprop_kit.grader.text.translation import Phrase, say
from backprop_kit.grader.trace.judging import Judged
from backprop_kit.grader.trace.spans import Figure

MOST_NAMED = 3  # a longer list of what it may have been helps nobody
FEW_UNITS = 10  # a smaller figure has a single digit, and agrees with many values by chance

SIGN = say("This looks like a slip of the pen: check its sign.")
POINT = say("This looks like a slip of the pen: check where its decimal point stands.")
DIGIT = say("This looks like a slip of the pen: one digit is off, or two have changed places.")


def likeliest_mistakes(wrong: Sequence[Judged]) -> dict[str, tuple[Mistake, ...]]:
    """For each wrong answer, those of the mistakes that fit it which fit most of the others."""
    times = Counter(mistake.id for answer in wrong for mistake in answer.fits)
    support = [max((times[m.id] for m in answer.fits), default=0) for answer in wrong]
    scattered = sum(most <= 1 for most in support)  # wrong answers that share no cause
    return {
        answer.step.name: ()
        if _fits_by_chance(answer, scattered > 2 * most)
        else worth_naming([mistake for mistake in answer.fits if times[mistake.id] == most])
        for answer, most in zip(wrong, support, strict=True)
    }


def worth_naming(mistakes: Sequence[Mistake]) -> tuple[Mistake, ...]:
    """Of too many that give one value, only that it was left as it stood can be said for sure."""
    return tuple(m for m in mistakes if len(mistakes) <= MOST_NAMED or m.unchanged)


def _fits_by_chance(answer: Judged, among_guesses: bool) -> bool:
    """A table's small numbers, and figures of one digit, often fit some mistake or other."""
    figure = answer.figure
    if figure.exact:
        return among_guesses
    one_digit = abs(figure.value) < FEW_UNITS * figure.unit
    return one_digit and (among_guesses or len(answer.fits) > MOST_NAMED)


def slip_of_the_pen(answer: Judged) -> Phrase | None:
    """What to say, if a wrong figure is the right one but for its sign, its point or a digit."""
    if answer.step.discrete:
        return None
    figure = answer.figure
    for span in answer.rights:
        for right in span:
            if abs(right) < 1e12 and (slip := _slip(figure, float(right))):
                return slip
    return None


def _slip(figure: Figure, right: float) -> Phrase | None:
    value, unit = float(figure.value), 10.0**-figure.digits
    near = 1e-9 if figure.exact else unit
    if abs(value) >= (near if figure.exact else FEW_UNITS * unit):
        if abs(value + right) <= near:
            return SIGN
        if abs(value / 10 - right) <= near or abs(value - right / 10) <= near:
            return POINT
    written, meant = (f"{abs(round(x / unit)):024}" for x in (value, right))
    if value * right < 0 or len(written) != len(meant) or not (value or figure.exact):
        return None
    places = [n for n in range(-24, 0) if written[n] != meant[n]]
    swapped = len(places) == 2 and places[1] - places[0] == 1 and sorted(written) == sorted(meant)
    return DIGIT if swapped or len(places) == 1 else None

"""Outputs and targets for a reading: which are allowed, and drawing ones worth working."""

from collections.abc import Mapping
from random import Random

from backprop_kit.grader.exercises.error_criteria.steps import Readout, margins, of_output
from backprop_kit.grader.exercises.network.exercise import Numbers

TENTHS = [n / 10 for n in range(-9, 10) if n]
MAX_PATTERNS, MAX_OUTPUTS = 100, 16
MAX_ORDERED = 9  # an order is typed with one digit for each output
_ROW_DRAWS = 200


def check_sizes(patterns: Mapping[int, tuple[Numbers, Numbers]]) -> None:
    outputs = len(patterns[1][0]) if patterns else 0
    if len(patterns) > MAX_PATTERNS or not 0 < outputs <= MAX_OUTPUTS:
        raise ValueError(f"y: give 1 to {MAX_PATTERNS} rows of 1 to {MAX_OUTPUTS} outputs")
    for p, pattern in patterns.items():
        for key, row in zip("yd", pattern, strict=True):
            if len(row) != outputs:
                raise ValueError(f"{key}[{p}]: has {len(row)} numbers; give {outputs}")


def check_reading(reading: Readout, outputs: int, epsilon: float) -> None:
    if reading != "sign" and outputs < 2:
        raise ValueError(f"reading: {reading} compares outputs; give two or more, or use sign")
    if reading == "ordinal" and outputs > MAX_ORDERED:
        raise ValueError(f"reading: ordinal takes at most {MAX_ORDERED} outputs; give fewer")
    most = 1 if reading == "sign" else 2 if reading == "winner" else 2 / (outputs - 1)
    if epsilon > most:
        raise ValueError(f"epsilon: no outputs in [-1, 1] reach it; lower it to {most:.3g} or less")


def check_pattern(reading: Readout, p: int, y: Numbers, d: Numbers) -> None:
    if max(map(abs, y)) > 1:
        raise ValueError(f"y[{p}]: a reading needs outputs in [-1, 1]; rescale them")
    if reading == "sign" and set(d) - {1, -1}:
        raise ValueError(f"d[{p}]: the sign reading needs targets of 1 and -1; recode them")
    for key, row in (("y", y), ("d", d)):
        ties = {"sign": 0 in row, "winner": row.count(max(row)) > 1}
        if ties.get(reading, len(set(row)) < len(row)):
            raise ValueError(f"{key}[{p}]: a tie or a 0 leaves it with no class; change a number")


def draw_patterns(
    rng: Random, reading: Readout | None, patterns: int, outputs: int, epsilon: float
) -> tuple[tuple[Numbers, ...], tuple[Numbers, ...]]:
    """Outputs and targets: a pattern read rightly but unreliably, one misread, one reliable, …"""
    cases = (["unreliable", "misread", "reliable", "boundary"] * patterns)[:patterns]
    rng.shuffle(cases)
    ds = tuple(_targets(rng, reading, outputs) for _ in cases)
    ys = (_outputs(rng, reading, d, epsilon, case) for d, case in zip(ds, cases, strict=True))
    return tuple(ys), ds


def _targets(rng: Random, reading: Readout | None, n: int) -> Numbers:
    if reading == "ordinal":
        row = [round(0.9 - 1.8 * k / (n - 1), 1) + 0.0 for k in range(n)]
    elif reading == "winner":
        row = [1.0] + [-1.0] * (n - 1)
    else:  # both signs, so that errors can cancel
        row = [1.0, -1.0] + [rng.choice([1.0, -1.0]) for _ in range(n - 2)]
    return tuple(rng.sample(row, n))


def _outputs(
    rng: Random, reading: Readout | None, d: Numbers, epsilon: float, case: str
) -> Numbers:
    """Outputs whose smallest margin suits the case, if that can be had."""
    rules = margins(reading or "sign", 1, d)
    known = {of_output("d", 1, i).name: target for i, target in enumerate(d, 1)}
    names = [of_output("y", 1, i).name for i in range(1, len(d) + 1)]
    for _ in range(_ROW_DRAWS):
        y = _near(rng, reading, d, misread=case == "misread")
        values = known | dict(zip(names, y, strict=True))
        least = round(min(rule.value(values) for rule in rules), 9)
        suits = {"misread": least < 0, "unreliable": 0 < least < epsilon}
        suits |= {"reliable": least > epsilon, "boundary": least == epsilon}
        if suits[case] and y != d:
            break
    return y


def _near(rng: Random, reading: Readout | None, d: Numbers, misread: bool) -> Numbers:
    """Outputs that all differ, in the targets' own class or one slip away from it."""
    if reading in ("sign", None):
        y = [rng.randint(1, 9) / 10 * target for target in d]
        y[rng.randrange(len(d))] *= -1 if misread else 1
        return tuple(y)
    order = sorted(range(len(d)), key=lambda i: (-d[i], rng.random()))
    if misread:
        k = rng.randrange(len(d) - 1) if reading == "ordinal" else 0
        order[k], order[k + 1] = order[k + 1], order[k]
    ranked = sorted(rng.sample(TENTHS, len(d)), reverse=True)
    return tuple(ranked[order.index(i)] for i in range(len(d)))

"""What an `error-criteria` sheet defines, and its boxes."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from backprop_kit.grader.core.formula import Series, Symbol, call, equation
from backprop_kit.grader.exercises.choices import YES_OR_NO
from backprop_kit.grader.exercises.error_criteria import steps
from backprop_kit.grader.exercises.error_criteria.classes import CLASSES
from backprop_kit.grader.exercises.error_criteria.steps import (
    Criterion,
    Readout,
    of_output,
    of_pattern,
)
from backprop_kit.grader.exercises.network.exercise import Numbers
from backprop_kit.grader.text.blocks import (
    Block,
    Boxes,
    Formulas,
    Heading,
    Paragraph,
    Question,
    Table,
)
from backprop_kit.grader.text.translation import Inline, Phrase, listed, say
from backprop_kit.grader.trace.graph import Graph

TITLES: dict[Readout, Phrase] = {
    "sign": say("Reading by sign"),
    "winner": say("Winner takes all"),
    "ordinal": say("Ordinal reading"),
}


def problem(patterns: Mapping[int, tuple[Numbers, Numbers]], digits: int | None) -> list[Block]:
    outputs = range(1, len(patterns[1][0]) + 1)
    head: list[Inline] = [Symbol(stem, stem, (i,)) for stem in "yd" for i in outputs]
    task: list[Inline] = [
        say(
            "After an epoch of training, a network gives these outputs {y} for {count} patterns "
            "with the targets {d}. A raised [p] marks a value of pattern p.",
            count=equation(Symbol("P"), len(patterns)),
        )
    ]
    if digits:
        task.append(say("Give exact values, and a mean to {digits} decimals.", digits=digits))
    return [
        Paragraph(listed(task, " ")),
        Table([Symbol("p"), *head], [[p, *y, *d] for p, (y, d) in patterns.items()]),
    ]


def errors(criterion: Criterion, target: float | None, formulas: bool) -> list[Block]:
    e = of_output("d", "p", "i") - of_output("y", "p", "i")
    square, absolute = of_pattern("square", "p"), of_pattern("absolute", "p")
    lines = [
        equation(square, Series((e**2,), "i")),
        equation(absolute, Series((call("abs", e),), "i")),
        equation(steps.MSE, 1 / Symbol("P") * Series((square,), "p")),
        equation(steps.SAE, Series((absolute,), "p")),
    ]
    blocks: list[Block] = [Heading(say("Mean square error and summed absolute error"))]
    # Books differ in what they divide by. This tells which form is meant, without giving it.
    form = say(
        "{square} and {absolute} are one pattern's shares of the two criteria, over all its "
        "outputs and with no factor in front. {mse} is a mean over the patterns alone.",
        square=square,
        absolute=absolute,
        mse=steps.MSE,
    )
    blocks.append(Formulas(lines) if formulas else Paragraph(form))
    if target:
        watched = steps.MSE if criterion == "mse" else steps.SAE
        bound = equation(steps.TARGET, target)
        rule = say("Training stops when {error} is below {bound}.", error=watched, bound=bound)
        blocks.append(Paragraph(rule))
    return blocks


def _margins(reading: Readout) -> Inline:
    m = of_output("margin", "p", "i")
    if reading == "sign":
        rule = equation(m, of_output("d", "p", "i") * of_output("y", "p", "i"))
        return say("A pattern's margins are {margins}, one for each output.", margins=rule)
    if reading == "winner":
        return say(
            "A pattern's margins {margins} are the output with the largest target minus each of "
            "the other outputs.",
            margins=m,
        )
    return say(
        "List a pattern's outputs from the largest target to the smallest. Its margins {margins} "
        "are each output in that list minus the next.",
        margins=m,
    )


def reading(reading: Readout, epsilon: float) -> list[Block]:
    shortfall = of_pattern("shortfall", "p")
    squared = steps.shortfall(of_output("margin", "p", "i")) ** 2
    reliably = say(
        "It is read reliably when every margin is at least the reliability level {level}. The "
        "modified error {M} adds up the squares of the shortfalls:",
        level=equation(steps.EPSILON, epsilon),
        M=steps.MODIFIED,
    )
    formulas = [
        equation(shortfall, Series((squared,), "i")),
        equation(steps.MODIFIED, Series((shortfall,), "p")),
    ]
    return [
        Heading(TITLES[reading]),
        Paragraph(CLASSES[reading]),
        Paragraph((_margins(reading), " ", reliably)),
        Formulas(formulas),
    ]


def is_error(name: str) -> bool:
    """Whether a name belongs to the first part of the sheet, and not to the reading."""
    return name.rpartition("_")[2] in ("square", "absolute", "mse", "sae", "stop")


def question(name: str, graph: Graph) -> Question:
    pattern, _, stem = name.rpartition("_")
    if stem == "class":
        return Question(name, say("Class of pattern {n}", n=pattern[1:]), topic="reading")
    if stem == "stop":
        return Question(name, say("Does training stop?"), "choice", YES_OR_NO, topic="stop")
    if stem == "reliable":
        label = say("Is pattern {n} read reliably?", n=pattern[1:])
        return Question(name, label, "choice", YES_OR_NO, topic="reliability")
    topic = "errors" if is_error(name) else "modified-error"
    return Question(name, graph.steps[name].symbol, topic=topic)


def boxes(names: Collection[str], patterns: Iterable[int], graph: Graph) -> Iterator[Block]:
    """A table with a row for each pattern, and then the totals."""
    cells = {name: question(name, graph) for name in names}
    stems = dict.fromkeys(name.partition("_")[2] for name in names if "_" in name)
    rows: list[list[Inline | Question]] = [
        [p, *(cells.get(f"t{p}_{stem}", "") for stem in stems)] for p in patterns
    ]
    if stems:
        yield Table([Symbol("p"), *map(_column_head, stems)], rows)
    if totals := [cell for name, cell in cells.items() if "_" not in name]:
        yield Boxes(totals)


def _column_head(stem: str) -> Inline:
    if stem.startswith("margin"):
        return of_output("margin", "p", stem.removeprefix("margin"))
    words = {"class": say("Class"), "reliable": say("Reliable?")}
    return words.get(stem) or of_pattern(stem, "p")

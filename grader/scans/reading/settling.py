"""Nobody is marked on a guess: which boxes the kit may settle, and which wait for a person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of, within
from backprop_kit.grader.scans.reading import reasons
from backprop_kit.grader.scans.reading.figures import CLEAR, by_value, settle_figures, value_of
from backprop_kit.grader.scans.reading.ink import BoxReading, Ink
from backprop_kit.grader.scans.reading.own_digits import MAY_BE_HABITS, OwnDigits, likely_right
from backprop_kit.grader.text.blocks import Question

ROUNDS = 3  # the boxes that one round settles are the examples of handwriting for the next


def settle(
    variant: Exercise, inks: Iterable[Ink], entered: Mapping[str, str] = {}
) -> list[BoxReading]:
    """A reading of each answer on the sheet, in its order.

    `inks` are those of every scan of the student's pages, and `entered` is what a person has
    typed or confirmed, with "" for a box that they found empty.
    """
    scans = defaultdict[tuple[str, str], list[Ink]](list)
    for ink in inks:
        scans[ink.name, ink.option].append(ink)
    boxes = defaultdict[str, list[Ink]](list)
    for (name, _), alike in scans.items():
        boxes[name].append(_pooled(alike))
    every = [ink for own in boxes.values() for ink in own]
    found: dict[str, tuple[str, str]] = {}  # what is read, and why it is doubtful
    numbers: dict[str, Ink] = {}
    for question in variant.questions:
        name, own = question.name, boxes[question.name]
        if own and own[0].spellings:
            numbers[name] = own[0]
        if name in entered:
            found[name] = entered[name], ""
        elif name not in numbers:
            ticked = ",".join(ink.option for ink in own if ink.option and ink.shape != "empty")
            found[name] = ticked, _doubt(question, own, every)
    found |= _settle_numbers(variant, numbers, {name: found[name][0] for name in found})

    def reading(name: str) -> BoxReading:
        read, reason = found[name]
        if reason:
            return BoxReading(name, read, "doubtful", reason)
        return BoxReading(name, read, "confirmed" if name in entered else "settled")

    return [reading(question.name) for question in variant.questions]


def _settle_numbers(
    variant: Exercise, inks: Mapping[str, Ink], others: Mapping[str, str]
) -> dict[str, tuple[str, str]]:
    """Those of the written numbers that are not among the `others`, which have been read."""
    parts = parts_of(variant)
    known = {name: text for name, text in others.items() if text}
    examples = {**likely_right(inks, variant.solve()), **others}
    found: dict[str, tuple[str, str]] = {}
    for _ in range(ROUNDS):
        digits = OwnDigits(inks, examples)
        weighed = {name: digits.weighed(inks[name]) for name in inks if name not in others}
        for prefix, problem in parts.items():
            own = settle_figures(problem, within(weighed, prefix), within(known, prefix))
            found |= {prefix + name: result for name, result in own.items()}
        settled = {name: read for name, (read, doubt) in found.items() if not doubt}
        if settled.items() <= examples.items():
            break
        examples |= settled
    return found


def _doubt(question: Question, inks: Sequence[Ink], every: Sequence[Ink]) -> str:
    """Why a person has to look at an answer that is not a written number; or "".

    `every` ink of the paper shows how this student writes.
    """
    marked = [ink.shape for ink in inks if ink.shape != "empty"]
    if len(inks) < max(len(question.choices), 1):
        return reasons.NOT_SCANNED
    if marked and question.form in ("formula", "open"):
        return reasons.FOR_A_PERSON
    if doubts := [ink.doubt for ink in inks if ink.doubt]:
        return doubts[0]
    if not marked and any(ink.writing_nearby for ink in inks):
        return reasons.WRITING_NEARBY
    # Where any number of options may be ticked, each empty one is an answer of its own.
    rests_on_empty = len(marked) < len(inks) if question.form == "several" else not marked
    if rests_on_empty and _may_have_faded(inks, every):
        return reasons.MAY_HAVE_FADED
    if question.form == "choice" and len(marked) > 1:
        return reasons.MANY_TICKS
    shapes = Counter(ink.shape for ink in every)
    if "fill" in marked and ("tick" in marked or shapes["tick"] > 4 * shapes["fill"]):
        return reasons.CANCELLED  # whoever ticks the rest fills a box to blot a tick out
    return ""


def _may_have_faded(inks: Sequence[Ink], every: Sequence[Ink]) -> bool:
    """Whether the scan would lose pencil, or this student's writing is faint elsewhere."""
    faint = sum(ink.doubt == reasons.FAINT for ink in every)
    return faint > 1 or any(ink.washed_out for ink in inks)


def _pooled(scans: Sequence[Ink]) -> Ink:
    """One ink for a box, however often its page was scanned."""
    spellings = defaultdict[str, float](float)
    for ink in scans:
        for text, chance in ink.spellings.items():
            spellings[text] += chance / len(scans)
    chances = [by_value(ink.spellings) for ink in scans]
    clear = {value_of(text) for each in chances for text in each if each[text] > CLEAR}
    # Of several doubts, one that the writer's other digits cannot clear.
    worst = min(scans, key=lambda ink: (not ink.doubt, ink.doubt in MAY_BE_HABITS))
    differ = len({ink.shape for ink in scans}) > 1 or len(clear) > 1
    return Ink(
        scans[0].name,
        scans[0].option,
        next((ink.shape for ink in scans if ink.shape != "empty"), "empty"),
        dict(spellings),
        reasons.SCANS_DIFFER if differ else worst.doubt,
        any(ink.writing_nearby for ink in scans),
        all(ink.washed_out for ink in scans),
        worst.digits,
    )

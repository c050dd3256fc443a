"""Nobody is marked on a guess: which boxes the kit may settle, and which wait for a person."""

from collections.abc import Iterable, Mapping, Sequence

from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.scans.reading.figures import settle_figures
from backprop_kit.grader.scans.reading.ink import BoxReading, Ink, ReadingStatus
from backprop_kit.grader.text.blocks import Question

NOT_SCANNED = "Its page has not been scanned."
SCANS_DIFFER = "Its page was scanned more than once, and the scans differ."
WRITING_NEARBY = "The box is empty, but there is writing near it."
FOR_A_PERSON = "Formulas and open answers are read by a person."
MANY_TICKS = "More than one option is marked."
MIXED_TICKS = "One option is filled in and another is ticked, so one may be cancelled."


def settle(
    variant: Exercise, inks: Iterable[Ink], entered: Mapping[str, str] = {}
) -> list[BoxReading]:
    """A reading of each answer on the sheet, in its order.

    `inks` are those of every scan of the student's pages, and `entered` is what a person has
    typed or confirmed, with "" for a box that they found empty.
    """
    by_name: dict[str, list[Ink]] = {}
    for ink in inks:
        by_name.setdefault(ink.name, []).append(ink)
    readings: dict[str, BoxReading] = {}
    figures: dict[str, Ink] = {}
    for question in variant.questions:
        name, own = question.name, _pooled(by_name.get(question.name, []))
        if name in entered:
            readings[name] = BoxReading(name, entered[name], "confirmed")
        elif question.form == "number" and own and own[0].spellings:
            figures[name] = own[0]
        else:
            read = ",".join(ink.option for ink in own if ink.option and ink.shape != "empty")
            reason = _doubt(question, own)
            readings[name] = BoxReading(name, read, "doubtful" if reason else "settled", reason)
    known = {name: reading.read for name, reading in readings.items() if reading.read}
    problems = variant.parts if isinstance(variant, Paper) else {"": variant}
    for prefix, problem in problems.items():
        own_figures = {
            n.removeprefix(prefix): i for n, i in figures.items() if n.startswith(prefix)
        }
        own_known = {n.removeprefix(prefix): t for n, t in known.items() if n.startswith(prefix)}
        for name, (read, reason) in settle_figures(problem, own_figures, own_known).items():
            status: ReadingStatus = "doubtful" if reason else "settled"
            readings[prefix + name] = BoxReading(prefix + name, read, status, reason)
    return [readings[question.name] for question in variant.questions]


def _doubt(question: Question, inks: Sequence[Ink]) -> str:
    """Why a person has to look at an answer that is not a written number; or ""."""
    marked = [ink.shape for ink in inks if ink.shape != "empty"]
    if len(inks) < max(len(question.choices), 1):
        return NOT_SCANNED
    if marked and question.form in ("formula", "open"):
        return FOR_A_PERSON
    if doubts := [ink.doubt for ink in inks if ink.doubt]:
        return doubts[0]
    if not marked:
        return WRITING_NEARBY if any(ink.writing_nearby for ink in inks) else ""
    if question.form == "choice" and len(marked) > 1:
        return MANY_TICKS
    return MIXED_TICKS if len(set(marked)) > 1 else ""


def _pooled(inks: Sequence[Ink]) -> list[Ink]:
    """One ink for each box of an answer, however often its page was scanned."""
    pooled = []
    for option in dict.fromkeys(ink.option for ink in inks):
        scans = [ink for ink in inks if ink.option == option]
        shapes = sorted({ink.shape for ink in scans})  # "empty" comes first
        spellings: dict[str, float] = {}
        for ink in scans:
            for text, chance in ink.spellings.items():
                spellings[text] = spellings.get(text, 0) + chance / len(scans)
        doubt = SCANS_DIFFER if len(shapes) > 1 else max(ink.doubt for ink in scans)
        nearby = any(ink.writing_nearby for ink in scans)
        pooled.append(Ink(scans[0].name, option, shapes[-1], spellings, doubt, nearby))
    return pooled

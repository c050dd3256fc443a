"""Issued papers, filled in by simulated students and scanned, with no printer."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from numpy.random import Generator, default_rng

from backprop_kit.grader.demo.handwriting import Hand
from backprop_kit.grader.demo.strokes import GLYPHS
from backprop_kit.grader.scans.finding.pages import Grey
from backprop_kit.grader.scans.finding.simulated import printed, save_scan, scanned
from backprop_kit.grader.scans.printing import FOLDER, Printings

DPI = 200


def written_pages(
    key: Path, student: str, answers: Mapping[str, str], rng: Generator, hand: Hand | None = None
) -> Iterator[Grey]:
    """The student's newest paper with these answers on it, before it is scanned."""
    hand, printings = hand or Hand(GLYPHS), Printings(key)
    files = sorted((key / FOLDER).glob("*.json"), key=lambda path: -path.stat().st_mtime_ns)
    newest_first = (printings.get(path.stem) for path in files)
    printing = next(found for found in newest_first if found and found.student == student)
    for number, page in enumerate(printed(printings.pdf(printing.id), DPI), 1):
        yield hand.filled_in(page, DPI / 72, printing.boxes_on(number), answers, rng)


def scan_of(key: Path, answers: Mapping[str, Mapping[str, str]], path: Path, seed: int = 0) -> None:
    """Save one scan of the papers of these students, each with their answers."""
    rng = default_rng(seed)
    papers = (written_pages(key, student, own, rng) for student, own in answers.items())
    save_scan((scanned(page, rng) for paper in papers for page in paper), path)

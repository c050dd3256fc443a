"""Joining PDFs into one file for a printer."""

from collections.abc import Iterable
from pathlib import Path

import pypdfium2

VOLUME = 1000  # the most documents in one file, which bounds the memory that joining takes


def bind(documents: Iterable[Path | bytes], out: Path) -> None:
    """Each document starts on a fresh sheet of paper when both sides are printed."""
    with pypdfium2.PdfDocument.new() as bound:
        for document in documents:
            with pypdfium2.PdfDocument(document) as pages:
                bound.import_pages(pages)
                if len(pages) % 2:
                    bound.new_page(*pages.get_page_size(0)).close()
        bound.save(out)


def volumes(documents: list[Path], first: Path) -> dict[Path, list[Path]]:
    """The files to bind, with what goes into each: papers.pdf, then papers-2.pdf and so on."""
    runs = [documents[n : n + VOLUME] for n in range(0, len(documents), VOLUME)]
    names = [first, *(first.with_stem(f"{first.stem}-{n + 1}") for n in range(1, len(runs)))]
    return dict(zip(names, runs, strict=False))

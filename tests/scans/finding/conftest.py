from typing import NamedTuple

import numpy as np
import pytest
from scanned_pages import written_on

from backprop_kit.grader.exercises.catalogue import draw
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.scans.finding.simulated import printed
from backprop_kit.grader.scans.printing import Printing, Printings
from backprop_kit.grader.scans.setting import set_paper


class Sat(NamedTuple):
    printings: Printings
    printing: Printing
    pdf: bytes
    pages: list  # with ink on them, at 150 dpi


@pytest.fixture(scope="session")
def sat(tmp_path_factory):
    """A paper with ticks, a table and a column of boxes."""
    variant = Paper.of([draw(kind, 1) for kind in ("concept", "perceptron", "backprop")])
    printing, pdf = set_paper(variant, "s1", "", [], "a4", "secret")
    printings = Printings(tmp_path_factory.mktemp("key"))
    printings.add(printing, pdf)
    rng = np.random.default_rng(0)
    pages = [
        written_on(page, printing.boxes_on(number), 150, rng)
        for number, page in enumerate(printed(pdf, 150), 1)
    ]
    return Sat(printings, printing, pdf, pages)

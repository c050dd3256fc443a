"""What a page holds, apart from its form. HTML, PDF and the quiz exports all draw on these."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.core.site import Plan
from backprop_kit.grader.text.translation import Inline, Prose

Place = tuple[int, ...]  # (layer, neuron) or (layer, neuron, source)
Point = tuple[float, float]

TOGETHER = "design"  # the topic whose boxes are judged as one answer


class Question(Struct, frozen=True):
    """A box for one answer.

    That of a "choice" is the key of one of its choices, and that of "several" is any number of
    keys, with commas between. An "open" answer is free text, which a person marks.
    """

    name: str
    label: Inline
    form: Literal["number", "formula", "choice", "several", "open"] = "number"
    choices: Sequence[tuple[str, Inline]] = ()
    place: Place = ()  # where it stands on the network diagram,
    uses: Sequence[Place] = ()  # and what it draws on
    topic: str = ""  # the sort of step, such as "hidden-delta"
    if_alone: Inline = ""  # what to say first, where the question before it is not shown
    unnumbered: Inline = ""  # the label without its number, where it has one
    explanations: Sequence[Prose] = ()  # which a mark's message may quote
    lines: int = 1  # of room, for an open answer

    def options(self, answer: str) -> list[Inline]:
        """The options that an answer chooses, once it has been read."""
        keys = answer.split(",") if self.form == "several" else [answer]
        return [text for key, text in self.choices if key in keys]

    def explained(self, message: str) -> Inline:
        """A mark's message, with the instructor's words in it as Markdown again."""
        own = {prose.source: prose for prose in self.explanations if prose.source}
        if not own:
            return message
        quotations = "|".join(map(re.escape, sorted(own, key=len, reverse=True)))
        return tuple(own.get(piece, piece) for piece in re.split(f"({quotations})", message))


class Heading(Struct, frozen=True):
    text: Inline
    level: Literal[1, 2] = 2  # 1 for a problem of a paper


class Paragraph(Struct, frozen=True):
    text: Inline


class Bullets(Struct, frozen=True):
    """A list; with a title, it is set apart in a panel."""

    items: Sequence[Inline]
    title: Inline = ""


class Formulas(Struct, frozen=True):
    """Displayed formulas, one under another. A long chain breaks at its equals signs."""

    lines: Sequence[Formula]


class Listing(Struct, frozen=True):
    """Fixed-width text."""

    text: str


class Markdown(Struct, frozen=True):
    """An instructor's own text: a question, a code handout or an assignment's instructions."""

    source: str
    images: Mapping[str, str] = {}  # data URIs, by their names in the source


class Boxes(Struct, frozen=True):
    """Questions with their labels."""

    questions: Sequence[Question]
    columns: Literal[2, 3] = 3  # where there is room


class Table(Struct, frozen=True):
    """A question in a cell shows as its box alone."""

    head: Sequence[Inline]
    rows: Sequence[Sequence[Inline | Question]]
    caption: Inline = ""


class Network(Struct, frozen=True):
    """The diagram. Layer 0's labels are the inputs' values."""

    plan: Plan
    labels: Mapping[Place, Inline] = {}
    targets: Sequence[float] = ()
    flagged: Sequence[Place] = ()  # drawn as wrong
    shades: Mapping[Place, float] = {}  # from 0, bad, to 1, good
    caption: Inline = ""


class Line(Struct, frozen=True):
    points: Sequence[Point]
    label: Inline = ""  # for the legend
    style: Literal["main", "other", "faint", "wrong"] = "main"


class Dot(Struct, frozen=True):
    at: Point
    label: Inline = ""  # beside the dot
    style: Literal["filled", "hollow", "wrong", "none"] = "filled"


class Area(Struct, frozen=True):
    corners: Sequence[Point]
    style: Literal["main", "other"] = "main"


class Plot(Struct, frozen=True):
    """A graph or a picture of the plane. What lies outside the ranges is cut off."""

    x_range: Point
    y_range: Point
    x_label: Inline
    y_label: Inline
    lines: Sequence[Line] = ()
    dots: Sequence[Dot] = ()
    areas: Sequence[Area] = ()
    caption: Inline = ""
    square: bool = False


class Gate(Struct, frozen=True):
    """One quantity of a computational graph."""

    label: Inline
    inputs: Sequence[int] = ()  # the places of earlier gates in the list
    value: Inline = ""
    gradient: Inline = ""


class Computation(Struct, frozen=True):
    """A computational graph, with values going forward and gradients coming back."""

    gates: Sequence[Gate]
    caption: Inline = ""


Block = (
    Heading
    | Paragraph
    | Bullets
    | Formulas
    | Listing
    | Markdown
    | Boxes
    | Table
    | Network
    | Plot
    | Computation
)


def questions_in(blocks: Sequence[Block]) -> Iterator[Question]:
    for block in blocks:
        if isinstance(block, Boxes):
            yield from block.questions
        elif isinstance(block, Table):
            yield from (cell for row in block.rows for cell in row if isinstance(cell, Question))


def is_given(block: Block) -> bool:
    """Whether it is neither a heading nor has a box to fill in."""
    return not isinstance(block, Heading) and not any(questions_in([block]))

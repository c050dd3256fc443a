"""The kit's test cells in an autograded notebook: each one's score, and its feedback as output."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of
from backprop_kit.grader.files.notebooks import CellJson
from backprop_kit.grader.hooks.nbgrader.cells import id_of, role_of
from backprop_kit.grader.hooks.nbgrader.release_file import with_prefix
from backprop_kit.grader.hooks.nbgrader.source import MARKED, OPEN_ANSWER, cell_id
from backprop_kit.grader.hooks.notebook import sheet_html
from backprop_kit.grader.hooks.shares import Shares, doubt_to_show
from backprop_kit.grader.render.environment import fill
from backprop_kit.grader.render.html import fragment
from backprop_kit.grader.text.blocks import Paragraph
from backprop_kit.grader.text.translation import Inline, Locale, say


class CellResult(NamedTuple):
    share: float | None  # of the cell's points; None leaves it to the instructor
    html: str


def results(
    assignment: Assignment, variant: Exercise | None, outcome: Outcome, shares: Shares, remark: str
) -> Iterator[tuple[str, CellResult]]:
    """By cell id. `remark` is shown above each problem by hand."""
    locale, by_hand = assignment.locale, list(parts_of(variant).items())
    for n, part in enumerate(outcome.parts):
        prefix, problem = by_hand[n] if n < len(by_hand) else ("", None)
        for function, share in shares[n].items():
            notes: list[Inline] = [remark] if remark and problem else []
            if share is None:
                waiting = say("Your work has not been marked yet. Your instructor will look at it.")
                notes = [waiting, *(notes or [doubt_to_show(outcome, n)])]
            elif not part.report:
                notes.append(say("Nothing was handed in for problem {n}.", n=n + 1))
            head = [Paragraph(note) for note in notes]
            if share is None or not part.report:
                sheet = with_prefix(problem.handout(), prefix) if problem else []
                html = sheet_html([*head, *sheet], locale)
            elif problem:
                marks = [replace(mark, name=prefix + mark.name) for mark in part.report.marks]
                blocks = [*head, *with_prefix(problem.feedback(part.report), prefix)]
                html = fragment(blocks, locale, Report.of(marks, part.report.notes))
            else:
                html = _listed(msgpack.encode(_of_one_function(part.report, function)), locale)
            yield cell_id(n + 1, function), CellResult(share, str(html))


def filled(
    cells: list[CellJson], results: Mapping[str, CellResult]
) -> tuple[list[CellJson], dict[str, float | None]]:
    """The cells with the kit's outputs in them, and the scores of the kit's cells."""
    cells, scores, styled = list(cells), {}, False
    for n, each in enumerate(cells):
        if (id := id_of(each)).startswith(MARKED):
            share, html = results.get(id, CellResult(None, ""))
            scores[id] = None if share is None else share * role_of(each)["points"]
            if styled:  # one copy of the style sheets serves the whole page
                html = html[: html.find("<style>")] + html.partition("</style>")[2]
            elif html:
                html = html.replace("</style>", f"{fill('hooks/nbgrader.css')}</style>", 1)
                styled = True
            data = {"text/plain": repr(float(scores[id] or 0)), "text/html": html}
            output = {"output_type": "execute_result", "execution_count": None, "data": data}
            cells[n] = each | {"outputs": [output | {"metadata": {}}]}
        elif id.startswith(OPEN_ANSWER):
            scores[id] = 0
    return cells, scores


def were_filled(cells: list[CellJson]) -> bool:
    """Whether the kit wrote this autograded notebook, and not nbgrader's own steps.

    The kit gives each of its test cells an output, and runs none. nbgrader clears the outputs
    and numbers the cells that it runs, so nothing in a submission can imitate that.
    """
    tests = [each for each in cells if id_of(each).startswith(MARKED)]
    return bool(tests) and all(c.get("outputs") and not c.get("execution_count") for c in tests)


@lru_cache(maxsize=2**8)
def _listed(report: bytes, locale: Locale) -> str:
    """Most of a class get the very same marks and remarks on a function."""
    return fragment((), locale, msgpack.decode(report, type=Report))


def _of_one_function(report: Report, function: str) -> Report:
    """The remarks on the whole file go with the first function that lost marks."""
    first_lost = next((mark.name for mark in report.marks if not mark.full), None)
    return Report.of([report[function]], report.notes if function == first_lost else ())

"""Self-contained HTML: sheets, worked solutions and feedback."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from markupsafe import Markup

from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.mistakes.titles import title_of
from backprop_kit.grader.render import mathml
from backprop_kit.grader.render.environment import environment, fill, remembering
from backprop_kit.grader.render.picture import drawn
from backprop_kit.grader.text.blocks import Block, Heading, Line, Plot, questions_in
from backprop_kit.grader.text.translation import Inline, Locale, say
from backprop_kit.grader.text.verdicts import VERDICTS


class Marked(NamedTuple):
    """A marked problem. Marks that no box of its blocks shows, such as code's, are listed."""

    report: Report
    blocks: Sequence[Block] = ()
    title: Inline = ""


class MathMLWithProse(mathml.MathML):
    def markdown(self, source: str, images: Mapping[str, str]) -> str:
        return str(_markdown(source, images, in_a_line=True))


def html(inline: Inline, locale: Locale) -> Markup:
    """A line of a page, with any of an instructor's own words in it."""
    if isinstance(inline, Formula):
        return mathml.formula_html(inline, locale)
    return Markup(locale.text(inline, MathMLWithProse()))


def _markdown(source: str, images: Mapping[str, str], in_a_line: bool = False) -> Markup:
    # Imported here, since its three libraries would slow every page that has no use for them.
    from backprop_kit.grader.render.prose.html import HtmlWriter

    return Markup(HtmlWriter().write(source, images, in_a_line))


@cache
def _tools(locale: Locale) -> dict[str, object]:
    """What every template may call."""
    return {
        "language": locale.language,
        "say": say,
        "show": remembering(partial(html, locale=locale)),
        "plain": remembering(locale.text),
        "markdown": lambda block: _markdown(block.source, block.images),
        "sides": partial(mathml.sides, locale=locale),
        "svg": lambda block: Markup(drawn(block, locale).svg),
        "title_of": title_of,
        "questions_in": questions_in,
        "curves_plot": _curves_plot,
        "verdicts": VERDICTS,
    }


@cache
def _macros(locale: Locale) -> object:
    return environment().get_template("blocks.html").make_module(_tools(locale))


def page(template: str, locale: Locale, /, **values: object) -> str:
    """Fill a template, which may extend base.html and call blocks.html's macros as `parts`."""
    return fill(template, **_tools(locale), parts=_macros(locale), **values)


def solution_page(exercise: Exercise) -> str:
    return page(
        "solution.html",
        exercise.locale,
        title=exercise.heading,
        blocks=exercise.worked_solution(),
        code=exercise.code,
    )


def text_page(title: Inline, blocks: Sequence[Block], locale: Locale) -> str:
    """A page that is only read, such as a code assignment's handout."""
    return page("text.html", locale, title=title, blocks=blocks)


def feedback_page(
    title: Inline,
    problems: Sequence[Marked],
    locale: Locale,
    *,
    name: str = "",
    remarks: Sequence[Inline] = (),
    total: tuple[float, float] | None = None,
    solution: Sequence[Block] = (),
) -> str:
    """`total` stands in for the sum of the problems' scores; with no problems there is no score."""
    reports = [problem.report for problem in problems]
    if total is None and reports:
        total = sum(report.score for report in reports), sum(report.max for report in reports)
    return page(
        "feedback.html",
        locale,
        title=title,
        name=name,
        total=total,
        remarks=remarks,
        problems=[_laid_out(problem) for problem in problems],
        solution=[Heading(say("Worked solution"), level=1), *solution] if solution else [],
    )


def marked(exercise: Exercise, report: Report) -> Marked:
    return Marked(report, exercise.feedback(report))


def fragment(blocks: Sequence[Block], locale: Locale, report: Report | None = None) -> Markup:
    """Blocks, marked if there is a report, with styles that touch nothing else on the host page."""
    problem = _laid_out(Marked(report, blocks)) if report else None
    return Markup(page("fragment.html", locale, blocks=blocks, problem=problem))


def _laid_out(problem: Marked) -> Mapping[str, object]:
    boxed = {question.name for question in questions_in(problem.blocks)}
    marks = {mark.name: mark for mark in problem.report.marks}
    listed = [mark for name, mark in marks.items() if name not in boxed]
    return problem._asdict() | {"marks": marks, "listed": listed}


def _curves_plot(mark: Mark) -> Plot:
    curves = mark.curves.values()
    errors = [error for curve in curves for error in curve if abs(error) < 1e9]
    lines = [
        Line(list(enumerate(curve, 1)), label, "other" if n else "main")
        for n, (label, curve) in enumerate(mark.curves.items())
    ]
    ranges = (1, max(map(len, curves))), (0, 1.05 * max(errors, default=1))
    return Plot(*ranges, say("epoch"), say("error"), lines, caption=say("Training curves"))

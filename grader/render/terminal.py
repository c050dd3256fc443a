"""A report as plain text."""

import re
import textwrap
from collections.abc import Iterable

from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.core.report import Mark, Report
from backprop_kit.grader.mistakes.titles import title_of
from backprop_kit.grader.text.translation import Inline, Locale, say
from backprop_kit.grader.text.verdicts import VERDICTS

# A student's text must not drive a terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WIDTH = 88


def diagnosis(mark: Mark, locale: Locale | None = None) -> str:
    """A mark's mistakes, message and evidence. Ids are English, so other languages get titles."""
    names: Iterable[str] = mark.mistakes
    if locale and locale.language != "en":
        names = (locale.text(title_of(id)) for id in mark.mistakes)
    named = "".join(f"[{name}] " for name in names)
    paragraphs = [textwrap.fill(line, _WIDTH) for line in (named + mark.message).splitlines()]
    faulty = [textwrap.fill(mark.pointer, _WIDTH), textwrap.indent(mark.quoted, "  ")]
    parts = [*paragraphs, *filter(None, [mark.detail, *faulty])]
    return _CONTROLS.sub("?", "\n".join(parts).rstrip())


def _first_words(mark: Mark) -> str:
    return mark.written.partition("\n")[0][:30]


def report_text(report: Report, locale: Locale) -> str:
    lines = []
    answers = [f"{m.name} = {_first_words(m)}" if m.written else m.name for m in report.marks]
    remarks = [diagnosis(mark, locale) for mark in report.marks]
    weighted = any(mark.max != 1 for mark in report.marks)
    column = max(map(len, answers), default=0)
    for n, (mark, answer) in enumerate(zip(report.marks, answers, strict=True)):
        sign, word = VERDICTS[mark.verdict]
        lines.append(f"{sign} {answer:{column}}  {locale.text(word)}")
        if weighted and not mark.full and mark.verdict != "open":
            lines[-1] += f" ({locale.text(round(mark.score - mark.max, 2))})"
        if mark.read and mark.read != mark.written and not read_number(mark.written):
            lines.append("    " + locale.text(say("Read as {formula}", formula=mark.read)))
        # A remark that fits a run of answers is made once, after the last of them.
        repeated = remarks[n] in remarks[n + 1 : n + 2]
        if (not mark.full or mark.detail) and not repeated:
            lines.append(textwrap.indent(remarks[n], "    "))
    score = say("Score: {score} of {most}", score=round(report.score, 2), most=round(report.max, 2))
    closing: list[Inline] = [*report.notes, score]
    if report.doubt:
        closing.append(say("This score is not final: a person has to look at the work."))
    return _CONTROLS.sub("?", "\n".join([*filter(None, lines), "", *map(locale.text, closing)]))

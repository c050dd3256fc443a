"""In a notebook: sheets and reports that display as HTML, and checking one's work in one call."""

import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from msgspec.structs import asdict

from backprop_kit.grader.code.loading.beside import FilesBeside
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.course.checking import Checked, check_work
from backprop_kit.grader.exercises.catalogue import to_toml
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.notebooks import code_notebook
from backprop_kit.grader.render.terminal import report_text
from backprop_kit.grader.text.blocks import Block
from backprop_kit.grader.text.translation import Language, Locale
from backprop_kit.grader.trace.answers import Answers

Kind = TypeVar("Kind", bound=Exercise)
SESSION = "notebook.ipynb"


class RichReport(Report, frozen=True, dict=True):
    """A report that IPython shows as marked work."""

    def _repr_html_(self) -> str:
        from backprop_kit.grader.render.html import fragment

        _, _, locale, exercise = self.__dict__.get("checked", Checked(self, "", Locale()))
        return str(fragment(exercise.feedback(self) if exercise else (), locale, self))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        checked = self.__dict__.get("checked")
        printer.text(report_text(self, checked.locale if checked else Locale()))


def shown(checked: Checked) -> Report:
    report = RichReport(**asdict(checked.report))
    report.__dict__["checked"] = checked
    return report


def rich(exercise: Kind) -> Kind:
    """The same exercise, which displays as its sheet, and whose reports display too."""
    if hasattr(exercise, "_repr_html_"):
        return exercise
    twin: Kind = _rich_kind(type(exercise))(**asdict(exercise))
    return twin


@cache
def _rich_kind(kind: Any) -> Any:
    class Rich(kind):  # type: ignore[misc]
        def _repr_html_(self) -> str:
            return sheet_html(self.sheet(), self.locale)

        def mark(self, answers: Answers) -> Report:
            return shown(Checked(super().mark(answers), self.heading, self.locale, self))

        def __reduce__(self) -> Any:
            return rich, (kind(**asdict(self)),)

    Rich.__name__ = Rich.__qualname__ = kind.__name__
    return Rich


def sheet_html(blocks: Sequence[Block], locale: Locale) -> str:
    """A notebook does not save what is typed into an output, so the boxes take no input."""
    from backprop_kit.grader.render.html import fragment

    frame = '<fieldset disabled style="border: 0; margin: 0; padding: 0; min-width: 0">'
    return f"{frame}{fragment(blocks, locale)!s}</fieldset>"


def check(
    target: Exercise | str | Path,
    work: Mapping[str, object] | str | Path | None = None,
    language: Language | None = None,
    lines: bool = True,
) -> Report:
    """Mark a file, a dict of answers, or else the cells that have been run in this notebook.

    `target` is an exercise, an exercise file, or an assignment's name or path. `lines=False` skips
    the search for faulty lines in code.
    """
    with TemporaryDirectory(prefix="backprop-kit-") as scratch:
        others = None
        if work is None:
            file, others = Path(scratch, SESSION), FilesBeside(Path(SESSION))
            file.write_bytes(code_notebook(cells_run()))
        elif isinstance(work, Mapping):
            file = Path(scratch, "answers.txt")
            file.write_bytes("".join(f"{n} = {value}\n" for n, value in work.items()).encode())
        else:
            file = Path(work)
        if isinstance(target, Exercise):
            text, target = to_toml(target), Path(scratch, "exercise.toml")
            target.write_bytes(text.encode())
        return shown(check_work(target, file, language, others, lines))


def cells_run() -> list[str]:
    """The source of each cell run so far, so that a cell's number is the one in its prompt."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        raise KitError("This is not a notebook, so give the file or the answers to check as well.")
    return list(shell.history_manager.input_hist_raw[1:])

"""The sheets that students type their answers into."""

import re
from collections.abc import Sequence
from typing import Self

from markupsafe import Markup
from msgspec import Struct

from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.saving import file_name
from backprop_kit.grader.render.html import page
from backprop_kit.grader.text.blocks import Block

LONGEST_TITLE = 40  # characters, in the name of a saved file


class OwnSheet(Struct, frozen=True):
    """What differs from one student's page to the next."""

    student: str  # their id; empty on a sheet for practice
    variant: str  # its code
    file: str  # the name that its answers are saved under
    problems: str  # HTML

    @classmethod
    def of(cls, exercise: Exercise, handout: Sequence[Block], student: str = "") -> Self:
        title = "-".join(re.findall(r"[^\W_]+", exercise.locale.text(exercise.heading).lower()))
        parts = file_name(student), title[:LONGEST_TITLE].rstrip("-"), exercise.code
        problems = page("sheet/problems.html", exercise.locale, blocks=handout)
        return cls(student, exercise.code, "_".join(filter(None, parts)) + ".txt", problems)

    def page(self, exercise: Exercise, name: str = "", preamble: Sequence[Block] = ()) -> str:
        """As a file of its own, for the student of this name."""
        return page(
            "sheet/page.html",
            exercise.locale,
            title=exercise.heading,
            preamble=preamble,
            name=name,
            sheet=self,
            problems=Markup(self.problems),
        )


def sheet_page(
    exercise: Exercise, student: str = "", name: str = "", preamble: Sequence[Block] = ()
) -> str:
    return OwnSheet.of(exercise, exercise.handout(), student).page(exercise, name, preamble)

"""The sheets that students type their answers into."""

from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.render.html import page


def sheet_page(exercise: Exercise, student: str = "", name: str = "") -> str:
    """`student` is the id that the saved answer file is named after."""
    return page(
        "sheet.html",
        exercise.locale,
        title=exercise.heading,
        blocks=exercise.sheet(),
        code=exercise.code,
        student=student,
        name=name,
    )

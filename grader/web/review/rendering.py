"""Filling the desk's templates. They are in English, with the course's own words in its locale."""

from functools import partial
from urllib.parse import urlencode

from backprop_kit.grader.course.decisions.recording import told
from backprop_kit.grader.course.decisions.records import Matter, doubt_name
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.course.grading.overrides import (
    DAYS_LATE,
    MOST_DAYS,
    MOST_WITH_BONUS,
    SET_ASIDE,
)
from backprop_kit.grader.files.saving import figure
from backprop_kit.grader.render.html import page
from backprop_kit.grader.web.review.desk import Desk


def render(desk: Desk, template: str, **values: object) -> str:
    return page(
        f"review/{template}",
        desk.assignment.locale,
        desk=desk,
        link=link,
        figure=figure,
        told=told,
        Matter=Matter,
        SET_ASIDE=SET_ASIDE,
        DAYS_LATE=DAYS_LATE,
        MOST_DAYS=MOST_DAYS,
        MOST_WITH_BONUS=MOST_WITH_BONUS,
        doubt_name=doubt_name,
        named=named,
        standing=partial(standing, desk),
        decision=partial(_decision, desk),
        **values,
    )


def link(path: str, /, **query: object) -> str:
    return f"{path}?{urlencode(query)}"


def standing(desk: Desk, outcome: Outcome) -> str:
    """Their score. Nothing is added up before that, since part of it would rest on guesses."""
    if outcome.score is None:
        return "nothing was handed in" if outcome.status == "missing" else "no score yet"
    return f"{figure(outcome.score)} / {figure(desk.assignment.total)}"


def named(matter: Matter) -> str:
    """A matter, in words."""
    if matter.sort == "points" and matter.name == DAYS_LATE:
        return "days late"
    if matter.sort == "points":
        return f"points for {matter.name or 'the total'}"
    return f"owner of {matter.name}" if matter.sort == "owner" else matter.name.lstrip(": ")


def _decision(
    desk: Desk, matter: Matter, value: str | None = None, comment: str = ""
) -> dict[str, object]:
    """As the page will send it back, with what the page showed."""
    seen = desk.outcome(matter.student).pieces if matter.student else []
    return {
        "matter": [matter.sort, matter.student, matter.name],
        "value": value,
        "comment": comment,
        "seen": desk.versions(matter.name) if matter.sort == "owner" else seen,
        "replaces": desk.known(matter),
    }

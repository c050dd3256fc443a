"""Decisions, written as the desk writes them."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

from backprop_kit.grader.course.decisions.journal import Journal
from backprop_kit.grader.course.decisions.records import Action, Decision, Matter
from backprop_kit.grader.course.reopened import Reopened


def decide(sort, student, values, comment="", out="results"):
    """`values` are by the name of what each is about."""
    results, journal, decisions = Reopened(Path(out)), Journal(Path(out)), []
    for name, value in values.items():
        matter = Matter(sort, student, name)
        seen = results.outcome(student).pieces if student else []
        seen = [results.version(name)] if sort == "owner" else seen
        known = tuple(action.id for action, _ in journal.latest(matter))
        decisions.append(Decision(matter, value, comment, tuple(seen), known))
    journal.add(Action(secrets.token_hex(8), "marker", datetime.now(UTC), tuple(decisions)))
